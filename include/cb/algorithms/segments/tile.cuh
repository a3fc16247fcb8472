// A segmented scan within one tile. Each thread has some consecutive elements in shared memory, and
// a bit for each that says whether a segment ends with it. The threads walk their elements twice:
// to learn what each hands on to the next, and then, after a scan of that, for the results.
#pragma once

#include <cb/algorithms/segments/algorithm.cuh>
#include <cb/tile/lines.cuh>
#include <cb/tile/lookback.cuh>
#include <cb/tile/warp_scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// What a stretch of elements hands on.
template <class State>
struct carry {
  running<State> open;  // the total since its last segment's end
  unsigned ends = 0;    // 0 if it has none
};

/// This is associative, so an ordinary scan of carries is a segmented scan.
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

/// A `Result` may take each element's place.
template <class X, class Reducer, class Result, int MostItems = warp_size>
class segmented_tile {
  using slot = reused_slot<value_t<X>, Result>;

 public:
  using state = state_t<Reducer, X>;
  static constexpr int items = lesser(MostItems, items_within(128, sizeof(slot)));  // of a thread
  static constexpr int threads =
      clamped(items_within(32 << 10, items * sizeof(slot)), warp_size, 256);
  static constexpr int length = threads * items;
  // So few that no register spills: a state or an expression may need many.
  static constexpr int blocks_per_multiprocessor = blocks_at_once(threads, sizeof(state) > 8 ? 3
                                                                           : X::arrays > 1   ? 4
                                                                                             : 5);

  /// The tile has `count` elements from `first`.
  __device__ segmented_tile(const Reducer& reducer, index_t first, int count)
      : reducer_(reducer), first_(first), count_(count) {}

  /// For coalescing, a warp moves its threads' elements as rows. This is the lane's first place.
  __device__ static int first_striped() { return (thread_x() - lane()) * items + lane(); }

  /// A gap after each thread's elements keeps a warp's walks in different banks.
  __device__ static unsigned padded(unsigned i) { return i + gap * (i / items); }
  __device__ static slot& at(unsigned i) { return slots()[padded(i)]; }

  template <reading How>
  __device__ void load(const X& x) const {
    detail::load_line<items, lesser(items, X::arrays > 1 ? 8 : 32), How>(
        x, {first_ + first_striped()}, warp_size, ceil_div(count_ - first_striped(), warp_size),
        [&](int k, const value_t<X>& value) {
          striped_[k * (warp_size + gap * warp_size / items)].fill(value);
        });
    __syncwarp();
  }

  /// Takes this thread's bits. Only if the reducer may use indices, all threads then call
  /// `first_start(last_start)`: given where in x the last segment to start within the tile does so,
  /// or 0, it returns where the tile's first element's segment starts.
  template <class FirstStart>
  __device__ void mark_ends(unsigned ends, const FirstStart& first_start) {
    ends_ = ends;
    if constexpr (!ignores_index<Reducer>) {
      const index_t mine = first_ + thread_x() * items;
      const index_t last_start = ends != 0 ? mine + warp_size - __clz(static_cast<int>(ends)) : 0;
      const auto starts = detail::exclusive_block_scan<threads>(last_start, index_t{0}, maximum{});
      index_ = mine - greater(starts.before, first_start(starts.all));
    }
  }

  __device__ carry_combiner<Reducer> combiner() const { return {reducer_}; }

  __device__ scanned<carry<state>> scan_carries() const {
    carry<state> own{{}, ends_};
    walk(own.open, [&](slot& /*place*/, const value_t<X>& x, index_t i, bool /*is_end*/) {
      own.open.add_element(reducer_, x, i);
    });
    return detail::exclusive_block_scan<threads>(own, {}, combiner());
  }

  /// Leaves each segment's total in its last slot. `total` is what comes before this thread.
  __device__ void keep_totals(running<state> total) const {
    if (__any_sync(all_lanes, ends_ != 0 ? 1 : 0) == 0) return;
    walk(total, [&](slot& place, const value_t<X>& x, index_t i, bool is_end) {
      total.add_element(reducer_, x, i);
      if (is_end) place.replace(total.total());
    });
  }

  /// The same, but packs the totals of a warp's segments together, from its first slot on. `place`
  /// is the number that end in the lanes before.
  __device__ void pack_totals(running<state> total, int place) const {
    const auto held =
        detail::make_pack<slot, items>([mine = own_slots()](int k) { return mine[k]; });
    __syncwarp();
    slot* to = packed() + place;
    walk_over(held, total, [&](const slot& /*place*/, const value_t<X>& x, index_t i, bool is_end) {
      total.add_element(reducer_, x, i);
      if (is_end) to->replace(total.total());
      to += is_end ? 1 : 0;
    });
    __syncwarp();
  }
  __device__ static slot* packed() {
    return detail::opaque_shared(&at((thread_x() - lane()) * items));
  }

  /// Calls `visit(slot, element, index, is_end)` for this thread's elements, and clears `total`
  /// after each end.
  template <class Visit>
  __device__ void walk(running<state>& total, const Visit& visit) const {
    slot* const mine = own_slots();
    walk_over(mine, total, visit);
  }

 private:
  static constexpr int gap = items > 1 ? 1 : 0;

  __device__ static slot* slots() {
    __shared__ shared_array<slot, length + gap * threads> all;
    return all.data();
  }

  __device__ static slot* own_slots() { return detail::opaque_shared(&at(thread_x() * items)); }

  template <class Slots, class Visit>
  __device__ void walk_over(Slots& mine, running<state>& total, const Visit& visit) const {
    const unsigned ends = detail::opaque(ends_);  // or one walk's tests would be kept for the next
    index_t index = index_;
    detail::visit_slots<items>(
        count_ - thread_x() * items, [&](int k) { return mine[k]; },
        [&](int k, const slot& held) {
          const bool is_end = (ends >> k & 1) != 0;
          visit(mine[k], held.before, index, is_end);
          if (is_end) total.clear();
          index = is_end ? 0 : index + 1;
        });
  }

  const Reducer& reducer_;
  index_t first_;
  int count_;
  slot* striped_ = detail::opaque_shared(&at(first_striped()));
  unsigned ends_ = 0;
  index_t index_ = 0;  // of this thread's first element, within its segment
};

}  // namespace detail
}  // namespace cb
