// `best` privatises where the bins fit: in shared memory on the GPU, in each thread's cache on the
// host. A scatter that the hardware's atomics don't suit groups its values by key.
#pragma once

#include <cb/algorithms/histogram/aggregated.cuh>
#include <cb/algorithms/histogram/atomic.cuh>
#include <cb/algorithms/histogram/byte_values.cuh>
#include <cb/algorithms/histogram/grouped.cuh>
#include <cb/algorithms/histogram/replicated.cuh>
#include <cb/algorithms/histogram/searched.cuh>
#include <cb/algorithms/histogram/shared_atomic.cuh>
#include <cb/algorithms/histogram/sums_apart.cuh>
#include <cb/cpu/threads.cuh>

#include <vector>

namespace CB_LOCAL cb {
namespace detail {

/// Whether updates may go straight to the output: they are quick there, and their order can't
/// round.
template <class Op, class T>
concept suits_atomics = has_known_identity<Op, T> && !adds_reals<Op, T>;

inline constexpr index_t host_chunk = 1 << 18;

}  // namespace detail

template <>
struct rung<algorithm::histogram, detail::best_on_gpu> {
  template <class X, class Counts, class BinOf>
  static void run(const context& ctx, const X& x, const Counts& counts, const BinOf& bin_of) {
    using namespace detail;
    // Each part bins every sample, so more would cost as much as global atomics.
    constexpr index_t most_parts = 8;
    // So few samples take little time even if they all queue up at one bin.
    constexpr index_t most_unaggregated = 1 << 16;
    if constexpr (std::integral<value_t<X>> && sizeof(value_t<X>) == 1) {
      detail::count_bytes(ctx, x, counts, bin_of);
    } else if (const index_t parts = parts_for(counts.size()); parts == 1) {
      detail::run_as<algorithm::histogram, tag::shared_atomic>(ctx, x, counts, bin_of);
    } else if (parts <= most_parts && x.size() >= 64 * counts.size()) {
      detail::count_in_parts(ctx, x, counts, bin_of);
    } else if (x.size() > most_unaggregated) {
      detail::count_as_scatter(ctx, x, counts, bin_of);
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
    const auto scatter = [&] {
      if constexpr (has_known_identity<Op, T>) {
        from_identity(ctx, values, keys, out, op);
      } else {
        detail::scatter_by_groups<true>(ctx, values, keys, out, op);
      }
    };
    if constexpr (suits_atomics<Op, T>) {
      scatter();
    } else if constexpr (integer<T>) {  // no order of updates can round them
      if (!detail::had_scratch(scatter))
        detail::run_as<algorithm::scatter_reduce, tag::atomic>(ctx, values, keys, out, op);
    } else {
      detail::scatter_or_search(ctx, values, keys, out, op, scatter);
    }
  }

 private:
  template <class Values, class Keys, class T, class Op>
  static void from_identity(const context& ctx, const Values& values, const Keys& keys,
                            const tensor_view<T, 2>& out, const Op& op) {
    using namespace detail;
    const index_t bins = out.extent(0), columns = out.extent(1);
    const replication plan(out);
    if (plan.columns > 0 && columns <= plan.columns * max_grid_yz && values.extent(0) >= 16 * bins)
      return detail::with_sums_apart<Op>(
          ctx, out, bins, [&](const auto& table, const key_slots& /*all*/) {
            detail::scatter_into_copies(ctx, values, keys, table, op, plan);
          });
    // Grouping takes several launches, and as long for a narrow row as for a wide one.
    constexpr index_t narrowest_grouped_row = 8, fewest_grouped_values = 1 << 17;
    const bool groups_pay =
        columns >= narrowest_grouped_row && values.size() >= fewest_grouped_values;
    const auto by_groups = [&] { detail::scatter_by_groups<true>(ctx, values, keys, out, op); };
    if (groups_pay && detail::had_scratch(by_groups, columns <= aggregated_threads * max_grid_yz))
      return;
    detail::with_sums_apart<Op>(ctx, out, key_slots::needed(bins, values.extent(0)),
                                [&](const auto& table, const key_slots& slots) {
                                  detail::scatter_into_table(ctx, values, keys, bins, table, slots,
                                                             op);
                                });
  }
};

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
    const auto by_groups = [&] { detail::scatter_by_groups<false>(ctx, values, keys, out, op); };
    if constexpr (!suits_atomics<Op, T> && !integer<T>) {
      detail::scatter_or_search(ctx, values, keys, out, op, by_groups);
    } else {
      if constexpr (!suits_atomics<Op, T>) {
        if (detail::had_scratch(by_groups)) return;
      }
      detail::with_updates(
          ctx, values, keys, out, op, [&](const auto& all, const auto& combine_into) {
            detail::parallel_chunks(all.size(), host_chunk, [&](index_t first, index_t last) {
              for (index_t i = first; i < last; ++i)
                all.apply(i, [&](index_t row, index_t column, const T& value) {
                  combine_into(out(row, column), value);
                });
            });
          });
    }
  }
};

}  // namespace cb
