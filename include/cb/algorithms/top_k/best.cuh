// `best` gives each thread a list if k is tiny. Otherwise it is `threshold` if k entries fit in
// shared memory, and `radix_select` if not. With no GPU, host threads keep shortlists too.
#pragma once

#include <cb/algorithms/top_k/host.cuh>
#include <cb/algorithms/top_k/lists.cuh>
#include <cb/algorithms/top_k/radix_select.cuh>
#include <cb/algorithms/top_k/threshold.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::top_k, detail::best_on_gpu> {
  template <class X, class Out>
  static void run(const context& ctx, const detail::top_k_rows<X, Out>& rows,
                  detail::ranking order) {
    bool is_done = false;
    const auto by_lists = [&] {
      is_done = rows.k() <= detail::shortest_list
                    ? detail::select_by_lists<detail::shortest_list>(ctx, rows.x, rows.out, order)
                    : detail::select_by_lists<detail::longest_list>(ctx, rows.x, rows.out, order);
    };
    if (detail::suits_lists(rows) && detail::had_scratch(by_lists) && is_done) return;
    if (detail::suits_threshold<detail::value_t<X>>(rows.k()))
      return detail::run_as<algorithm::top_k, tag::threshold>(ctx, rows, order);
    detail::run_as<algorithm::top_k, tag::radix_select>(ctx, rows, order);
  }
};

template <>
struct rung<algorithm::top_k, detail::best_on_cpu> {
  template <class Rows>
  static void run(const context& /*ctx*/, const Rows& rows, detail::ranking order) {
    detail::select_on_host(rows, order);
  }
};

}  // namespace cb
