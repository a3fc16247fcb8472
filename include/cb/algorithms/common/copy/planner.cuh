// Picks the kernel for a copy on the GPU. With the axes in the output's order, it asks how each
// input lies in memory: along the output's rows, or across them.
#pragma once

#include <cb/algorithms/common/copy/rows.cuh>
#include <cb/algorithms/common/copy/squares.cuh>
#include <cb/core/operand/interior.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Whether reading along the output's rows would skip about in the leaf's memory. Rows under a
/// cache line waste so much of each that the next axis out matters too.
template <class Leaf>
bool lies_across(const Leaf& leaf) {
  index_t row_bytes = sizeof(value_t<Leaf>);
  for (int axis = Leaf::rank - 1; axis > 0 && row_bytes < cache_line_bytes;
       row_bytes *= leaf.extent(axis--)) {
    for (int outer = 0; outer < axis; ++outer)
      if (leaf.stride(outer) != 0 && std::abs(leaf.stride(outer)) < std::abs(leaf.stride(axis)))
        return true;
  }
  return false;
}

template <int Rank>
struct layout_survey {
  std::optional<coords<Rank, int>> across;  // the memory order of the first leaf that lies across
  bool mixed = false;                       // whether another lies some other way

  template <class In>
  explicit layout_survey(const In& in) {
    in.for_each_leaf([&]<class Leaf>(const Leaf& leaf) {
      if (!Leaf::in_memory) return;
      if (!detail::lies_across(leaf)) {
        // One that is broadcast costs little either way.
        mixed = mixed || (leaf.stride(Rank - 1) != 0 && leaf.stride(Rank - 2) != 0);
      } else if (!across) {
        across = detail::memory_order(leaf);
      } else {
        mixed = mixed || across != detail::memory_order(leaf);
      }
    });
  }
};

template <class In, class Out>
void copy_piece(const context& ctx, const In& in, const Out& out) {
  [[maybe_unused]] const index_t run_bytes = detail::shortest_run_bytes(out);
  if constexpr (Out::rank > 1 && In::arrays > 0 && worth_staging<value_t<In>>) {
    // Where a few rows are interleaved with gaps, the cache does a box's work.
    const layout_survey<Out::rank> survey(in);
    if (survey.across && (run_bytes >= sector_bytes || out.extent(Out::rank - 1) >= warp_size))
      return survey.mixed ? detail::copy_through_boxes(ctx, in, out, *survey.across)
                          : detail::copy_through_tiles(ctx, in, out, *survey.across);
  }
  // Elements of 4 bytes reach full speed one at a time. Narrower ones must be moved in words.
  constexpr int width = vector_width<In, Out>;
  if constexpr (width >= 8 && In::arrays > 0 && Out::arrays > 0) {
    if (run_bytes >= 2 * cache_line_bytes &&
        (!detail::vectorizable_flat<width>(in) || !detail::vectorizable_flat<width>(out)))
      return detail::copy_through_boxes(ctx, in, out, row_major_order<Out::rank>());
  }
  detail::copy_along_rows(ctx, in, out);
}

template <class In, class Out>
void copy_on_gpu(const context& ctx, const In& in, const Out& out) {
  const auto copy = [&](const auto& from, const Out& to) { detail::copy_piece(ctx, from, to); };
  detail::apart_from_borders(
      [&](const auto& from, const Out& to) { detail::for_each_planned_piece(from, to, copy); }, in,
      out);
}

}  // namespace detail
}  // namespace cb
