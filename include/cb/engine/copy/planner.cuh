// Picks the kernel for a copy on the GPU. With the axes in the output's order, it asks how each
// input lies in memory: along the output's rows, or across them.
#pragma once

#include <cb/engine/copy/mixed.cuh>
#include <cb/engine/copy/rows.cuh>
#include <cb/engine/copy/squares.cuh>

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
  int across = -1;            // the first leaf that lies across the output
  coords<Rank, int> order{};  // its memory order
  bool mixed = false;         // whether another lies some other way

  template <class In>
  explicit layout_survey(const In& in) {
    detail::for_each_numbered_leaf(in, [&]<class Leaf>(const Leaf& leaf, int number) {
      if (!Leaf::in_memory) return;
      if (!detail::lies_across(leaf)) {
        // One that is broadcast costs little either way.
        mixed = mixed || (leaf.stride(Rank - 1) != 0 && leaf.stride(Rank - 2) != 0);
      } else if (across < 0) {
        across = number;
        order = detail::memory_order(leaf);
      } else {
        mixed = mixed || order != detail::memory_order(leaf);
      }
    });
  }
};

template <class In, class Out>
void copy_piece(const context& ctx, const In& in, const Out& out) {
  if constexpr (Out::rank > 1 && In::widest_element > 0 && worth_tiling<value_t<In>>) {
    const layout_survey<Out::rank> survey(in);
    if (survey.across >= 0 && !survey.mixed)
      return detail::copy_through_tiles(ctx, in, out, survey.order);
    if constexpr (leaf_count<In> > 1) {
      if (survey.across >= 0 && detail::copy_around_leaf(ctx, in, out, survey.across)) return;
    }
  }
  detail::copy_along_rows(ctx, in, out);
}

template <class In, class Out>
void copy_on_gpu(const context& ctx, const In& in, const Out& out) {
  detail::for_each_planned_piece(
      in, out, [&](const In& from, const Out& to) { detail::copy_piece(ctx, from, to); });
}

}  // namespace detail
}  // namespace cb
