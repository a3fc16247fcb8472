// What the tests of sorts and searches share.
#pragma once

#include <array>
#include <cmath>
#include <span>

#include "any_layout.cuh"

namespace testing {

/// NaN is the largest.
struct rising {
  template <class T>
  bool operator()(const T& a, const T& b) const {
    using wide = cb::detail::single_t<T>;
    return !cb::detail::is_nan(a) && (cb::detail::is_nan(b) || convert<wide>(a) < convert<wide>(b));
  }
};

struct falling {
  template <class T>
  bool operator()(const T& a, const T& b) const {
    return rising{}(b, a);
  }
};

/// It has many ties.
struct by_last_digit {
  __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

/// No order at all.
struct by_chance {
  __host__ __device__ bool operator()(int a, int b) const {
    return (static_cast<unsigned>(a * 31 + b) * 0x9e3779b1U) >> 31 != 0;
  }
};

/// Numbers with ties. Now and then a float is one whose bits say more than its place in an order.
template <class T>
auto awkward_numbers(dice& die) {
  return [&die, spread = die.pick({3, 100, 30000}), rarity = die.pick({4, 200, 1000000})] {
    if constexpr (std::integral<T>) {
      const std::array ends{std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};
      return die.one_in(rarity) ? ends[die.roll(0, 1)] : static_cast<T>(die.roll(-spread, spread));
    } else {
      const std::array special{
          not_a_number, -not_a_number, std::nanf("0x10000"), infinity, -infinity, -0.0F, 0.0F};
      return convert<T>(die.one_in(rarity) ? special[die.roll(0, 6)]
                                           : static_cast<float>(die.roll(-spread, spread)) / 4);
    }
  };
}

/// The indices below `count`, in the stable order of `value(i)`.
template <class Value, class Order>
std::vector<int> stable_order(index_t count, const Value& value, const Order& order) {
  std::vector<int> indices(static_cast<std::size_t>(count));
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::stable_sort(indices, [&](int i, int j) { return order(value(i), value(j)); });
  return indices;
}

/// Sorts the host's copy, and uploads it.
template <class T, class Order>
void presort(mirrored<T>& x, const Order& order) {
  std::vector<T> values = x.values();
  std::ranges::stable_sort(values, order);
  for (index_t i = 0; i < x.host.size(); ++i) x.host(i) = values[i];
  x.upload();
}

}  // namespace testing
