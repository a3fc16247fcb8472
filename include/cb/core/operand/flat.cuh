// An operand of any rank, read and written by row-major position.
#pragma once

#include <cb/core/operand/coords.cuh>
#include <cb/core/operand/register_array.cuh>
#include <cb/core/operand/suspect.cuh>

namespace cb::detail {

template <class Node, class I = index_t>
class flat {
 public:
  using value_type = typename Node::value_type;

  explicit flat(const Node& node)
      : node_(node), place_(node.shape()), size_(static_cast<I>(node.size())) {}

  CB_HOST_DEVICE flat(const Node& node, const unravel<Node::rank, I>& place, I size)
      : node_(node), place_(place), size_(size) {}

  CB_HOST_DEVICE auto suspects() const
    requires is_checked<Node>
  {
    return flat<std::decay_t<decltype(node_.suspects())>, I>(node_.suspects(), place_, size_);
  }

  CB_HOST_DEVICE const Node& node() const { return node_; }
  CB_HOST_DEVICE I size() const { return size_; }
  CB_HOST_DEVICE coords<Node::rank, I> place(I i) const { return place_(i); }

  CB_HOST_DEVICE decltype(auto) operator[](I i) const { return node_[place_(i)]; }

  template <int N>
  CB_HOST_DEVICE register_array<value_type, N> load(I i) const {
    return node_.template load<N>(place_(i));
  }

  template <class ValueOrArray>
  CB_HOST_DEVICE void store(I i, const ValueOrArray& x) const {
    node_.store(place_(i), x);
  }

 private:
  Node node_;
  unravel<Node::rank, I> place_;
  I size_;
};

}  // namespace cb::detail
