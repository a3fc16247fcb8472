// Solves A x = b. Its scalars stay on the device, so no step waits for the host, and a whole step
// is one CUDA graph.
#include <cb/graph.cuh>
#include <cb/matmul.cuh>
#include <cb/reduce.cuh>
#include <cb/tensor.cuh>
#include <cb/transform.cuh>

#include "example.cuh"

struct positive_definite {
  __device__ double operator()(cb::index_t i, cb::index_t j) const {
    return i == j ? 4 : 1.0 / double(1 + (i - j) * (i - j));
  }
};

bool conjugate_gradient() {
  constexpr int n = 200;
  const auto a = cb::evaluate(cb::generate(positive_definite{}, n, n));
  cb::tensor<double, 1> x(n), r(n), p(n), ap(n), rr(1), next_rr(1), pap(1);
  cb::fill(r, 1);
  cb::copy(r, p);
  cb::fill(rr, n);

  const cb::graph step([&](cb::graph::strategy on) {
    cb::matmul(on, a, p, ap);
    cb::reduce_into(on, p * ap, pap, cb::sum);
    cb::copy(on, x + rr / pap * p, x);  // an array of one element broadcasts, as a scalar does
    cb::copy(on, r - rr / pap * ap, r);
    cb::reduce_into(on, r * r, next_rr, cb::sum);
    cb::copy(on, r + next_rr / rr * p, p);
    cb::copy(on, next_rr, rr);
  });
  const cb::stream stream;
  for (int i = 0; i < 20; ++i) step.launch(stream);
  stream.synchronize();

  cb::matmul(a, x, ap);
  return cb::max(cb::map(cb::absolute{}, ap - 1.0)) < 1e-9;  // b is all ones
}

int main() { return run(conjugate_gradient); }
