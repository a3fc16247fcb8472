// A scan with no GPU. Host threads find the totals of long chunks, those are scanned, and each
// chunk then starts from the total of all before it.
#pragma once

#include <cb/engine/reduction/host.cuh>

#include <numeric>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

/// Calls `store(i, total)` with the `running` total up to each element of a row that isn't empty.
template <bool Exclusive, class X, class Reducer, class Store>
void scan_on_host(const X& x, const Reducer& reducer, const Store& store) {
  using total = running<state_t<Reducer, X>>;
  const auto scan_chunk = [&](index_t first, index_t last, const total& before) {
    // The chunk's own total is kept apart, so that a large prefix doesn't swallow its terms.
    total own;
    for (index_t i = first; i < last; ++i) {
      const total without = own;
      own.add_element(reducer, x[i], i);
      total all = before;
      all.add_any(reducer, Exclusive ? without : own);
      store(i, all);
    }
  };
  constexpr index_t chunk = longest_run;
  if (x.size() <= chunk) return scan_chunk(0, x.size(), {});

  std::vector<total> before(static_cast<std::size_t>(ceil_div(x.size(), chunk)));
  detail::parallel_for(std::ssize(before) - 1, [&](index_t c) {
    before[c + 1].add(reducer, detail::reduce_stretch(x, reducer, c * chunk, chunk));
  });
  total so_far;
  for (total& next : before) {
    so_far.add_any(reducer, next);
    std::construct_at(&next, so_far);
  }
  detail::parallel_chunks(x.size(), chunk, [&](index_t first, index_t last) {
    scan_chunk(first, last, before[first / chunk]);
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
