// `top_k` with no GPU. Each line has a list of its best entries so far. Host threads share out
// rows, or stripes of columns, which they read row by row.
#pragma once

#include <cb/algorithms/top_k/algorithm.cuh>
#include <cb/algorithms/top_k/sorted_list.cuh>
#include <cb/core/operand/plan.cuh>
#include <cb/cpu/threads.cuh>

#include <algorithm>
#include <functional>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

/// For any k. Entries pile up unsorted, and now and then all but the best k are dropped.
class host_shortlist {
 public:
  using entry = wide_entry;

  explicit host_shortlist(index_t k) : k_(k) {}

  void offer(entry next, index_t /*offered*/) {
    if (next < threshold_) return;
    entries_.push_back(next);
    if (std::ssize(entries_) > 2 * k_ + 64) prune();
  }

  /// The best first.
  const entry* winners() {
    if (std::ssize(entries_) > k_) prune();
    std::ranges::sort(entries_, std::greater{});
    return entries_.data();
  }

  void clear() {
    entries_.clear();
    threshold_ = 0;
  }

 private:
  void prune() {
    std::nth_element(entries_.begin(), entries_.begin() + (k_ - 1), entries_.end(), std::greater{});
    entries_.resize(static_cast<std::size_t>(k_));
    threshold_ = entries_.back();
  }

  index_t k_;
  std::vector<entry> entries_;
  entry threshold_ = 0;
};

/// The same for a k of up to `K`.
template <int K, class Entry>
struct host_list {
  using entry = Entry;
  sorted_list<K, Entry> best;

  explicit host_list(index_t /*k*/) {}

  /// Early entries get in so often that a test would cost more than it saves.
  void offer(Entry next, index_t offered) {
    if (offered < 4 * K || next > best.least()) best.insert(next);
  }

  const Entry* winners() const { return best.entries; }
  void clear() { best = {}; }
};

/// Takes some lines at a time, from line `first` up to line `last`.
template <class List, class Rows>
[[gnu::flatten]] void select_from_lines(const Rows& rows, ranking order, index_t first,
                                        index_t last, index_t side_by_side) {
  using entry = typename List::entry;
  std::vector<List> lists(static_cast<std::size_t>(side_by_side), List(rows.k()));
  std::vector<decltype(rows.x.line({}, 1))> lines;
  for (; first < last; first += side_by_side) {
    const index_t count = lesser(last - first, side_by_side);
    lines.clear();
    for (index_t c = 0; c < count; ++c) lines.push_back(rows.x.line(rows.row_at(first + c), 1));
    for (index_t i = 0; i < rows.length(); ++i)
      for (index_t c = 0; c < count; ++c)
        lists[c].offer(
            ranking::entry_of<entry>(order.key_of(value_t<decltype(rows.x)>(lines[c](i))), i), i);
    for (index_t c = 0; c < count; ++c) {
      const entry* const winners = lists[c].winners();
      const auto row = rows[first + c];
      for (index_t place = 0; place < rows.k(); ++place)
        rows.store(row, place, ranking::index_in(winners[place]));
      lists[c].clear();
    }
  }
}

/// If the lines are too few to share out, the threads share each one.
template <class Rows>
void select_from_slices(const Rows& rows, ranking order, index_t slices) {
  const index_t k = rows.k(), each = rows.length() / slices;
  for (index_t r = 0; r < rows.count(); ++r) {
    const auto row = rows[r];
    std::vector<host_shortlist> of_slice(static_cast<std::size_t>(slices), host_shortlist(k));
    detail::parallel_for(slices, [&](index_t s) {
      host_shortlist own(k);
      for (index_t i = s * each; i < (s + 1 < slices ? (s + 1) * each : rows.length()); ++i)
        own.offer(order.entry_at<wide_entry>(row, i), i);
      of_slice[s] = std::move(own);
    });
    host_shortlist best(k);
    for (host_shortlist& list : of_slice)
      std::for_each_n(list.winners(), k, [&](wide_entry winner) { best.offer(winner, 0); });
    const wide_entry* const winners = best.winners();
    for (index_t place = 0; place < k; ++place)
      rows.store(row, place, ranking::index_in(winners[place]));
  }
}

template <class X, class Out>
void select_on_host(const top_k_rows<X, Out>& given, ranking order) {
  using T = value_t<X>;
  const axis_plan<X, Out> plan(given.x, given.out);
  const top_k_rows<X, Out> rows{plan.input(given.x), plan.output(given.out, given.k())};
  const index_t k = rows.k(), length = rows.length();
  if (const index_t slices = lesser(length / greater(128 * k, 1 << 16), 256);
      slices > 1 && rows.count() < 16)
    return detail::select_from_slices(rows, order, slices);

  // A stripe is at least a cache line wide, and wider if that leaves every thread some.
  const index_t side_by_side =
      plan.along_rows ? 1 : clamped<index_t>(rows.count() / host_threads(), 64 / sizeof(T), 256);
  const index_t together = round_up(ceil_div<index_t>(1 << 14, length), side_by_side);
  detail::parallel_chunks(rows.count(), together, [&](index_t first, index_t last) {
    if (k > longest_list || length > UINT32_MAX)
      return detail::select_from_lines<host_shortlist>(rows, order, first, last, side_by_side);
    k <= shortest_list ? detail::select_from_lines<host_list<shortest_list, entry_t<T>>>(
                             rows, order, first, last, side_by_side)
                       : detail::select_from_lines<host_list<longest_list, entry_t<T>>>(
                             rows, order, first, last, side_by_side);
  });
}

}  // namespace detail
}  // namespace cb
