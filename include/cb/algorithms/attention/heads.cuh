// With few queries, a tile's rows would be mostly empty, and each head would read its keys for very
// little work. So heads that share their keys are stacked: their queries become the rows of one
// matrix. Each such stack, or else each head alone, is a group.
#pragma once

#include <cb/algorithms/attention/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Whether x is the same all along an axis, as after a broadcast.
template <node_like X>
bool repeats_along(const X& x, int axis) {
  bool repeats = true;
  x.for_each_leaf([&](const auto& leaf) { repeats = repeats && leaf.stride(axis) == 0; });
  return repeats || x.extent(axis) == 1;
}

/// `I` is the integer type in which a kernel numbers groups and rows.
template <int Rank, class I = index_t>
class head_groups {
 public:
  /// Heads with more queries fill a tile well enough alone.
  static constexpr index_t most_stacked_queries = 64;

  /// Stacks the longest axis that it can, of those that `is_allowed(axis)`.
  template <class Job, class IsAllowed>
  head_groups(const Job& job, const IsAllowed& is_allowed)
      : shape_(job.rules.lengths.shape()), m_(static_cast<I>(job.rules.m)), place_(batches()) {
    for (int axis = 0; axis < Rank - 2 && job.rules.m <= most_stacked_queries; ++axis) {
      if (shape_[axis] > heads_ && detail::repeats_along(job.k, axis) &&
          detail::repeats_along(job.v, axis) && detail::repeats_along(job.rules.lengths, axis) &&
          is_allowed(axis)) {
        axis_ = axis;
        heads_ = static_cast<I>(shape_[axis]);
      }
    }
    shape_[axis_] = 1;
    place_ = unravel<Rank - 2, I>(batches());
  }

  /// Stacks only heads whose queries need no copy for that.
  template <class Job>
  explicit head_groups(const Job& job)
      : head_groups(job, [&](int axis) { return lies_stacked(job.q, axis); }) {}

  I count() const { return static_cast<I>(shape_.product()); }
  /// How many queries a group has in all.
  CB_HOST_DEVICE I rows() const { return heads_ * m_.value(); }
  /// The batch axis along which heads are stacked, or the axis of the rows if none are.
  int axis() const { return axis_; }

  /// The batch coordinates of a group's first head.
  CB_HOST_DEVICE coords<Rank - 2, I> batch_of(I group) const { return place_(group); }

  struct head_and_query {
    coords<Rank> batch;  // which ends in two zeros
    I i;
  };
  /// The head and the query that a row belongs to, in the group that starts at `first`.
  CB_HOST_DEVICE head_and_query locate(const coords<Rank - 2, I>& first, I row) const {
    const auto [head, i] = m_.split(row);
    coords<Rank> batch{};
    CB_UNROLL
    for (int axis = 0; axis < Rank - 2; ++axis)
      batch[axis] = first[axis] + (axis == axis_ ? head : 0);
    return {batch, i};
  }

  /// Whether the rows of a group in q or `out` are evenly spaced, as `stacked` needs.
  template <node_like X>
  bool lies_stacked(const X& x) const {
    return heads_ == 1 || lies_stacked(x, axis_);
  }

  /// q or `out`, with a matrix for each group.
  template <node_like X>
  X stacked(const X& x) const {
    reindexing<Rank> w = whole(shape_.with(Rank - 2, rows()).with(Rank - 1, x.extent(Rank - 1)));
    if (m_.value() == 1) w.walks[Rank - 2] = axis_;
    return x.through(w);
  }

  /// The same for k or v.
  template <node_like X>
  X shared(const X& x) const {
    return x.through(
        whole(shape_.with(Rank - 2, x.extent(Rank - 2)).with(Rank - 1, x.extent(Rank - 1))));
  }

 private:
  coords<Rank - 2> batches() const {
    coords<Rank - 2> extents{};
    std::copy_n(shape_.values, Rank - 2, extents.values);
    return extents;
  }

  template <node_like X>
  static bool lies_stacked(const X& x, int axis) {
    const index_t m = x.extent(Rank - 2);
    bool follows = true;
    x.for_each_leaf([&](const auto& leaf) {
      follows = follows && leaf.stride(axis) == m * leaf.stride(Rank - 2);
    });
    return follows || m == 1;
  }

  coords<Rank> shape_;
  divisor<I> m_;
  unravel<Rank - 2, I> place_;
  I heads_ = 1;
  int axis_ = Rank - 2;
};

}  // namespace detail
}  // namespace cb
