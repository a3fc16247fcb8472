// A stencil reads one array several times, each a few elements along from the last. Such leaves
// share one box in shared memory, whose runs are a little longer than any of theirs.
#pragma once

#include <cb/core/operand/node.cuh>
#include <cb/tile/words.cuh>

namespace cb::detail {

/// How many elements before and after a leaf the others that share its box start.
struct shifts {
  int before = 0, after = 0;
};

/// Leaves that share a box must overlap, or a run would take in memory that neither has.
template <class Leaf>
index_t longest_shift(const Leaf& leaf) {
  index_t row = 0;
  for (int axis = 0; axis < Leaf::rank; ++axis)
    if (leaf.stride(axis) == 1) row = leaf.extent(axis);
  return lesser<index_t>(row, sector_bytes / sizeof(value_t<Leaf>));
}

/// Of a leaf of `x`. Each pass finds the neighbours of those found so far.
template <node_like Node, class Leaf>
shifts shifts_around(const Node& x, const Leaf& leaf) {
  constexpr index_t element_bytes = sizeof(value_t<Leaf>);
  const index_t longest = detail::longest_shift(leaf);
  shifts found;
  for (int pass = 1; pass < Node::arrays; ++pass) {
    x.for_each_leaf([&]<class Other>(const Other& other) {
      if constexpr (Other::in_memory && std::same_as<value_t<Other>, value_t<Leaf>>) {
        const index_t bytes = reinterpret_cast<std::intptr_t>(other.data()) -
                              reinterpret_cast<std::intptr_t>(leaf.data());
        const index_t shift = bytes / element_bytes;
        if (other.strides() == leaf.strides() && bytes % element_bytes == 0 &&
            shift >= -found.before - longest && shift <= found.after + longest)
          found = {greater(found.before, static_cast<int>(-shift)),
                   greater(found.after, static_cast<int>(shift))};
      }
    });
  }
  return found;
}

}  // namespace cb::detail
