// A reduction does almost no arithmetic, so all that counts is keeping memory busy. Each thread has
// several 16-byte loads in flight, and combines with other threads only once, at the very end.
#pragma once

#include <cb/algorithms/common/reduction/long_runs.cuh>
#include <cb/algorithms/reduce/algorithm.cuh>
#include <cb/algorithms/reduce/tuning.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/last_block.cuh>
#include <cb/tile/thread_reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Leaves in thread 0 the reduction of the tiles `block`, `block + blocks`, ..., of which there is
/// one at least.
template <int Width, int Threads, int Loads, class X, class Reducer>
__device__ state_t<Reducer, X> reduce_tiles(const X& x, const Reducer& reducer, index_t block,
                                            index_t blocks) {
  running<state_t<Reducer, X>> mine;
  detail::for_each_tile<Width, Loads>(
      x, block, blocks, Threads,
      [&](const auto& tile, const auto& values) {
        mine.add(reducer, detail::reduce_tile(reducer, tile, values));
      },
      [&](index_t i, const auto& value) { mine.add_element(reducer, value, i); });

  const index_t remaining = x.size() - block * (index_t{Loads} * Threads * Width);
  return detail::reduce_threads(mine.total(), detail::combiner_of(reducer),
                                static_cast<int>(lesser(remaining, Threads)));
}

template <int Width, int Threads, int Loads, class X, class Reducer, class Out>
static __global__ void __launch_bounds__(Threads)
    reduce_vectorized(flat<X> x, Reducer reducer, Out out,
                      last_block_reduction<state_t<Reducer, X>> last_block) {
  using state = state_t<Reducer, X>;
  wait_for_previous_kernel();
  let_next_kernel_start();
  state total = detail::reduce_tiles<Width, Threads, Loads>(x, reducer, blockIdx.x, gridDim.x);
  if (gridDim.x > 1) {
    if (!last_block.is_last_with(total)) return;
    total = detail::reduce_tiles<1, Threads, (sizeof(state) <= 16 ? 4 : 1)>(
        array_operand<const state>{last_block.partials, gridDim.x}, detail::resume(reducer), 0, 1);
  }
  if (threadIdx.x == 0) detail::store_result(out, coords<1>{0}, reducer, total);
}

template <int Width, reduce_tuning Tuning, class X, class Reducer, class Out>
void reduce_in_packs(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  using state = state_t<Reducer, X>;
  constexpr int loads = loads_for(Tuning, Width, X::widest_element, sizeof(state));
  const auto kernel = reduce_vectorized<Width, Tuning.threads, loads, X, Reducer, Out>;
  const index_t tiles = ceil_div(x.size(), Tuning.threads * loads * Width);
  // An early start costs the host more time than it saves a call that waits for its result.
  const bool host_waits = ctx.borrowed != nullptr;
  const auto start = [&](index_t blocks) {
    detail::with_last_block_reduction<state>(
        ctx, blocks, [&](const last_block_reduction<state>& last_block) {
          detail::enqueue(ctx,
                          {.name = "reduce_vectorized",
                           .tile = {Tuning.threads * loads * Width},
                           .dependent_launch = !host_waits},
                          {blocks, Tuning.threads}, kernel, flat(x), reducer, out, last_block);
        });
  };
  if (tiles == 1) return start(1);
  const index_t wanted =
      greater(detail::resident_blocks(kernel, Tuning.threads), tiles / longest_run);
  const index_t blocks = lesser(tiles, most_blocks<state>(wanted, Tuning.waves));
  if (!detail::had_scratch([&] { start(blocks); }, may_run_on<Reducer, X>(tiles))) start(1);
}

}  // namespace detail

template <>
struct rung<algorithm::reduce, tag::vectorized> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& input, const Reducer& reducer, const Out& out) {
    using namespace detail;
    require_reorderable<Reducer, X>(ctx, tag::vectorized::name);
    const auto order =
        ignores_index<Reducer> ? detail::memory_order(input) : row_major_order<X::rank>();
    const X x = input.through(detail::merged_axes(order, no_axis, input));
    if (detail::packable_flat<pack_width<X>>(x)) {
      detail::reduce_in_packs<pack_width<X>, reduce_any_order>(ctx, x, reducer, out);
    } else {
      record_hint(unpackable_hint);
      detail::reduce_in_packs<1, reduce_any_order>(ctx, x, reducer, out);
    }
  }
};

}  // namespace cb
