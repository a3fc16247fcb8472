// Exercise 6. Add a strategy to `transform` in which each thread takes two neighbouring elements.
// The operands here have rank 1. `in` is a lazy expression with the functor already in it, so a
// rung only copies.
#include <cb/kernel.cuh>
#include <cb/transform.cuh>

struct pairs_tag : cb::kind::textbook {
  static constexpr auto name = "pairs";
};
inline constexpr cb::strategy<pairs_tag> pairs;

template <class In, class Out>
__global__ void transform_pairs(In in, Out out) {
  const cb::index_t first = 2 * (cb::index_t{blockIdx.x} * blockDim.x + threadIdx.x);
  if (first < out.size()) out(first) = in(first);  // your code here
}

template <>
struct cb::rung<cb::algorithm::transform, pairs_tag> {
  template <class In, class Out>
  static void run(const cb::context& ctx, const In& in, const Out& out) {
    cb::launch(ctx, {1, 1}, transform_pairs<In, Out>, in, out);  // and here: see `ctx.threads_or`
  }
};

#include "checks/strategy.cuh"
