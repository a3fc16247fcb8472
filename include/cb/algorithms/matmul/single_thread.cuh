// The three loops as a CPU would run them, on one GPU thread: the figure that the other rungs
// improve on.
#pragma once

#include <cb/algorithms/matmul/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Product>
static __global__ void matmul_single_thread(Product p) {
  for (index_t batch = 0; batch < p.out.batches(); ++batch)
    for (index_t i = 0; i < p.out.m(); ++i)
      for (index_t j = 0; j < p.out.n(); ++j) p.out.store(p.dot(batch, i, j), batch, i, j);
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::single_thread> {
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    detail::enqueue(ctx, {"matmul_single_thread"}, {1, 1}, detail::matmul_single_thread, p);
  }
};

}  // namespace cb
