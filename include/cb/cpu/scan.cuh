// A scan with no GPU. Host threads find the totals of long chunks, those are scanned, and each
// chunk then starts from the total of all before it.
#pragma once

#include <cb/cpu/reduce.cuh>

#include <numeric>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

/// Scans [first, last) of a row, from the total of all `before`. The operands are copies, which no
/// store can change.
template <bool Exclusive, class X, class Reducer, class Store, class Prefetch>
[[gnu::flatten]] void scan_chunk(const X x, const Reducer reducer, const Store store,
                                 const Prefetch prefetch, index_t first, index_t last,
                                 const running<state_t<Reducer, X>> before) {
  using state = state_t<Reducer, X>;
  // The chunk's own total is kept apart, so that a large prefix doesn't swallow its terms.
  running<state> own;
  const auto scan_element = [&](index_t i) {
    running<state> all = before;
    if (Exclusive) all.add_any(reducer, own);
    own.add_element(reducer, x[i], i);
    if (!Exclusive) all.add_any(reducer, own);
    store(i, all);
  };
  scan_element(first);

  // Each step of a scan waits for the one before. But a short run scanned by itself waits for no
  // other, so the processor overlaps several.
  constexpr int run = 8;

  index_t i = first + 1;
  for (; sizeof(state) <= 16 && i + run <= last; i += run) {
    if ((i & (host_block - 1)) < run) prefetch(i);
    const state base =
        before.any() ? state(reducer.combine(before.total(), own.total())) : own.total();
    running<state> within;
    CB_HOST_UNROLL(8)
    for (int e = 0; e < run; ++e) {
      running<state> all;
      all.add(reducer, base);
      if (Exclusive) all.add_any(reducer, within);
      within.add_element(reducer, x[i + e], i + e);
      if (!Exclusive) all.add_any(reducer, within);
      store(i + e, all);
    }
    own.add_any(reducer, within);
  }
  for (; i < last; ++i) scan_element(i);
}

/// Calls `store(i, total)` with the `running` total up to each element of a row, and `prefetch(i)`
/// once in each `host_block`.
template <bool Exclusive, class X, class Reducer, class Store, class Prefetch>
void scan_on_host(const X& x, const Reducer& reducer, const Store& store,
                  const Prefetch& prefetch) {
  using total = running<state_t<Reducer, X>>;
  constexpr index_t chunk = longest_serial_sum;
  if (x.size() <= 0) return;
  if (x.size() <= chunk)
    return detail::scan_chunk<Exclusive>(x, reducer, store, prefetch, 0, x.size(), {});

  std::vector<total> totals(static_cast<std::size_t>(host_threads()));
  total so_far;
  detail::parallel_rounds(
      x.size(), chunk, host_threads(),
      [&](index_t thread, index_t first, index_t /*last*/) {
        totals[thread].clear();
        totals[thread].add(reducer, detail::reduce_stretch(x, reducer, first, chunk));
      },
      [&](index_t thread) {
        const total own = totals[thread];
        std::construct_at(&totals[thread], so_far);
        so_far.add_any(reducer, own);
      },
      [&](index_t thread, index_t first, index_t last) {
        detail::scan_chunk<Exclusive>(x, reducer, store, prefetch, first, last, totals[thread]);
      });
}

/// The same for flags: numbers the positions below n that are chosen.
template <class IsChosen>
class chunked_count {
 public:
  static constexpr index_t chunk = 1 << 16;

  chunked_count(index_t n, const IsChosen& is_chosen)
      : n_(n), is_chosen_(is_chosen), before_(static_cast<std::size_t>(ceil_div(n, chunk) + 1)) {
    detail::parallel_chunks(n, chunk, [&](index_t first, index_t last) {
      index_t count = 0;
      for (index_t i = first; i < last; ++i) count += is_chosen(i) ? 1 : 0;
      before_[first / chunk + 1] = count;
    });
    std::partial_sum(before_.begin(), before_.end(), before_.begin());
  }

  index_t before_chunk(index_t c) const { return before_[c]; }
  index_t total() const { return before_.back(); }

  /// Calls `f(number, position)`. Each chunk has one thread, which goes in order.
  template <class F>
  void for_each_chosen(const F& f) const {
    detail::parallel_chunks(n_, chunk, [&](index_t first, index_t last) {
      index_t number = before_[first / chunk];
      for (index_t i = first; i < last; ++i)
        if (is_chosen_(i)) f(number++, i);
    });
  }

 private:
  index_t n_;
  IsChosen is_chosen_;
  std::vector<index_t> before_;
};

}  // namespace detail
}  // namespace cb
