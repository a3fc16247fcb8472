// Neighbourhoods with no GPU. A host thread copies a box with its halo and its borders to where it
// stays in the cache. Every row of results is then one loop with no tests, which the compiler can
// vectorise.
#pragma once

#include <cb/algorithms/common/halo/plan.cuh>
#include <cb/cpu/runs.cuh>
#include <cb/cpu/threads.cuh>

namespace cb::detail {

inline constexpr index_t host_halo_bytes = 256 << 10, host_row_overhead_bytes = 1024;

/// So many places along the last axis, from `at`.
template <class X>
void read_bordered_row(const bordered<X>& from, const coords<X::rank>& at, index_t count,
                       value_t<X>* to) {
  constexpr int last = X::rank - 1;
  coords<X::rank> row{};
  for (int axis = 0; axis < last; ++axis) {
    row[axis] = from.index_at(axis, at[axis]);
    if (row[axis] == border_index::filled)
      return void(std::uninitialized_fill_n(to, count, from.fill));
  }
  const index_t first = at[last] - from.before[last], begin = clamped<index_t>(-first, 0, count),
                end = clamped<index_t>(from.x.extent(last) - first, begin, count);
  const auto read_outside = [&](index_t column) {
    const index_t source = from.index_at(last, at[last] + column);
    std::construct_at(to + column,
                      source < 0 ? from.fill : value_t<X>(from.x[row.with(last, source)]));
  };
  for (index_t column = 0; column < begin; ++column) read_outside(column);
  for (index_t column = end; column < count; ++column) read_outside(column);
  if (begin == end) return;
  if constexpr (is_view<X>) {
    if (from.x.has_unit_stride())
      return void(std::uninitialized_copy_n(&from.x[row.with(last, first + begin)], end - begin,
                                            to + begin));
  }
  detail::for_each_of_line(from.x, row.with(last, first + begin), 0, static_cast<int>(end - begin),
                           detail::copier_into(to + begin));
}

/// Calls `f(at)` for the start of each row of a box.
template <int Rank, class F>
void for_each_row(const coords<Rank, int>& size, const F& f) {
  coords<Rank> at{};
  for (int rows = size.with(Rank - 1, 1).product(); rows > 0; --rows) {
    f(at);
    for (int axis = Rank - 2; axis >= 0 && ++at[axis] == size[axis]; --axis) at[axis] = 0;
  }
}

template <class X, class Results>
class host_halos {
  using T = value_t<X>;
  static constexpr int rank = X::rank, last = rank - 1;

 public:
  explicit host_halos(const halo_plan<X, Results>& plan)
      : plan_(plan),
        sides_(plan.grown_box(
            unit_box<rank>().with(last, host_block), host_row_overhead_bytes / sizeof(T),
            [&](const coords<rank>& tried) { return bytes_for(tried) <= host_halo_bytes; })),
        room_(plan.reach.read_by(sides_)) {}

  /// It may be that even the least box is too large to be worth copying.
  bool fits() const { return bytes_for(sides_) <= 16 * host_halo_bytes; }

  /// In a tile, along each of the caller's axes.
  coords<rank, int> strides() const { return plan_.callers_strides(row_major_strides(room_)); }

  /// Calls `f(first, at, count)` for rows of `count` results from `at`. `first` is where the first
  /// one's neighbourhood starts in the tile.
  template <class F>
  void for_each_row(const F& f) const {
    const coords<rank> boxes = boxes_over(plan_.to.shape(), sides_),
                       strides = row_major_strides(room_);
    const unravel box_at(boxes);
    const auto plus = [](coords<rank> a, const coords<rank>& b) {
      for (int axis = 0; axis < rank; ++axis) a[axis] += b[axis];
      return a;
    };
    detail::parallel_chunks(
        boxes.product(), ceil_div<index_t>(boxes.product(), host_threads()),
        [&](index_t first, index_t end) {
          const host_buffer<T> tile(room_.product());
          for (index_t number = first; number < end; ++number) {
            const box<rank, index_t> own(detail::corner_at(box_at(number), narrowed(sides_)),
                                         narrowed(sides_), plan_.to.shape()),
                read = plan_.reach.read_by(own);
            detail::for_each_row(read.size, [&](const coords<rank>& at) {
              detail::read_bordered_row(plan_.from, plus(read.corner, at), read.size[last],
                                        tile.data() + detail::offset_of(at, strides));
            });
            detail::for_each_row(own.size, [&](const coords<rank>& at) {
              const index_t offset =
                  detail::offset_of(detail::corner_at(at, narrowed(plan_.reach.steps)), strides);
              f(static_cast<const T*>(tile.data() + offset), plus(own.corner, at), own.size[last]);
            });
          }
        });
  }

 private:
  double bytes_for(const coords<rank>& sides) const {
    double bytes = sizeof(T);
    for (const index_t side : plan_.reach.read_by(sides).values) bytes *= double(side);
    return bytes;
  }

  halo_plan<X, Results> plan_;
  coords<rank> sides_, room_;
};

}  // namespace cb::detail
