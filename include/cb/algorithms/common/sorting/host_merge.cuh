// Merging with no GPU.
#pragma once

#include <cb/algorithms/common/sorting/merge_path.cuh>
#include <cb/cpu/threads.cuh>

#include <vector>

namespace cb::detail {

/// Calls `put(k, value)` for each result of a merge of `a` from i and `b` from j, up to their ends.
/// Which list comes next can't be guessed, so that choice is no branch.
template <class A, class B, class Order, class Put>
void merge_on_one_thread(const A& a, index_t i, index_t a_end, const B& b, index_t j, index_t b_end,
                         const Order& order, const Put& put) {
  if (i < a_end && j < b_end && order(b(j), a(a_end - 1))) {
    while (i < a_end && j < b_end) {
      const std::decay_t<decltype(a(i))> next[] = {a(i), b(j)};
      const int takes_b = order(next[1], next[0]) ? 1 : 0;
      put(i + j, next[takes_b]);
      i += 1 - takes_b;
      j += takes_b;
    }
  }
  for (; i < a_end; ++i) put(i + j, a(i));
  for (; j < b_end; ++j) put(i + j, b(j));
}

/// The same for whole lists, by threads that each make a `share` of the results.
template <class A, class B, class Order, class Put>
void merge_on_host(const A& a, index_t a_count, const B& b, index_t b_count, index_t share,
                   const Order& order, const Put& put) {
  const index_t count = a_count + b_count;
  std::vector<index_t> splits{0};
  for (index_t first = 0; first < count; first += share) {
    // Shares must fit together, even if the order contradicts itself.
    const index_t last = lesser(first + share, count);
    splits.push_back(clamped(detail::merge_path(a, a_count, b, b_count, last, order), splits.back(),
                             splits.back() + last - first));
  }
  detail::parallel_chunks(count, share, [&](index_t first, index_t last) {
    const index_t i = splits[first / share], end = splits[first / share + 1];
    detail::merge_on_one_thread(a, i, end, b, first - i, last - end, order, put);
  });
}

}  // namespace cb::detail
