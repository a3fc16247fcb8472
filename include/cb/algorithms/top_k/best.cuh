// `best` is `threshold` if k entries fit in shared memory, and `radix_select` if not. With no GPU,
// host threads keep shortlists too.
#pragma once

#include <cb/algorithms/top_k/radix_select.cuh>
#include <cb/algorithms/top_k/threshold.cuh>
#include <cb/cpu/threads.cuh>

#include <algorithm>
#include <vector>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::top_k, detail::best_on_gpu> {
  template <class X, class Out>
  static void run(const context& ctx, const detail::top_k_rows<X, Out>& rows,
                  detail::ranking order) {
    if (detail::suits_threshold<detail::value_t<X>>(rows.k()))
      return detail::run_as<algorithm::top_k, tag::threshold>(ctx, rows, order);
    detail::run_as<algorithm::top_k, tag::radix_select>(ctx, rows, order);
  }
};

namespace detail {

/// The k greatest of `entry(first)` to `entry(last - 1)`, or all if there are fewer, in order.
template <class Get>
std::vector<wide_entry> greatest_on_host(index_t first, index_t last, index_t k, const Get& entry) {
  const auto is_better = [](wide_entry a, wide_entry b) { return a > b; };
  std::vector<wide_entry> best;
  wide_entry threshold = 0;
  for (index_t i = first; i < last; ++i) {
    if (const wide_entry next = entry(i); next >= threshold) best.push_back(next);
    if (std::ssize(best) <= (i + 1 < last ? 2 * k + 64 : k)) continue;
    std::nth_element(best.begin(), best.begin() + (k - 1), best.end(), is_better);
    best.resize(static_cast<std::size_t>(k));
    threshold = best.back();
  }
  std::sort(best.begin(), best.end(), is_better);
  return best;
}

}  // namespace detail

template <>
struct rung<algorithm::top_k, detail::best_on_cpu> {
  template <class Rows>
  static void run(const context& /*ctx*/, const Rows& rows, detail::ranking order) {
    using namespace detail;
    const index_t k = rows.k(), length = rows.length();
    // If the rows are too few to share out, the threads share each one.
    const bool are_few = rows.count() < 16;
    const index_t slices = are_few ? clamped(length / greater(128 * k, 1 << 16), 1, 256) : 1;
    const auto select = [&](index_t r) {
      const auto row = rows[r];
      std::vector<std::vector<wide_entry>> of_slice(static_cast<std::size_t>(slices));
      detail::parallel_for(slices, [&](index_t s) {
        const index_t each = length / slices;
        of_slice[s] =
            detail::greatest_on_host(s * each, s + 1 < slices ? (s + 1) * each : length, k,
                                     [&](index_t i) { return order.entry_at<wide_entry>(row, i); });
      });
      if (slices > 1)
        of_slice[0] = detail::greatest_on_host(0, slices * k, k,
                                               [&](index_t i) { return of_slice[i / k][i % k]; });
      for (index_t place = 0; place < k; ++place)
        rows.store(row, place, ranking::index_in(of_slice[0][place]));
    };
    detail::parallel_chunks(rows.count(),
                            slices > 1 ? rows.count() : ceil_div<index_t>(1 << 14, length),
                            [&](index_t first, index_t last) {
                              for (index_t r = first; r < last; ++r) select(r);
                            });
  }
};

}  // namespace cb
