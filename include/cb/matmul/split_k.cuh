// Split-K: k is cut into slices, each slice's partial sums go to scratch, and a second kernel adds
// them up in order and runs the epilogue. Unlike atomics, that gives the same bits every time.
#pragma once

#include <cb/engine/reduction/destination.cuh>
#include <cb/matmul/cost_model.cuh>
#include <cb/simt/dependent_launch.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Lets a kernel run only if a flag on the device is set, or only if it is clear.
struct gate {
  const unsigned* flag = nullptr;
  bool when_set = false;

  __device__ bool is_open() const { return flag == nullptr || (*flag != 0) == when_set; }
};

/// Rows of partial sums are padded to whole packs of this many.
inline constexpr int partial_width = 4;

/// Scratch with a batch for each slice of each batch. It has no epilogue.
template <class Accumulator>
struct partial_sums : product_output<Accumulator, tensor_view<Accumulator, 3>, no_epilogue> {};

/// Where a tiled kernel's accumulators go.
template <class Accumulator, class Output>
struct product_destination : destination<Output, partial_sums<Accumulator>> {
  bool takes_packs;

  __device__ index_t batch_of(const tile_task& task) const {
    return task.slice * this->out.batches() + task.batch;
  }
};

template <class Semiring, class Accumulator, class Output>
static __global__ void split_k_reduce(Semiring semiring, tensor_view<Accumulator, 3> partials,
                                      int slices, Output out, unravel<3> place, gate only_if) {
  using total = typename Output::accumulator;
  if (!only_if.is_open()) return wait_for_previous_kernel();
  const index_t slice_stride = out.batches() * partials.stride(0);
  for (const index_t element : grid_stride(out.c.size())) {
    const auto at = place(element);
    const Accumulator* const first = slices > 0 ? &partials[at] : nullptr;
    auto sum = semiring.template zero<total>();
    wait_for_previous_kernel();
    CB_UNROLL_BY(16)
    for (int slice = 0; slice < slices; ++slice)
      sum = semiring.add(sum, detail::convert<total>(first[slice * slice_stride]));
    out.store(sum, at[0], at[1], at[2]);
  }
}

template <class Semiring, class Accumulator, class Output>
void reduce_split_k_slices(const context& ctx, const Semiring& semiring,
                           const tensor_view<Accumulator, 3>& partials, int slices,
                           const Output& out, gate only_if = {}, bool dependent_launch = false) {
  constexpr int threads = 256;
  detail::enqueue(
      ctx, {.name = "split_k_reduce", .slices = slices, .dependent_launch = dependent_launch},
      {blocks_to_fill(out.c.size(), threads), threads},
      split_k_reduce<Semiring, Accumulator, Output>, semiring, partials, slices, out,
      unravel(out.c.shape()), only_if);
}

/// Calls `start(destination)` to enqueue a kernel that stores packs of `Width` elements, then adds
/// up its slices.
template <class Accumulator, int Width, bool DependentLaunch = false, class Semiring, class Output,
          class Start>
void with_destination(const context& ctx, const tile_schedule& schedule, const Semiring& semiring,
                      const Output& out, gate only_if, Start start) {
  ctx.supports(schedule.tasks() <= max_grid_x, "the product has ", schedule.tasks(),
               " tiles, more than one launch can take");
  const int slices = schedule.slices();
  const coords<3> shape{slices * out.batches(), out.m(), out.n()},
      padded = shape.with(2, round_up(out.n(), partial_width));
  const scratch<Accumulator> storage(ctx, slices > 1 ? padded.product() : 0);
  const tensor_view<Accumulator, 3> partials(storage.data(), shape, row_major_strides(padded));
  start(product_destination<Accumulator, Output>{{out, {{partials, {}}}, slices == 1},
                                                 slices > 1 || detail::packable<Width>(out.c)});
  if (slices > 1)
    detail::reduce_split_k_slices(ctx, semiring, partials, slices, out, only_if, DependentLaunch);
}

}  // namespace detail
}  // namespace cb
