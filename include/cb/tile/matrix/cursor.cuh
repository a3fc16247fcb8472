// A place in a batch of matrices that moves cheaply. An address from three 64-bit coordinates takes
// some fifteen instructions, so in a view a cursor keeps a pointer, and only adds to that.
#pragma once

#include <cb/core/operand/folded.cuh>

namespace cb::detail {

template <class Node>
struct cursor {
  const Node& x;
  coords<3> at;

  __device__ value_t<Node> load(unsigned down, unsigned across) const {
    return x(at[0], at[1] + down, at[2] + across);
  }
};

template <stored_matrices Node>
struct cursor<Node> {
  using T = value_t<Node>;
  const Node& x;
  decltype(&x[coords<3>{}]) at;

  __device__ T load(unsigned down, unsigned across) const {
    return at[down * x.stride(1) + across * x.stride(2)];
  }
};

template <class Node>
__device__ cursor<Node> cursor_at(const Node& x, const coords<3>& at) {
  if constexpr (stored_matrices<Node>) {
    return {x, &x[at]};
  } else {
    return {x, at};
  }
}

}  // namespace cb::detail
