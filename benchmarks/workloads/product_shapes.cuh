// The shapes of the survey's products, most of them drawn at random.
#pragma once

#include <vector>

#include "shape_source.cuh"

namespace bench {

/// What is stored: the product, `gemm` with a beta of 1, a bias and ReLU, or plus a second matrix.
enum class product_form : std::uint8_t { plain, beta, bias, residual };

struct survey_case {
  index_t batches, m, n, k;
  bool nt;  // whether b is stored as n by k, as a linear layer's weights are
  bool a_by_columns = false, c_by_columns = false;
  product_form form = product_form::plain;
};

using case_list = std::vector<survey_case>;

template <int Count, int Largest, int Step>
case_list any_shapes(shape_source& draw) {
  case_list cases;
  while (cases.size() < Count)
    cases.push_back({1, draw.between(64, Largest, Step), draw.between(64, Largest, Step),
                     draw.between(64, Largest, Step), cases.size() % 2 != 0});
  return cases;
}

/// The shape, the batch, each layout and the epilogue, all at once. A case has from 2^20 elements
/// to 256 MiB. Sides from 16 are multiples of 8, so that misaligned rows don't slow cuBLAS.
template <int ElementBytes>
case_list any_products(shape_source& draw) {
  const auto side = [&] {
    const index_t length = draw.between(1, 8192);
    return length < 16 ? length : length / 8 * 8;
  };
  const auto coin = [&] { return draw.one_of(2) == 1; };
  case_list cases;
  while (cases.size() < 200) {
    const bool is_batch = cases.size() / 4 % 2 != 0;
    const survey_case c{
        is_batch ? draw.between(2, 30000) : 1,      side(), side(), side(), coin(), coin(), coin(),
        static_cast<product_form>(cases.size() % 4)};
    const index_t elements = c.batches * (c.m * c.k + c.k * c.n + c.m * c.n);
    if (elements >= 1 << 20 && elements * ElementBytes <= 256 << 20) cases.push_back(c);
  }
  return cases;
}

/// Large for a CPU.
inline case_list large_shapes(shape_source& draw) {
  case_list cases;
  while (cases.size() < 8)
    cases.push_back(
        {1, draw.between(1000, 2000), draw.between(1000, 2000), draw.between(1000, 2000), false});
  return cases;
}

/// The linear layers of GPT-2, Llama 3 8B and Qwen2 7B, for any number of tokens.
template <int FewestTokens, int MostTokens>
case_list model_layers(shape_source& draw) {
  case_list cases;
  for (const auto& [outputs, inputs] : {std::pair{2304, 768},
                                        {768, 3072},
                                        {50304, 768},
                                        {6144, 4096},
                                        {4096, 4096},
                                        {28672, 4096},
                                        {4096, 14336},
                                        {3584, 18944}})
    for (int each = 0; each < 8; ++each)
      cases.push_back({1, draw.between(FewestTokens, MostTokens), outputs, inputs, true});
  return cases;
}

/// Scores and then their weighted sums, for a whole prompt and for one new token.
inline case_list attention_heads(shape_source& /*draw*/) {
  case_list cases;
  for (const index_t tokens : {128, 512, 1024}) {
    for (const index_t width : {64, 128}) {
      for (const auto& [heads, queries] : {std::pair<index_t, index_t>{96, tokens}, {384, 1}}) {
        cases.push_back({heads, queries, tokens, width, true});
        cases.push_back({heads, queries, width, tokens, false});
      }
    }
  }
  return cases;
}

inline case_list thin_shapes(shape_source& /*draw*/) {
  case_list cases;
  for (const index_t few : {1, 2, 8, 20})
    cases.insert(cases.end(), {{1, 1 << 20, few, 64, false},
                               {1, few, few, 1 << 21, true},
                               {1, 8192, few, 8192, false},
                               {1, 8192, 8192, few, false}});
  return cases;
}

inline case_list small_batches(shape_source& /*draw*/) {
  case_list cases;
  for (const index_t side : {3, 4, 8, 12, 16, 24, 32, 48, 64, 96})
    cases.push_back({std::min<index_t>((1 << 24) / (side * side), 60000), side, side, side, false});
  return cases;
}

inline case_list one_cube(shape_source& /*draw*/) { return {{1, 4096, 4096, 4096, false}}; }

}  // namespace bench
