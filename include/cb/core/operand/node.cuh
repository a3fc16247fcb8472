// Every operand is a tree. Its leaves are sources of values with strides, and its branches
// apply functors. So slicing or transposing an operand is doing the same to each leaf, and a
// planner learns all it needs from the leaves' strides.
//
// Besides `rank`, `value_type` and `shape()`, each node has:
//   node[at], node.load<N>(at)   the value at coordinates, or N of them along the last axis
//   node.store(at, x)            for outputs; x is a value or a `register_array`
//   node.through(reindexing)     the same tree, indexed another way
//   node.with_leaves(f)          the same tree, with `f(leaf)` for each leaf
//   node.for_each_leaf(f)
//   node.line(at, every)         in kernels: a row from there, whose addresses cost little
#pragma once

#include <cb/core/operand/coords.cuh>
#include <cb/core/operand/iterator.cuh>
#include <cb/core/operand/register_array.cuh>

namespace cb::detail {

struct node_tag {};

template <class T>
concept node_like = std::derived_from<T, node_tag>;

/// What all nodes offer on top of those few members.
template <class Derived, int Rank>
struct node : node_tag {
  static constexpr int rank = Rank;

  CB_HOST_DEVICE index_t extent(int axis) const { return self().shape()[axis]; }
  CB_HOST_DEVICE index_t size() const { return self().shape().product(); }

  template <std::integral... Indices>
    requires(sizeof...(Indices) == Rank)
  CB_HOST_DEVICE decltype(auto) operator()(Indices... indices) const {
    return self()[coords<Rank>{static_cast<index_t>(indices)...}];
  }

  /// Thrust iterators over the values, in row-major order.
  auto begin() const { return detail::iterator_at(self(), 0); }
  auto end() const { return detail::iterator_at(self(), size()); }

 private:
  CB_HOST_DEVICE const Derived& self() const { return static_cast<const Derived&>(*this); }
};

template <class Node>
using value_t = typename Node::value_type;

}  // namespace cb::detail
