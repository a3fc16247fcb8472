// A reduction does almost no arithmetic, so all that counts is keeping memory busy. Each thread has
// several 16-byte loads in flight, and combines with other threads only once, at the very end.
#pragma once

#include <cb/algorithms/common/reduction/serial_sums.cuh>
#include <cb/algorithms/reduce/algorithm.cuh>
#include <cb/algorithms/reduce/tuning.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/last_block.cuh>
#include <cb/tile/reduce.cuh>
#include <cb/tile/row_tiling.cuh>
#include <cb/tile/thread_reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <int Threads, class Stream, class Reducer, class State, class Out>
static __global__ void __launch_bounds__(Threads,
                                         sizeof(State) <= 16 && Stream::bytes_for_thread <= 64 ? 2
                                                                                               : 1)
    reduce_vectorized(Stream x, Reducer reducer, Out out,
                      last_block_reduction<running<State>> last_block) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  running<State> total;
  x.for_each_tile([&](const auto& values) { detail::add_fragment(total, reducer, values); });
  if (last_block.template finish<Threads>(total, reducer))
    detail::store_result(out, coords<1>{0}, reducer, total.total());
}

template <int Width, reduce_tuning Tuning, class X, class Reducer, class Out>
void reduce_in_vectors(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  using state = state_t<Reducer, X>;
  constexpr int loads = loads_for(
      Tuning, Width, X::widest_element * ceil_div(greater(X::arrays, 1), 2), sizeof(state));
  const tile_stream<Width, loads, X> stream(x);
  const auto kernel =
      reduce_vectorized<Tuning.threads, tile_stream<Width, loads, X>, Reducer, state, Out>;
  const auto tiles = ceil_div<index_t>(stream.most_threads(), Tuning.threads);
  // An early start costs the host more time than it saves a call that waits for its result.
  const bool host_waits = ctx.borrowed != nullptr;
  const auto start = [&](index_t blocks) {
    detail::with_last_block_reduction<running<state>>(
        ctx, blocks, [&](const last_block_reduction<running<state>>& last_block) {
          detail::enqueue(ctx,
                          {.name = "reduce_vectorized",
                           .tile = {Tuning.threads * loads * Width},
                           .dependent_launch = !host_waits},
                          {blocks, Tuning.threads}, kernel,
                          stream.for_threads(blocks * Tuning.threads), reducer, out, last_block);
        });
  };
  if (tiles == 1) return start(1);
  const index_t wanted =
      greater(detail::resident_blocks(kernel, Tuning.threads), tiles / longest_serial_sum);
  const index_t blocks = lesser(tiles, most_blocks<running<state>>(wanted, Tuning.waves));
  if (!detail::had_scratch([&] { start(blocks); }, detail::may_sum_serially<Reducer, X>(tiles)))
    start(1);
}

}  // namespace detail

template <>
struct rung<algorithm::reduce, tag::vectorized> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& input, const Reducer& reducer, const Out& out) {
    using namespace detail;
    require_reorderable<Reducer, X>(ctx, tag::vectorized::name);
    const X x = detail::planned_for<Reducer>(input);
    if constexpr (vector_width<X> > 1) {
      if (detail::suits_vectors<vector_width<X>>(x))
        return detail::reduce_in_vectors<vector_width<X>, reduce_any_order>(ctx, x, reducer, out);
      record_hint(unvectorized_hint);
    }
    detail::reduce_in_vectors<1, reduce_any_order>(ctx, detail::as_one_row(x), reducer, out);
  }
};

}  // namespace cb
