// An output as an iterator, for Thrust and CUB.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/operand/view.cuh>

namespace cb::detail {

/// `writer[i] = x` calls `store(i, x)`.
template <class Value, class Store>
struct writer {
  using value_type = Value;

  struct reference {
    Store store;
    index_t position;

    // NOLINTNEXTLINE(misc-unconventional-assign-operator): a proxy is assigned through, not to
    CB_HOST_DEVICE const reference& operator=(const Value& x) const {
      store(position, x);
      return *this;
    }
  };

  Store store;

  CB_HOST_DEVICE reference operator[](index_t position) const { return {store, position}; }
};

template <class Value, class Store>
index_iterator<writer<Value, Store>> iterator_into(const Store& store) {
  return {{store}, 0};
}

template <class Out, class F>
struct mapped_store {
  flat<Out> out;
  F f;

  template <class Value>
  CB_HOST_DEVICE void operator()(index_t position, const Value& x) const {
    out.store(position, detail::convert<value_t<Out>>(f(x)));
  }
};

/// Stores `f(x)` for each x, by row-major position.
template <class Value, node_like Out, class F>
auto output_iterator(const Out& out, const F& f) {
  return detail::iterator_into<Value>(mapped_store<Out, F>{flat(out), f});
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
