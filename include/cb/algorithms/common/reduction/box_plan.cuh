// The boxes of a reduction along the first axis. The other axes are in memory's order, and the last
// `faster` of them lie closer in memory than the reduced one.
#pragma once

#include <cb/algorithms/common/reduction/tuning.cuh>
#include <cb/tile/staging.cuh>

namespace cb::detail {

/// Lanes that differ along the reduced axis read neighbours, so it needs no padding.
inline constexpr staging_area reduction_area{.threads = axis_threads, .first_padded_axis = 1};

/// Sides for a box of at most `volume` elements. It is long in memory first, then along the reduced
/// axis. It has more results than a block has threads only if it spans that axis.
template <int Rank>
coords<Rank> sides_for_reduction(const coords<Rank>& shape, int faster, index_t volume) {
  coords<Rank> sides = unit_box<Rank>();
  const auto widen = [&](int axis, index_t limit) {
    const index_t side = clamped(limit / (sides.product() / sides[axis]), 1, shape[axis]);
    const bool few_boxes = shape[axis] < 8 * side;
    sides[axis] =
        few_boxes || side < 64 ? even_side(shape[axis], side) : side - side % sector_bytes;
  };
  for (int axis = Rank - 1; axis >= Rank - faster; --axis)
    widen(axis, lesser(volume, axis_threads));
  widen(0, volume);
  if (sides[0] < shape[0]) return sides;

  index_t results = volume / sides[0];
  if (results > axis_threads) results -= results % axis_threads;  // equal work for each thread
  for (int axis = Rank - 1; axis >= 1; --axis) widen(axis, results * sides[0]);
  return sides;
}

template <int Rank>
bool has_many_results(const coords<Rank>& sides) {
  return sides.with(0, 1).product() > axis_threads;
}

/// Into how many slices, at most `most`, to cut the axis, for about so many `waves` of blocks. All
/// blocks have the same work, so a few more slices are worth it if they fill the last wave.
inline index_t slices_to_fill(index_t boxes_in_slice, int waves, index_t most) {
  const index_t resident = index_t{device_info().multiprocessors} * reduction_boxes_at_once;
  const auto fullness = [&](index_t slices) {
    return 100 * slices * boxes_in_slice / round_up(slices * boxes_in_slice, resident);
  };
  const index_t fewest = greater(lesser(waves * resident / boxes_in_slice, most), 1);
  index_t best = fewest;
  for (index_t slices = fewest + 1; slices <= lesser(fewest + 3, most); ++slices)
    if (fullness(slices) > fullness(best) + 10) best = slices;
  return best;
}

/// The sides of the largest box that there is room for, with its results if they are many. None if
/// its offsets would be too large.
template <class X, class Out>
std::optional<coords<X::rank>> reduction_box(const X& x, int faster, const Out& out) {
  const int room = shared_bytes_for_one_of(reduction_boxes_at_once);
  bool small_offsets = true;
  const auto stage = [&](const coords<X::rank>& sides, staging_area& area) {
    small_offsets =
        detail::has_small_offsets(x, sides) && detail::has_small_offsets(out, sides.with(0, 1));
    if (!small_offsets) return;
    detail::staged(x, sides, direction::load, area);
    if (has_many_results(sides)) detail::staged(out, sides.with(0, 1), direction::store, area);
  };
  const auto sides = detail::largest_box(
      lesser(room / index_t{X::widest_element}, volume_to_spread(x.size())), room, reduction_area,
      [&](index_t volume) { return sides_for_reduction(x.shape(), faster, volume); }, stage);
  return small_offsets ? std::optional(sides) : std::nullopt;
}

}  // namespace cb::detail
