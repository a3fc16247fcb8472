// `best` privatises where the bins fit: in shared memory on the GPU, in each thread's cache on the
// host.
#pragma once

#include <cb/histogram/atomic.cuh>
#include <cb/histogram/byte_values.cuh>
#include <cb/histogram/replicated.cuh>
#include <cb/histogram/shared_atomic.cuh>
#include <cb/histogram/wide_table.cuh>
#include <cb/runtime/parallel.cuh>

#include <vector>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::histogram, detail::best_on_gpu> {
  template <class X, class Counts, class BinOf>
  static void run(const context& ctx, const X& x, const Counts& counts, const BinOf& bin_of) {
    using namespace detail;
    // Each part bins every sample, so more would cost as much as global atomics.
    constexpr index_t most_parts = 8;
    if constexpr (std::integral<value_t<X>> && sizeof(value_t<X>) == 1) {
      detail::count_bytes(ctx, x, counts, bin_of);
    } else if (const index_t parts = parts_for(counts.size()); parts == 1) {
      detail::run_as<algorithm::histogram, tag::shared_atomic>(ctx, x, counts, bin_of);
    } else if (parts <= most_parts && x.size() >= 64 * counts.size()) {
      detail::count_in_parts(ctx, x, counts, bin_of);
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
    const auto scatter = [&]<class Cell>(const auto& terms, const auto& rows,
                                         const tensor_view<Cell, 2>& table) {
      if (private_copies<Op>(terms, table) == 0) {
        detail::run_as<algorithm::scatter_reduce, tag::atomic>(ctx, terms, rows, table, op);
      } else if constexpr (has_known_identity<Op, Cell>) {
        detail::scatter_into_copies(ctx, terms, rows, table, op, replication(table));
      } else {
        detail::run_as<algorithm::scatter_reduce, tag::shared_atomic>(ctx, terms, rows, table, op);
      }
    };
    // Each copy of a bin makes a run.
    if (values.extent(0) <= longest_run * private_copies<Op>(values, out))
      return scatter(values, keys, out);
    detail::scatter_without_stalling<Op>(ctx, values, keys, out, scatter);
  }

 private:
  /// How many copies of `out` the device's shared memory would hold; 0 if they wouldn't pay.
  template <class Op, class Values, class T>
  static index_t private_copies(const Values& values, const tensor_view<T, 2>& out) {
    using namespace detail;
    const index_t blocks = device_info().multiprocessors;
    if (values.size() < 16 * out.size()) return 0;
    if constexpr (has_known_identity<Op, T>) {
      const replication plan(out);
      if (plan.columns == 0 || out.extent(1) > plan.columns * max_grid_yz) return 0;
      return greater(blocks / ceil_div(out.extent(1), plan.columns), 1) << plan.log_copies;
    } else {
      return word_sized<T> && 2 * out.size() <= bins_that_fit<private_bin<T>>() ? blocks : 0;
    }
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
