// GPT-2's sizes and weights, and the folder that `gpt2.py` exports them to.
#pragma once

#include <cb/tensor.cuh>

#include <filesystem>
#include <fstream>
#include <vector>

#if CB_CUDA && !defined(GPT2_FLOAT)
#include <cuda_bf16.h>
using real = __nv_bfloat16;
#else
using real = float;  // bf16 comes with the CUDA toolkit
#endif

using cb::index_t;

struct sizes {
  index_t layers, heads, width, vocabulary, context;

  index_t weights() const {
    return (vocabulary + context + 2 + layers * (12 * width + 13)) * width;
  }
};

/// Views of the weights, which lie one after another in the order of these members.
template <class T>
struct weights {
  using vector = cb::tensor_view<T, 1>;
  using matrix = cb::tensor_view<T, 2>;

  struct norm {
    vector scale, shift;
  };
  struct linear {
    matrix weight;  // inputs by outputs
    vector bias;
  };
  struct layer {
    norm before_attention;
    linear query_key_value, after_attention;
    norm before_mlp;
    linear up, down;
  };

  matrix of_token, of_position;
  std::vector<layer> layers;
  norm last_norm;

  weights(const sizes& n, T* data) {
    const auto next = [&](auto... extents) {
      return cb::view(std::exchange(data, data + (extents * ...)), extents...);
    };
    const index_t d = n.width;
    const auto next_norm = [&] { return norm{next(d), next(d)}; };
    const auto next_linear = [&](index_t in, index_t out) {
      return linear{next(in, out), next(out)};
    };
    of_token = next(n.vocabulary, d);
    of_position = next(n.context, d);
    for (index_t l = 0; l < n.layers; ++l)
      layers.push_back({next_norm(), next_linear(d, 3 * d), next_linear(d, d), next_norm(),
                        next_linear(d, 4 * d), next_linear(4 * d, d)});
    last_norm = next_norm();
  }
};

struct checkpoint {
  sizes n;
  cb::tensor<real, 1> data;
};

/// `sizes.txt` has the five sizes, and `weights.f32` the weights as little-endian floats.
inline checkpoint load_checkpoint(const std::filesystem::path& folder) {
  const auto require = [&](bool holds, const char* file, const std::string& fault) {
    if (!holds)
      throw std::runtime_error((folder / file).string() + ' ' + fault + ": run gpt2.py export");
  };
  std::ifstream text(folder / "sizes.txt");
  require(text.is_open(), "sizes.txt", "can't be opened");
  sizes n{};
  text >> n.layers >> n.heads >> n.width >> n.vocabulary >> n.context;
  require(text && std::min({n.layers, n.heads, n.width, n.vocabulary, n.context}) > 0 &&
              std::max({n.layers, n.width, n.vocabulary, n.context}) < 1 << 19 &&
              n.width % n.heads == 0,
          "sizes.txt", "doesn't hold a model's layers, heads, width, vocabulary and context");

  std::error_code failure;
  const auto bytes = std::filesystem::file_size(folder / "weights.f32", failure);
  const auto needed = n.weights() * sizeof(float);
  require(!failure, "weights.f32", "can't be opened");
  require(bytes == needed, "weights.f32",
          "has " + std::to_string(bytes) + " bytes, but the model needs " + std::to_string(needed));
  std::vector<float> values(n.weights());
  std::ifstream file(folder / "weights.f32", std::ios::binary);
  file.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(bytes));
  require(file.good(), "weights.f32", "can't be read");
  return {n, {values, n.weights()}};
}
