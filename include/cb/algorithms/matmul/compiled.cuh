// The products that the CMake target `cb::products` compiles once. A file that links it sees only
// these declarations, and so compiles no kernel and no check for them. `cb/products.cuh` defines
// them.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/operand/leaf.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// `cmake/products.cmake` has the same list. With no GPU, the 16-bit types may have no header.
template <class T, class Result>
concept compiled_types =
    (std::same_as<T, Result> && (std::same_as<T, float> || std::same_as<T, double>)) ||
    (on_gpu && float16<T> && (std::same_as<Result, T> || std::same_as<Result, float>)) ||
    (std::same_as<T, std::int8_t> &&
     (std::same_as<Result, std::int8_t> || std::same_as<Result, std::int32_t>));

template <class Weight>
concept compiled_weight = number<Weight> && sizeof(Weight) <= 8;

/// A matrix or a batch, so that one function takes either.
template <class T>
struct matrices {
  matrices(const tensor_view<T, 2>& one) : matrix(one), is_batch(false) {}
  matrices(const tensor_view<T, 3>& many) : batch(many), is_batch(true) {}

  tensor_view<T, 2> matrix;
  tensor_view<T, 3> batch;
  bool is_batch;
};

template <class T, class Result>
struct compiled_products {
  using best = strategy<tag::best>;
  using input = matrices<const T>;
  using output = matrices<Result>;
  /// Quicker than `double`, and enough for most calls.
  using plain_weight = std::conditional_t<std::integral<T>, std::int64_t, single_t<T>>;

  static void matmul(const best& via, const input& a, const input& b, const output& c);
  static void gemm_plainly(const best& via, plain_weight alpha, const input& a, const input& b,
                           plain_weight beta, const output& c);
  static void gemm_by_doubles(const best& via, double alpha, const input& a, const input& b,
                              double beta, const output& c);

  /// The weights keep the precision that they would have had in a file's own copy.
  template <class Alpha, class Beta>
  static void gemm(const best& via, const Alpha& alpha, const input& a, const input& b,
                   const Beta& beta, const output& c) {
    if constexpr (std::same_as<common_t<plain_weight, Alpha>, plain_weight> &&
                  std::same_as<common_t<plain_weight, Beta>, plain_weight>) {
      gemm_plainly(via, detail::convert<plain_weight>(alpha), a, b,
                   detail::convert<plain_weight>(beta), c);
    } else {
      gemm_by_doubles(via, detail::convert<double>(alpha), a, b, detail::convert<double>(beta), c);
    }
  }
};

#ifdef CB_PRODUCTS  // which may differ from file to file
constexpr bool links_products = true;
#else
constexpr bool links_products = false;
#endif

template <class Node, int MostAxes>
concept view_of_matrices = is_view<Node> && Node::rank >= 2 && Node::rank <= MostAxes;

/// Whether the library has the ordinary product of these operands.
template <class S, class A, class B, class C>
concept is_compiled =
    links_products && std::same_as<S, strategy<tag::best>> && view_of_matrices<C, 3> &&
    view_of_matrices<A, C::rank> && view_of_matrices<B, C::rank> &&
    std::same_as<value_t<A>, value_t<B>> && compiled_types<value_t<A>, value_t<C>>;

}  // namespace detail
}  // namespace cb
