// Paths of 32- or 64-bit integers are added up in twice as many bits, so that none overflows. That
// is several times slower, and most graphs don't need it. So a large product first looks for a long
// edge, and if there is none, works in the edges' own width.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/matmul/algorithm.cuh>
#include <cb/core/functor/logic.cuh>

#include <cuda/atomic>

namespace CB_LOCAL cb {
namespace detail {

template <class Product>
inline constexpr std::size_t edge_bytes =
    greater(sizeof(typename Product::a_element), sizeof(typename Product::b_element));

template <class Product>
concept may_have_short_paths =
    integer_paths<decltype(Product::math_type::semiring), typename Product::a_element,
                  typename Product::b_element> &&
    edge_bytes<Product> >= 4 && sizeof(typename Product::accumulator) > edge_bytes<Product>;

template <class Product>
using short_sum_t = std::conditional_t<edge_bytes<Product> == 4, std::int32_t, std::int64_t>;

/// Whether the product takes much longer than a look at its operands.
template <class Product>
bool short_paths_pay(const Product& p) {
  return lesser(p.out.m(), p.out.n()) >= 32 && p.k() >= 32;
}

template <class Edges, class Semiring, class Sum>
struct long_edge_finder {
  flat<Edges> edges;
  unsigned* found;

  CB_HOST_DEVICE void operator()(index_t i) const {
    constexpr Sum longest = infinity<Sum, true>() / 8;  // see `arithmetic`
    const compares<relation::less> less;
    const value_t<Edges> edge = edges[i];
    if ((less(-longest, edge) && less(edge, longest)) ||
        edge == Semiring{}.template zero<value_t<Edges>>())
      return;
    cuda::atomic_ref<unsigned, cuda::thread_scope_device>(*found).store(
        1, cuda::std::memory_order_relaxed);
  }
};

/// Enqueues setting `*found` to 1, if either operand has an edge too long for `short_sum_t`.
template <may_have_short_paths Product>
// NOLINTNEXTLINE(readability-non-const-parameter): the finder writes to it
void find_long_edges(const context& ctx, const Product& p, unsigned* found) {
  const auto search = [&]<class Edges>(const Edges& edges) {
    detail::each_index(ctx, "find_long_edges", edges.size(),
                       long_edge_finder<Edges, decltype(p.math.semiring), short_sum_t<Product>>{
                           flat(edges), found});
  };
  search(p.a);
  search(p.b);
}

/// The same product, if it has no long edge.
template <may_have_short_paths Product>
auto with_short_sums(const Product& p) {
  return detail::make_product(p.a, p.b, p.math.semiring,
                              p.out.template with_accumulator<short_sum_t<Product>>());
}

}  // namespace detail
}  // namespace cb
