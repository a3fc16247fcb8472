#pragma once

#include <cb/algorithms/common/offsets.cuh>
#include <cb/algorithms/common/sorting/order.cuh>
#include <cb/core/operand/border.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/strategy.cuh>

namespace cb {

// clang-format off
namespace tag {
struct bitonic : kind::textbook { static constexpr auto name = "bitonic"; };
struct split   : kind::textbook { static constexpr auto name = "split"; };
}  // namespace tag
// clang-format on

namespace via {
/// A fixed network of comparisons.
inline constexpr strategy<tag::bitonic> bitonic;
/// A radix sort, which splits the elements by one bit after another.
inline constexpr strategy<tag::split> split;
}  // namespace via

}  // namespace cb

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, lines, order)` sorts each of the `rows_to_sort` or `segments_to_sort`, stably.
/// They have some elements, and their output may be their input.
struct sort {};

}  // namespace algorithm

namespace detail {

/// Positions count through all the lines, one after another.
struct sort_line {
  index_t number, start, length;
};

/// What rows and segments have in common. `Out` is a `zip` of the values and the indices.
template <class X, class Out>
struct lines_to_sort {
  using element = value_t<X>;
  using indices_type = std::decay_t<decltype(cuda::std::get<1>(std::declval<Out>().children()))>;
  static constexpr int rank = X::rank, last = rank - 1;
  static constexpr bool has_indices = !std::same_as<value_t<indices_type>, ignored>;

  X x;
  Out out;

  CB_HOST_DEVICE index_t elements() const { return x.size(); }
};

/// The lines along the last axis.
template <class X, class Out>
struct rows_to_sort : lines_to_sort<X, Out> {
  using lines_to_sort<X, Out>::last;
  static constexpr bool are_rows = true;
  unravel<X::rank> row_at{this->x.shape().with(last, 1)};

  CB_HOST_DEVICE index_t longest() const { return this->x.extent(last); }
  CB_HOST_DEVICE index_t count() const { return this->x.shape().with(last, 1).product(); }
  CB_HOST_DEVICE sort_line line(index_t number) const {
    return {number, number * longest(), longest()};
  }
  CB_HOST_DEVICE sort_line line_with(index_t position) const { return line(position / longest()); }

  /// A line's part of `x` or `out`, from its element `first` on.
  template <class Node>
  CB_HOST_DEVICE auto part_of(const Node& all, const sort_line& line, index_t first = 0) const {
    return detail::line_through(all, row_at(line.number).with(last, first),
                                coords<X::rank>{}.with(last, 1));
  }
};

/// Stretches of one row. If the offsets are bad, they may overlap, but they lie within x.
template <class X, class Out, class Offsets>
struct segments_to_sort : lines_to_sort<X, Out> {
  static constexpr bool are_rows = false;
  Offsets offsets;

  /// For all that the host knows.
  CB_HOST_DEVICE index_t longest() const { return this->elements(); }
  CB_HOST_DEVICE index_t count() const { return offsets.segments(); }
  CB_HOST_DEVICE sort_line line(index_t number) const {
    const index_t start = offsets[number];
    return {number, start, greater<index_t>(offsets[number + 1] - start, 0)};
  }

  /// A position outside all segments gets an empty line of its own.
  CB_HOST_DEVICE sort_line line_with(index_t position) const {
    const sort_line found = line(detail::partition_point<index_t>(
        0, count() - 1, [&](index_t s) { return offsets[s + 1] <= position; }));
    return detail::is_below(position - found.start, found.length) ? found
                                                                  : sort_line{0, position, 0};
  }

  template <class Node>
  CB_HOST_DEVICE auto part_of(const Node& all, const sort_line& line, index_t first = 0) const {
    return detail::starting_at(all, coords<1>{line.start + first});
  }
};

template <class Out, class At, class T>
CB_HOST_DEVICE void store_sorted(const Out& out, const At& at, const indexed<T>& element) {
  out.store(at, value_t<Out>(element));
}

/// An index has 32 bits while it is being moved.
using sort_index = std::uint32_t;
inline constexpr index_t largest_sort_index = UINT32_MAX;

inline void require_short_indices(const context& ctx, index_t length) {
  ctx.supports(
      length - 1 <= largest_sort_index,
      "a line of over 2^32 elements can be sorted only by itself, with no indices or values");
}

}  // namespace detail
}  // namespace cb
