// A solution to `../strategy.cu`.
#include <cb/kernel.cuh>
#include <cb/transform.cuh>

struct pairs_tag : cb::kind::textbook {
  static constexpr auto name = "pairs";
};
inline constexpr cb::strategy<pairs_tag> pairs;

template <class In, class Out>
__global__ void transform_pairs(In in, Out out) {
  const cb::index_t first = 2 * (cb::index_t{blockIdx.x} * blockDim.x + threadIdx.x);
  for (cb::index_t i = first; i < first + 2 && i < out.size(); ++i) out(i) = in(i);
}

template <>
struct cb::rung<cb::algorithm::transform, pairs_tag> {
  template <class In, class Out>
  static void run(const cb::context& ctx, const In& in, const Out& out) {
    const cb::index_t threads = ctx.threads_or(256),
                      blocks = (out.size() + 2 * threads - 1) / (2 * threads);
    cb::launch(ctx, {blocks, threads}, transform_pairs<In, Out>, in, out);
  }
};

#include "../checks/strategy.cuh"
