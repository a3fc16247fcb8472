// What the rungs of a reduction along an axis share.
#pragma once

#include <cb/reduce/in_registers.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, x, reducer, out)` reduces the last axis of `x`, which isn't empty. `out` has the same
/// rank, at least 2, with 1 for its last extent.
struct reduce_axis {};

}  // namespace algorithm

namespace detail {

/// One row of an operand, as a flat one.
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

  /// N elements from i, at any alignment unless `Packs`. Past the row's end they are copies of others, which
  /// lets the loads go out together with no branch between them.
  template <int N, bool Packs>
  CB_HOST_DEVICE pack<value_type, N> load_clamped(index_t i) const {
    if constexpr (Packs) {
      return load<N>(lesser(i, size() - N));
    } else {
      const index_t first = lesser(i, size() - 1);
      const int more = static_cast<int>(lesser(size() - 1 - first, N));
      return make_pack<value_type, N>([&](int k) { return (*this)[first + lesser(k, more)]; });
    }
  }
};

/// Where a kernel's totals go: to the output, or, if the axis is cut into parts, to scratch.
template <class State, class Out>
struct axis_results {
  Out out;
  tensor_view<State, Out::rank> partials;  // null if there is one part

  template <class Reducer>
  __device__ void deliver(const coords<Out::rank>& at, const Reducer& reducer, const State& total) const {
    if (partials.data() == nullptr) {
      store_result(out, at, reducer, total);
    } else {
      partials[at] = total;
    }
  }
};

/// The most parts that an axis may be cut into, for scratch to stay small beside the input.
template <class State, class X>
index_t affordable_parts(const X& x, index_t outputs) {
  const index_t budget = x.size() / 256 * index_t{sizeof(value_t<X>)} + (index_t{6} << 20);
  return greater(budget / index_t{sizeof(State)} / outputs, 1);
}

}  // namespace detail
}  // namespace cb
