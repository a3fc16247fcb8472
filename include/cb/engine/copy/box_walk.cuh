// Which elements of a box a thread takes, for the kernel in `boxes.cuh`.
#pragma once

#include <cb/engine/copy/box_plan.cuh>
#include <cb/simt/tile.cuh>

namespace cb::detail {

/// A thread's share of a box, as a tile: `length` elements, `step` apart along axis 0. Asking
/// beyond the last gives the last again, so that loads need no branch between them.
template <int Count, int Rank>
struct box_line {
  static constexpr int width = 1, count = Count;
  coords<Rank, int> first;
  int step, first_slot, slot_step, length;

  __device__ bool has(int k) const { return k < length; }
  __device__ coords<Rank, int> at(int k) const {
    return first.with(0, first[0] + lesser(k, length - 1) * step);
  }

  /// Where element k waits in shared memory.
  __device__ int slot(int k) const { return first_slot + lesser(k, length - 1) * slot_step; }
};

/// One operand's way through a box. Its axes are in the order `axes()`, which has the one that
/// threads step along first.
template <int Rank>
class box_walk {
  using point = coords<Rank, int>;

 public:
  /// The walk covers `size` of the box, from `offset` along the output's rows.
  box_walk(const box_plan<Rank>& plan, const box_sweep<Rank>& sweep, const coords<Rank>& shape,
           const coords<Rank>& size, int offset)
      : axes_(sweep.order) {
    std::iter_swap(axes_.values, std::ranges::find(axes_.values, sweep.axis));
    const auto mine = [&](const coords<Rank>& values) { return narrowed(in_order(values, axes_)); };
    shape_ = mine(shape);
    size_ = mine(size);
    for (int axis = 0; axis < Rank; ++axis)
      spacing_[axis][axes_[axis]] = static_cast<int>(plan.spacing[axes_[axis]]);
    origin_ = mine(coords<Rank>{}.with(Rank - 1, offset - plan.halo));
    shared_strides_ = mine(plan.shared_strides);
    slab_ = mine(sweep.slab);
    by_step_ = divisor<int>(slab_[0]);
    first_slot_ = offset * static_cast<int>(plan.shared_strides[Rank - 1]);
    for (int position = Rank - 1; position >= 0; --position) {
      const auto k = std::ranges::find(axes_.values, sweep.order[position]) - axes_.values;
      per_step_[k] = reciprocal(threads_);
      threads_ *= slab_[static_cast<int>(k)];
      per_wrap_[k] = reciprocal(threads_);
    }
  }

  const point& axes() const { return axes_; }
  /// `tile` is in the output's order of axes. `shift(first)` says how far to move a line back along
  /// axis 0.
  template <int Count, class Shift>
  __device__ box_line<Count, Rank> line_in(const point& tile, Shift shift) const {
    box_line<Count, Rank> mine{.first = {},
                               .step = slab_[0],
                               .first_slot = first_slot_,
                               .slot_step = slab_[0] * shared_strides_[0],
                               .length = 0};
    bool inside = thread_x() < threads_;
    int room = 0;
    CB_UNROLL
    for (int axis = Rank - 1; axis >= 0; --axis) {
      int corner = origin_[axis];
      CB_UNROLL
      for (int other = 0; other < Rank; ++other) corner += tile[other] * spacing_[axis][other];
      const int within = thread_over(per_step_[axis]) - thread_over(per_wrap_[axis]) * slab_[axis];
      mine.first[axis] = corner + within;
      mine.first_slot += within * shared_strides_[axis];
      room = size_[axis] - within;
      if (axis > 0)
        inside = inside && room > 0 && mine.first[axis] >= 0 && mine.first[axis] < shape_[axis];
    }
    const int back = shift(mine.first), start = mine.first[0] - back;
    const auto steps_over = [&](int distance) {
      return by_step_.divide(greater(distance, 0) + mine.step - 1);
    };
    const int skipped = steps_over(-start);  // a halo begins before the array does
    mine.first[0] = start + skipped * mine.step;
    mine.first_slot += skipped * mine.slot_step - back * shared_strides_[0];
    mine.length = inside ? steps_over(lesser(room, shape_[0] - start)) - skipped : 0;
    return mine;
  }

 private:
  // Numbers up to a block's size divide exactly by a reciprocal of 20 binary places.
  static unsigned reciprocal(int threads) {
    return ceil_div(1U << 20, static_cast<unsigned>(threads));
  }
  __device__ static int thread_over(unsigned inverse) {
    return static_cast<int>(threadIdx.x * inverse >> 20);
  }

  point axes_, shape_{}, size_{}, origin_{}, shared_strides_{}, slab_{};
  point spacing_[Rank] = {};  // a permutation as a matrix, since registers can't be indexed
  unsigned per_step_[Rank] = {}, per_wrap_[Rank] = {};
  divisor<int> by_step_;
  int threads_ = 1, first_slot_ = 0;
};

}  // namespace cb::detail
