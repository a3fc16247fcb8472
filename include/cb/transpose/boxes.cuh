// The tiled transpose for any shape, rank and alignment. A square tile is mostly empty on a matrix of
// three columns, so the tile here is a box whose sides are picked at run time. Threads walk it in the
// input's memory order to fill shared memory, then in the output's order to empty it.
#pragma once

#include <cb/transpose/algorithm.cuh>
#include <cb/transpose/box_plan.cuh>
#include <cb/transpose/tile_order.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// One operand's way through a box. Its axes are in the order `axes()`, which has the one that threads step along first.
template <int Rank>
class box_walk {
  using point = coords<Rank, int>;

 public:
  box_walk(const box_plan<Rank>& plan, const box_sweep<Rank>& sweep, const coords<Rank>& shape) : axes_(sweep.order) {
    std::iter_swap(axes_.values, std::ranges::find(axes_.values, sweep.axis));
    shape_ = narrowed(in_order(shape, axes_));
    sides_ = narrowed(in_order(plan.sides, axes_));
    shared_strides_ = narrowed(in_order(plan.shared_strides, axes_));
    slab_ = narrowed(in_order(sweep.slab, axes_));
    for (int position = Rank - 1; position >= 0; --position) {
      const auto k = std::ranges::find(axes_.values, sweep.order[position]) - axes_.values;
      per_step_[k] = reciprocal(threads_);
      threads_ *= slab_[static_cast<int>(k)];
      per_turn_[k] = reciprocal(threads_);
    }
  }

  const point& axes() const { return axes_; }

  /// A thread's elements are `first` and those `step`, 2 `step`, ... on along axis 0, up to `room`.
  struct line {
    point first;
    int first_slot, slot_stride, step, room;

    __device__ bool has(int k) const { return k * step < room; }
    __device__ int slot(int k) const { return first_slot + k * step * slot_stride; }
    __device__ point at(int k) const { return first.with(0, first[0] + k * step); }
    /// Beyond the line's end this stays at its last place, so that loads need no branch between them.
    __device__ point clamped(int k) const { return first.with(0, first[0] + lesser(k * step, room - 1)); }
  };

  /// `tile` is in the output's order of axes.
  __device__ line line_in(const point& tile) const {
    line mine{.first = {}, .first_slot = 0, .slot_stride = shared_strides_[0], .step = slab_[0], .room = 0};
    bool inside = thread_x() < threads_;
    CB_UNROLL
    for (int axis = 0; axis < Rank; ++axis) {
      int corner = 0;
      CB_UNROLL
      for (int other = 0; other < Rank; ++other) corner = axes_[axis] == other ? tile[other] : corner;  // an index would spill `tile`
      corner *= sides_[axis];
      const int within = thread_over(per_step_[axis]) - thread_over(per_turn_[axis]) * slab_[axis];
      const int room = lesser(shape_[axis] - corner, sides_[axis]) - within;
      mine.first[axis] = corner + within;
      mine.first_slot += within * shared_strides_[axis];
      if (axis == 0) mine.room = room;
      inside = inside && room > 0;
    }
    if (!inside) mine.room = 0;
    return mine;
  }

 private:
  // Numbers up to a block's size divide exactly by a 21-bit reciprocal.
  static unsigned reciprocal(int divisor) { return ceil_div(1U << 20, static_cast<unsigned>(divisor)); }
  __device__ static int thread_over(unsigned inverse) { return static_cast<int>(threadIdx.x * inverse >> 20); }

  point axes_, shape_{}, sides_{}, shared_strides_{}, slab_{};
  unsigned per_step_[Rank] = {}, per_turn_[Rank] = {};
  int threads_ = 1;
};

/// What is stored is what was staged.
struct as_staged {
  template <int Rank>
  as_staged in_order(const coords<Rank, int>& /*order*/) const {
    return {};
  }
};

template <int Threads, int Loads, class In, class Out, class Finish>
static __global__ void __launch_bounds__(Threads) transpose_boxes(In in, box_walk<In::rank> in_walk, Out out, box_walk<In::rank> out_walk,
                                                                  tile_order<In::rank> order, [[maybe_unused]] Finish finish) {
  auto* const tile = dynamic_shared<value_t<In>>();
  const auto mine = order.tile(block_x());

  if (const auto from = in_walk.line_in(mine); from.has(0)) {
    const auto values = make_pack<value_t<In>, Loads>([&](int k) { return in[from.clamped(k)]; });
    CB_UNROLL
    for (int k = 0; k < Loads; ++k)
      if (from.has(k)) tile[from.slot(k)] = values[k];
  }
  __syncthreads();

  if (const auto to = out_walk.line_in(mine); to.has(0)) {
    const auto values = make_pack<value_t<Out>, Loads>([&](int k) {
      const auto& staged = tile[to.slot(to.has(k) ? k : 0)];
      if constexpr (std::same_as<Finish, as_staged>) {
        return staged;
      } else {
        return finish(to.at(to.has(k) ? k : 0), staged);
      }
    });
    CB_UNROLL
    for (int k = 0; k < Loads; ++k)
      if (to.has(k)) out.store(to.at(k), values[k]);
  }
}

/// Stores `finish(at, in[at])`. The output's order is row-major; `across` is the input's.
template <box_tuning Tuning, class In, class Out, class Finish = as_staged>
void copy_through_boxes(const context& ctx, const In& in, const Out& out, const coords<Out::rank, int>& across, const Finish& finish = {}) {
  const box_plan<Out::rank> plan(out.shape(), across, Tuning);
  const box_walk<Out::rank> reading(plan, plan.reading, out.shape()), writing(plan, plan.writing, out.shape());
  const tile_order<Out::rank> order(boxes_over(out.shape(), plan.sides), knob(10, Tuning.band));
  enqueue(ctx, {order.blocks(), Tuning.threads, static_cast<std::size_t>(plan.slots) * sizeof(value_t<In>)},
          transpose_boxes<Tuning.threads, Tuning.loads, In, Out, Finish>, reorder(in, reading.axes()), reading, reorder(out, writing.axes()), writing,
          order, finish.in_order(writing.axes()));
}

}  // namespace detail
}  // namespace cb
