// Ragged products of small whole numbers, which every strategy must get exactly right.
#pragma once

#include "any_layout.cuh"
#include "products.cuh"

namespace testing {

template <class T, class Out = T, class B = T>
struct ragged_operands {
  mirrored<int> offsets;
  mirrored<T, 2> a;
  mirrored<B, 3> b;
  mirrored<Out, 2> c;

  /// For groups of those lengths. Some rows come before the first, and some after the last.
  ragged_operands(dice& die, const std::vector<index_t>& lengths, index_t n, index_t k,
                  bool is_dense = false)
      : offsets(dense(lengths.size() + 1),
                [&, at = die.roll(0, 3), g = std::size_t{0}]() mutable {
                  return std::exchange(at, at + (g < lengths.size() ? lengths[g++] : 0));
                }),
        a(laid_out<2>(die, {offsets.host(std::ssize(lengths)) + die.roll(0, 20), k}, is_dense),
          [&] { return static_cast<int>(die.roll(-3, 3)); }),
        b(laid_out<3>(die, {std::ssize(lengths), k, n}, is_dense),
          [&] { return static_cast<int>(die.roll(-3, 3)); }),
        c(laid_out<2>(die, {a.host.extent(0), n}, is_dense),
          [&] { return static_cast<int>(die.roll(0, 5)); }) {}

  /// Whether c holds `finish(sum, g, i, j)` in the groups' rows, and what it had in the others.
  template <class Finish = cb::detail::no_epilogue>
  bool holds(const Finish& finish = {}) const {
    const index_t n = c.host.extent(1), k = a.host.extent(1);
    std::vector<double> right, sums;
    for_each_point(b.host.shape(),
                   [&](const auto& at) { right.push_back(convert<double>(b.host[at])); });
    for (index_t g = 0; g < b.host.extent(0); ++g) {
      for (index_t i = offsets.host(g); i < offsets.host(g + 1); ++i) {
        sums.assign(static_cast<std::size_t>(n), 0);
        for (index_t l = 0; l < k; ++l) {
          const auto x = convert<double>(a.host(i, l));
          for (index_t j = 0; j < n; ++j) sums[j] += x * right[(g * k + l) * n + j];
        }
        for (index_t j = 0; j < n; ++j) c.host(i, j) = convert<Out>(finish(sums[j], g, i, j));
      }
    }
    return c.matches();
  }

 private:
  template <int Rank>
  static layout<Rank> laid_out(dice& die, const coords<Rank>& shape, bool is_dense) {
    return is_dense ? layout<Rank>{shape} : layout<Rank>::random(die, shape);
  }
};

/// Empty groups, single rows, and some of several tiles.
inline std::vector<index_t> any_lengths(dice& die, index_t longest) {
  std::vector<index_t> lengths(static_cast<std::size_t>(die.roll(1, cb::on_gpu ? 40 : 5)));
  for (index_t& length : lengths) length = die.roll(0, die.pick({0, 1, 20, longest}));
  return lengths;
}

}  // namespace testing
