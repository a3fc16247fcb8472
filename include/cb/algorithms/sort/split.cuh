// A radix sort from scans, after Blelloch. For each bit of the keys, from the lowest, the entries
// that have a 0 go ahead of those with a 1, and both keep their order. An entry's new place follows
// from how many zeros come before it, which is a scan.
#pragma once

#include <cb/algorithms/sort/entries.cuh>
#include <cb/tile/warp_scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A scan in two levels.
struct zero_counts {
  index_t *in_block, *before_block;
  int threads;

  /// How many of the entries before that one have a zero.
  __device__ index_t before(index_t position) const {
    return position == 0 ? 0 : before_block[(position - 1) / threads] + in_block[position - 1];
  }
};

template <class Order, class T>
__device__ bool has_zero(const sort_entry<T>& entry, int bit) {
  return (Order::key_of(entry.element.value) >> bit & 1) == 0;
}

template <class Order, class T>
static __global__ void __launch_bounds__(max_block_threads)
    count_zeros(const sort_entry<T>* entries, index_t count, int bit, zero_counts zeros) {
  const index_t position = thread_in_grid();
  const bool is_zero = position < count && detail::has_zero<Order>(entries[position], bit);
  zeros.in_block[position] = cb::block_scan(is_zero ? 1 : 0, plus{});
}

/// One block scans the blocks' totals.
template <class Counts>
static __global__ void __launch_bounds__(max_block_threads)
    add_up_blocks(Counts zeros, index_t blocks) {
  index_t carried = 0;
  for (index_t first = 0; first < blocks; first += blockDim.x) {
    const index_t block = first + threadIdx.x,
                  own = block < blocks ? zeros.in_block[(block + 1) * zeros.threads - 1] : 0,
                  up_to_own = cb::block_scan(own, plus{});
    if (block < blocks) zeros.before_block[block] = carried + up_to_own - own;
    carried += cb::block_reduce(own, plus{});
  }
}

template <class Order, class T>
static __global__ void __launch_bounds__(max_block_threads)
    sort_split(const sort_entry<T>* from, index_t count, int bit, zero_counts zeros,
               sort_entry<T>* to) {
  const index_t position = thread_in_grid();
  if (position >= count) return;
  const sort_entry<T> entry = from[position];
  const index_t start = entry.line.start, end = start + entry.line.length;
  const index_t place = detail::has_zero<Order>(entry, bit)
                            ? start + zeros.before(position) - zeros.before(start)
                            : position + zeros.before(end) - zeros.before(position);
  to[clamped<index_t>(place, 0, count - 1)] = entry;  // bad offsets may make lines overlap
}

}  // namespace detail

template <>
struct rung<algorithm::sort, tag::split> {
  template <class Lines, class Order>
  static void run(const context& ctx, const Lines& lines, const Order& /*order*/) {
    using namespace detail;
    using T = typename Lines::element;
    ctx.supports(orders_by_key<Order, T>,
                 "via::split takes real numbers of up to 64 bits, and no comparator");
    if constexpr (orders_by_key<Order, T>) {
      const int threads = ctx.threads_or(256);
      detail::sort_as_entries(ctx, lines, [&](auto* from, auto* to, index_t count) {
        const auto blocks = ceil_div<index_t>(count, threads);
        const scratch<index_t> memory(ctx, blocks * (threads + 1));
        const zero_counts zeros{memory.data() + blocks, memory.data(), threads};
        set_bytes(ctx, to, 0, count * sizeof(*to));  // with bad offsets, a pass may leave gaps
        for (int bit = 0; bit < 8 * int{sizeof(T)}; ++bit, std::swap(from, to)) {
          const sort_entry<T>* const entries = from;
          detail::enqueue(ctx, {"count_zeros"}, {blocks, threads}, count_zeros<Order, T>, entries,
                          count, bit, zeros);
          detail::enqueue(ctx, {"add_up_blocks"}, {1, threads}, add_up_blocks, zeros, blocks);
          detail::enqueue(ctx, {"sort_split"}, {blocks, threads}, sort_split<Order, T>, entries,
                          count, bit, zeros, to);
        }
        return from;
      });
    }
  }
};

}  // namespace cb
