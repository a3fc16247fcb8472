// A segmented scan within one tile, which lies in shared memory. Each thread walks some
// neighbouring elements, and learns what it hands on to the next: its carry. The block then scans
// the carries.
#pragma once

#include <cb/algorithms/segments/algorithm.cuh>
#include <cb/algorithms/segments/end_flags.cuh>
#include <cb/tile/lookback.cuh>
#include <cb/tile/shared_line.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// What some neighbouring elements hand on.
template <class State>
struct carry {
  running<State> open;  // the total since their last segment's end
  unsigned ends = 0;    // 0 if they have none
};

/// This is associative, so an ordinary scan of carries is a segmented scan, as Blelloch showed.
template <class Reducer>
struct carry_combiner {
  Reducer reducer;

  template <class State>
  __device__ carry<State> operator()(carry<State> a, const carry<State>& b) const {
    if (b.ends != 0) a.open.clear();
    a.open.add_any(reducer, b.open);
    a.ends |= b.ends;
    return a;
  }
};

/// The tile starts the block's dynamic shared memory, where the kernel needs `MoreBytes` for each
/// element besides. Its vectors also suit the `Others`.
template <class X, class Reducer, int MoreBytes, class... Others>
class segmented_tile {
 public:
  using T = value_t<X>;
  using state = state_t<Reducer, X>;
  static constexpr int width = sizeof(state) <= 32 ? lesser(vector_width<X, Others...>,
                                                            items_within(widest_access, sizeof(T)))
                                                   : 1;

 private:
  // Five blocks should fit on a multiprocessor. Bytes have the most flags to leave room for.
  static constexpr int vector_bytes = width * (sizeof(T) + MoreBytes),
                       bytes_for_thread = sizeof(T) == 1 ? 112 : 160;

 public:
  static constexpr int share = greater(bytes_for_thread / vector_bytes - 1, 0) | 1;
  static constexpr int threads =
      clamped(items_within(40 << 10, share* vector_bytes), warp_size, 256);
  static constexpr int length = threads * share * width;
  // So few that no register spills: a state or an expression may need many.
  static constexpr int blocks_per_multiprocessor = blocks_at_once(threads, sizeof(state) > 8 ? 3
                                                                           : X::arrays > 1   ? 4
                                                                                             : 5);

  /// The bytes that an array with a U for each element takes.
  template <class U>
  static constexpr int bytes_for =
      round_up<int>((length + 4 * width) * sizeof(U), cache_line_bytes);

  /// For a line of up to `length` elements, which `split` covers.
  __device__ segmented_tile(const Reducer& reducer, const line_split<width>& split)
      : elements(dynamic_shared<T>(), split, 0), flags(split.head), reducer_(reducer) {}

  template <tile::caching How = tile::caching::normal>
  __device__ void start_loading(const tile::line<X>& from) const {
    elements.template start_loading<How, share % 3 == 0 ? 3 : 4>(block(),
                                                                 from);  // with no batch half empty
  }

  __device__ carry_combiner<Reducer> combiner() const { return {reducer_}; }

  /// How many segments end before this thread's elements.
  __device__ int ends_before() const { return flags.before(first()).ends(); }

  /// Writes the totals of the segments that end among this thread's elements, from
  /// `totals[ends_before()]` on. The first lacks what came before the thread. `first_index` is that
  /// of the tile's first element, within its segment.
  __device__ carry<state> reduce_into(state* totals, index_t first_index) const {
    state* to = totals + ends_before();
    // For some states, nvcc fails on this `new` within a generic lambda.
    const auto write = [&](const state& total) { detail::construct(to++, total); };
    return reduce(first_index, [&]<class Vector>(running<state>& open, const Vector& values,
                                                 unsigned ends, index_t& index) {
      CB_UNROLL
      for (int e = 0; e < Vector::size; ++e) {
        open.add_element(reducer_, values[e], index++);
        if ((ends >> e & 1) == 0) continue;
        write(open.total());
        open.clear();
        index = 0;
      }
    });
  }

  /// The same carry, with no totals. Only what follows a vector's last end then counts.
  __device__ carry<state> carry_of_thread(index_t first_index) const {
    return reduce(first_index, [&]<class Vector>(running<state>& open, const Vector& values,
                                                 unsigned ends, index_t& index) {
      open.clear();
      index = 0;
      CB_UNROLL
      for (int e = 1; e < Vector::size; ++e)
        if (ends >> e == 0) open.add_element(reducer_, values[e], index++);
    });
  }

  /// Adds to this thread's first total what came before the thread.
  __device__ void complete(state* totals, const carry<state>& own,
                           const running<state>& before) const {
    if (own.ends == 0 || !before.any()) return;
    state* const total = totals + ends_before();
    detail::construct(total, reducer_.combine(before.total(), *total));
  }

  /// As `exclusive_block_scan`.
  __device__ scanned<carry<state>> scan_carries(const carry<state>& own) const {
    return detail::exclusive_block_scan<threads>(own, {}, combiner());
  }

  /// Sets this thread's elements of `to`, which may be in the tile's own place, to their results.
  /// `total` is what comes before the thread.
  template <class Results>
  __device__ void scan(index_t first_index, running<state> total, const Results& results,
                       const shared_line<typename Results::stored, width>& to) const {
    index_t index = index_of_first(first_index);
    elements.for_each_blocked(block(), share, [&]<class Vector>(int place, const Vector& values) {
      const unsigned ends = flags.template of_vector<Vector::size>(place);
      to.set(place, register_vector<typename Results::stored, Vector::size>::of([&](int e) {
               const auto result = results.advance(total, values[e], index++);
               if ((ends >> e & 1) != 0) {
                 total.clear();
                 index = 0;
               }
               return result;
             }));
    });
  }

  __device__ static tile::group block() { return tile::this_block<threads>(); }

  shared_line<T, width> elements;
  end_flags<threads, length, width, !ignores_index<Reducer>> flags;

 private:
  __device__ int first() const { return elements.first_blocked(block(), share); }

  /// `with_ends(open, vector, ends, index)` takes each vector in which a segment ends.
  template <class WithEnds>
  __device__ carry<state> reduce(index_t first_index, const WithEnds& with_ends) const {
    carry<state> own;
    index_t index = index_of_first(first_index);
    elements.for_each_blocked(block(), share, [&]<class Vector>(int place, const Vector& values) {
      if (const unsigned ends = flags.template of_vector<Vector::size>(place); ends != 0) {
        own.ends = 1;
        with_ends(own.open, values, ends, index);
      } else {
        detail::add_vector(own.open, reducer_, values, index);
        index += Vector::size;
      }
    });
    return own;
  }

  /// Of this thread's first element, within its segment.
  __device__ index_t index_of_first(index_t first_index) const {
    if constexpr (ignores_index<Reducer>) {
      return 0;
    } else {
      const auto earlier = flags.before(first());
      return first() + (earlier.ends() > 0 ? -index_t{earlier.start()} : first_index);
    }
  }

  const Reducer& reducer_;
};

}  // namespace detail
}  // namespace cb
