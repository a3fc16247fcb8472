// `best` privatises where the bins fit: in shared memory on the GPU, in each thread's cache on the
// host.
#pragma once

#include <cb/histogram/atomic.cuh>
#include <cb/histogram/shared_atomic.cuh>
#include <cb/histogram/wide_table.cuh>
#include <cb/runtime/parallel.cuh>

#include <vector>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::histogram, detail::best_on_gpu> {
  template <class X, class Counts, class BinOf>
  static void run(const context& ctx, const X& x, const Counts& counts, const BinOf& bin_of) {
    if (detail::fits_shared<unsigned>(counts.size())) {
      detail::run_as<algorithm::histogram, tag::shared_atomic>(ctx, x, counts, bin_of);
    } else {
      detail::run_as<algorithm::histogram, tag::atomic>(ctx, x, counts, bin_of);
    }
  }
};

template <>
struct rung<algorithm::scatter_reduce, detail::best_on_gpu> {
  template <class Values, class Keys, class T, class Op>
  static void run(const context& ctx, const Values& values, const Keys& keys,
                  const tensor_view<T, 2>& out, const Op& op) {
    using namespace detail;
    const auto scatter = [&](const auto& terms, const auto& rows, const auto& table) {
      if (privatising_pays(terms, table)) {
        detail::run_as<algorithm::scatter_reduce, tag::shared_atomic>(ctx, terms, rows, table, op);
      } else {
        detail::run_as<algorithm::scatter_reduce, tag::atomic>(ctx, terms, rows, table, op);
      }
    };
    // Each block's own bins make a run.
    if (privatising_pays(values, out) &&
        values.extent(0) <= longest_run * device_info().multiprocessors)
      return scatter(values, keys, out);
    detail::scatter_without_stalling<Op>(ctx, values, keys, out, scatter);
  }

 private:
  template <class Values, class T>
  static bool privatising_pays(const Values& values, const tensor_view<T, 2>& out) {
    return detail::word_sized<T> && detail::fits_shared<detail::private_bin<T>>(2 * out.size()) &&
           values.size() >= 16 * out.size();
  }
};

namespace detail {
inline constexpr index_t host_chunk = 1 << 18;
}  // namespace detail

template <>
struct rung<algorithm::histogram, detail::best_on_cpu> {
  template <class X, class Count, class BinOf>
  static void run(const context& ctx, const X& x, const tensor_view<Count, 1>& counts,
                  const BinOf& bin_of) {
    using namespace detail;
    detail::clear_counts(ctx, counts);
    const flat samples(x);
    const auto add = [&](index_t bin, Count n) {
      detail::atomic_combine<cuda::thread_scope_device>(counts(bin), n, plus{});
    };
    detail::parallel_chunks(x.size(), host_chunk, [&](index_t first, index_t last) {
      std::vector<Count> own(
          counts.size() <= host_chunk / 4 ? static_cast<std::size_t>(counts.size()) : 0);
      for (index_t i = first; i < last; ++i) {
        const index_t bin = bin_of(samples[i]);
        if (bin >= 0 && own.empty()) add(bin, 1);
        if (bin >= 0 && !own.empty()) ++own[static_cast<std::size_t>(bin)];
      }
      for (std::size_t bin = 0; bin < own.size(); ++bin) add(static_cast<index_t>(bin), own[bin]);
    });
  }
};

template <>
struct rung<algorithm::scatter_reduce, detail::best_on_cpu> {
  template <class Values, class Keys, class T, class Op>
  static void run(const context& ctx, const Values& values, const Keys& keys,
                  const tensor_view<T, 2>& out, const Op& op) {
    using namespace detail;
    const auto scatter = [&]<class Cell>(const auto& terms, const auto& rows,
                                         const tensor_view<Cell, 2>& table) {
      detail::with_updates(
          ctx, terms, rows, table, op, [&](const auto& all, const auto& combine_into) {
            detail::parallel_chunks(all.size(), host_chunk, [&](index_t first, index_t last) {
              for (index_t i = first; i < last; ++i)
                all.apply(i, [&](index_t row, index_t column, const Cell& value) {
                  combine_into(table(row, column), value);
                });
            });
          });
    };
    detail::scatter_without_stalling<Op>(ctx, values, keys, out, scatter);
  }
};

}  // namespace cb
