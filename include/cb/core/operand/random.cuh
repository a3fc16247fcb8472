// Random numbers as operands. Element i is a function of the seed and i, so it is the same
// whichever thread asks, and however often.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/functor/philox.cuh>
#include <cb/core/operand/leaf.cuh>

#include <cmath>

namespace cb {
namespace detail {

template <class T>
concept random_real = std::same_as<T, float> || std::same_as<T, double> || float16<T>;

/// One block of Philox makes four numbers, or two doubles.
template <class T>
using random_group = register_array<T, sizeof(T) == 8 ? 2 : 4>;

/// The first `Digits` bits of a block's e-th number, as a fraction in [0, 1).
template <class Real, int Digits>
CB_HOST_DEVICE Real fraction_of(const philox_block& block, int e) {
  constexpr Real unit = Real{1} / static_cast<Real>(std::uint64_t{1} << Digits);
  if constexpr (sizeof(Real) == 8) {
    const std::uint64_t bits = std::uint64_t{block.words[2 * e]} << 32 | block.words[2 * e + 1];
    return static_cast<Real>(bits >> (64 - Digits)) * unit;
  } else {
    return static_cast<Real>(block.words[e] >> (32 - Digits)) * unit;
  }
}

template <class T>
struct uniform_numbers {
  // With more digits than T has, a number might round up to 1.
  static constexpr int digits = significant_bits<T>;

  CB_HOST_DEVICE static random_group<T> from(const philox_block& block) {
    return detail::make_array<T, random_group<T>::size>(
        [&](int e) { return T(detail::fraction_of<single_t<T>, digits>(block, e)); });
  }
};

/// Box and Muller's method makes two uniform numbers the distance and the angle of a point, whose
/// coordinates are normal.
template <class T>
struct normal_numbers {
  CB_HOST_DEVICE static random_group<T> from(const philox_block& block) {
    using real = single_t<T>;
    const auto uniform = uniform_numbers<real>::from(block);
    return detail::make_array<T, random_group<T>::size>([&](int e) {
      const real distance = std::sqrt(-2 * std::log(1 - uniform[e & ~1]));
      const real half_turns = 2 * uniform[e | 1] - (e % 2 == 0 ? 0 : real{0.5});
#ifdef __CUDA_ARCH__  // where `cos` would bring along its code for huge angles
      return T(distance * ::cospi(half_turns));
#else
      return T(distance * static_cast<real>(std::cos(M_PI * half_turns)));
#endif
    });
  }
};

template <class T, class Distribution>
struct random_source {
  using value_type = T;
  static constexpr int group = random_group<T>::size;
  std::uint64_t seed;
  index_t first = 0;

  CB_HOST_DEVICE random_source operator+(index_t offset) const { return {seed, first + offset}; }

  CB_HOST_DEVICE T operator[](index_t offset) const {
    const random_group<T> all = group_at(offset);
    T mine = all[0];
    CB_UNROLL
    for (int e = 1; e < group; ++e) mine = ((first + offset) & (group - 1)) == e ? all[e] : mine;
    return mine;
  }

  /// Neighbours share the work of a block.
  template <int N>
  CB_HOST_DEVICE register_array<T, N> load(index_t offset, index_t stride) const {
    constexpr int shared = lesser(N, group);
    if (N < group || stride != 1 || ((first + offset) & (group - 1)) != 0)
      return detail::make_array<T, N>([&](int e) { return (*this)[offset + e * stride]; });
    const auto groups = detail::make_array<random_group<T>, ceil_div(N, shared)>(
        [&](int g) { return group_at(offset + index_t{g} * group); });
    return detail::make_array<T, N>([&](int e) { return groups[e / shared][e % shared]; });
  }

 private:
  CB_HOST_DEVICE random_group<T> group_at(index_t offset) const {
    const auto number = static_cast<std::uint64_t>(first + offset) / group;
    return Distribution::from(philox(
        {{static_cast<std::uint32_t>(number), static_cast<std::uint32_t>(number >> 32)}}, seed));
  }
};

}  // namespace detail

/// Uniform on [0, 1). A value depends on the seed and its row-major index alone. T is `float`,
/// `double` or a 16-bit float.
/// \throws argument_error if an extent is negative.
///
/// ```cpp
/// cb::copy(cb::random_uniform<float>(/*seed=*/1, n), z);
/// assert(cb::min(z) >= 0 && cb::max(z) < 1);
/// ```
template <detail::random_real T, std::integral... Extents>
auto random_uniform(std::uint64_t seed, Extents... extents) {
  return detail::row_major(detail::random_source<T, detail::uniform_numbers<T>>{seed},
                           detail::checked_extents("random_uniform", extents...));
}

/// As `random_uniform`, but normal, with mean 0 and variance 1.
///
/// ```cpp
/// cb::copy(cb::random_normal<float>(/*seed=*/1, m * n), c);
/// assert(std::abs(cb::mean(c)) < 1);
/// ```
template <detail::random_real T, std::integral... Extents>
auto random_normal(std::uint64_t seed, Extents... extents) {
  return detail::row_major(detail::random_source<T, detail::normal_numbers<T>>{seed},
                           detail::checked_extents("random_normal", extents...));
}

}  // namespace cb
