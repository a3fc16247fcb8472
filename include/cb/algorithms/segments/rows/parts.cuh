// The totals of a long segment's parts, which are joined in order by a tree. Each launch scans
// groups of siblings in place, so the last of them has their total, and stands for them on the next
// level. That is Blelloch's up-sweep, with a wider fan. What comes before any part is then at most
// one value from each level.
#pragma once

#include <cb/algorithms/segments/rows/pieces.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/tile/striped.cuh>

#include <numeric>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int sibling_bits = 7, most_siblings = 1 << sibling_bits;

template <class State, int Width>
struct part_totals {
  /// Aligned, so that they move as vectors.
  struct alignas(greater(alignof(State),
                         std::gcd(Width * sizeof(State), std::size_t{widest_access}))) states
      : register_array<State, Width> {};
  states* slots;
  index_t in_slot;

  /// A piece has two slots: for a later part of one segment, and the first of the next.
  __device__ states& in(index_t piece, index_t place, bool is_first_part) const {
    return slots[(2 * piece + (is_first_part ? 1 : 0)) * in_slot + place];
  }

  /// That of a segment's `other` part, for a thread that has its `part`.
  template <class Share>
  __device__ states& of(const Share& own, index_t part, index_t other) const {
    return in(own.piece - part + other, own.place, other == 0);
  }

  template <class Reducer>
  __device__ static states combined(const Reducer& reducer, const states& a, const states& b) {
    return {detail::make_array<State, Width>([&](int e) { return reducer.combine(a[e], b[e]); })};
  }

  /// Once they are joined: the total of the parts before this thread's, which isn't the first.
  template <class Share, class Reducer>
  __device__ states before(const Share& own, index_t part, const Reducer& reducer) const {
    states total = of(own, part, part - 1);
    for (index_t left = part, span = most_siblings;; span *= most_siblings) {
      if (left % span == 0) continue;
      left -= left % span;
      if (left == 0) return total;
      total = combined(reducer, of(own, part, left - 1), total);
    }
  }
};

/// Siblings have 2 to the power `shift` parts each, so there are threads for only one piece in that
/// many. It calls `finish(segment, columns, states)` with a whole segment's total.
template <class Threads, class Totals, class Reducer, class Finish>
static __global__ void __launch_bounds__(row_segment_threads)
    join_parts(Threads threads, const piece_start* starts, Totals totals, int shift,
               Reducer reducer, Finish finish) {
  using states = typename Totals::states;
  auto own = threads.own();
  own.piece <<= shift;
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (!own.exists()) return;
  const piece_start at = starts[own.piece];
  const index_t span = index_t{1} << shift, first = at.part & -(span * most_siblings),
                last = lesser(first + span * most_siblings, at.parts) - 1;
  // Exactly one of any `span` pieces in a row has threads.
  if (at.part == first || at.part > first + span || last < first + span) return;

  const auto sibling = [&](index_t j) -> states& {
    return totals.of(own, at.part, lesser(first + (j + 1) * span - 1, last));
  };
  states total = sibling(0);
  index_t done = 1;
  detail::for_each_striped<items_within(128, sizeof(states))>(
      index_t{1}, (last - first) / span + 1, index_t{1},
      [&](index_t j) -> states { return sibling(j); },
      [&](const states& next) {
        sibling(done++) = total = Totals::combined(reducer, total, next);
      });
  if (first == 0 && last == at.parts - 1) finish(at.segment - 1, own.columns, total);
}

/// A call's pieces, with room for their parts' totals. It starts by checking the offsets.
template <class Offsets, class State, int Width, column_share How>
class row_segment_plan {
  /// With more waves the last would leave less of the device idle, but each piece has parts to
  /// join.
  static index_t length_for(index_t path, index_t threads_in_piece, int blocks) {
    constexpr index_t waves = 4, fewest_blocks = 4, shortest = 32, longest = 4096;
    const index_t all = waves * device_info().multiprocessors *
                        greater<index_t>(blocks, fewest_blocks) * row_segment_threads;
    return clamped(ceil_div(path, greater<index_t>(all / threads_in_piece, 1)), shortest, longest);
  }

 public:
  /// At least so many `blocks` fit on a multiprocessor.
  row_segment_plan(const context& ctx, const Offsets& offsets, index_t columns, int blocks)
      : threads(columns),
        length_(length_for(detail::path_length(offsets), threads.in_piece(), blocks)),
        count_(ceil_div(detail::path_length(offsets), length_)),
        starts_(ctx, count_ + 1),
        slots_(ctx, count_ > 1 ? 2 * count_ * threads.in_piece() : 0),
        pieces{offsets, length_, count_, starts_.data()},
        totals{slots_.data(), threads.in_piece()} {
    detail::each_index(ctx, "find_pieces", greater(count_ + 1, offsets.size()), pieces);
  }

  /// The kernel takes the threads first. They are for one piece in 2 to the power `shift`.
  template <class... Args>
  void enqueue(const context& ctx, const char* name, int shift,
               kernel_taking<piece_threads<Width, How>, Args...> kernel, Args... args) const {
    piece_threads<Width, How> some = threads;
    some.pieces = divisor<index_t>(ceil_div(count_, index_t{1} << shift));
    detail::enqueue(
        ctx,
        {.name = name, .tile = {length_, Width * threads.lanes.value()}, .dependent_launch = true},
        {some.blocks(), row_segment_threads}, kernel, some, args...);
  }

  bool may_have_parts() const { return count_ > 1; }

  /// There are levels enough for the longest segment that could be.
  template <class Reducer, class Finish>
  void join(const context& ctx, const Reducer& reducer, const Finish& finish) const {
    for (int shift = 0; index_t{1} << shift < count_; shift += sibling_bits)
      enqueue(ctx, "join_parts", shift,
              join_parts<decltype(threads), decltype(totals), Reducer, Finish>,
              static_cast<const piece_start*>(pieces.starts), totals, shift, reducer, finish);
  }

  piece_threads<Width, How> threads;

 private:
  index_t length_, count_;
  scratch<piece_start> starts_;
  scratch<typename part_totals<State, Width>::states> slots_;

 public:
  segment_pieces<Offsets> pieces;
  part_totals<State, Width> totals;
};

}  // namespace detail
}  // namespace cb
