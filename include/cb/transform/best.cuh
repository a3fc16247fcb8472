// The planner behind `copy`, `transform`, `transpose` and `permute` on the GPU. With the axes in the
// output's order, it asks how each input lies in memory: along the output's rows, or across them.
#pragma once

#include <cb/transform/patches.cuh>
#include <cb/transform/vectorized.cuh>
#include <cb/transpose/vectorized.cuh>

#include <optional>

namespace CB_LOCAL cb {
namespace detail {

/// Rows shorter than this waste so much of each cache line that the next axis out matters too.
inline constexpr index_t short_row_bytes = 128;

template <int Rank>
struct layout_survey {
  std::optional<coords<Rank, int>> across;  // the order of an array that lies across the output
  bool mixed = false;                       // whether others lie some other way

  template <class In, class Out>
  layout_survey(const In& in, const Out& out) {
    in.for_each_leaf([&](const auto& leaf) { mixed = lies_along(leaf) || mixed; });
    out.for_each_leaf([&]<class Leaf>(const Leaf& leaf) { mixed = (Leaf::in_memory && is_across(leaf)) || mixed; });
    out.for_each_leaf([&](const auto& leaf) { lies_along(leaf); });
  }

 private:
  template <class Leaf>
  static bool is_across(const Leaf& leaf) {
    // Walk out from the last axis until the row is long enough, looking for a faster axis outside it.
    index_t row_bytes = sizeof(value_t<Leaf>);
    for (int axis = Rank - 1; axis > 0 && row_bytes < short_row_bytes; row_bytes *= leaf.extent(axis--)) {
      for (int outer = 0; outer < axis; ++outer)
        if (leaf.stride(outer) != 0 && std::abs(leaf.stride(outer)) < std::abs(leaf.stride(axis))) return true;
    }
    return false;
  }

  /// Notes a leaf that lies across. One that is broadcast along the rows costs little either way.
  template <class Leaf>
  bool lies_along(const Leaf& leaf) {
    if (!Leaf::in_memory) return false;
    if (is_across(leaf)) {
      mixed = mixed || (across && *across != memory_order(leaf));
      across = memory_order(leaf);
      return false;
    }
    return leaf.stride(Rank - 1) != 0 && leaf.stride(Rank - 2) != 0;
  }
};

template <class In, class Out>
void transform_piece(const context& ctx, const In& in, const Out& out) {
  if constexpr (Out::rank > 1 && In::widest_element > 0 && worth_tiling<value_t<In>>) {
    const layout_survey<Out::rank> survey(in, out);
    if (survey.across && !survey.mixed) return copy_through_tiles(ctx, in, out, *survey.across);
    if constexpr (!is_view<In> || !is_view<Out>) {
      if (survey.across) return transform_in_patches(ctx, in, out, *survey.across);
    }
  }
  transform_along_rows(ctx, in, out);
}

}  // namespace detail

template <>
struct rung<algorithm::transform, detail::best_on_gpu> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    detail::for_each_planned_piece(in, out, [&](const In& from, const Out& to) { detail::transform_piece(ctx, from, to); });
  }
};

}  // namespace cb
