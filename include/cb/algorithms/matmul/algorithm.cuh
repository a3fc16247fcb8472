#pragma once

#include <cb/algorithms/common/product/arithmetic.cuh>
#include <cb/algorithms/matmul/product_output.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/strategy.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, p)`, where no extent of the product is 0. `p.a` is (batches, m, k) and `p.b` is
/// (batches, k, n). `p.dot(batch, i, j)` is one element's sum, and `p.out.store(sum, batch, i, j)`
/// stores it.
struct matmul {};

}  // namespace algorithm

namespace detail {

template <class A, class B, class Semiring, class Output>
struct product {
  using a_element = value_t<A>;
  using b_element = value_t<B>;
  using math_type = arithmetic<Semiring, a_element, b_element, typename Output::accumulator>;
  using accumulator = typename math_type::accumulator;

  static constexpr bool is_ordinary = std::same_as<Semiring, plus_times>;
  static constexpr bool reduces_rows = Output::reduces_rows;

  /// Whether this is an ordinary product of two matrices of T.
  template <class T>
  static constexpr bool is_plain =
      is_ordinary && std::same_as<a_element, T> && std::same_as<b_element, T>;

  A a;
  B b;
  math_type math;
  Output out;

  CB_HOST_DEVICE index_t k() const { return a.extent(2); }

  CB_HOST_DEVICE accumulator dot(index_t batch, index_t i, index_t j) const {
    const auto run = [&](index_t first, index_t last) {
      accumulator sum = math.zero();
      for (index_t l = first; l < last; ++l)
        sum = math.step(sum, math.prepare(a(batch, i, l)), math.prepare(b(batch, l, j)));
      return sum;
    };
    if (k() <= longest_serial_sum) return math.settle(run(0, k()));
    accumulator total = math.zero();
    for (index_t first = 0; first < k(); first += longest_serial_sum)
      total = math.semiring.add(total, run(first, lesser(first + longest_serial_sum, k())));
    return math.settle(total);
  }
};

template <class A, class B, class Semiring, class Output>
product<A, B, Semiring, Output> make_product(const A& a, const B& b, const Semiring& semiring,
                                             const Output& out) {
  return {a, b, {semiring}, out};
}

/// Whether a and b can trade places, with no change of the product's type or of its terms.
template <class Product>
concept may_transpose =
    std::same_as<decltype(Product::a), decltype(Product::b)> && !Product::reduces_rows &&
    real_or_complex<typename Product::a_element> &&
    (Product::is_ordinary || tropical_semiring<decltype(Product::math_type::semiring)>);

/// The transpose of b times that of a.
template <may_transpose Product>
Product transposed_product(const Product& p) {
  return {cb::transposed(p.b), cb::transposed(p.a), p.math, p.out.transposed()};
}

/// Kernels store fastest along rows. So a product whose output lies by columns becomes its
/// transpose.
template <class Product>
Product along_rows(const Product& p) {
  if constexpr (may_transpose<Product>) {
    if (detail::lies_by_columns(p.out.c)) return detail::transposed_product(p);
  }
  return p;
}

/// An operand with its faster axis last. A K-major one is (batches, span, k), and an MN-major one
/// is (batches, k, span), where the span is m or n.
template <class Node>
struct oriented {
  Node node;
  bool k_major;

  /// `by_span` is (batches, span, k).
  explicit oriented(const Node& by_span) : oriented(by_span, k_is_faster(by_span)) {}
  oriented(const Node& by_span, bool is_k_major)
      : node(is_k_major ? by_span : cb::transposed(by_span)), k_major(is_k_major) {}

 private:
  static bool k_is_faster(const Node& x) {
    const auto order = detail::memory_order(x);
    const auto place = [&](int axis) { return std::find(order.values, order.values + 3, axis); };
    return x.extent(1) == 1 || (x.extent(2) > 1 && place(2) > place(1));
  }
};

}  // namespace detail
}  // namespace cb
