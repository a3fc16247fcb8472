// The survey's random sizes, and the seed that they come from.
#pragma once

#include <cb/core/runtime/config.cuh>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <random>
#include <stdexcept>
#include <string>

namespace bench {

using cb::index_t;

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

  /// One of 0 to `count - 1`.
  int one_of(int count) { return static_cast<int>(bits_() % static_cast<std::uint64_t>(count)); }

 private:
  std::mt19937_64 bits_;
};

}  // namespace bench
