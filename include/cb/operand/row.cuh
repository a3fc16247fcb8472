// One row of an operand, read by position.
#pragma once

#include <cb/operand/node.cuh>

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
  CB_HOST_DEVICE pack<value_type, N> load(index_t i) const {
    return x.template load<N>(at.with(last, i));
  }

  /// N elements from i, at any alignment unless `Packs`. Past the row's end they are copies of
  /// others, which lets the loads go out together with no branch between them.
  template <int N, bool Packs>
  CB_HOST_DEVICE pack<value_type, N> load_clamped(index_t i) const {
    if constexpr (Packs) {
      return load<N>(lesser(i, size() - N));
    } else {
      const index_t first = lesser(i, size() - 1);
      const int more = static_cast<int>(lesser(size() - 1 - first, N));
      return detail::make_pack<value_type, N>(
          [&](int k) { return (*this)[first + lesser(k, more)]; });
    }
  }
};

}  // namespace cb::detail
