// A scatter by atomic updates of global memory, for more keys than shared memory holds. Updates of
// one cache line queue up, so a few common keys would set the pace. Each block therefore keeps
// totals of its own for the keys that it meets first, and a common key is nearly always among them.
#pragma once

#include <cb/algorithms/histogram/key_slots.cuh>
#include <cb/algorithms/histogram/updates.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int aggregated_threads = 256;

/// Each place in the table has one entry that it may take, and the first to come keeps it.
template <class Cell>
struct block_totals {
  static constexpr int log_size = 10, size = 1 << log_size;
  using place = unsigned long long;
  static constexpr place nowhere = ~place{0};

  place owners[size];
  shared_array<Cell, size> totals;

  /// Null if another place has the entry. Each block pairs them up in its own way, so that two
  /// common ones seldom meet.
  __device__ Cell* total_of(place mine) {
    const auto salted = static_cast<unsigned>(mine ^ mine >> 32) + blockIdx.x * 0x85ebca6bU;
    const unsigned entry = (salted ^ salted >> 13) * 0x9e3779b9U >> (32 - log_size);
    const place owner = atomicCAS(owners + entry, nowhere, mine);
    return owner == nowhere || owner == mine ? totals.data() + entry : nullptr;
  }
};

template <class Values, class Keys, class Cell, class Op>
static __global__ void __launch_bounds__(aggregated_threads)
    scatter_aggregated(Values values, Keys keys, index_t bins, update_layout layout, int rows_each,
                       tensor_view<Cell, 2> table, key_slots slots, Op op, Cell identity) {
  __shared__ block_totals<Cell> own;
  for (int entry = thread_x(); entry < own.size; entry += aggregated_threads) {
    own.owners[entry] = own.nowhere;
    own.totals[entry] = identity;
  }
  __syncthreads();
  wait_for_previous_kernel();
  let_next_kernel_start();

  // A place is a key, and one of the block's columns.
  const auto update_table = [&](std::uint64_t place, const Cell& value) {
    const index_t column =
        index_t{blockIdx.y} * layout.columns + static_cast<int>(place % aggregated_threads);
    detail::atomic_combine<cuda::thread_scope_device>(
        table(slots.slot_of(static_cast<index_t>(place / aggregated_threads)), column), value, op);
  };
  const index_t first = index_t{blockIdx.x} * rows_each;
  const stepping tops(first, lesser(first + rows_each, values.extent(1)), layout.span());
  detail::for_each_update<sharing::own_warp>(
      values, keys, bins, layout, tops, op, [&](index_t key, const value_t<Values>& value) {
        const auto place =
            static_cast<std::uint64_t>(key) * aggregated_threads + layout.own_column();
        if (Cell* const total = own.total_of(place)) {
          detail::combine_in_shared(*total, static_cast<Cell>(value), op);
        } else {
          update_table(place, static_cast<Cell>(value));
        }
      });
  __syncthreads();
  for (int entry = thread_x(); entry < own.size; entry += aggregated_threads)
    if (own.owners[entry] != own.nowhere) update_table(own.owners[entry], own.totals[entry]);
}

/// For rows of up to 2^16 times the block's threads.
template <class Values, class Keys, class Cell, class Op>
void scatter_into_table(const context& ctx, const Values& values, const Keys& keys, index_t bins,
                        const tensor_view<Cell, 2>& table, const key_slots& slots, const Op& op) {
  const auto columns = static_cast<int>(lesser<index_t>(values.extent(1), aggregated_threads));
  const update_layout layout{columns, aggregated_threads / columns};
  const auto kernel = scatter_aggregated<Values, Keys, Cell, Op>;
  // Each block takes a short stretch of rows, so that keys which are common only there get entries.
  constexpr index_t most_spans_each = 8;
  const index_t n = values.extent(0),
                for_each_block = ceil_div(n, detail::resident_blocks(kernel, aggregated_threads));
  const int rows_each =
      layout.span() *
      static_cast<int>(lesser(ceil_div(for_each_block, layout.span()), most_spans_each));
  detail::enqueue(
      ctx, {.name = "scatter_aggregated", .dependent_launch = true},
      {{ceil_div(n, rows_each), ceil_div<index_t>(values.extent(1), columns)}, aggregated_threads},
      kernel, cb::transposed(values), cb::transposed(keys), bins, layout, rows_each, table, slots,
      op, identity_of<Op, Cell>());
}

template <class X, class BinOf>
struct bin_of_sample {
  flat<X> samples;
  BinOf bin_of;

  CB_HOST_DEVICE index_t operator()(index_t i) const { return bin_of(samples[i]); }
};

/// A histogram is a scatter of ones.
template <class X, class Count, class BinOf>
void count_as_scatter(const context& ctx, const X& x, const tensor_view<Count, 1>& counts,
                      const BinOf& bin_of) {
  const coords<2> column{x.size(), 1};
  detail::clear_counts(ctx, counts);
  detail::scatter_into_table(
      ctx, detail::repeated(Count{1}, column),
      detail::apply_lazily(bin_of_sample<X, BinOf>{flat(x), bin_of}, coordinate(column, 0)),
      counts.size(),
      tensor_view<Count, 2>(counts.data(), {counts.size(), 1}, {counts.stride(0), 0}),
      key_slots{counts.size()}, plus{});
}

}  // namespace detail
}  // namespace cb
