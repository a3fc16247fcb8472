// With one row in a, as when a language model makes a token, each element of b is used once. Tiles
// gain nothing, and a small product's time is mostly latency. So these kernels read b straight into
// registers, and one block finishes each sum, with no second launch.
#pragma once

#include <cb/algorithms/matmul/algorithm.cuh>
#include <cb/algorithms/matmul/schedule.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/warp.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int by_columns_threads = 64, most_by_rows_threads = 512, one_row_loads = 8;

/// A block's threads stand in groups, each of which reads neighbouring vectors of b.
struct one_row_plan {
  divisor<int> strips;  // of columns, in each matrix
  int log_lanes;        // of a group
  int prefetched;       // how much of k to ask the L2 cache for, while the kernel ahead still runs

  __device__ int lanes() const { return 1 << log_lanes; }
  __device__ int rank() const { return thread_x() & (lanes() - 1); }
  __device__ int group() const { return thread_x() >> log_lanes; }
  __device__ int groups() const { return static_cast<int>(blockDim.x) >> log_lanes; }
};

/// For a K-major b: a group runs down a few columns.
template <class Product>
static __global__ void __launch_bounds__(by_columns_threads, 16)
    matmul_row_by_columns(Product p, one_row_plan plan) {
  using T = typename Product::b_element;
  constexpr int width = widest_access / sizeof(T), each = one_row_loads;
  const auto [batch, strip] = plan.strips.split(block_x());
  const int k = static_cast<int>(p.k()), n = static_cast<int>(p.out.n());
  const int first = strip * each * plan.groups() + plan.group(), step = plan.lanes() * width;
  const T* const row = &p.a(batch, 0, 0);
  const T* const corner = &p.b(batch, 0, 0);
  const auto column = [&](int c) {
    return corner + lesser(first + c * plan.groups(), n - 1) * p.b.stride(2);
  };
  for (int l = plan.rank() * width; l < plan.prefetched; l += step) {
    CB_UNROLL
    for (int c = 0; c < each; ++c) prefetch_to_l2(column(c) + l);
  }
  wait_for_previous_kernel();
  let_next_kernel_start();

  float sums[each] = {};
  CB_UNROLL_BY(1)
  for (int l = plan.rank() * width; l < k; l += step) {
    const auto of_a = detail::load_array<width>(row + l);
    const auto of_b = detail::make_array<register_array<T, width>, each>(
        [&](int c) { return detail::load_array<width>(column(c) + l); });
    CB_UNROLL
    for (int e = 0; e < each * width; ++e)
      sums[e % each] += float(of_a[e / each]) * float(of_b[e % each][e / each]);
  }

  // Lane c of the group takes column c through the epilogue.
  float mine = 0;
  CB_UNROLL
  for (int c = 0; c < each; ++c) {
    const float total = detail::shuffle_from(
        detail::reduce_lanes(sums[c], plus{}, plan.lanes(), plan.lanes()), lane() - plan.rank());
    if (c == plan.rank()) mine = total;
  }
  const int j = first + plan.rank() * plan.groups();
  if (plan.rank() < each && j < n) p.out.store(mine, batch, 0, j);
}

inline constexpr int most_lanes_along_row = 16;

/// For an MN-major b: the groups take the rows of a strip in turn.
template <class Product>
static __global__ void __launch_bounds__(most_by_rows_threads, 2)
    matmul_row_by_rows(Product p, one_row_plan plan) {
  using T = typename Product::b_element;
  constexpr int width = widest_access / sizeof(T), each = one_row_loads;
  __shared__ float of_warp[most_by_rows_threads / warp_size][most_lanes_along_row * width];
  const auto [batch, strip] = plan.strips.split(block_x());
  const int k = static_cast<int>(p.k()), n = static_cast<int>(p.out.n());
  const int left = strip * plan.lanes() * width, step = plan.groups();
  const T* const row = &p.a(batch, 0, 0);
  const T* const top = &p.b(batch, 0, lesser(left + plan.rank() * width, n - width));
  for (int l = plan.group(); l < plan.prefetched; l += step)
    prefetch_to_l2(top + l * p.b.stride(1));
  wait_for_previous_kernel();
  let_next_kernel_start();

  float sums[width] = {};
  for (int first = plan.group(); first < k; first += each * step) {
    register_array<T, each> of_a;
    register_array<register_array<T, width>, each> of_b;
    CB_UNROLL
    for (int s = 0; s < each; ++s) {
      const int l = first + s * step;
      of_a.set(s, l < k ? row[l] : T{});
      of_b.set(s, l < k ? detail::load_array<width>(top + l * p.b.stride(1))
                        : detail::make_array<T, width>([](int /*e*/) { return T{}; }));
    }
    CB_UNROLL
    for (int e = 0; e < each * width; ++e)
      sums[e % width] += float(of_a[e / width]) * float(of_b[e / width][e % width]);
  }

  for (int distance = plan.lanes(); distance < warp_size; distance *= 2) {
    CB_UNROLL
    for (float& sum : sums) sum += detail::shuffle_down(sum, distance);
  }
  CB_UNROLL
  for (int e = 0; e < width; ++e)
    if (lane() < plan.lanes()) of_warp[thread_x() / warp_size][lane() * width + e] = sums[e];
  __syncthreads();
  if (thread_x() >= lesser(plan.lanes() * width, n - left)) return;
  float total = 0;
  for (int warp = 0; warp < threads_in_block() / warp_size; ++warp)
    total += of_warp[warp][thread_x()];
  p.out.store(total, batch, 0, left + thread_x());
}

template <class Product, class T = typename Product::b_element>
concept may_be_one_row =
    Product::template is_plain<T> && std::same_as<single_t<T>, float> && !float8<T> &&
    !Product::reduces_rows && stored_matrices<decltype(Product::a)> &&
    stored_matrices<decltype(Product::b)>;

/// Past this size of b, TMA and split-K keep memory busier, unless the sums are short and many.
inline constexpr index_t most_one_row_bytes = 6 << 20;

inline bool one_row_pays(const product_size& size, index_t bytes, bool k_major) {
  const bool is_small = bytes <= most_one_row_bytes && size.k <= 4096;
  if (k_major) return size.k <= 1024 || (is_small && size.batches * size.n >= 512);
  const bool are_many = size.batches >= device_info().multiprocessors;
  return are_many ? size.k >= 128 && size.k <= 1024 : is_small;
}

/// Returns false if the product doesn't suit these kernels.
template <may_be_one_row Product>
bool multiply_one_row(const context& ctx, const Product& p) {
  constexpr int element_bytes = sizeof(typename Product::b_element),
                width = widest_access / element_bytes;
  const product_size size = detail::size_of(p);
  if (size.m > 1 || size.k < one_row_loads * width || size.n < 4 * width ||
      size.batches * size.n > INT32_MAX / 2)
    return false;
  const oriented b(cb::transposed(p.b));
  const index_t row_bytes = size.batches * size.n * element_bytes, bytes = row_bytes * size.k;
  if (!one_row_pays(size, bytes, b.k_major) || !detail::has_whole_vectors<width>(b.node) ||
      !(b.k_major ? detail::vectorizable<width>(p.a) : p.a.stride(2) == 1))
    return false;

  const index_t multiprocessors = device_info().multiprocessors;
  auto lanes = static_cast<int>(lesser<index_t>(power_of_two_above(b.node.extent(2) / width),
                                                b.k_major ? warp_size : most_lanes_along_row));
  int threads = b.k_major ? by_columns_threads : most_by_rows_threads / 2;
  const auto strips = [&] {
    return ceil_div<index_t>(size.n, b.k_major ? threads / lanes * one_row_loads : lanes * width);
  };
  const auto blocks = [&] { return size.batches * strips(); };
  index_t prefetched = bytes <= most_one_row_bytes ? size.k : 0;
  if (!b.k_major && blocks() <= 4 * multiprocessors) {
    // If the blocks are few, strips narrow down to a sector, and a long k gets more threads.
    while (blocks() < multiprocessors / 2 && lanes > 2) lanes /= 2;
    if (size.k * lanes > threads * one_row_loads / 2) threads = most_by_rows_threads;
    prefetched = lesser(size.k, 2 * most_one_row_bytes / row_bytes);
  }
  detail::enqueue(ctx,
                  {.name = b.k_major ? "matmul_row_by_columns" : "matmul_row_by_rows",
                   .dependent_launch = true},
                  {blocks(), threads},
                  b.k_major ? matmul_row_by_columns<Product> : matmul_row_by_rows<Product>, p,
                  one_row_plan{divisor<int>(static_cast<int>(strips())), log2_of(lanes),
                               static_cast<int>(prefetched)});
  return true;
}

}  // namespace detail
}  // namespace cb
