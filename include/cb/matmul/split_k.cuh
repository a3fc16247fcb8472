// When k is cut into parts, each part's sums go to scratch, and a second kernel adds them up in
// order and runs the epilogue. Unlike atomics, that gives the same bits every time.
#pragma once

#include <cb/matmul/schedule.cuh>
#include <cb/simt/overlap.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Lets a kernel run only if a flag on the device is set, or only if it is clear.
struct gate {
  const unsigned* flag = nullptr;
  bool when_set = false;

  __device__ bool is_open() const { return flag == nullptr || (*flag != 0) == when_set; }
};

/// Where a tiled kernel's sums go.
template <class Sum, class Output>
struct destination {
  Output out;
  // A batch for each part of each batch; null if k is whole.
  product_output<Sum, tensor_view<Sum, 3>, no_epilogue> partials;
  bool out_takes_packs;

  /// Calls `store(output, batch)` with whichever of the two this task writes.
  template <class Store>
  __device__ void deliver(const tile_task& task, Store store) const {
    if (is_final()) {
      store(out, task.batch);
    } else {
      store(partials, task.part * out.batches() + task.batch);
    }
  }

  __device__ bool takes_packs() const { return out_takes_packs || !is_final(); }
  CB_HOST_DEVICE bool is_final() const { return partials.c.data() == nullptr; }
};

/// Rows of partial sums are padded to whole packs of this many.
inline constexpr int partial_width = 4;

template <class Semiring, class Sum, class Output>
static __global__ void add_parts(Semiring semiring, tensor_view<Sum, 3> partials, int parts,
                                 Output out, unravel<3> place, gate only_if) {
  using total = typename Output::accumulator;
  if (!only_if.is_open()) return wait_for_previous_kernel();
  const index_t between_parts = out.batches() * partials.stride(0);
  for (const index_t element : grid_stride(out.c.size())) {
    const auto at = place(element);
    const Sum* const first = parts > 0 ? &partials[at] : nullptr;
    auto sum = semiring.template zero<total>();
    wait_for_previous_kernel();
    CB_UNROLL_BY(16)
    for (int part = 0; part < parts; ++part)
      sum = semiring.add(sum, detail::convert<total>(first[part * between_parts]));
    out.store(sum, at[0], at[1], at[2]);
  }
}

template <class Semiring, class Sum, class Output>
void store_sum_of_parts(const context& ctx, const Semiring& semiring,
                        const tensor_view<Sum, 3>& partials, int parts, const Output& out,
                        gate only_if = {}, bool overlaps = false) {
  constexpr int threads = 256;
  detail::start_kernel({.overlaps = overlaps}, ctx,
                       {blocks_to_fill(out.c.size(), threads), threads},
                       add_parts<Semiring, Sum, Output>, semiring, partials, parts, out,
                       unravel(out.c.shape()), only_if);
}

/// Calls `start(destination)` to enqueue a kernel that stores packs of `Width` sums, then adds up
/// its parts.
template <class Sum, int Width, bool Overlaps = false, class Semiring, class Output, class Start>
void with_destination(const context& ctx, const tile_schedule& schedule, const Semiring& semiring,
                      const Output& out, gate only_if, Start start) {
  ctx.supports(schedule.tasks() <= max_grid_x, "the product has ", schedule.tasks(),
               " tiles, more than one launch can take");
  const int parts = schedule.parts();
  const coords<3> shape{parts * out.batches(), out.m(), out.n()},
      padded = shape.with(2, round_up(out.n(), partial_width));
  const scratch<Sum> sums(ctx, parts > 1 ? padded.product() : 0);
  const tensor_view<Sum, 3> partials(sums.data(), shape, row_major_strides(padded));
  start(destination<Sum, Output>{out, {partials, {}}, detail::packable<Width>(out.c)});
  if (parts > 1) detail::store_sum_of_parts(ctx, semiring, partials, parts, out, only_if, Overlaps);
}

}  // namespace detail
}  // namespace cb
