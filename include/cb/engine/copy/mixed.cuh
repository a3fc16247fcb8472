// For inputs that disagree about which axis is fastest, as in `a + transposed(b)`. The array that
// lies across the output is transposed in shared memory, and the expression is evaluated around it
// in the output's order.
#pragma once

#include <cb/engine/copy/boxes.cuh>

namespace CB_LOCAL cb {
namespace detail {

// Leaves are numbered from the left.

template <class Node>
inline constexpr int leaf_count = 1;
template <class F, class... Children>
inline constexpr int leaf_count<expression<F, Children...>> = (leaf_count<Children> + ...);

template <std::size_t Child, class... Children>
CB_HOST_DEVICE constexpr int leaves_before() {
  constexpr int counts[] = {leaf_count<Children>...};
  int sum = 0;
  for (std::size_t c = 0; c != Child; ++c) sum += counts[c];
  return sum;
}

/// Evaluates a node with a given value in place of that of leaf K.
template <int K, class Node>
struct substitution {
  template <class At, class T>
  __device__ static value_t<Node> evaluate(const Node& node, const At& at, const T& given) {
    if constexpr (K == 0) {
      return given;
    } else {
      return node[at];
    }
  }
};

template <int K, class F, class... Children>
struct substitution<K, expression<F, Children...>> {
  using node_type = expression<F, Children...>;

  template <class At, class T>
  __device__ static value_t<node_type> evaluate(const node_type& node, const At& at,
                                                const T& given) {
    return on_children(node, at, given, std::index_sequence_for<Children...>{});
  }

 private:
  template <class At, class T, std::size_t... C>
  __device__ static value_t<node_type> on_children(const node_type& node, const At& at,
                                                   const T& given,
                                                   std::index_sequence<C...> /*all*/) {
    return detail::call_functor(
        node.functor(), substitution<K - leaves_before<C, Children...>(), Children>::evaluate(
                            cuda::std::get<C>(node.children()), at, given)...);
  }
};

template <int K, class Node>
struct around_leaf {
  Node node;

  around_leaf in_order(const coords<Node::rank, int>& order) const {
    return {detail::reorder(node, order)};
  }

  template <class At, class T>
  __device__ value_t<Node> operator()(const At& at, const T& staged) const {
    return substitution<K, Node>::evaluate(node, at, staged);
  }
};

/// Calls `f(leaf, number)`, with the number as a constant.
template <int First = 0, class Node, class F>
void for_each_numbered_leaf(const Node& node, const F& f) {
  f(node, std::integral_constant<int, First>{});
}

template <int First = 0, class G, class... Children, class F>
void for_each_numbered_leaf(const expression<G, Children...>& node, const F& f) {
  [&]<std::size_t... C>(std::index_sequence<C...>) {
    (detail::for_each_numbered_leaf<First + leaves_before<C, Children...>()>(
         cuda::std::get<C>(node.children()), f),
     ...);
  }(std::index_sequence_for<Children...>{});
}

/// Returns false if leaf `which` can't be staged.
template <class In, class Out>
bool copy_around_leaf(const context& ctx, const In& in, const Out& out, int which) {
  bool started = false;
  detail::for_each_numbered_leaf(
      in, [&]<class Leaf, class Number>(const Leaf& leaf, Number /*number*/) {
        if constexpr (Leaf::in_memory && worth_tiling<value_t<Leaf>>) {
          if (Number::value != which) return;
          detail::copy_through_boxes<mixed_boxes_for(
              greater(sizeof(value_t<Leaf>), sizeof(value_t<Out>)))>(
              ctx, leaf, out, detail::memory_order(leaf), around_leaf<Number::value, In>{in});
          started = true;
        }
      });
  return started;
}

}  // namespace detail
}  // namespace cb
