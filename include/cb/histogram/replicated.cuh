// Threads that update one bin at once must retry, and with few keys nearly all do. So a block keeps
// as many copies of its bins as it has room for, at best one for each thread, and merges them at
// the end. The copies of a bin are neighbours, which puts a warp's lanes in different banks.
#pragma once

#include <cb/histogram/private_bins.cuh>

#include <limits>

namespace CB_LOCAL cb {
namespace detail {

/// Whether bins can start from an identity, and so need no flag to say that they are empty.
template <class Op, class T>
concept has_known_identity = scales_atomically<Op, T> && std::is_arithmetic_v<T>;

template <class Op, class T>
constexpr T identity_of() {
  using limits = std::numeric_limits<T>;
  if (boils_down_to<Op, plus>) return T{0};
  if constexpr (limits::has_infinity) {
    return boils_down_to<Op, minimum> ? limits::infinity() : -limits::infinity();
  } else {
    return boils_down_to<Op, minimum> ? limits::max() : limits::lowest();
  }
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

/// One column of the values, beside the keys.
template <class Values, class Keys>
struct keyed_column {
  struct value_type {
    value_t<Keys> key;
    value_t<Values> value;
  };
  const Values& values;
  const Keys& keys;
  index_t column;

  __device__ value_type operator[](index_t row) const {
    return {keys(row, 0), values(row, column)};
  }
};

template <class Values, class Keys, class T, class Op>
static __global__ void __launch_bounds__(replication::threads)
    scatter_replicated(Values values, Keys keys, tensor_view<T, 2> out, Op op, T identity,
                       replication plan) {
  const int rows = plan.rows(), row = thread_x() / plan.columns, copies = 1 << plan.log_copies;
  const int bins = static_cast<int>(out.extent(0)), pitch = copies * plan.columns;
  const index_t column = index_t{blockIdx.y} * plan.columns + thread_x() % plan.columns;
  const bool takes_part = row < rows && column < out.extent(1);
  T* const own = dynamic_shared<T>() + thread_x() % plan.columns;
  const auto bin = [&](int key, int copy) -> T& { return own[key * pitch + copy * plan.columns]; };

  for (int i = thread_x(); i < bins * pitch; i += plan.threads) dynamic_shared<T>()[i] = identity;
  __syncthreads();

  const auto for_each_update = [&](auto update) {
    detail::visit_elements<8>(
        keyed_column<Values, Keys>{values, keys, column}, index_t{blockIdx.x} * rows + row,
        values.extent(0), index_t{gridDim.x} * rows, [&](index_t /*i*/, const auto& next) {
          const auto key = static_cast<index_t>(next.key);
          if (key >= 0 && key < bins)
            update(bin(static_cast<int>(key), row & (copies - 1)), next.value);
        });
  };
  if (takes_part && copies == rows) {  // no thread shares its copy
    for_each_update([&](T& place, const T& value) {
      place = detail::convert<T>(detail::call_functor(op, place, value));
    });
  } else if (takes_part) {
    for_each_update([&](T& place, const T& value) {
      // Unlike `atomic_ref`, `atomicAdd` lets the compiler see that the address is shared.
      if constexpr (std::floating_point<T> && boils_down_to<Op, plus>)
        atomicAdd(&place, value);
      else
        detail::atomic_combine<cuda::thread_scope_block>(place, value, op);
    });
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
    if (bin(key, 0) != identity)
      detail::atomic_combine<cuda::thread_scope_device>(out(key, column), bin(key, 0), op);
}

template <class Values, class Keys, class T, class Op>
void scatter_into_copies(const context& ctx, const Values& values, const Keys& keys,
                         const tensor_view<T, 2>& out, const Op& op, const replication& plan) {
  const auto kernel = scatter_replicated<Values, Keys, T, Op>;
  const index_t blocks = values.extent(0) / greater(out.extent(0), 8 * plan.rows());
  detail::enqueue(
      ctx, {"scatter_replicated", {index_t{1} << plan.log_copies, out.extent(0), plan.columns}},
      detail::privatised<T>(kernel, out.extent(0) * plan.columns << plan.log_copies,
                            blocks * plan.threads, plan.threads,
                            ceil_div(out.extent(1), plan.columns)),
      kernel, values, keys, out, op, identity_of<Op, T>(), plan);
}

}  // namespace detail
}  // namespace cb
