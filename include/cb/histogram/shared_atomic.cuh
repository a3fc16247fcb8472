// Privatisation: each block keeps its own bins in shared memory, where block-scope atomics are
// cheap and meet only its own threads. It adds them to the output once, at the end.
#pragma once

#include <cb/histogram/algorithm.cuh>
#include <cb/simt/tile.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int histogram_loads = 4;

template <int Width, class X, class Count, class BinOf>
static __global__ void __launch_bounds__(max_block_threads)
    histogram_shared_atomic(flat<X> x, tensor_view<Count, 1> counts, BinOf bin_of) {
  auto* const own = dynamic_shared<unsigned>();
  const int bins = static_cast<int>(counts.size());
  for (int bin = thread_x(); bin < bins; bin += threads_in_block()) own[bin] = 0;
  __syncthreads();

  // A branch round each addition would cost more than to count outliers in bin 0, and take them
  // out.
  unsigned outliers = 0;
  const auto count = [&](const value_t<X>& sample) {
    const auto bin = static_cast<int>(bin_of(sample));
    // Not `atomic_ref`, which hides that the address is shared: knowing that, the hardware merges a
    // warp's increments of one bin, and skewed data costs no more than even.
    atomicAdd(own + greater(bin, 0), 1U);
    outliers += bin < 0 ? 1 : 0;
  };
  detail::for_each_tile<Width, histogram_loads>(
      x, blockIdx.x, gridDim.x, blockDim.x,
      [&](const auto& /*tile*/, const auto& values) {
        CB_UNROLL
        for (int e = 0; e < histogram_loads * Width; ++e) count(values[e / Width][e % Width]);
      },
      [&](index_t i) { count(x[i]); });
  if (outliers > 0) atomicSub(own, outliers);
  __syncthreads();

  for (int bin = thread_x(); bin < bins; bin += threads_in_block())
    if (own[bin] != 0)
      detail::atomic_combine<cuda::thread_scope_device>(counts(bin), static_cast<Count>(own[bin]),
                                                        plus{});
}

/// A bin of a block's own. An operator has no identity to start it from, so the first value to come
/// fills it.
template <class T>
struct private_bin {
  T value;
  unsigned filled;
};

template <class Updates, class T, class Combine>
static __global__ void __launch_bounds__(max_block_threads)
    scatter_shared_atomic(Updates all, tensor_view<T, 2> out, Combine combine_into) {
  constexpr auto block = cuda::thread_scope_block;
  auto* const own = dynamic_shared<private_bin<T>>();
  const int bins = static_cast<int>(out.size()), columns = static_cast<int>(out.extent(1));
  for (int bin = thread_x(); bin < bins; bin += threads_in_block()) own[bin].filled = 0;
  __syncthreads();

  for (const index_t first :
       stepping(index_t{blockIdx.x} * blockDim.x, all.size(), threads_in_grid())) {
    private_bin<T>* pending = nullptr;
    pack<T, 1> mine;
    if (first + thread_x() < all.size()) {
      all.apply(first + thread_x(), [&](index_t row, index_t column, const T& value) {
        private_bin<T>& bin = own[row * columns + column];
        mine.set(0, value);
        if (cuda::atomic_ref<unsigned, block>(bin.filled)
                .exchange(1, cuda::std::memory_order_relaxed) != 0)
          pending = &bin;
        if (pending == nullptr) bin.value = value;
      });
    }
    __syncthreads();  // every bin that a thread found filled now has its value
    if (pending != nullptr) detail::atomic_combine<block>(pending->value, mine[0], combine_into.op);
  }
  __syncthreads();

  for (int bin = thread_x(); bin < bins; bin += threads_in_block())
    if (own[bin].filled != 0) combine_into(out(bin / columns, bin % columns), own[bin].value);
}

template <class Bin>
bool fits_shared(index_t bins) {
  return bins <= static_cast<index_t>(device_info().shared_bytes_per_block / sizeof(Bin));
}

/// One block for each that the device holds at once, since each pays for clearing and adding its
/// bins.
template <class Bin, class... Params>
config privatised(const context& ctx, void (*kernel)(Params...), index_t bins, index_t work,
                  int threads) {
  ctx.supports(fits_shared<Bin>(bins), "via::shared_atomic has no room for ", bins,
               " bins in shared memory");
  const std::size_t bytes = static_cast<std::size_t>(bins) * sizeof(Bin);

  return {clamp(ceil_div(work, threads), 1, detail::resident_blocks(kernel, threads, bytes)),
          threads, bytes};
}

}  // namespace detail

template <>
struct rung<algorithm::histogram, tag::shared_atomic> {
  template <class X, class Count, class BinOf>
  static void run(const context& ctx, const X& x, const tensor_view<Count, 1>& counts,
                  const BinOf& bin_of) {
    using namespace detail;
    constexpr int width = pack_width<X>;
    const auto kernel = detail::packable_flat<width>(x)
                            ? histogram_shared_atomic<width, X, Count, BinOf>
                            : histogram_shared_atomic<1, X, Count, BinOf>;
    config shape = detail::privatised<unsigned>(
        ctx, kernel, counts.size(), x.size() / (histogram_loads * width), ctx.threads_or(512));
    shape.grid.x = greater(shape.grid.x, x.size() / INT32_MAX + 1);  // a block counts in 32 bits
    detail::clear_counts(ctx, counts);
    detail::enqueue(ctx, {"histogram_shared_atomic"}, shape, kernel, flat(x), counts, bin_of);
  }
};

template <>
struct rung<algorithm::scatter_reduce, tag::shared_atomic> {
  template <class Values, class Keys, class T, class Op>
  static void run(const context& ctx, const Values& values, const Keys& keys,
                  const tensor_view<T, 2>& out, const Op& op) {
    using namespace detail;
    ctx.supports(word_sized<T>, "via::shared_atomic takes aligned values of 4 or 8 bytes");
    if constexpr (word_sized<T>)
      detail::with_updates(
          ctx, values, keys, out, op,
          [&]<class Updates, class Combine>(const Updates& all, const Combine& combine) {
            const auto kernel = scatter_shared_atomic<Updates, T, Combine>;
            detail::enqueue(ctx, {"scatter_shared_atomic"},
                            detail::privatised<private_bin<T>>(
                                ctx, kernel, out.size(), values.size() / 16, ctx.threads_or(256)),
                            kernel, all, out, combine);
          });
  }
};

}  // namespace cb
