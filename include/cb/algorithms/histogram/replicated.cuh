// Threads that update one bin at once must retry, and with few keys nearly all do. So a block keeps
// as many copies of its bins as it has room for, at best one for each thread, and merges them at
// the end. The copies of a bin are neighbours, which puts a warp's lanes in different banks.
#pragma once

#include <cb/algorithms/histogram/private_bins.cuh>
#include <cb/algorithms/histogram/updates.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <word_sized T>
__device__ bool same_bits(const T& a, const T& b) {
  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> bits[2];
  memcpy(&bits[0], &a, sizeof(T));
  memcpy(&bits[1], &b, sizeof(T));
  return bits[0] == bits[1];
}

/// A block takes `columns` of the output, and each thread keeps to one of them.
struct replication {
  static constexpr int threads = max_block_threads;
  int columns = 0, log_copies = 0;

  /// It has no columns if too few fit to make a sector.
  template <class T>
  explicit replication(const tensor_view<T, 2>& out) {
    const auto room = lesser<index_t>(bins_that_fit<T>() / out.extent(0), threads);
    if (room < lesser(out.extent(1), 8)) return;
    columns =
        static_cast<int>(out.extent(1) <= room ? out.extent(1) : power_of_two_above(room + 1) / 2);
    log_copies = log2_of(static_cast<int>(room) / columns);
  }

  /// That a block's threads cover at once.
  CB_HOST_DEVICE int rows() const { return threads / columns; }
};

/// `values` and `keys` are transposed. `out` has the values' type, or is a table of wider sums.
template <class Values, class Keys, class Cell, class Op, class T = value_t<Values>>
static __global__ void __launch_bounds__(replication::threads)
    scatter_replicated(Values values, Keys keys, tensor_view<Cell, 2> out, Op op, T identity,
                       replication plan) {
  const update_layout layout{plan.columns, plan.rows()};
  const int rows = layout.rows, row = layout.own_row(), copies = 1 << plan.log_copies;
  const int bins = static_cast<int>(out.extent(0)), pitch = copies * plan.columns;
  const index_t column = layout.column();
  const bool takes_part = row < rows && column < out.extent(1);
  T* const own = dynamic_shared<T>() + layout.own_column();
  const auto bin = [&](int key, int copy) -> T& { return own[key * pitch + copy * plan.columns]; };

  for (int i = thread_x(); i < bins * pitch; i += plan.threads) dynamic_shared<T>()[i] = identity;
  __syncthreads();
  wait_for_previous_kernel();
  let_next_kernel_start();

  const auto update_alone = [&](int key, const T& value) {
    T& place = bin(key, row);
    place = detail::combined(op, place, value);
  };
  const auto update_shared = [&](int key, const T& value) {
    detail::combine_in_shared(bin(key, row & (copies - 1)), value, op);
  };
  const stepping tops(index_t{blockIdx.x} * layout.span(), values.extent(1),
                      index_t{gridDim.x} * layout.span());
  if (copies == rows) {
    detail::for_each_update<sharing::none>(values, keys, bins, layout, tops, op, update_alone);
  } else if (pitch >= warp_size) {
    detail::for_each_update<sharing::other_warps>(values, keys, bins, layout, tops, op,
                                                  update_shared);
  } else {
    detail::for_each_update<sharing::own_warp>(values, keys, bins, layout, tops, op, update_shared);
  }
  __syncthreads();

  // A tree merges the copies into the first.
  for (int log_half = plan.log_copies - 1; log_half >= 0; --log_half) {
    for (int i = row; takes_part && i < bins << log_half; i += rows) {
      const int key = i >> log_half, copy = i - (key << log_half);
      bin(key, copy) = detail::convert<T>(
          detail::call_functor(op, bin(key, copy), bin(key, copy + (1 << log_half))));
    }
    __syncthreads();
  }
  for (int key = row; takes_part && key < bins; key += rows)
    if (!detail::same_bits(bin(key, 0), identity))
      detail::atomic_combine<cuda::thread_scope_device>(out(key, column),
                                                        static_cast<Cell>(bin(key, 0)), op);
}

template <class Values, class Keys, class Cell, class Op>
void scatter_into_copies(const context& ctx, const Values& values, const Keys& keys,
                         const tensor_view<Cell, 2>& out, const Op& op, const replication& plan) {
  using T = value_t<Values>;
  const auto kernel = scatter_replicated<Values, Keys, Cell, Op>;
  const index_t blocks =
      values.extent(0) / greater(out.extent(0), update_layout::batch * plan.rows());
  config shape = detail::privatised<T>(kernel, out.extent(0) * plan.columns << plan.log_copies,
                                       blocks * plan.threads, plan.threads,
                                       ceil_div(out.extent(1), plan.columns));
  // Each copy of a bin is a serial sum. If that would be too long, more waves of blocks share it.
  if constexpr (std::same_as<T, float> && boils_down_to<Op, plus>)
    shape.grid.x *=
        ceil_div(values.extent(0), shape.grid.x * (longest_serial_sum << plan.log_copies));
  detail::enqueue(ctx,
                  {.name = "scatter_replicated",
                   .tile = {index_t{1} << plan.log_copies, out.extent(0), plan.columns},
                   .dependent_launch = true},
                  shape, kernel, cb::transposed(values), cb::transposed(keys), out, op,
                  identity_of<Op, T>(), plan);
}

}  // namespace detail
}  // namespace cb
