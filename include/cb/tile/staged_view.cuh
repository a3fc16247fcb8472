// One array's part in staging: moving the runs of a box between global and shared memory, in
// aligned words.
#pragma once

#include <cb/core/operand/leaf.cuh>
#include <cb/tile/box_runs.cuh>
#include <cb/tile/box_sweep.cuh>
#include <cb/tile/shifts.cuh>

namespace cb::detail {

/// A block, and how much of its shared memory is taken so far.
struct staging_area {
  int threads;
  int first_padded_axis;  // see `box_runs`
  int bytes = 0;
};

/// Memory is slow to take a sector that two blocks each write part of. So boxes may overlap along
/// their runs, and each sector is then stored by the last box that has its first byte.
struct run_overlap {
  bool with_previous = false, with_next = false;
  int spacing = 0;  // in bytes, from a run's start to that of the next box's
};

/// A view, and a place in shared memory for one box of it.
template <class T, int Rank>
class staged_view : public tensor_view<T, Rank> {
  static constexpr int element_bytes = sizeof(T);

 public:
  staged_view(const tensor_view<T, Rank>& view, const coords<Rank>& sides, direction way,
              shifts others, staging_area& area)
      : staged_view(view,
                    box_runs<Rank>(sides, view.strides(), element_bytes, way,
                                   area.first_padded_axis, others.before + others.after),
                    others, area) {}

  /// For a box that another leaf loads.
  void leave_loads_to_another() { loads_ = false; }

  /// Starts this thread's share of the loads. Whole words take in bytes beside the box, so it goes
  /// more carefully if those could lie outside the view's storage.
  template <class I>
  __device__ void start_loading(const box<Rank, I>& b) const {
    if (!loads_) return;
    const run first = first_run(b);
    const auto [lowest, highest] = reach_of(b, this->strides());
    const T* const corner = &(*this)[b.corner];
    const bool inside = (corner + lowest - storage_begin_) * element_bytes >= word_bytes &&
                        (storage_end_ - corner - highest - 1) * element_bytes >= word_bytes;
    const int beyond = inside ? word_bytes - 1 : 0;
    for_each_word(
        b, first, [&](int /*in_sector*/) { return interval{-beyond, first.bytes + beyond}; },
        [&](char* global, char* shared) { start_loading_word(shared, global, whole_lines_); });
    if (inside) return;
    for_each_edge(b, first, {}, [](char* global, char* shared, interval part) {
      detail::copy_part_of_word<alignof(T)>(shared, global, part.begin, part.end);
    });
  }

  /// Stores this thread's share of the box.
  template <class I>
  __device__ void store_runs(const box<Rank, I>& b, const run_overlap& overlap) const {
    const run first = first_run(b);
    const auto owned = [&](int in_sector) {
      return interval{
          overlap.with_previous ? in_sector : 0,
          overlap.with_next ? overlap.spacing + in_sector + word_bytes - 1 : first.bytes};
    };
    for_each_word(b, first, owned,
                  [](char* global, char* shared) { copy_aligned<word_bytes>(global, shared); });
    if (overlap.with_previous && overlap.with_next) return;
    for_each_edge(b, first, overlap, [](char* global, char* shared, interval part) {
      detail::copy_part_of_word<alignof(T)>(global, shared, part.begin, part.end);
    });
  }

  /// The elements `at + k * step + ...` of the box, in shared memory, with an axis for each step.
  template <class I, class... Steps>
  __device__ tensor_view<T, sizeof...(Steps)> line(const box<Rank, I>& b,
                                                   const coords<Rank, int>& at,
                                                   const Steps&... steps) const {
    // Short of registers, the compiler would work this out again for each element.
    const int start =
        detail::opaque(shared_corner(b) + detail::offset_of(at, shared_strides_) * element_bytes);
    return {reinterpret_cast<T*>(dynamic_shared<char>() + start),
            {},
            {detail::offset_of(steps, shared_strides_)...}};
  }

 private:
  struct interval {
    int begin, end;
  };

  /// Where a run starts in each memory, and its length.
  struct run {
    char *global, *shared;
    int bytes;

    __device__ int phase(int modulus) const {
      return static_cast<int>(reinterpret_cast<std::uintptr_t>(global) % modulus);
    }
  };

  staged_view(const tensor_view<T, Rank>& view, const box_runs<Rank>& runs, shifts others,
              staging_area& area)
      : tensor_view<T, Rank>(view),
        others_(others),
        shared_strides_(runs.shared_strides),
        run_strides_(runs.strides_within),
        run_at_(runs.counts),
        runs_(static_cast<int>(runs.counts.product())),
        origin_(round_up(area.bytes + runs.before_corner * element_bytes, sector_bytes)),
        whole_lines_(runs.length * element_bytes >= cache_line_bytes) {
    area.bytes = origin_ + (runs.footprint - runs.before_corner) * element_bytes + 2 * word_bytes;
    for (int axis = 0; axis < Rank; ++axis)
      (view.stride(axis) < 0 ? storage_begin_ : storage_end_) +=
          (view.extent(axis) - 1) * view.stride(axis);

    const int words =
        round_up(runs.length * element_bytes + sector_bytes - 1, sector_bytes) / word_bytes;
    if (words > area.threads || words >= 2 * std::ranges::max(runs.counts.values)) {
      // The runs are long, so each thread steps along one.
      lanes_ = divisor<int>(lesser(greater(area.threads / runs_ / 2 * 2, 8), words));
      sweep_ = box_sweep<Rank>(runs.counts, runs_);
      words_each_ = ceil_div(words, lanes_.value());
      step_.along_run = lanes_.value() * word_bytes;
    } else {
      // They are many, so each thread takes the same word of several.
      lanes_ = divisor<int>(words);
      sweep_ = box_sweep<Rank>(runs.counts, area.threads / words);
      step_.global = index_t{view.offset(sweep_.step())} * element_bytes;
      step_.shared = detail::offset_of(sweep_.step(), shared_strides_) * element_bytes;
    }
  }

  /// In bytes from the start of shared memory.
  template <class I>
  __device__ int shared_corner(const box<Rank, I>& b) const {
    const auto phase = static_cast<int>(
        reinterpret_cast<std::uintptr_t>(&(*this)[b.corner] - others_.before) % word_bytes);
    return origin_ + phase + others_.before * element_bytes;
  }

  /// The least and the greatest offset within the box, of any leaf that shares it.
  template <class I, class Stride>
  __device__ interval reach_of(const box<Rank, I>& b, const coords<Rank, Stride>& strides) const {
    interval reach{-others_.before, others_.after};
    CB_UNROLL
    for (int axis = 0; axis < Rank; ++axis) {
      const int far = (b.size[axis] - 1) * static_cast<int>(strides[axis]);
      reach = {reach.begin + lesser(far, 0), reach.end + greater(far, 0)};
    }
    return reach;
  }

  template <class I>
  __device__ run first_run(const box<Rank, I>& b) const {
    const auto [lowest, highest] = reach_of(b, run_strides_);
    return {const_cast<char*>(reinterpret_cast<const char*>(&(*this)[b.corner] + lowest)),
            dynamic_shared<char>() + (shared_corner(b) + lowest * element_bytes),
            (highest - lowest + 1) * element_bytes};
  }

  __device__ run moved(const run& from, const coords<Rank, int>& by) const {
    return {from.global + index_t{this->offset(by)} * element_bytes,
            from.shared + detail::offset_of(by, shared_strides_) * element_bytes, from.bytes};
  }

  /// Calls `move(global, shared)` for each word that lies wholly within `range(its place in its
  /// sector)` of a run. A run's lanes start on a sector, so that two warps never share one.
  template <class I, class Range, class Move>
  __device__ void for_each_word(const box<Rank, I>& b, const run& first, const Range& range,
                                const Move& move) const {
    CB_UNROLL_BY(1)
    for (int task = thread_x(); task < sweep_.lines() * lanes_.value();
         task += static_cast<int>(blockDim.x)) {
      const auto [line, lane] = lanes_.split(task);
      const auto at = sweep_.start_of(line);
      const auto [begin, end] = range(lane % 2 * word_bytes);
      run mine = moved(first, at);
      int along_run = detail::opaque(lane * word_bytes - begin);
      const unsigned room = detail::opaque(greater(end - begin - word_bytes + 1, 0));
      mine.global += begin;
      mine.shared += begin;
      unsigned phase = detail::opaque(static_cast<unsigned>(mine.phase(sector_bytes) - begin));
      CB_UNROLL_BY(1)
      for (int left = sweep_.length(b, at) * words_each_; left > 0; --left) {
        // A word before the range wraps round, and so fails the same test as one after it.
        const unsigned start = along_run - phase % sector_bytes;
        if (start < room) move(mine.global + start, mine.shared + start);
        mine.global += step_.global;
        phase += static_cast<unsigned>(step_.global);
        mine.shared += step_.shared;
        along_run += step_.along_run;
      }
    }
  }

  /// Calls `move(global, shared, part)` for the words that a run has only part of: its head and its
  /// tail.
  template <class I, class Move>
  __device__ void for_each_edge(const box<Rank, I>& b, const run& first, const run_overlap& overlap,
                                const Move& move) const {
    CB_UNROLL_BY(1)
    for (int task = thread_x(); task < 2 * runs_; task += static_cast<int>(blockDim.x)) {
      const bool is_head = task < runs_;
      const auto at = run_at_(is_head ? task : task - runs_);
      if (!b.holds(at) || (is_head ? overlap.with_previous : overlap.with_next)) continue;
      const run mine = moved(first, at);
      const int phase = mine.phase(word_bytes);
      const int start = (is_head ? 0 : (phase + mine.bytes) & -word_bytes) - phase;
      if (is_head ? start < 0 : start >= 0)
        move(mine.global + start, mine.shared + start,
             interval{greater(-start, 0), lesser(mine.bytes - start, word_bytes)});
    }
  }

  shifts others_;
  bool loads_ = true;
  coords<Rank, int> shared_strides_, run_strides_;
  unravel<Rank, int> run_at_;
  int runs_;
  int origin_;  // in shared memory, of the word that the box's corner is in
  bool whole_lines_;
  divisor<int> lanes_;     // that share a run
  box_sweep<Rank> sweep_;  // over the runs
  int words_each_ = 1;
  struct {
    index_t global = 0;
    int shared = 0, along_run = 0;
  } step_;  // in bytes
  T *storage_begin_ = this->data() - others_.before,
    *storage_end_ = this->data() + others_.after + 1;
};

}  // namespace cb::detail
