// Where a tiled kernel's accumulators go: to the output, or to scratch for a second kernel.
#pragma once

#include <cb/algorithms/common/reduction/destination.cuh>
#include <cb/algorithms/matmul/split_k.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Accumulator, class Output>
struct product_destination : destination<Output, partial_sums<Accumulator>> {
  bool takes_vectors;
  bool is_transposed;  // whether the rows of the kernel's tiles are the columns of `out`

  __device__ index_t batch_of(const tile_task& task) const {
    return task.slice * this->out.batches() + task.batch;
  }
};

/// For code that runs only where there are slices, and so needn't compile the epilogue.
template <class Accumulator>
struct partials_destination {
  const partial_sums<Accumulator>& out;
  bool takes_vectors;

  template <class Store>
  __device__ void deliver(Store store) const {
    store(out);
  }
};

/// For `matmul_reduce`. If a row is one strip, its state goes straight to the results.
template <class Accumulator, class Output>
  requires Output::reduces_rows
struct product_destination<Accumulator, Output> {
  static constexpr bool is_transposed = false;

  Output out;
  partial_sums<Accumulator> partials;
  bool is_final, takes_vectors;
  tensor_view<typename Output::state, 3> states;  // (batches, m, strips)
  divisor<index_t> strip_width;

  __device__ index_t batch_of(const tile_task& task) const {
    return task.slice * out.batches() + task.batch;
  }

  /// Only partial sums are stored.
  template <class Store>
  __device__ void deliver(Store store) const {
    store(partials);
  }
};

/// What lies within the output of a warp's `rows` by `columns`, from that place in its task's tile.
template <class Destination, class Task>
__device__ matrix_box box_within(const Destination& to, const Task& task, int top, int left,
                                 int rows, int columns) {
  const matrix_box tile{to.batch_of(task), task.top + top, task.left + left,
                        task.rows_from(task.top + top, rows), columns};
  matrix_box box = to.is_transposed ? tile.transposed() : tile;
  box.rows = static_cast<int>(lesser<index_t>(to.out.m() - box.top, box.rows));
  box.columns = static_cast<int>(lesser<index_t>(to.out.n() - box.left, box.columns));
  return box;
}

/// Calls `start(destination)` to enqueue a kernel that follows `schedule`, and whose warps each
/// have `warp_columns` of a tile. Then adds up its slices, or reduces its strips.
template <class Accumulator, class Semiring, class Output, class Start>
void with_destination(const context& ctx, const tile_schedule& schedule,
                      [[maybe_unused]] int warp_columns, const Semiring& semiring,
                      const Output& given, gate only_if, Start start) {
  using destination = product_destination<Accumulator, Output>;
  constexpr int width = sums_in_vector<Accumulator>;
  ctx.supports(schedule.tasks() <= max_grid_x, "the product has ", schedule.tasks(),
               " tiles, more than one launch can take");
  // Where a and b couldn't trade places, the tiles are transposed as they are stored.
  const bool is_transposed = !Output::reduces_rows && detail::lies_by_columns(given.c);
  const Output out = [&] {
    if constexpr (Output::reduces_rows) {
      return given;
    } else {
      return is_transposed ? given.transposed() : given;
    }
  }();
  const int slices = schedule.slices();
  const coords<3> shape{slices * out.batches(), out.m(), out.n()};
  const scratch<Accumulator> storage(ctx, slices > 1 ? shape.product() : 0);
  const tensor_view<Accumulator, 3> partials = detail::row_major(storage.data(), shape);
  const bool takes_vectors = slices > 1 ? detail::takes_vector_grids<width>(partials)
                                        : detail::takes_vector_grids<width>(out.c);
  if constexpr (Output::reduces_rows) {
    using state = typename Output::state;
    const coords<3> strips = shape.with(2, slices > 1 ? 0 : ceil_div(out.n(), warp_columns));
    const scratch<state> for_states(ctx, strips[2] > 1 ? strips.product() : 0);
    const state_of_strip<state> state_at{detail::row_major(for_states.data(), strips)};
    start(destination{out,
                      {partials, {}},
                      slices == 1,
                      takes_vectors,
                      state_at.states,
                      divisor<index_t>(warp_columns)});
    if (strips[2] > 1) detail::reduce_product_rows(ctx, state_at, strips[2], out, only_if);
  } else {
    start(destination{{out, {partials, {}}, slices == 1}, takes_vectors, is_transposed});
  }
  if (slices > 1)
    detail::reduce_split_k_slices<Semiring, Accumulator>(ctx, semiring, storage.data(), slices, out,
                                                         only_if);
}

}  // namespace detail
}  // namespace cb
