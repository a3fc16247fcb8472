// The lengths of the survey's segments.
#pragma once

#include "survey.cuh"

namespace bench {

struct lengths_of_segments {
  std::string name;
  std::function<index_t(double)> from_uniform;  // on (0, 1]

  static lengths_of_segments around(index_t mean) {
    return {"mean " + std::to_string(mean),
            [=](double u) { return std::llround(2 * u * double(mean)); }};
  }
  static lengths_of_segments all(index_t length) {
    return {"all " + std::to_string(length), [=](double /*u*/) { return length; }};
  }
  static lengths_of_segments power_law(double exponent) {
    return {"power law " + cb::detail::fixed(exponent, 2),
            [=](double u) { return std::llround(std::min(std::pow(u, -1 / exponent), 1e7)); }};
  }
  static lengths_of_segments one_in(index_t rarity) {
    return {"1 in " + std::to_string(rarity) + " not empty", [=](double u) {
              return u * double(rarity) < 1 ? std::llround(40 * u * double(rarity)) : 0;
            }};
  }

  /// The elements and twice the segments come to about `words`.
  std::vector<int> offsets(index_t words) const {
    const random_values<double> uniform{7, 0};
    std::vector<int> all{0};
    while (all.back() + 2 * std::ssize(all) < words)
      all.push_back(static_cast<int>(
          std::min(all.back() + from_uniform(1 - uniform(std::ssize(all))), words)));
    return all;
  }
};

}  // namespace bench
