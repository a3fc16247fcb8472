// For the smallest k, each thread keeps its own best chunks (see `chunks.cuh`), sorted, in
// registers. A block stages boxes of lines in shared memory, so columns and short rows load as well
// as long rows do.
//
// If the lines are few, several threads share each and merge their lists. If they are very few,
// they are also cut into slices, whose lists a second kernel merges.
#pragma once

#include <cb/algorithms/common/reduction/boxes.cuh>
#include <cb/algorithms/top_k/list_boxes.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A slice has at least so many, so that its list takes little scratch.
inline constexpr int elements_for_winner = 32;

template <int Rank>
struct list_plan {
  unravel<Rank> box_at;  // of a block: its slice, then its box along each other axis
  coords<Rank, int> sides;
  thread_groups<Rank> groups;
  divisor<int> lines;  // of a box
  index_t slice_length, slices;
  int chunk;        // if it is 1, a box has whole lines, and each has one thread
  int list_offset;  // in shared memory, where lists take the place of a box that is not needed
                    // again
};

/// Slices' lists have places within the whole line.
template <class T>
using slice_entry = list_entry<T, /*IsShort=*/false>;

/// Offers every `members`-th chunk of `count` elements, from the `member`-th. They are `origin`
/// places into their slice.
template <class Entries, int Chunk, class List, class Line>
__device__ void offer_chunks(List& best, const Line& elements, int count, int member, int members,
                             unsigned origin, ranking order) {
  using T = value_t<Line>;
  const auto offer = [&](int first, const auto& place) {
    const T x = detail::best_element<Chunk, T>(
        order, [&](int e) -> T { return elements[coords<1, int>{place(first + e)}]; });
    const auto entry = Entries::of(Entries::key_of(order, x), origin + first);
    if (entry > best.least()) best.insert(entry);
  };
  int first = member * Chunk;
  CB_UNROLL_BY(1)
  for (; first + Chunk <= count; first += members * Chunk) offer(first, [](int i) { return i; });
  if (first < count) offer(first, [&](int i) { return lesser(i, count - 1); });
}

/// The lines run along the first axis of x and of `out`.
template <int K, class X, class Out>
static __global__ void __launch_bounds__(axis_threads, list_blocks_at_once<value_t<X>>)
    top_k_lists(X x, Out out, ranking order, list_plan<X::rank> plan,
                typename slice_entry<value_t<X>>::type* of_slices) {
  using entries = list_entry<value_t<X>>;
  using point = coords<X::rank, int>;
  using box_t = box<X::rank, index_t>;
  const auto& groups = plan.groups;
  const coords<X::rank> place = plan.box_at(blockIdx.x);
  const auto corner = detail::corner_at(place, plan.sides).with(0, place[0] * plan.slice_length);
  const auto bounds = x.shape().with(0, lesser(corner[0] + plan.slice_length, x.extent(0)));
  const box_t first_box(corner, plan.sides, bounds);
  const int members = groups.members.value(), k = static_cast<int>(out.extent(0));
  const auto exists = [&](int line) {
    return line < groups.results && first_box.holds(groups.result_at(line));
  };
  const auto start_of = [&](int line) {
    coords<X::rank> where = detail::widened(groups.result_at(line));
    CB_UNROLL
    for (int axis = 1; axis < X::rank; ++axis) where[axis] += corner[axis];
    return where;
  };
  wait_for_previous_kernel();
  let_next_kernel_start();

  if (plan.chunk == 1) {
    detail::load_box(x, first_box);
    CB_UNROLL_BY(1)
    for (int line = thread_x(); line < groups.results; line += axis_threads) {
      if (!exists(line)) continue;
      const auto elements = detail::line_of(x, first_box, groups.result_at(line), point{1});
      sorted_list<K, typename entries::type> best;
      CB_UNROLL_BY(2)
      for (int i = 0; i < plan.sides[0]; ++i)
        best.insert(entries::of(entries::key_of(order, elements[coords<1, int>{i}]), i));
      detail::store_list<entries>(best, elements, out, start_of(line));
    }
    return;
  }

  const auto [outer, inner] = groups.faster.split(thread_x());
  const int member = groups.members.split(outer).remainder,
            own_line = groups.members.divide(outer) * groups.faster.value() + inner;
  const bool takes_part = exists(own_line);
  sorted_list<K, typename entries::type> best;
  for (const index_t start : stepping(corner[0], bounds[0], plan.sides[0])) {
    const box_t b(corner.with(0, start), plan.sides, bounds);
    detail::load_box(x, b);
    if (takes_part)
      detail::with_chunk(plan.chunk, [&](auto chunk) {
        detail::offer_chunks<entries, chunk.value>(
            best, detail::line_of(x, b, groups.result_at(own_line), point{1}), b.size[0], member,
            members, static_cast<unsigned>(start - corner[0]), order);
      });
    __syncthreads();
  }

  const shared_lists<K, typename entries::type> lists(plan.lines, plan.list_offset);
  if (own_line < groups.results) lists.set(member * groups.results + own_line, best);
  lists.merge(members);
  const int line = lists.line();
  const coords<X::rank> where = start_of(line);
  if (plan.slices == 1) {
    const point at = exists(line) ? groups.result_at(line) : point{};
    const auto elements = plan.list_offset > 0 ? detail::line_of(x, first_box, at, point{1})
                                               : detail::line_of<false>(x, first_box, at, point{1});
    detail::with_chunk(plan.chunk, [&](auto chunk) {
      detail::look_into_chunks<entries, chunk.value>(lists, members, elements,
                                                     exists(line) ? x.extent(0) : 0, k, order);
    });
    if (lists.member() == 0 && exists(line))
      detail::store_list<entries>(lists.get(line), elements, out, where);
  } else if (exists(line) && lists.member() < members) {
    const index_t number = detail::offset_of(where, row_major_strides(x.shape()));
    for (int p = lists.member(); p < K; p += members) {
      const auto entry = lists.entry(line, p);
      of_slices[(number * plan.slices + place[0]) * K + p] =
          entry == 0 ? 0
                     : slice_entry<value_t<X>>::of(
                           entries::key_in(entry),
                           static_cast<unsigned>(corner[0]) + entries::place_in(entry));
    }
  }
}

/// A block merges the slices' lists for some `lines`, and finishes those. They run along the last
/// axis of x, and the first of `out`.
template <int K, class X, class Out>
static __global__ void __launch_bounds__(axis_threads)
    merge_slices(X x, Out out, ranking order, unravel<X::rank> line_at, divisor<int> lines,
                 index_t slices, int in_chunk,
                 const typename slice_entry<value_t<X>>::type* of_slices) {
  constexpr int last = X::rank - 1;
  using entries = slice_entry<value_t<X>>;
  using list = sorted_list<K, typename entries::type>;
  const shared_lists<K, typename entries::type> lists(lines, 0);
  const int members = lines.divide(axis_threads);
  const index_t number = index_t{blockIdx.x} * lines.value() + lists.line();
  const bool exists = number < x.shape().with(last, 1).product();
  const coords<X::rank> where = line_at(exists ? number : 0);
  coords<X::rank> start{};
  CB_UNROLL
  for (int axis = 0; axis < last; ++axis) start[axis] = where[axis + 1];
  const auto elements = x.line(start, 1);
  wait_for_previous_kernel();
  let_next_kernel_start();

  list best;
  for (index_t slice = lists.member(); exists && slice < slices; slice += members)
    best.merge(reinterpret_cast<const list*>(of_slices)[number * slices + slice]);
  lists.set(thread_x(), best);
  lists.merge(static_cast<int>(lesser<index_t>(slices, members)));
  detail::with_chunk(in_chunk, [&](auto chunk) {
    detail::look_into_chunks<entries, chunk.value>(lists, members, elements,
                                                   exists ? x.extent(last) : 0,
                                                   static_cast<int>(out.extent(0)), order);
  });
  if (lists.member() == 0 && exists)
    detail::store_list<entries>(lists.get(lists.line()), elements, out, where);
}

template <class X, class Out>
bool suits_lists(const top_k_rows<X, Out>& rows) {
  return rows.k() <= longest_list && rows.length() <= slice_entry<value_t<X>>::longest_line;
}

/// Returns false if the offsets within a box would be too large.
template <int K, class X, class Out>
bool select_by_lists(const context& ctx, const X& rows, const Out& winners, ranking order) {
  using T = value_t<X>;
  using entry = typename slice_entry<T>::type;
  constexpr int last = X::rank - 1;
  const axis_plan<X, Out> axes(rows, winners);
  const X x = detail::move_axis(axes.input(rows), last, 0);
  const Out out = detail::move_axis(axes.output(winners, winners.extent(last)), last, 0);
  const index_t length = x.extent(0), lines = x.size() / length;
  const list_boxes<K, X> picked(x, out.extent(0), axes.faster > 0);
  if (!picked.small_offsets) return false;

  const coords<X::rank>& sides = picked.sides;
  const int chunk = picked.chunk;
  const coords<X::rank> boxes = boxes_over(x.shape(), sides).with(0, 1);
  const index_t wanted = chunk == 1 || picked.keeps_lines
                             ? 1
                             : clamped(picked.blocks / boxes.product(), 1,
                                       greater<index_t>(length / (elements_for_winner * K), 1));
  const auto slice_length = round_up<index_t>(
      ceil_div(length, greater(wanted, ceil_div(length, list_entry<T>::longest_line - chunk))),
      chunk);
  const index_t slices = ceil_div(length, slice_length);
  const scratch<entry> of_slices(ctx, slices > 1 ? lines * slices * K : 0);
  staging_area area = reduction_area;
  const auto staged_x = detail::staged(x, sides, direction::load, area);
  const thread_groups<X::rank> groups(sides, axes.faster, /*striped=*/true);
  const int list_offset = picked.keeps_lines ? round_up(area.bytes, word_bytes) : 0;
  detail::enqueue(
      ctx, box_launch("top_k_lists", sides, slices),
      {boxes.product() * slices, axis_threads,
       greater<std::size_t>(area.bytes, list_offset + picked.list_bytes)},
      top_k_lists<K, std::decay_t<decltype(staged_x)>, Out>, staged_x, out, order,
      list_plan<X::rank>{unravel(boxes.with(0, slices)), narrowed(sides), groups,
                         divisor<int>(groups.results), slice_length, slices, chunk, list_offset},
      of_slices.data());
  if (slices == 1) return true;

  const auto in_block =
      static_cast<int>(axis_threads / clamped(power_of_two_above(slices), K, axis_threads));
  detail::enqueue(
      ctx, {.name = "merge_slices", .dependent_launch = true},
      {ceil_div<index_t>(lines, in_block), axis_threads, axis_threads * K * sizeof(entry)},
      merge_slices<K, X, Out>, axes.input(rows), out, order, unravel(x.shape()),
      divisor<int>(in_block), slices, chunk, static_cast<const entry*>(of_slices.data()));
  return true;
}

}  // namespace detail
}  // namespace cb
