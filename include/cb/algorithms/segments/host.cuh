// Segments with no GPU. Host threads share out pieces of the merge path, or of the keys, and each
// takes the segments that end, or start, in its piece.
#pragma once

#include <cb/algorithms/common/offsets_path.cuh>
#include <cb/algorithms/segments/algorithm.cuh>
#include <cb/cpu/scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr index_t host_piece = 1 << 16;

/// Calls `f(s, segment)` for each segment. Those longer than a piece, of that `length`, wait until
/// the rest are done, so that `f` may share each among the threads.
template <class X, class Offsets, class F>
void for_each_segment_on_host(const X& x, const Offsets& offsets, const F& f,
                              index_t length = host_piece) {
  const index_t pieces = ceil_div(detail::path_length(offsets), length);
  const auto first_of = [&](index_t piece) {
    return greater(detail::offsets_within(offsets, piece * length) - 1, 0);
  };
  const auto visit = [&](index_t s, bool if_long) {
    const segment_of<X> segment{x, offsets[s], greater(offsets[s], offsets[s + 1])};
    if ((segment.size() > length) == if_long) f(s, segment);
  };
  detail::parallel_for(pieces, [&](index_t piece) {
    for (index_t s = first_of(piece), last = first_of(piece + 1); s < last; ++s) visit(s, false);
  });
  // A long segment began in an earlier piece, so it is the first to end in its own.
  for (index_t piece = 1; piece < pieces; ++piece)
    if (first_of(piece) < first_of(piece + 1)) visit(first_of(piece), true);
}

template <class X, class Reducer>
running<state_t<Reducer, X>> total_on_host(const context& ctx, const segment_of<X>& segment,
                                           const Reducer& reducer) {
  running<state_t<Reducer, X>> total;
  if (segment.size() > host_piece) {
    total.add(reducer, detail::reduce_on_host(ctx, segment, reducer));
  } else if (segment.size() < host_block) {
    for (index_t i = 0; i < segment.size(); ++i) total.add_element(reducer, segment[i], i);
  } else {
    total.add(reducer,
              detail::reduce_stretch(segment, reducer, 0, power_of_two_above(segment.size())));
  }
  return total;
}

template <class Keys, class X, class Reducer, class Results>
void reduce_by_key_on_host(const context& ctx, const Keys& keys, const X& x, const Reducer& reducer,
                           const Results& results) {
  const chunked_count runs(x.size(), [&](index_t i) { return detail::starts_run(keys, i); });
  *results.runs = runs.total();

  // The last run to start in a piece may be long, so it waits too.
  std::vector<index_t> last_start(static_cast<std::size_t>(ceil_div(x.size(), runs.chunk)), -1);
  const auto reduce_run = [&](index_t run, index_t first, index_t last) {
    results.store_key(run, keys(first));
    results.store(run, detail::total_on_host(ctx, segment_of<X>{x, first, last}, reducer));
  };
  runs.for_each_chosen([&](index_t run, index_t i) {
    index_t& start = last_start[i / runs.chunk];
    if (start >= 0) reduce_run(run - 1, start, i);
    start = i;
  });
  for (index_t piece = 0; piece < std::ssize(last_start); ++piece) {
    if (last_start[piece] < 0) continue;
    index_t next = piece + 1;
    while (next < std::ssize(last_start) && last_start[next] < 0) ++next;
    index_t end = lesser(next * runs.chunk, x.size());
    while (!detail::starts_run(keys, end)) ++end;
    reduce_run(runs.before_chunk(piece + 1) - 1, last_start[piece], end);
  }
}

}  // namespace detail
}  // namespace cb
