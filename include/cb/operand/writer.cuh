// An output as an iterator, for Thrust and CUB.
#pragma once

#include <cb/functor/number.cuh>
#include <cb/operand/view.cuh>

namespace cb::detail {

/// `writer[i] = x` stores `f(x)` at row-major position i.
template <class Out, class Value, class F>
struct writer {
  using value_type = Value;

  struct reference {
    writer owner;
    index_t position;

    // NOLINTNEXTLINE(misc-unconventional-assign-operator): a proxy is assigned through, not to
    CB_HOST_DEVICE const reference& operator=(const Value& x) const {
      owner.out.store(position, detail::convert<value_t<Out>>(owner.f(x)));
      return *this;
    }
  };

  flat<Out> out;
  F f;

  CB_HOST_DEVICE reference operator[](index_t position) const { return {*this, position}; }
};

template <class Value, node_like Out, class F>
index_iterator<writer<Out, Value, F>> output_iterator(const Out& out, const F& f) {
  return {{flat(out), f}, 0};
}

/// Whether the node is an array that a vendor's primitive can take as a bare pointer.
template <node_like Node>
bool is_plain_array(const Node& node) {
  if constexpr (is_view<Node>) {
    return detail::is_row_major(node);
  } else {
    return false;
  }
}

}  // namespace cb::detail
