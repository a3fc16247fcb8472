// Reducing aligned rows so short that a few lanes take one with a vector each. One row would leave
// a thread too few bytes in flight, so it has a patch: its vector of each of several rows.
#pragma once

#include <cb/algorithms/common/reduction/tuning.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/patch.cuh>
#include <cb/tile/reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <int Width, class X, class Reducer, class Out>
static __global__ void __launch_bounds__(axis_threads)
    reduce_short_rows(X x, Reducer reducer, Out out, unravel<X::rank> place_of, index_t rows,
                      int lanes) {
  constexpr int count = axis_loads<state_t<Reducer, X>>, last = X::rank - 1;
  const int vectors = static_cast<int>(x.extent(last)) / Width, rank = thread_x() & (lanes - 1),
            shift = __ffs(lanes) - 1, groups = axis_threads >> shift;
  // Lanes past a row's end, and groups past the last row, repeat what others load.
  const int first = lesser(rank, vectors - 1) * Width;
  const auto row = [&](int k) {
    return index_t{blockIdx.x} * (count * groups) + (k * groups + (thread_x() >> shift));
  };
  const auto place = [&](int k) { return place_of(lesser(row(k), rows - 1)).with(last, 0); };
  wait_for_previous_kernel();
  let_next_kernel_start();

  const auto values =
      detail::load_patch<Width, count, last>(x, [&](int k) { return place(k).with(last, first); });
  CB_UNROLL
  for (int k = 0; k < count; ++k) {
    const auto total = detail::reduce_lanes(detail::reduce_vector(reducer, values[k], first),
                                            detail::combiner_of(reducer), vectors, lanes);
    if (rank == 0 && row(k) < rows) detail::store_result(out, place(k), reducer, total);
  }
}

/// For rows of whole vectors. Returns false if they would leave too many lanes idle.
template <int Width, class X, class Reducer, class Out>
bool reduce_rows_in_patches(const context& ctx, const X& x, const Reducer& reducer,
                            const Out& out) {
  constexpr index_t most_idle_lanes = 2;
  const index_t vectors = x.extent(X::rank - 1) / Width, lanes = power_of_two_above(vectors);
  if (lanes > warp_size || lanes - vectors > most_idle_lanes) return false;
  const index_t rows_in_block = axis_loads<state_t<Reducer, X>> * axis_threads / lanes;
  detail::enqueue(ctx,
                  {.name = "reduce_short_rows",
                   .tile = {rows_in_block, lanes * Width},
                   .dependent_launch = true},
                  {ceil_div(out.size(), rows_in_block), axis_threads},
                  reduce_short_rows<Width, X, Reducer, Out>, x, reducer, out, unravel(out.shape()),
                  out.size(), static_cast<int>(lanes));
  return true;
}

}  // namespace detail
}  // namespace cb
