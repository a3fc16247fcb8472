// Two layers in bf16, each with its bias and activation fused into the product, then a softmax.
#include <cb/matmul.cuh>
#include <cb/normalize.cuh>
#include <cb/tensor.cuh>
#include <cb/transform.cuh>

#include <numeric>

#include "example.cuh"

#if CB_CUDA
#include <cuda_bf16.h>
using weight = __nv_bfloat16;
#else
using weight = float;  // bf16 comes with the CUDA toolkit
#endif

using cb::index_t;
constexpr int samples = 64, inputs = 48, hidden = 96, classes = 16;

/// Made-up values, which bf16 holds exactly.
struct values {
  int seed;
  __host__ __device__ float operator()(index_t i, index_t j) const {
    return float((i * 7 + j * j * seed + i * j) % 17 - 8) / 16;
  }
};

struct layer_end {
  const float* bias;
  bool rectifies;
  __device__ float operator()(float sum, index_t /*i*/, index_t j) const {
    return rectifies ? cb::relu{}(sum + bias[j]) : sum + bias[j];
  }
};

/// The network's answer for one sample, by plain loops.
std::vector<double> on_host(int sample) {
  std::vector<double> scores(classes);
  for (int h = 0; h < hidden; ++h) {
    double activation = values{4}(0, h);
    for (int i = 0; i < inputs; ++i) activation += values{1}(sample, i) * values{2}(i, h);
    for (int c = 0; c < classes; ++c) scores[c] += std::max(activation, 0.0) * values{3}(h, c);
  }
  for (int c = 0; c < classes; ++c) scores[c] = std::exp(scores[c] + values{4}(0, c));
  const double total = std::accumulate(scores.begin(), scores.end(), 0.0);
  for (double& score : scores) score /= total;
  return scores;
}

bool network() {
  const auto made_up = [](int seed, index_t rows, index_t columns) {
    return cb::evaluate(cb::map(cb::cast<weight>{}, cb::generate(values{seed}, rows, columns)));
  };
  const auto x = made_up(1, samples, inputs), w1 = made_up(2, inputs, hidden),
             w2 = made_up(3, hidden, classes);
  const auto bias = cb::evaluate(cb::generate(values{4}, 1, hidden));
  cb::tensor<weight, 2> h(samples, hidden);
  cb::tensor<float, 2> y(samples, classes);

  cb::matmul(x, w1, h, cb::epilogue(layer_end{bias.data(), true}));
  cb::matmul(h, w2, y, cb::epilogue(layer_end{bias.data(), false}));
  cb::softmax(y, 1, y);

  const std::vector<float> found = y.to_host();
  bool right = true;
  for (int s = 0; s < samples; ++s) {
    const std::vector<double> expected = on_host(s);
    for (int c = 0; c < classes; ++c)
      right = right && std::abs(found[s * classes + c] - expected[c]) < 0.02;
  }
  return right;
}

int main() { return run(network); }
