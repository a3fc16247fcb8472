#pragma once

#include <cb/algorithms/common/sorting/order.cuh>
#include <cb/core/operand/flat.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, search)` stores the bound of each needle of a `bound_search`. There are some, and
/// its output may be they.
struct search {};

}  // namespace algorithm

namespace detail {

/// Each needle's bound is the number of elements of `sorted` that stand before it.
template <bool IsUpper, class Sorted, class X, class Out, class Order>
struct bound_search {
  using element = value_t<Sorted>;
  using needle = value_t<X>;
  /// A block of `best` takes so many needles at a time.
  static constexpr int tile = 256 * lesser(items_within(64, sizeof(needle)), 8);

  Sorted sorted;
  flat<X> needles;
  flat<Out> out;
  Order order;

  CB_HOST_DEVICE bool stands_before(const element& e, const needle& x) const {
    if constexpr (IsUpper) {
      return !order(x, e);
    } else {
      return order(e, x);
    }
  }

  CB_HOST_DEVICE index_t bound_of(const needle& x) const {
    return detail::partition_point<index_t>(0, sorted.size(),
                                            [&](index_t i) { return stands_before(sorted(i), x); });
  }

  CB_HOST_DEVICE void store(index_t i, index_t bound) const {
    out.store(i, detail::convert<value_t<Out>>(bound));
  }

  /// One thread's needles, from `first` in a tile and `step` apart. Those past the end repeat the
  /// last.
  struct own_needles {
    const bound_search& search;
    index_t start;
    int first, step, count;

    template <int N>
    __device__ register_array<needle, N> load() const {
      if (is_in_one_line()) {
        const auto line = line_of(search.needles.node());
        return detail::make_array<needle, N>([&](int k) { return line(k); });
      }
      return detail::make_array<needle, N>(
          [&](int k) { return search.needles[start + lesser(first + k * step, count - 1)]; });
    }

    template <int N, class Bound>
    __device__ void store(const Bound& bound) const {
      if (is_in_one_line()) {
        const auto line = line_of(search.out.node());
        CB_UNROLL
        for (int k = 0; k < N; ++k)
          line.store(coords<1>{k}, detail::convert<value_t<Out>>(bound(k)));
        return;
      }
      CB_UNROLL
      for (int k = 0; k < N; ++k)
        if (first + k * step < count) search.store(start + (first + k * step), bound(k));
    }

    /// Such a tile needs no division, and no test for the end.
    __device__ bool is_in_one_line() const {
      return count == tile && search.needles.node().extent(X::rank - 1) == search.needles.size();
    }
    template <class Node>
    __device__ auto line_of(const Node& all) const {
      return detail::line_through(all, coords<X::rank>{}.with(X::rank - 1, start + first),
                                  coords<X::rank>{}.with(X::rank - 1, step));
    }
  };

  __device__ own_needles tile_of(index_t number, int first, int step) const {
    return {*this, number * tile, first, step,
            static_cast<int>(lesser<index_t>(needles.size() - number * tile, tile))};
  }
};

/// Binary searches for several needles in step, so that their loads overlap. Each of the `bounds`
/// grows by up to `count`: by how many places i from it on pass `passes(needle, i)`, if those come
/// first. `passes` gets i times `Unit`, so that it can be an offset in bytes.
template <int Unit = 1, class I, int N, class Passes>
CB_HOST_DEVICE void search_in_step(register_array<I, N>& bounds, I count, const Passes& passes) {
  auto last_passed = detail::make_array<I, N>([&](int k) { return (bounds[k] - 1) * Unit; });
  for (I open = count + 1; open > 1;) {
    // Exact halves of a power of two would all be in one bank, or in one set of a cache.
    const I step = (open >> 1) - (open >> 7);
    CB_UNROLL
    for (int k = 0; k < N; ++k) {
      const I next = last_passed[k] + step * Unit;
      last_passed[k] = passes(k, next) ? next : last_passed[k];
    }
    open -= step;
  }
  bounds = detail::make_array<I, N>([&](int k) {
    return static_cast<I>(static_cast<std::make_unsigned_t<I>>(last_passed[k] + Unit) / Unit);
  });
}

}  // namespace detail
}  // namespace cb
