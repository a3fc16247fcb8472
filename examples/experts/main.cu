// Runs a small mixture-of-experts layer as one graph, and checks it against plain loops.
#include <cb/graph.cuh>
#include <cb/transform.cuh>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "../example.cuh"
#include "layer.cuh"

#if CB_CUDA
#include <cuda_bf16.h>
using element = __nv_bfloat16;
#else
using element = float;  // bf16 comes with the CUDA toolkit
#endif

namespace {

using cb::index_t;
constexpr int tokens = 50, width = 32, hidden = 24, expert_count = 8, picks = 2;

/// Made-up values, which bf16 holds exactly.
struct values {
  int seed;
  __host__ __device__ float operator()(index_t e, index_t i, index_t j) const {
    return float((e * 31 + i * i * seed + j * j * 7 + i * j * (e + 3) + j * seed) % 251 - 125) /
           256;
  }
};
constexpr values of_x{1}, of_router{2}, of_up{3}, of_down{4};

std::vector<double> on_host(int token) {
  std::vector<double> scores(expert_count), out(width);
  for (int e = 0; e < expert_count; ++e)
    for (int i = 0; i < width; ++i) scores[e] += of_x(0, token, i) * of_router(0, i, e);
  std::vector<int> best(expert_count);
  std::iota(best.begin(), best.end(), 0);
  std::ranges::stable_sort(best, std::greater{}, [&](int e) { return scores[e]; });
  best.resize(picks);

  double total = 0;
  for (const int e : best) total += std::exp(scores[e]);
  for (const int e : best) {
    for (int h = 0; h < hidden; ++h) {
      float sum = 0;
      for (int i = 0; i < width; ++i) sum += of_x(0, token, i) * of_up(e, i, h);
      for (int j = 0; j < width; ++j)
        out[j] += std::exp(scores[e]) / total * cb::gelu{}(sum)*of_down(e, h, j);
    }
  }
  return out;
}

bool mixture_of_experts() {
  const auto made_up = [](values of, index_t count, index_t rows, index_t columns) {
    return cb::evaluate(cb::map(cb::cast<element>{}, cb::generate(of, count, rows, columns)));
  };
  const auto x = made_up(of_x, 1, tokens, width),
             router = made_up(of_router, 1, width, expert_count),
             up = made_up(of_up, expert_count, width, hidden),
             down = made_up(of_down, expert_count, hidden, width);
  cb::tensor<element, 2> out(tokens, width);

  experts::layer<element> layer({cb::select(router, 0, 0), cb::view(up), cb::view(down)}, tokens,
                                picks);
  cb::graph forward([&](cb::graph::strategy on) { layer(on, cb::select(x, 0, 0), cb::view(out)); });
  forward.launch();

  const std::vector<element> found = out.to_host();
  bool right = true;
  for (int t = 0; t < tokens; ++t) {
    const std::vector<double> expected = on_host(t);
    for (int j = 0; j < width; ++j)
      right = right && std::abs(static_cast<float>(found[t * width + j]) - expected[j]) < 0.02;
  }
  return right;
}

}  // namespace

int main() { return run(mixture_of_experts); }
