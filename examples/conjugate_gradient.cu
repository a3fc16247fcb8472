// Solves A x = b. Its scalars stay on the device, so no step waits for the host, and a whole step
// is one CUDA graph.
#include <cb/matmul.cuh>
#include <cb/memory.cuh>
#include <cb/reduce.cuh>
#include <cb/transform.cuh>

#include "example.cuh"

/// Does `step()`, which enqueues on `stream`, so many times.
template <class Step>
void repeat(int times, const cb::stream& stream, Step step) {
#if CB_CUDA
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  step();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&replay, graph);
  for (int i = 0; i < times; ++i) cudaGraphLaunch(replay, stream);
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
#else
  for (int i = 0; i < times; ++i) step();
#endif
  stream.synchronize();
}

struct positive_definite {
  __device__ double operator()(cb::index_t i, cb::index_t j) const {
    return i == j ? 4 : 1.0 / double(1 + (i - j) * (i - j));
  }
};

bool conjugate_gradient() {
  constexpr int n = 200;
  thrust::device_vector<double> matrix(n * n), solution(n, 0.0), residual(n, 1.0),
      direction(n, 1.0), product(n), scalars(3, double{n});
  const auto a = cb::view(matrix, n, n);
  const auto x = cb::view(solution), r = cb::view(residual), p = cb::view(direction),
             ap = cb::view(product);
  const auto rr = cb::slice(scalars, 0, 0, 1), next_rr = cb::slice(scalars, 0, 1, 2),
             pap = cb::slice(scalars, 0, 2, 3);
  cb::copy(cb::generate(positive_definite{}, n, n), a);

  const cb::stream stream;
  cb::arena arena(1 << 20);  // so that the graph allocates nothing
  const auto on = cb::on(stream).scratch_from(arena);
  repeat(20, stream, [&] {
    cb::matmul(on, a, p, ap);
    cb::reduce_into(on, p * ap, pap, cb::sum);
    cb::copy(on, x + rr / pap * p, x);  // an array of one element broadcasts, as a scalar does
    cb::copy(on, r - rr / pap * ap, r);
    cb::reduce_into(on, r * r, next_rr, cb::sum);
    cb::copy(on, r + next_rr / rr * p, p);
    cb::copy(on, next_rr, rr);
  });

  cb::matmul(a, x, ap);
  return cb::max(cb::map(cb::absolute{}, ap - 1.0)) < 1e-9;  // b is all ones
}

int main() { return run(conjugate_gradient); }
