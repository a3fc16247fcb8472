// Neighbourhoods with no GPU. Host threads share out boxes. Where a box meets a border, or x is no
// plain array, that part is first copied with its halo to where it stays in the cache. Every row
// of results is then one loop with no tests.
#pragma once

#include <cb/algorithms/common/halo/plan.cuh>
#include <cb/core/operand/interior.cuh>
#include <cb/cpu/runs.cuh>
#include <cb/cpu/threads.cuh>

#include <vector>

namespace CB_LOCAL cb {
namespace detail {
inline constexpr index_t host_halo_bytes = 512 << 10, host_row_overhead_bytes = 4096,
                         host_prefetch_bytes = 4096;

/// Copies the same places of many rows.
template <class X>
class bordered_rows {
  using T = value_t<X>;
  static constexpr int last = X::rank - 1;

 public:
  bordered_rows(const bordered<X>& from, index_t first, index_t count)
      : from_(from),
        first_in_x_(first - from.before[last]),
        count_(static_cast<int>(count)),
        begin_(static_cast<int>(clamped<index_t>(-first_in_x_, 0, count))),
        end_(static_cast<int>(clamped<index_t>(from.x.extent(last) - first_in_x_, begin_, count))) {
    for (int column = 0; column < begin_; ++column)
      outside_.push_back({column, from.index_at(last, first + column)});
    for (int column = end_; column < count; ++column)
      outside_.push_back({column, from.index_at(last, first + column)});
  }

  void copy(const coords<X::rank>& at, T* to) const {
    coords<X::rank> in_x{};
    CB_HOST_UNROLL(5)
    for (int axis = 0; axis < last; ++axis) {
      in_x[axis] = from_.index_at(axis, at[axis]);
      if (in_x[axis] == border_index::filled)
        return void(std::uninitialized_fill_n(to, count_, from_.fill));
    }
    const auto row = from_.x.line(in_x, 1);
    for (const auto& [column, index] : outside_)
      std::construct_at(to + column, index < 0 ? from_.fill : T(row(index)));
    if (begin_ < end_)
      detail::for_each_of_line(row, {first_in_x_ + begin_}, 0, end_ - begin_,
                               detail::copier_into(to + begin_));
  }

 private:
  struct outside_column {
    int column;
    index_t index;  // in x
  };

  const bordered<X>& from_;
  index_t first_in_x_;
  int count_, begin_, end_;  // the columns between the last two lie inside x
  std::vector<outside_column> outside_;
};

/// Calls `f(at, offset)` for the start of each row of a region. The offset is from its first, by
/// those strides.
template <int Rank, class F>
void for_each_row(const region<Rank>& rows, const coords<Rank>& strides, const F& f) {
  coords<Rank> at = rows.first;
  index_t offset = 0;
  for (int axis = 0; axis >= 0;) {
    f(std::as_const(at), offset);
    for (axis = Rank - 2; axis >= 0; --axis) {
      offset += strides[axis];
      if (++at[axis] < rows.last[axis]) break;
      offset -= (at[axis] - rows.first[axis]) * strides[axis];
      at[axis] = rows.first[axis];
    }
  }
}

/// Some results, and where what they read lies in memory, with no border to mind.
template <class T, int Rank>
struct halo_part {
  region<Rank> results;
  const T* first;
  coords<Rank> between_results, callers_strides;
  index_t ahead =
      0;  // from a row's corner to elements that will soon be needed, and aren't yet in the cache

  /// Calls `f(corner, at, count)` for each row of `count` results from `at`. The first one's
  /// neighbourhood starts at `corner`.
  template <class F>
  void for_each_row(const F& f) const {
    detail::for_each_row(results, between_results, [&](const coords<Rank>& at, index_t offset) {
      f(first + offset, at, static_cast<int>(results.last[Rank - 1] - at[Rank - 1]));
    });
  }
};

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
        room_(plan.reach.read_by(sides_)) {
    while (march_ < last && (plan.to.extent(march_) == 1 || plan.reach.spans[march_] == 1))
      ++march_;
    index_t plane_bytes = sizeof(T);
    for (int axis = march_ + 1; axis < rank; ++axis) plane_bytes *= sides_[axis];
    ahead_[march_] = ceil_div(host_prefetch_bytes, plane_bytes);
  }

  /// From some results to those whose memory should be fetched meanwhile.
  const coords<rank>& ahead() const { return ahead_; }

  /// It may be that even the least box is too large to be worth copying.
  bool fits() const { return bytes_for(sides_) <= 16 * host_halo_bytes; }

  /// Calls `f(halo_part)` for parts that cover the results.
  template <class F>
  void for_each_part(const F& f) const {
    const coords<rank> boxes = boxes_over(plan_.to.shape(), sides_);
    const auto turned = [&](const coords<rank>& each) {
      return each.with(march_, each[last]).with(last, each[march_]);
    };
    const unravel box_at(turned(boxes));
    const region<rank> inside = interior();
    detail::parallel_chunks(
        boxes.product(), ceil_div<index_t>(boxes.product(), host_threads()),
        [&](index_t first, index_t end) {
          const host_buffer<T> tile(room_.product());
          for (index_t number = first; number < end; ++number) {
            region<rank> own{detail::corner_at(turned(box_at(number)), narrowed(sides_)), {}};
            for (int axis = 0; axis < rank; ++axis)
              own.last[axis] = lesser(own.first[axis] + sides_[axis], plan_.to.extent(axis));
            const region<rank> middle = own.within(inside);
            if constexpr (is_view<X>) {
              if (!middle.is_empty()) f(where_it_lies(middle));
            }
            own.for_each_slab_around(
                middle, [&](const region<rank>& slab) { f(copied(slab, tile.data())); });
          }
        });
  }

 private:
  /// The results that can read x where it lies. At each end of a row it leaves a whole block, which
  /// is quicker than a few elements.
  region<rank> interior() const {
    region<rank> inside{};
    if (!is_view<X> || !plan_.from.x.has_unit_stride()) return inside;
    for (int axis = 0; axis < rank; ++axis) {
      const index_t step = plan_.reach.steps[axis], before = plan_.from.before[axis],
                    extent = plan_.to.extent(axis),
                    starts = before + plan_.from.x.extent(axis) - plan_.reach.spans[axis] + 1,
                    unit = axis == last ? host_block : 1;
      inside.first[axis] = round_up(ceil_div(greater<index_t>(before, 0), step), unit);
      inside.last[axis] =
          extent -
          round_up(extent - lesser(ceil_div(greater<index_t>(starts, 0), step), extent), unit);
    }
    return inside;
  }

  halo_part<T, rank> part(const region<rank>& results, const T* first,
                          const coords<rank>& strides) const {
    coords<rank> between = strides;
    for (int axis = 0; axis < rank; ++axis) between[axis] *= plan_.reach.steps[axis];
    return {results, first, between, plan_.callers_strides(strides)};
  }

  region<rank> read_by(region<rank> results) const {
    for (int axis = 0; axis < rank; ++axis) {
      results.first[axis] *= plan_.reach.steps[axis];
      results.last[axis] =
          (results.last[axis] - 1) * plan_.reach.steps[axis] + plan_.reach.spans[axis];
    }
    return results;
  }

  halo_part<T, rank> where_it_lies(const region<rank>& results) const {
    const X& x = plan_.from.x;
    halo_part<T, rank> found =
        part(results, x.data() + (x.offset(read_by(results).first) - x.offset(plan_.from.before)),
             x.strides());
    for (int axis = 0; axis < rank; ++axis)
      found.ahead += (ahead_[axis] + (plan_.reach.spans[axis] - 1) / (axis == march_ ? 1 : 2)) *
                     x.stride(axis);
    return found;
  }

  halo_part<T, rank> copied(const region<rank>& results, T* tile) const {
    const region<rank> read = read_by(results);
    const coords<rank> strides = row_major_strides(read.shape());
    const bordered_rows<X> rows(plan_.from, read.first[last], read.shape()[last]);
    detail::with_vector_unit([&](auto /*unit*/) {
      detail::for_each_row(read, strides, [&](const coords<rank>& at, index_t offset) {
        rows.copy(at, tile + offset);
      });
    });
    return part(results, tile, strides);
  }

  double bytes_for(const coords<rank>& sides) const {
    return sizeof(T) * volume_of(plan_.reach.read_by(sides));
  }

  halo_plan<X, Results> plan_;
  coords<rank> sides_, room_, ahead_{};
  int march_ = 0;  // a thread's boxes follow one another along this axis, and share halos
};

}  // namespace detail
}  // namespace cb
