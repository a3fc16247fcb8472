// Split-K: k is cut into slices, each slice's partial sums go to scratch, and a second kernel adds
// them up in order and runs the epilogue. Unlike atomics, that gives the same bits every time.
#pragma once

#include <cb/algorithms/matmul/gate.cuh>
#include <cb/algorithms/matmul/planner.cuh>
#include <cb/algorithms/matmul/row_reduction.cuh>
#include <cb/tile/dependent_launch.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// How many neighbouring accumulators a thread takes through the epilogue at once.
template <class Accumulator>
inline constexpr int sums_in_vector = lesser(4, items_within(widest_access, sizeof(Accumulator)));

/// Scratch with a batch for each slice of each batch. It has no epilogue.
template <class Accumulator>
using partial_sums = product_output<Accumulator, tensor_view<Accumulator, 3>, no_epilogue>;

inline constexpr int slices_in_flight = 6;

/// The slices' sums, each row-major, and how threads share them.
template <class Accumulator>
struct slices_to_add {
  const Accumulator* sums;
  int slices;
  index_t slice_size;
  bool in_vectors;
  int lane_bits;  // 2 to this power lanes share each element or vector
  unravel<3> place;
};

template <int N, class Semiring, class Accumulator, class Output>
__device__ void add_slices(const Semiring& semiring, const slices_to_add<Accumulator>& from,
                           const Output& out) {
  using total = typename Output::accumulator;
  const int lanes = 1 << from.lane_bits, rank = thread_x() & (lanes - 1);
  const index_t first = (thread_in_grid() >> from.lane_bits) * N;
  const bool exists = first < from.slice_size;

  auto sums =
      detail::make_array<total, N>([&](int /*e*/) { return semiring.template zero<total>(); });
  constexpr int together = sizeof(Accumulator) <= widest_access ? slices_in_flight : 1;
  CB_UNROLL_BY(1)
  for (int slice = rank; slice < (exists ? from.slices : 0); slice += together * lanes) {
    register_array<register_array<Accumulator, N>, together> more;
    CB_UNROLL
    for (int s = 0; s < together; ++s)
      if (slice + s * lanes < from.slices)
        more.set(s,
                 detail::load_array<N>(from.sums + (slice + s * lanes) * from.slice_size + first));
    CB_UNROLL
    for (int e = 0; e < together * N; ++e)
      if (slice + e / N * lanes < from.slices)
        sums.set(e % N, semiring.add(sums[e % N], detail::convert<total>(more[e / N][e % N])));
  }
  if constexpr (adds_in_any_order<Semiring, total>) {
    const auto add = [&](const total& x, const total& y) { return semiring.add(x, y); };
    CB_UNROLL
    for (int e = 0; e < N; ++e) sums.set(e, detail::reduce_lanes(sums[e], add, lanes, lanes));
  }
  if (exists && rank == 0)
    out.store(vector_grid<1, 1, N>{from.place(first)}, /*in_vectors=*/true,
              [&](int /*only*/, int e) { return sums[e]; });
}

template <class Semiring, class Accumulator, class Output>
static __global__ void split_k_reduce(Semiring semiring, slices_to_add<Accumulator> from,
                                      Output out, gate only_if) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (!only_if.is_open()) return;
  if (from.in_vectors) {
    detail::add_slices<sums_in_vector<Accumulator>>(semiring, from, out);
  } else {
    detail::add_slices<1>(semiring, from, out);
  }
}

template <class Semiring, class Accumulator, class Output>
void reduce_split_k_slices(const context& ctx, const Semiring& semiring, const Accumulator* sums,
                           int slices, const Output& out, gate only_if = {}) {
  constexpr int threads = 256;
  const bool in_vectors = detail::has_whole_vectors<sums_in_vector<Accumulator>>(out.c);
  const index_t items = out.c.size() / (in_vectors ? sums_in_vector<Accumulator> : 1);
  // Lanes that share an item take its slices out of order.
  const index_t lanes =
      adds_in_any_order<Semiring, typename Output::accumulator>
          ? lesser<index_t>(2 * slices / slices_in_flight, resident_threads() / 2 / items)
          : 1;
  const int lane_bits = log2_of(static_cast<int>(clamped(lanes, 1, warp_size)));
  detail::enqueue(ctx, {.name = "split_k_reduce", .slices = slices, .dependent_launch = true},
                  {ceil_div(items << lane_bits, threads), threads},
                  split_k_reduce<Semiring, Accumulator, Output>, semiring,
                  slices_to_add<Accumulator>{sums, slices, out.c.size(), in_vectors, lane_bits,
                                             unravel(out.c.shape())},
                  out, only_if);
}

template <class Semiring, class Accumulator, class Output>
  requires Output::reduces_rows
void reduce_split_k_slices(const context& ctx, const Semiring& semiring, const Accumulator* sums,
                           int slices, const Output& out, gate only_if = {}) {
  const coords<4> shape{slices, out.batches(), out.m(), out.n()};
  detail::reduce_product_rows(
      ctx, state_of_slices<Semiring, Accumulator>{semiring, detail::row_major(sums, shape)},
      out.n(), out, only_if);
}

}  // namespace detail
}  // namespace cb
