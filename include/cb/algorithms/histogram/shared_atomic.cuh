// Privatisation: each block keeps its own bins in shared memory, where block-scope atomics are
// cheap and meet only its own threads. It adds them to the output once, at the end.
#pragma once

#include <cb/algorithms/histogram/private_bins.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// If one block has no room for all the bins, each row of the grid counts a part of them. They all
/// read the same samples at about the same time, so only the first waits for memory.
template <class Samples, class Count, class BinOf>
static __global__ void __launch_bounds__(max_block_threads)
    histogram_shared_atomic(Samples samples, tensor_view<Count, 1> counts, BinOf bin_of) {
  auto* const own = dynamic_shared<unsigned>();
  const unsigned in_part = ceil_div(static_cast<unsigned>(counts.size()), gridDim.y),
                 first = blockIdx.y * in_part;
  const unsigned bins = lesser(in_part, static_cast<unsigned>(counts.size()) - first);
  for (unsigned bin = threadIdx.x; bin <= bins; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  wait_for_previous_kernel();
  let_next_kernel_start();

  // A branch round each addition would cost more than to count all other samples in a spare bin.
  samples.for_each([&](const auto& sample) {
    // Not `atomic_ref`, which hides that the address is shared: knowing that, the hardware merges a
    // warp's increments of one bin, and skewed data costs no more than even.
    atomicAdd(own + lesser(static_cast<unsigned>(bin_of(sample)) - first, bins), 1U);
  });
  __syncthreads();

  for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x)
    if (own[bin] != 0)
      detail::atomic_combine<cuda::thread_scope_device>(counts(first + bin),
                                                        static_cast<Count>(own[bin]), plus{});
}

inline index_t parts_for(index_t bins) { return ceil_div(bins, bins_that_fit<unsigned>() - 1); }

template <class X, class Count, class BinOf>
void count_in_parts(const context& ctx, const X& x, const tensor_view<Count, 1>& counts,
                    const BinOf& bin_of) {
  const index_t parts = parts_for(counts.size()), bins = ceil_div(counts.size(), parts) + 1;
  const bool fills_multiprocessor = 2 * bins > bins_that_fit<unsigned>();
  detail::count_in_private_bins(
      ctx, "histogram_shared_atomic", x, counts, bin_of,
      []<class Samples>(const Samples& /*samples*/) {
        return histogram_shared_atomic<Samples, Count, BinOf>;
      },
      bins, ctx.threads_or(fills_multiprocessor ? 1024 : 512), parts);
}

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
    register_array<T, 1> mine;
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
void require_room(const context& ctx, index_t bins) {
  ctx.supports(bins <= bins_that_fit<Bin>(), "via::shared_atomic has no room for ", bins,
               " bins in shared memory");
}

}  // namespace detail

template <>
struct rung<algorithm::histogram, tag::shared_atomic> {
  template <class X, class Count, class BinOf>
  static void run(const context& ctx, const X& x, const tensor_view<Count, 1>& counts,
                  const BinOf& bin_of) {
    detail::require_room<unsigned>(ctx, counts.size());
    detail::count_in_parts(ctx, x, counts, bin_of);
  }
};

template <>
struct rung<algorithm::scatter_reduce, tag::shared_atomic> {
  template <class Values, class Keys, class T, class Op>
  static void run(const context& ctx, const Values& values, const Keys& keys,
                  const tensor_view<T, 2>& out, const Op& op) {
    using namespace detail;
    ctx.supports(word_sized<T>, "via::shared_atomic takes aligned values of 4 or 8 bytes");
    detail::require_room<private_bin<T>>(ctx, out.size());
    if constexpr (word_sized<T>)
      detail::with_updates(
          ctx, values, keys, out, op,
          [&]<class Updates, class Combine>(const Updates& all, const Combine& combine) {
            const auto kernel = scatter_shared_atomic<Updates, T, Combine>;
            detail::enqueue(ctx, {"scatter_shared_atomic"},
                            detail::privatised<private_bin<T>>(
                                kernel, out.size(), values.size() / 16, ctx.threads_or(256)),
                            kernel, all, out, combine);
          });
  }
};

}  // namespace cb
