#pragma once

#include <cb/algorithms/common/sorting/merge_path.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, a, b, out, order)` merges two rows of one type into a third, which isn't empty. Of
/// equal elements, a's come first.
struct merge {};

}  // namespace algorithm

namespace detail {

/// One merge, in pieces of that `size`.
template <class A, class B>
struct merge_in_pieces {
  A a;
  B b;
  int size;

  CB_HOST_DEVICE index_t count() const { return ceil_div<index_t>(a.size() + b.size(), size); }

  template <class F>
  CB_HOST_DEVICE void with_piece(index_t p, const F& f) const {
    f(merge_piece{a.size(), b.size(), p * size, lesser((p + 1) * size, a.size() + b.size())}, a, b);
  }
};

template <class Out, class T>
CB_HOST_DEVICE void store_merged(const Out& out, index_t i, const T& value) {
  out.store(coords<1>{i}, detail::convert<value_t<Out>>(value));
}

}  // namespace detail
}  // namespace cb
