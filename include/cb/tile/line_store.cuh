// How a thread's line of results reaches memory. The L2 cache takes as long over part of a sector
// as over all of it, so a warp should write each sector with as few instructions as it can.
#pragma once

#include <cb/core/operand/box.cuh>
#include <cb/tile/staging.cuh>
#include <cb/tile/store.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Stores `result(m, e)` for each place of a line that its box has. Unless `Width` is 1, `out` has
/// a unit stride across the line.
template <int Length, int Width, class Line, class Out, class Result>
__device__ __forceinline__ void store_line(const Line& line, const Out& out, bool are_aligned,
                                           const Result& result) {
  using T = value_t<Out>;
  using vector = register_vector<T, Width>;
  const auto vector_at = [&](int m) { return vector::of([&](int e) { return result(m, e); }); };
  if ((Width == 1 || are_aligned) && line.has_all_columns()) {
    // All that the results read is loaded before the first store, which might change it.
    auto values = detail::zero_bits<register_array<vector, Length>>();
    CB_UNROLL
    for (int m = 0; m < Length; ++m)
      if (m < line.length) values.set(m, vector_at(m));
    CB_UNROLL
    for (int m = 0; m < Length; ++m)
      if (m < line.length) out.store(coords<2, int>{m, 0}, detail::unpacked(values[m]));
    return;
  }
  CB_UNROLL
  for (int m = 0; m < Length; ++m) {
    if (!line.has(m, 0)) break;
    const auto neighbours = out.template line<(Width > 1)>({m, 0}, 1);
    if constexpr (is_view<Out> && is_packed<T, Width> && sizeof(vector) == 4) {
      if (line.has(m, Width - 1)) {
        detail::store_misaligned(neighbours.data(), vector_at(m));
        continue;
      }
    }
    CB_UNROLL
    for (int e = 0; e < Width; ++e)
      if (e == 0 || line.has(m, e)) neighbours.store(coords<1, int>{e}, result(m, e));
  }
}

/// As `store_line`, but bytes in short, misaligned rows are staged: they meet in shared memory, and
/// leave it in whole words. For others that costs more than it saves.
template <class Out, int Length, int Width>
class line_store {
  static constexpr int rank = Out::rank, last = rank - 1;
  static constexpr bool can_stage = is_view<Out> && sizeof(value_t<Out>) == 1 && Width > 1;

 public:
  static bool pays_to_stage(const Out& out) {
    return can_stage && out.extent(last) < cache_line_bytes && !detail::vectorizable<Width>(out);
  }

  /// For a box of those sides. It may be far more than there is.
  static double bytes_to_stage(const Out& out, const coords<rank>& sides) {
    if (!detail::has_small_offsets(out, sides)) return INT32_MAX;
    staging_area area{warp_size, 0};
    staged_box(out, sides, area);
    return area.bytes;
  }

  line_store(const Out& out, const coords<rank>& sides, bool stages, staging_area& area)
      : stages_(stages),
        are_aligned_(detail::vectorizable<Width>(out)),
        staged_(staged_box(out, stages ? sides : unit_box<rank>(), area)) {}

  /// `out` has an axis along the line, and one across it. Staged lines go down the box.
  template <class Line, class LineOut, class Result>
  __device__ __forceinline__ void store(const box<rank>& b, const Line& line, const LineOut& out,
                                        const Result& result) const {
    if constexpr (can_stage) {
      if (stages_) {
        const auto room =
            staged_.line(b, line.start, coords<rank, int>{1}, coords<rank, int>{}.with(last, 1));
        CB_UNROLL
        for (int m = 0; m < Length; ++m) {
          if (m == line.length) break;
          CB_UNROLL
          for (int e = 0; e < Width; ++e)
            if (e == 0 || e < line.columns)
              room.data()[m * static_cast<int>(room.stride(0)) + e] = result(m, e);
        }
        return;
      }
    }
    detail::store_line<Length, Width>(line, out, are_aligned_, result);
  }

  /// For every thread of the block, after its lines.
  __device__ void finish([[maybe_unused]] const box<rank>& b) const {
    if constexpr (can_stage) {
      if (stages_) detail::store_box(staged_, b);
    }
  }

 private:
  static auto staged_box([[maybe_unused]] const Out& out, coords<rank> sides,
                         [[maybe_unused]] staging_area& area) {
    for (int axis = 0; axis < rank; ++axis) sides[axis] = lesser(sides[axis], out.extent(axis));
    if constexpr (can_stage) {
      return detail::staged(out, sides, direction::store, area);
    } else {
      return nullptr;
    }
  }

  bool stages_, are_aligned_;
  std::conditional_t<can_stage, staged_view<value_t<Out>, rank>, std::nullptr_t> staged_;
};

}  // namespace detail
}  // namespace cb
