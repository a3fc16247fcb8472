// The tiled transpose for any shape, rank and alignment. A square tile is mostly empty on a matrix of
// three columns, so the tile here is a box whose sides are picked at run time. Threads walk it in the
// input's memory order to fill shared memory, then in the output's order to empty it.
#pragma once

#include <cb/operand/box.cuh>
#include <cb/transpose/algorithm.cuh>
#include <cb/transpose/tuning.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// One operand's way through the boxes, with the axes in its own memory order.
template <class Node>
struct box_walk {
  static constexpr int rank = Node::rank;
  using point = coords<rank, int>;

  Node node;
  point box, shared_strides;
  unravel<rank, int> place_in_box;
  divisor<int> blocks_per_step[rank], steps[rank];

  /// The arguments' axes are in the output's order; `order` leads from that to this operand's.
  box_walk(const Node& operand, const coords<rank>& sides, const coords<rank>& strides, const coords<rank>& block_strides, const point& order)
      : node(reorder(operand, order)), box(narrowed(in_order(sides, order))), shared_strides(narrowed(in_order(strides, order))),
        place_in_box(in_order(sides, order)) {
    const coords<rank> boxes = boxes_over(operand.shape(), sides);
    for (int axis = 0; axis < rank; ++axis) {
      blocks_per_step[axis] = divisor<int>(static_cast<int>(block_strides[order[axis]]));
      steps[axis] = divisor<int>(static_cast<int>(boxes[order[axis]]));
    }
  }

  /// Where this block's box begins, and how much of it lies within the operand.
  struct extent {
    point corner, size;
  };
  __device__ extent locate() const {
    extent here{};
    CB_UNROLL
    for (int axis = 0; axis < rank; ++axis) {
      const int passed = blocks_per_step[axis].divide(block_x());
      here.corner[axis] = (passed - steps[axis].divide(passed) * steps[axis].value()) * box[axis];
      here.size[axis] = lesser(static_cast<int>(node.extent(axis)) - here.corner[axis], box[axis]);
    }
    return here;
  }

  __device__ int slot(const point& at) const {
    int sum = 0;
    CB_UNROLL
    for (int axis = 0; axis < rank; ++axis) sum += at[axis] * shared_strides[axis];
    return sum;
  }

  __device__ static point moved(point corner, const point& by) {
    CB_UNROLL
    for (int axis = 0; axis < rank; ++axis) corner[axis] += by[axis];
    return corner;
  }
};

template <int Threads, int Loads, class In, class Out>
static __global__ void __launch_bounds__(Threads) transpose_boxes(box_walk<In> in, box_walk<Out> out) {
  auto* const tile = dynamic_shared<value_t<In>>();

  const auto from = in.locate();
  pack<value_t<In>, Loads> values;
  CB_UNROLL
  for (int k = 0; k < Loads; ++k) {
    const auto at = in.place_in_box(thread_x() + k * Threads);
    if (is_inside(at, from.size)) values.set(k, in.node[in.moved(from.corner, at)]);
  }
  CB_UNROLL
  for (int k = 0; k < Loads; ++k) {
    const auto at = in.place_in_box(thread_x() + k * Threads);
    if (is_inside(at, from.size)) tile[in.slot(at)] = values[k];
  }
  __syncthreads();

  const auto to = out.locate();
  CB_UNROLL
  for (int k = 0; k < Loads; ++k) {
    const auto at = out.place_in_box(thread_x() + k * Threads);
    if (is_inside(at, to.size)) out.node.store(out.moved(to.corner, at), tile[out.slot(at)]);
  }
}

/// The output's order is row-major; `across` is the input's.
template <box_tuning Tuning, class In, class Out>
void copy_through_boxes(const context& ctx, const In& in, const Out& out, const coords<Out::rank, int>& across, bool blocks_follow_input = false) {
  constexpr int rank = Out::rank;
  constexpr auto along = row_major_order<rank>();
  constexpr index_t volume = index_t{Tuning.threads} * Tuning.loads;
  coords<rank> box = lengthened(unit_box<rank>(), out.shape(), along, Tuning.run, volume);
  box = lengthened(box, out.shape(), across, volume, volume);
  box = lengthened(box, out.shape(), along, volume, volume);

  // The tile lies as the input does, but with an odd step along the output's rows, to spread the banks.
  const coords<rank> boxes = boxes_over(out.shape(), box);
  coords<rank> strides{}, block_strides{};
  index_t slots = 1, blocks = 1;
  for (int position = rank - 1; position >= 0; --position) {
    const int axis = across[position];
    strides[axis] = axis == rank - 1 ? slots | 1 : slots;
    slots = strides[axis] * box[axis];
    const int b = blocks_follow_input ? axis : position;
    block_strides[b] = blocks;
    blocks *= boxes[b];
  }
  enqueue(ctx, {boxes.product(), Tuning.threads, static_cast<std::size_t>(slots) * sizeof(value_t<In>)},
          transpose_boxes<Tuning.threads, Tuning.loads, In, Out>, box_walk<In>(in, box, strides, block_strides, across),
          box_walk<Out>(out, box, strides, block_strides, along));
}

}  // namespace detail
}  // namespace cb
