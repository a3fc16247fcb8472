// A box of an array has a few runs: stretches that lie together in memory. A run may start on any
// byte, but it can still be moved in aligned words if its copy in shared memory starts equally far
// into a word. So the strides there are the array's own, modulo 16 bytes:
//
//   global   |    ...aaaa|aaaaaaaaaaa|aaa........|...........|.bbbbbbbbbb|bbbbbbbb...|
//   shared   |    ...aaaa|aaaaaaaaaaa|aaa........|.bbbbbbbbbb|bbbbbbbb...|
#pragma once

#include <cb/core/operand/slices.cuh>
#include <cb/tile/thread.cuh>
#include <cb/tile/words.cuh>

#include <algorithm>
#include <numeric>

namespace cb::detail {

/// How many lanes of a warp meet in the busiest bank, if they read this many bytes apart.
inline int bank_conflicts(int bytes_apart) {
  int in_bank[warp_size] = {};
  for (int lane = 0; lane < warp_size; ++lane) ++in_bank[lane * bytes_apart / 4 % warp_size];
  return *std::max_element(in_bank, in_bank + warp_size);
}

/// A stride of at least `least` that agrees with `stride` modulo a word, and spreads over the
/// banks.
inline int shared_stride_for(int stride, int least, int element_bytes) {
  const int period = word_bytes / std::gcd(word_bytes, element_bytes);
  const int first = least + ((stride % period - least) & (period - 1));
  int best = first;
  for (const int other : {first + period, first + 2 * period})
    if (bank_conflicts(other * element_bytes) < bank_conflicts(best * element_bytes)) best = other;
  return best;
}

/// Whether rows this far apart fall on so few banks that padding pays. The narrower the elements,
/// the less time there is for conflicts, and long rows of bytes cost so little to pad that all are.
inline bool needs_padding(int stride, int element_bytes) {
  if (stride * element_bytes < sector_bytes) return false;
  if (element_bytes == 1 && stride >= 256) return true;
  const int conflicts = bank_conflicts(stride * element_bytes);
  // Padding makes each row a run of its own, which costs less if it is long.
  return conflicts >=
             (stride * element_bytes > cache_line_bytes ? 2 : 4) * lesser(element_bytes, 4) &&
         conflicts >= 2 * bank_conflicts(shared_stride_for(stride, stride + 1, element_bytes) *
                                         element_bytes);
}

/// Whether a box is to be loaded or stored. One that suits `both` is padded, and skips gaps.
enum class direction : std::uint8_t { load, store, both };

/// All lengths are in elements.
template <int Rank>
struct box_runs {
  coords<Rank> counts;                 // of the runs along each axis
  coords<Rank, int> strides_within{};  // zero for the axes that lead to another run
  coords<Rank, int> shared_strides{};
  int length;             // of a run, gaps included
  int before_corner = 0;  // what negative strides put ahead of the box's first element
  int footprint;          // in shared memory

  /// A warp's lanes may differ along the axes from `first_padded`. A load ends its run before such
  /// an axis if that needs padding. Each run has `extra` elements more than the box gives it.
  box_runs(const coords<Rank>& sides, const coords<Rank>& strides, int element_bytes, direction way,
           int first_padded, int extra)
      : counts(sides), length(1 + extra), footprint(length) {
    coords<Rank, int> fastest_first = whole(sides).walks;
    std::ranges::sort(fastest_first.values, {}, [&](int axis) { return std::abs(strides[axis]); });

    bool one_run = true;
    for (const int axis : fastest_first.values) {
      if (sides[axis] == 1) continue;
      const int stride = static_cast<int>(strides[axis]), side = static_cast<int>(sides[axis]);
      const int gap = std::abs(stride) - length;
      // A load may take in a small gap, which memory would deliver anyway. A store must skip it.
      const bool is_near = one_run && gap <= sector_bytes / element_bytes;
      const bool padded =
          is_near && axis >= first_padded && needs_padding(std::abs(stride), element_bytes);
      if (is_near && (way == direction::store || !padded) && (way == direction::load || gap == 0)) {
        counts[axis] = 1;
        strides_within[axis] = shared_strides[axis] = stride;
        footprint = length += (side - 1) * std::abs(stride);
        before_corner -= lesser((side - 1) * stride, 0);
      } else {
        // Neighbouring runs must not share a word.
        const int margin =
            std::exchange(one_run, false) ? ceil_div(word_bytes - 1, element_bytes) : 0;
        shared_strides[axis] = shared_stride_for(stride, footprint + margin, element_bytes);
        footprint = side * shared_strides[axis];
      }
    }
  }
};

}  // namespace cb::detail
