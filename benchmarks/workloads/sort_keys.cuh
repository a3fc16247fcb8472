// The keys that the survey sorts and searches.
#pragma once

#include <cb/algorithms/common/sorting/order.cuh>
#include <cb/transform.cuh>

#include "survey.cuh"

namespace bench {

enum class key_spread : std::uint8_t { uniform, few_valued, sorted, reversed };

/// Integers take any value of their type, and floats any from -1 to 1. Few-valued keys are the
/// whole numbers below 16.
template <class T>
struct spread_keys {
  key_spread how;
  index_t count;
  std::uint64_t seed = 1;

  __host__ __device__ T operator()(index_t i) const {
    std::uint64_t bits = (static_cast<std::uint64_t>(i) + (seed << 40)) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    if (how == key_spread::few_valued) return convert<T>(static_cast<int>(bits >> 60));
    if (how != key_spread::uniform) {
      const std::uint64_t step = UINT64_MAX / static_cast<std::uint64_t>(count);
      bits = step * static_cast<std::uint64_t>(how == key_spread::sorted ? i : count - 1 - i) +
             bits % step;
    }
    if constexpr (std::integral<T>) {
      return cb::detail::from_order_key<T>(
          static_cast<cb::detail::order_key_t<T>>(bits >> (64 - 8 * sizeof(T))));
    } else {
      return convert<T>(static_cast<double>(bits) * 0x1p-63 - 1);
    }
  }
};

template <class T>
struct key_array : array<T> {
  key_spread how;

  key_array(index_t count, key_spread spread, std::uint64_t seed = 1)
      : array<T>(count), how(spread) {
    cb::copy(cb::generate(spread_keys<T>{how, count, seed}, count), this->all);
  }

  /// Half the draws are uniform.
  key_array(index_t count, shape_source& draw)
      : key_array(count, static_cast<key_spread>(std::max(draw.one_of(6) - 2, 0))) {}

  std::string text() const {
    constexpr const char* names[] = {"uniform", "few-valued", "sorted", "reversed"};
    return std::string(names[static_cast<int>(how)]) + " " +
           (std::same_as<T, std::int64_t> ? "i64" : type_name<T>());
  }
};

/// A case has up to so many keys.
template <class T>
inline constexpr index_t most_keys = std::min(survey_size<T>, survey_size<float>);

/// Segments that cover `count` elements, with about that mean length. Skewed ones are mostly short,
/// and now and then very long.
inline std::vector<int> draw_offsets(shape_source& draw, index_t count, index_t mean,
                                     bool is_skewed) {
  std::vector<int> offsets{0};
  while (offsets.back() < count) {
    const index_t length = is_skewed ? draw.between(double(mean) / 12, 4.0 * double(mean))
                                     : draw.one_of(static_cast<int>(2 * mean + 1));
    offsets.push_back(static_cast<int>(std::min(offsets.back() + length, count)));
  }
  return offsets;
}

}  // namespace bench
