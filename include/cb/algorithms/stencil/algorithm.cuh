#pragma once

#include <cb/algorithms/common/halo/plan.cuh>
#include <cb/algorithms/stencil/neighbourhood.cuh>
#include <cb/strategy.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, job)` does a `stencil_job`, whose output isn't empty.
struct stencil {};

}  // namespace algorithm

namespace detail {

/// The result at a place reads `from` at that place and on, as far as twice the radius. Both
/// operands have two axes or more: a vector is one row.
template <class X, class Results, class Functor>
struct stencil_job {
  static constexpr int rank = X::rank;
  using element = value_t<X>;

  bordered<X> from;
  Results to;
  Functor f;

  CB_HOST_DEVICE static constexpr coords<rank, int> radius() {
    return with_all_axes(Functor::radius::all());
  }

  /// From a number for each of the caller's axes.
  template <int Given>
  CB_HOST_DEVICE static constexpr coords<rank, int> with_all_axes(const coords<Given, int>& given) {
    if constexpr (Given == rank) {
      return given;
    } else {
      return {0, given[0]};
    }
  }

  /// Straight from global memory.
  CB_HOST_DEVICE element neighbour(coords<rank> of, const coords<rank, int>& offsets) const {
    CB_UNROLL
    for (int axis = 0; axis < rank; ++axis) of[axis] += radius()[axis] + offsets[axis];
    return from[of];
  }

  /// Works out and stores one result, whose neighbours are `read(offsets)`.
  template <class Read>
  CB_HOST_DEVICE void store(const coords<rank>& at, const Read& read) const {
    to.out().store(at, f(to, at, [&](const auto& offsets) -> element {
                     return read(with_all_axes(offsets));
                   }));
  }

  CB_HOST_DEVICE void store_from_global(const coords<rank>& at) const {
    store(at, [&](const coords<rank, int>& offsets) { return neighbour(at, offsets); });
  }

  halo_plan<X, Results> plan() const {
    coords<rank> spans{};
    for (int axis = 0; axis < rank; ++axis) spans[axis] = 2 * index_t{radius()[axis]} + 1;
    return halo_plan<X, Results>{from, to, {unit_box<rank>(), spans}}.planned();
  }
};

}  // namespace detail
}  // namespace cb
