// Sharing out the rows of an operand among groups.
#pragma once

#include <cb/core/operand/plan.cuh>
#include <cb/tile/load.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Whose vectors make a whole cache line.
inline constexpr int lanes_in_cache_line = cache_line_bytes / widest_access;

/// Whether each array's rows run forwards or backwards through memory, or stand still.
template <node_like X>
bool has_no_gaps(const X& x) {
  bool holds = true;
  x.for_each_leaf([&]<class Leaf>(const Leaf& leaf) {
    holds = holds && (!Leaf::in_memory || std::abs(leaf.stride(X::rank - 1)) <= 1);
  });
  return holds;
}

/// Whether the rows can be split into vectors, and are long enough to pay for their ends.
template <int Width, node_like X>
bool suits_vectors(const X& x) {
  constexpr int fewest_vectors = 8, fewest_whole_vectors = 4;
  const index_t length = x.extent(X::rank - 1);
  return detail::has_no_gaps(x) &&
         (length == x.size() ||
          length >= (detail::has_whole_vectors<Width>(x) ? fewest_whole_vectors : fewest_vectors) *
                        Width);
}

/// The fewest lanes that a group may have for these rows. Ends need one for each element, and two
/// vectors make a sector.
template <int Width, node_like X>
int fewest_lanes_for(const X& x) {
  return detail::has_whole_vectors<Width>(x) ? 2 : greater(Width, 2);
}

/// The lanes of a group whose threads take `count` vectors of a row at a time: a warp, unless the
/// row is short, or its last tile would be mostly empty.
inline int lanes_to_cover(index_t vectors, int count, int fewest) {
  auto lanes = static_cast<int>(
      clamped(power_of_two_above(ceil_div<index_t>(vectors, count)), fewest, warp_size));
  while (lanes > greater(fewest, lanes_in_cache_line) &&
         5 * vectors < 4 * round_up<index_t>(vectors, lanes * count))
    lanes /= 2;
  return lanes;
}

/// All the elements of an operand, for a grid whose threads take them in any order, `Count` vectors
/// at a time. A task is every n-th tile of one row, and each group takes tasks in turn.
template <int Width, int Count, class X>
class tile_stream {
  static constexpr int last = X::rank - 1;

 public:
  static constexpr std::size_t bytes_for_thread = Width * Count * X::arrays * X::widest_element;

  explicit tile_stream(const X& x) : x_(x), index_strides_(row_major_strides(x.shape())) {
    const index_t vectors = x.extent(last) / Width;
    if constexpr (X::rank > 1)
      lanes_ = lanes_to_cover(vectors, Count, detail::fewest_lanes_for<Width>(x));
    tiles_in_row_ = greater<index_t>(ceil_div<index_t>(vectors, lanes_ * Count), 1);
  }

  /// With so many, each would have one tile.
  index_t most_threads() const { return rows() * tiles_in_row_ * lanes_; }

  /// The stream for a grid of so many threads.
  tile_stream for_threads(index_t threads) const {
    // Groups that get one task more than others then keep them waiting only a little.
    constexpr int tasks_for_group = 16;
    const index_t groups = threads / lanes_;
    tile_stream planned = *this;
    planned.tasks_in_row_ =
        lesser(rows() == 1 ? groups : ceil_div(tasks_for_group * groups, rows()), tiles_in_row_);
    planned.tasks_ = rows() * planned.tasks_in_row_;
    planned.task_at_ = unravel(x_.shape().with(last, planned.tasks_in_row_));
    return planned;
  }

  /// Calls `f(fragment)`, which must not need the whole warp. Indices are row-major.
  template <class F>
  __device__ void for_each_tile(const F& f) const {
    const tile::group g = tile::this_lanes(X::rank > 1 ? lanes_ : warp_size);
    CB_UNROLL_BY(1)
    for (index_t task = g.index(); task < tasks_;
         task += threads_in_grid() >> (__ffs(g.size()) - 1)) {
      const coords<X::rank> at = task_at_(task);
      auto row = detail::row_at(x_, at);
      row.first_index = detail::offset_of(row.start, index_strides_);
      detail::for_each_tile<Count>(g, row, detail::split_line<Width>(row), at[last], tasks_in_row_,
                                   f);
    }
  }

  /// Calls `f(element)`.
  template <class F>
  __device__ void for_each(const F& f) const {
    for_each_tile([&](const auto& values) { detail::for_each_element(values, f); });
  }

 private:
  index_t rows() const { return x_.shape().with(last, 1).product(); }

  X x_;
  coords<X::rank> index_strides_;
  int lanes_ = warp_size;
  index_t tiles_in_row_, tasks_in_row_ = 0, tasks_ = 0;
  unravel<X::rank> task_at_{unit_box<X::rank>()};
};

}  // namespace detail
}  // namespace cb
