// One row of an operand, read by position.
#pragma once

#include <cb/core/operand/node.cuh>
#include <cb/core/operand/suspect.cuh>

namespace cb::detail {

template <class X>
struct row_of {
  using value_type = value_t<X>;
  static constexpr int last = X::rank - 1;
  const X& x;
  coords<X::rank> at;

  CB_HOST_DEVICE index_t size() const { return x.extent(last); }
  CB_HOST_DEVICE value_type operator[](index_t i) const { return x[at.with(last, i)]; }
  template <int N>
  CB_HOST_DEVICE register_array<value_type, N> load(index_t i) const {
    return x.template load<N>(at.with(last, i));
  }

  CB_HOST_DEVICE auto suspects() const
    requires is_checked<X>
  {
    return row_of<std::decay_t<decltype(x.suspects())>>{x.suspects(), at};
  }
};

}  // namespace cb::detail
