// For the smallest k, each thread keeps its own best entries, sorted, in registers. A block stages
// boxes of lines in shared memory, so columns and short rows load as well as long rows do.
//
// If the lines are few, several threads share each and merge their lists. If they are very few,
// they are also cut into slices, whose winners make shorter lines for the same kernel.
#pragma once

#include <cb/algorithms/common/reduction/boxes.cuh>
#include <cb/algorithms/top_k/algorithm.cuh>
#include <cb/algorithms/top_k/sorted_list.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Enough blocks on a multiprocessor to keep it busy.
inline constexpr int list_blocks_at_once = 3;

/// A slice has at least so many, so that the winners take little scratch.
inline constexpr int elements_for_winner = 128;

/// An entry for a place within a slice. That of a narrow element fits one register, which makes an
/// insertion three times quicker.
template <class T>
struct slice_entry {
  static constexpr bool is_short = sizeof(T) <= 2 && !float8<T>;
  using type = std::conditional_t<is_short, std::uint32_t, entry_t<T>>;
  static constexpr index_t longest_slice = is_short ? UINT16_MAX - 1 : INT32_MAX / 2;

  __device__ static type of(ranking order, const T& x, int place) {
    if constexpr (is_short) {
      return order.short_key_of(x) << 16 | (UINT16_MAX - place);
    } else {
      return ranking::entry_of<type>(order.key_of(x), place);
    }
  }

  __device__ static index_t place_in(type entry) {
    if constexpr (is_short) {
      return ~entry & UINT16_MAX;
    } else {
      return ranking::index_in(entry);
    }
  }
};

/// Offers `entry(0)` to `entry(count - 1)`. A warp waits whenever one of its lanes inserts. So each
/// first notes which of a batch are good enough, and then all insert together.
template <class List, class Get>
__device__ void offer_entries(List& best, int count, const Get& entry) {
  constexpr int batch = 16;
  CB_UNROLL_BY(1)
  for (int done = 0; done < count; done += batch) {
    unsigned chosen = 0;
    if (done > 0 && done + batch <= count) {
      CB_UNROLL
      for (int e = 0; e < batch; ++e)
        if (entry(done + e) > best.least()) chosen |= 1U << e;
    } else {
      chosen = (1U << lesser(count - done, batch)) - 1;
    }
    for (; chosen != 0; chosen &= chosen - 1)
      best.insert(entry(done + __ffs(static_cast<int>(chosen)) - 1));
  }
}

/// The lines run along the first axis of x and of `out`.
template <int K, class X, class Out>
static __global__ void __launch_bounds__(axis_threads, sizeof(value_t<X>) <= 4
                                                           ? reduction_boxes_at_once
                                                           : list_blocks_at_once)
    top_k_lists(X x, Out out, ranking order, unravel<X::rank> box_at, coords<X::rank, int> sides,
                thread_groups<X::rank> groups, row_slices<value_t<X>> slices) {
  using T = value_t<X>;
  using list = sorted_list<K, typename slice_entry<T>::type>;
  constexpr int rank = X::rank;
  const coords<rank> place = box_at(blockIdx.x);
  const index_t slice = place[0], first = slices.start_of(slice);
  const auto corner = detail::corner_at(place, sides).with(0, first);
  const auto bounds = x.shape().with(0, slices.start_of(slice + 1));
  const int members = groups.members.value(), k = static_cast<int>(out.extent(0));
  wait_for_previous_kernel();
  let_next_kernel_start();

  // A box with more lines than the block has threads has them whole, and is loaded only once.
  CB_UNROLL_BY(1)
  for (int task = thread_x(); task - thread_x() < groups.results * members; task += axis_threads) {
    const auto [outer, inner] = groups.faster.split(task);
    const auto [slower, member] = groups.members.split(outer);
    const int line = slower * groups.faster.value() + inner;
    const auto at = groups.result_at(lesser(line, groups.results - 1));
    const bool exists =
        line < groups.results && box<rank, index_t>(corner, sides, bounds).holds(at);

    list best;
    for (const index_t start : stepping(first, bounds[0], sides[0])) {
      const box<rank, index_t> b(corner.with(0, start), sides, bounds);
      if (start != first) __syncthreads();
      if (task < axis_threads) detail::load_box(x, b);
      if (!exists || member >= b.size[0]) continue;
      const auto mine =
          detail::line_of(x, b, at.with(0, member), coords<rank, int>{}.with(0, members));
      const int origin = static_cast<int>(start - first) + member;
      detail::offer_entries(best, groups.members.divide(b.size[0] - member - 1) + 1, [&](int i) {
        return slice_entry<T>::of(order, mine[coords<1, int>{i}], origin + i * members);
      });
    }

    auto* const lists = dynamic_shared<list>();  // where the boxes were
    if (members > 1) __syncthreads();
    for (int distance = 1; distance < members; distance *= 2) {
      const int in_pair = member & (2 * distance - 1);
      if (in_pair == distance) lists[thread_x()] = best;
      __syncthreads();
      if (exists && in_pair == 0 && member + distance < members)
        best.merge(lists[thread_x() + distance * groups.faster.value()]);
    }
    if (!exists || member != 0) continue;

    coords<rank> where{};
    index_t number = 0;
    CB_UNROLL
    for (int axis = 1; axis < rank; ++axis) {
      where[axis] = corner[axis] + at[axis];
      number = number * x.extent(axis) + where[axis];
    }
    const auto winners = detail::make_pack<indexed<T>, K>([&](int p) -> indexed<T> {
      const index_t i = first + (p < k ? slice_entry<T>::place_in(best.entries[p]) : 0);
      return {x[where.with(0, i)],
              slices.origins != nullptr ? slices.origins[number * x.extent(0) + i] : i};
    });
    CB_UNROLL
    for (int p = 0; p < K; ++p) {
      if (p >= k) break;
      if (slices.values == nullptr) {
        out.store(where.with(0, p), value_t<Out>(winners[p]));
      } else {
        slices.keep((number * slices.count.value() + slice) * k + p, winners[p]);
      }
    }
  }
}

/// Sides for a box of at most `volume` elements and so many lines, which run along the first axis.
template <int Rank>
coords<Rank> sides_for_lists(const coords<Rank>& shape, index_t lines, index_t volume) {
  coords<Rank> sides = unit_box<Rank>();
  lines =
      lines >= axis_threads ? greater(volume / shape[0] / axis_threads, 1) * axis_threads : lines;
  lines = lesser(lines, volume);
  for (int axis = Rank - 1; axis >= 1; lines /= sides[axis--])
    sides[axis] = shape[axis] < 8 * lines ? even_side(shape[axis], lines) : lines;
  return sides.with(0, even_side(shape[0], volume / sides.product()));
}

/// Whether lists beat a block's shortlist, which is quick only along rows, and only if they are
/// long enough for most elements to be turned away.
template <class X, class Out>
bool suits_lists(const top_k_rows<X, Out>& rows) {
  constexpr std::size_t size = sizeof(value_t<X>);
  constexpr index_t longest_row = size <= 2 ? 1 << 17 : size == 4 ? 512 : 256;
  const bool are_columns = std::abs(detail::leading_strides(rows.x)[X::rank - 1]) >= 8;
  return rows.k() <= longest_list && (rows.length() <= longest_row || (are_columns && size < 8));
}

/// Returns false if the offsets within a box would be too large.
template <int K, class X, class Out>
bool select_by_lists(const context& ctx, const X& rows, const Out& winners, ranking order,
                     const index_t* origins = nullptr) {
  using T = value_t<X>;
  constexpr int last = X::rank - 1;
  const axis_plan<X, Out> plan(rows, winners);
  const Out planned_winners = plan.output(winners, winners.extent(last));
  const X x = detail::move_axis(plan.input(rows), last, 0);
  const index_t length = x.extent(0), lines = x.size() / length, k = winners.extent(last);

  // The longer a thread's share, the fewer of its elements get into its list. So a line has no more
  // threads than it takes to fill the device. Columns must still make whole cache lines.
  const index_t blocks = list_blocks_at_once * index_t{device_info().multiprocessors};
  const index_t in_box =
      clamped(power_of_two_above(lines / blocks / 2 + 1),
              plan.faster > 0 ? items_within(cache_line_bytes, sizeof(T)) : 1, axis_threads);
  const int room = shared_bytes_for_one_of(reduction_boxes_at_once);
  bool small_offsets = true;
  const auto sides = detail::largest_box(
      lesser<index_t>(room / sizeof(T), greater(x.size() / blocks, 2048)), room, reduction_area,
      [&](index_t volume) { return sides_for_lists(x.shape(), in_box, volume); },
      [&](const coords<X::rank>& proposed, staging_area& area) {
        small_offsets = detail::has_small_offsets(x, proposed);
        if (small_offsets) detail::staged(x, proposed, direction::load, area);
      });
  if (!small_offsets) return false;

  const coords<X::rank> boxes = boxes_over(x.shape(), sides).with(0, 1);
  const index_t count = greater(
      lesser(blocks / boxes.product(), origins == nullptr ? length / (elements_for_winner * k) : 1),
      ceil_div(length, slice_entry<T>::longest_slice));
  const scratch<T> values(ctx, count > 1 ? lines * count * k : 0);
  const scratch<index_t> indices(ctx, count > 1 ? lines * count * k : 0);
  staging_area area = reduction_area;
  const auto staged_x = detail::staged(x, sides, direction::load, area);
  detail::enqueue(
      ctx, box_launch("top_k_lists", sides, count),
      {boxes.product() * count, axis_threads,
       greater<std::size_t>(area.bytes, axis_threads * K * sizeof(typename slice_entry<T>::type))},
      top_k_lists<K, std::decay_t<decltype(staged_x)>, Out>, staged_x,
      detail::move_axis(planned_winners, last, 0), order, unravel(boxes.with(0, count)),
      narrowed(sides), thread_groups<X::rank>(sides, plan.faster, /*striped=*/true),
      row_slices<T>{divisor<index_t>(count), length / count, length % count, origins, values.data(),
                    indices.data()});
  if (count == 1) return true;

  const tensor_view<const T, X::rank> shorter =
      detail::row_major(values.data(), plan.merged.shape.with(last, count * k));
  return detail::select_by_lists<K>(ctx, shorter, planned_winners, order, indices.data());
}

}  // namespace detail
}  // namespace cb
