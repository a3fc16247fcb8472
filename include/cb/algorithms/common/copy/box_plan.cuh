// The boxes of `boxes.cuh`: their sides, and which block takes which.
#pragma once

#include <cb/algorithms/common/copy/tile_order.cuh>
#include <cb/algorithms/common/copy/tuning.cuh>
#include <cb/tile/staging.cuh>

namespace cb::detail {

/// A box's first run, if the array's axes lie in memory in `order`.
struct box_run {
  index_t length = 1;
  int cut_axis = 0;  // the fastest that the box doesn't span, or else the slowest

  template <int Rank>
  box_run(const coords<Rank>& shape, const coords<Rank>& sides, const coords<Rank, int>& order) {
    for (int position = Rank - 1; position >= 0; --position) {
      cut_axis = order[position];
      length *= sides[cut_axis];
      if (sides[cut_axis] < shape[cut_axis]) break;
    }
  }
};

/// Sides that give long runs both in the output, which is row-major, and in the order `across`.
template <int Rank>
coords<Rank> box_sides(const coords<Rank>& shape, const coords<Rank, int>& across, index_t volume,
                       index_t element_bytes) {
  coords<Rank> sides = unit_box<Rank>();
  // Cut rows this short would be mostly edges, with sectors that two blocks share.
  if (const index_t row = shape[Rank - 1]; row * element_bytes <= longest_uncut_row_bytes &&
                                           row * sector_bytes <= volume * element_bytes)
    sides[Rank - 1] = row;
  const auto lengthen = [&](const box_run& run) {
    const index_t side = sides[run.cut_axis], extent = shape[run.cut_axis];
    const index_t room = volume / (sides.product() / side);
    const index_t longer = clamped(room, side, side + ceil_div(side, 4));
    sides[run.cut_axis] = extent <= clamped(room, longer, longer * 3 / 2) ? extent : longer;
    return sides[run.cut_axis] > side;
  };
  // The shorter run grows, a little at a time. Stores suffer more from short runs than loads do.
  for (bool grew = true; grew;) {
    const box_run stored(shape, sides, row_major_order<Rank>()), loaded(shape, sides, across);
    grew = stored.length <= 2 * loaded.length ? lengthen(stored) || lengthen(loaded)
                                              : lengthen(loaded) || lengthen(stored);
  }
  for (int axis = 0; axis < Rank; ++axis) {
    sides[axis] = even_side(shape[axis], sides[axis]);
    // Aligned rows then give aligned boxes.
    if (sides[axis] >= 256 && shape[axis] > 8 * sides[axis])
      sides[axis] -= sides[axis] % sector_bytes;
  }
  return sides;
}

/// By how many steps along `axis` boxes should overlap, for `run_overlap`. None if they meet on the
/// edges of sectors anyway, if the runs aren't simple, or if it would repeat too much work.
template <class T, int Rank>
index_t halo_for(const tensor_view<T, Rank>& out, const coords<Rank>& sides, int axis) {
  constexpr index_t element_bytes = sizeof(T);
  const coords<Rank> dense = row_major_strides(out.shape());
  bool aligned = reinterpret_cast<std::uintptr_t>(out.data()) % sector_bytes == 0;
  for (int other = 0; other < Rank; ++other) {
    if (out.extent(other) == 1) continue;
    const index_t stride = out.stride(other);
    if (other >= axis ? stride != dense[other] : std::abs(stride) == sides[axis] * dense[axis])
      return 0;
    if (other <= axis)
      aligned =
          aligned && stride * (other == axis ? sides[axis] : 1) * element_bytes % sector_bytes == 0;
  }
  const index_t halo = ceil_div(sector_bytes - index_t{alignof(T)}, dense[axis] * element_bytes);
  return aligned || sides[axis] == out.extent(axis) || sides[axis] < 6 * halo ? 0 : halo;
}

template <int Rank>
class box_grid {
 public:
  template <class Out>
  box_grid(const Out& out, const coords<Rank>& sides, const coords<Rank, int>& across,
           bool may_overlap)
      : sides_(narrowed(sides)), order_(unit_box<Rank>(), 1) {
    const coords<Rank>& shape = out.shape();
    const int of_output = box_run(shape, sides, row_major_order<Rank>()).cut_axis;
    const int of_input = box_run(shape, sides, across).cut_axis;

    index_t halo = 0;
    if constexpr (is_view<Out>) {
      if (may_overlap) halo = detail::halo_for(out, sides, of_output);
      if (halo > 0)
        run_spacing_ = static_cast<int>((sides[of_output] - halo) * out.stride(of_output) *
                                        sizeof(value_t<Out>));
    }
    const coords<Rank> spacing = sides.with(of_output, sides[of_output] - halo);
    const coords<Rank> counts = boxes_over(shape.with(of_output, shape[of_output] - halo), spacing);
    along_runs_[of_output] = 1;
    last_corner_ = static_cast<int>((counts[of_output] - 1) * spacing[of_output]);

    // Boxes that continue each other's runs share cache lines, so they should be close in time.
    coords<Rank, int> order = row_major_order<Rank>();
    for (const int axis : {of_input, of_output})
      *std::remove(std::begin(order.values), std::end(order.values), axis) = axis;
    order_ = tile_order<Rank>(in_order(counts, order), of_input == of_output
                                                           ? counts[of_output]
                                                           : group_of_boxes(counts[of_output]));
    for (int position = 0; position < Rank; ++position)
      to_corner_[order[position]][position] = static_cast<int>(spacing[order[position]]);
  }

  index_t blocks() const { return order_.blocks(); }

  __device__ box<Rank> box_of(int block, const coords<Rank>& shape) const {
    const coords<Rank, int> tile = order_.tile(block);
    coords<Rank, int> corner{};
    CB_UNROLL
    for (int axis = 0; axis < Rank; ++axis)
      corner[axis] = detail::offset_of(tile, to_corner_[axis]);
    return {corner, sides_, shape};
  }

  /// A few blocks get boxes beyond the array.
  __device__ bool has(const box<Rank>& b) const {
    return detail::offset_of(b.corner, along_runs_) <= last_corner_;
  }

  __device__ run_overlap overlap_of(const box<Rank>& b) const {
    const int corner = detail::offset_of(b.corner, along_runs_);
    return {run_spacing_ > 0 && corner > 0, run_spacing_ > 0 && corner < last_corner_,
            run_spacing_};
  }

 private:
  coords<Rank, int> sides_;
  tile_order<Rank> order_;
  // Registers can't be indexed at run time, so axes are picked by multiplying.
  coords<Rank, int> to_corner_[Rank] = {};
  coords<Rank, int> along_runs_{};  // 1 for the axis that cuts the output's runs
  int last_corner_ = 0;             // along that axis
  int run_spacing_ = 0;             // in bytes; 0 if boxes don't overlap
};

}  // namespace cb::detail
