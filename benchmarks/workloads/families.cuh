// The survey's products: families of shapes, most of them drawn at random from a seed.
#pragma once

#include <cb/runtime/config.cuh>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

using cb::index_t;

struct survey_case {
  index_t batches, m, n, k;
  bool nt;  // whether b is stored as n by k, as a linear layer's weights are
};

inline std::uint64_t parse_seed(const std::string& typed) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(typed.data(), typed.data() + typed.size(), seed);
  if (error != std::errc{} || end != typed.data() + typed.size())
    throw std::invalid_argument("a seed is a whole number, 0 or more, not '" + typed + "'");
  return seed;
}

/// Draws shapes in the same way with any standard library.
class shape_source {
 public:
  explicit shape_source(std::uint64_t seed) : bits_(seed) {}

  /// A multiple of `step`. Each doubling between the bounds is as likely as any other.
  index_t between(double low, double high, index_t step = 1) {
    const double share = std::ldexp(double(bits_() >> 11), -53);
    return step * std::max<index_t>(
                      std::llround(std::exp(std::lerp(std::log(low), std::log(high), share)) /
                                   double(step)),
                      1);
  }

 private:
  std::mt19937_64 bits_;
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

struct family {
  std::string name;  // starts with the elements' type
  case_list (*draw)(shape_source&);
  double mean_target, tenth_target;  // as multiples of cuBLAS's speed
  bool has_tiny_element = false;

  std::string type() const { return name.substr(0, name.find('-')); }

  /// Its races are named with this, and then the seed.
  std::string race_name_prefix() const { return name + ", seed "; }

  /// A family's cases don't depend on which others run.
  case_list cases(std::uint64_t seed) const {
    for (const char c : name) seed = seed * 131 + static_cast<unsigned char>(c);
    shape_source source(seed);
    return draw(source);
  }
};

inline constexpr double worst_case_target = 0.6;

inline const std::vector<family>& families() {
  static const std::vector<family> all{
      {"bf16-random", any_shapes<160, 12000, 8>, 0.97, 0.85},
      {"bf16-decode", model_layers<1, 128>, 1.00, 0.90},
      {"bf16-prefill", model_layers<129, 6000>, 0.98, 0.90},
      {"bf16-attention", attention_heads, 1.00, 0.90},
      {"bf16-thin", thin_shapes, 1.00, 0.85},
      {"bf16-batches", small_batches, 1.50, 0.95},
      {"f32-random", any_shapes<100, 6000, 1>, 1.05, 0.85},
      {"f32-thin", thin_shapes, 1.00, 0.85},
      {"f32-batches", small_batches, 1.50, 0.95},
      {"f32-tiny-element", one_cube, 1.80, 1.80, true},
      {"f64-random", any_shapes<60, 5000, 1>, 0.95, 0.80},
      {"f64-thin", thin_shapes, 1.00, 0.85},
      {"f64-batches", small_batches, 1.50, 0.95},
  };
  return all;
}

}  // namespace bench
