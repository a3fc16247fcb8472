// Every update goes straight to the output, through a device-scope `cuda::atomic_ref`. That needs
// no memory however many bins there are, but updates to one bin queue up in the L2 cache.
#pragma once

#include <cb/algorithms/histogram/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Count, class BinOf>
static __global__ void __launch_bounds__(max_block_threads)
    histogram_atomic(flat<X> x, tensor_view<Count, 1> counts, BinOf bin_of) {
  for (const index_t i : grid_stride(x.size())) {
    const index_t bin = bin_of(x[i]);
    if (bin >= 0) detail::atomic_combine<cuda::thread_scope_device>(counts(bin), Count{1}, plus{});
  }
}

template <class Updates, class T, class Combine>
static __global__ void __launch_bounds__(max_block_threads)
    scatter_atomic(Updates all, tensor_view<T, 2> out, Combine combine_into) {
  for (const index_t i : grid_stride(all.size()))
    all.apply(i, [&](index_t row, index_t column, const T& value) {
      combine_into(out(row, column), value);
    });
}

}  // namespace detail

template <>
struct rung<algorithm::histogram, tag::atomic> {
  template <class X, class Count, class BinOf>
  static void run(const context& ctx, const X& x, const tensor_view<Count, 1>& counts,
                  const BinOf& bin_of) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::clear_counts(ctx, counts);
    detail::enqueue(ctx, {"histogram_atomic"}, {blocks_to_fill(x.size(), threads), threads},
                    histogram_atomic, flat(x), counts, bin_of);
  }
};

template <>
struct rung<algorithm::scatter_reduce, tag::atomic> {
  template <class Values, class Keys, class T, class Op>
  static void run(const context& ctx, const Values& values, const Keys& keys,
                  const tensor_view<T, 2>& out, const Op& op) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    // Threads that must retry take time in the square of their number, and all may have one key.
    const index_t contenders = scales_atomically<Op, T>
                                   ? values.size()
                                   : lesser(values.size(), clamped(16 * out.size(), 1024, 4096));
    detail::with_updates(ctx, values, keys, out, op, [&](const auto& all, const auto& combine) {
      detail::enqueue(ctx, {"scatter_atomic"}, {blocks_to_fill(contenders, threads), threads},
                      scatter_atomic, all, out, combine);
    });
  }
};

}  // namespace cb
