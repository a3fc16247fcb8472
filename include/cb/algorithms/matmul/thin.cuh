// A product with a short side would leave any tile nearly empty. It is really a few dot products,
// an outer product or a batch of small matrices, and memory sets its speed. So each thread takes a
// few results of any matrix of the batch, and reads its operands straight from global memory: what
// threads share, the L1 cache holds. If k is long, threads and then blocks spread along it, as a
// reduction's do.
#pragma once

#include <cb/algorithms/matmul/destination.cuh>
#include <cb/algorithms/matmul/thin_plan.cuh>
#include <cb/tile/matrix/line_loader.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// One thread's sums.
template <class Math>
class thin_sums {
  using accumulator = typename Math::accumulator;

 public:
  static constexpr int rows = thin_rows, columns = sums_in_vector<accumulator>;

  __device__ explicit thin_sums(const Math& math) : math_(math) {
    CB_UNROLL
    for (int e = 0; e < rows * columns; ++e) sums_.set(e, math.zero());
  }

  /// Adds the terms from `first` to `last`, of which it takes `thin_depth` out of every `step`.
  template <class A, class B>
  __device__ __forceinline__ void add_terms(const A& a, const B& b, int first, int last, int step) {
    const auto prepare = [&](const auto& x) { return math_.prepare(x); };
    int l = first;
    CB_UNROLL_BY(1)
    for (; l + thin_depth <= last; l += step)
      add(a.template load<thin_depth>(l, prepare), b.template load<thin_depth>(l, prepare));
    CB_UNROLL_BY(1)
    for (; l < last; ++l) add(a.template load<1>(l, prepare), b.template load<1>(l, prepare));
  }

  /// Leaves the totals of the threads that share these results in the first of them.
  __device__ void add_sharers(const thin_plan& plan) {
    constexpr int warp_bits = log2_of(warp_size);
    CB_UNROLL_BY(1)
    for (int bit = plan.lowest_bit; bit < lesser(plan.lowest_bit + plan.lane_bits, warp_bits);
         ++bit) {
      CB_UNROLL
      for (int e = 0; e < rows * columns; ++e)
        sums_.set(e, math_.semiring.add(sums_[e], detail::shuffle_down(sums_[e], 1 << bit)));
    }
    if (plan.lane_bits <= warp_bits) return;

    __shared__ shared_array<register_array<accumulator, rows * columns>, thin_threads / warp_size>
        of_warp;
    const int warp = thread_x() / warp_size;
    if (lane() == 0) ::new (static_cast<void*>(&of_warp[warp])) auto(sums_);
    __syncthreads();
    if (plan.rank() != 0) return;
    CB_UNROLL_BY(1)
    for (int other = 1; other < 1 << (plan.lane_bits - warp_bits); ++other) {
      CB_UNROLL
      for (int e = 0; e < rows * columns; ++e)
        sums_.set(e, math_.semiring.add(sums_[e], of_warp[warp + other][e]));
    }
  }

  /// Registers can't be indexed at run time, so at an edge the sums move up or left past the first.
  template <class Output>
  __device__ __forceinline__ void store(const Output& out, index_t batch, const line_set& down,
                                        const line_set& across, bool in_vectors) {
    const coords<3> corner{batch, down.first, across.first};
    if (across.count == columns)
      return store_columns(out, vector_grid<1, 1, columns>{corner, down.apart, 0, across.apart},
                           down.count, in_vectors);
    vector_grid<1, 1, 1> column{corner, down.apart};
    CB_UNROLL_BY(1)
    for (int left = across.count; left > 0; --left, column.first[2] += across.apart) {
      store_columns(out, column, down.count, /*in_vectors=*/false);
      CB_UNROLL
      for (int e = 0; e + 1 < rows * columns; ++e) sums_.set(e, sums_[e + 1]);
    }
  }

 private:
  template <class OfA, class OfB>
  __device__ __forceinline__ void add(const OfA& a, const OfB& b) {
    CB_UNROLL
    for (int l = 0; l < OfA::size; ++l) {
      CB_UNROLL
      for (int e = 0; e < rows * columns; ++e)
        sums_.set(e, math_.step(sums_[e], a[l][e / columns], b[l][e % columns]));
    }
  }

  /// The first `Width` columns.
  template <class Output, int Width>
  __device__ __forceinline__ void store_columns(const Output& out,
                                                const vector_grid<1, 1, Width>& place, int count,
                                                bool in_vectors) const {
    using vector = register_array<accumulator, Width>;
    auto left = detail::make_array<vector, rows>([&](int i) {
      return detail::make_array<accumulator, Width>(
          [&](int j) { return math_.settle(sums_[i * columns + j]); });
    });
    detail::store_down<rows>(out, place, count, in_vectors, [&](int /*row*/, auto taken) {
      const auto first = detail::make_array<vector, taken.value>([&](int i) { return left[i]; });
      CB_UNROLL
      for (int i = taken.value; i < rows; ++i) left.set(i - taken.value, left[i]);
      return first;
    });
  }

  const Math& math_;
  register_array<accumulator, rows * columns> sums_;
};

/// `a` is (batches, m, k) and `b` is (batches, n, k). The grid's y counts the slices of k.
template <class A, class B, class Math, class Destination>
static __global__ void __launch_bounds__(thin_threads, thin_blocks<typename Math::accumulator>)
    matmul_thin(A a, B b, Math math, Destination to, thin_plan plan) {
  using sums = thin_sums<Math>;
  const int share = plan.share(), rank = plan.rank();
  const coords<3, int> at = plan.coordinates_of(lesser(share, plan.shares - 1));
  const line_set down = plan.down.lines_of(at[1], sums::rows, a.extent(1)),
                 across = plan.across.lines_of(at[2], sums::columns, b.extent(1));
  const line_loader<A, sums::rows> of_a(a, at[0], down, plan.down.vectors);
  const line_loader<B, sums::columns> of_b(b, at[0], across, plan.across.vectors);
  const int first = static_cast<int>(blockIdx.y) * plan.slice_length;
  wait_for_previous_kernel();
  let_next_kernel_start();

  sums mine(math);
  mine.add_terms(of_a, of_b, first + rank * thin_depth,
                 first + lesser(plan.slice_length, static_cast<int>(a.extent(2)) - first),
                 thin_depth << plan.lane_bits);
  if constexpr (adds_in_any_order<decltype(Math::semiring), typename Math::accumulator>)
    mine.add_sharers(plan);
  if (share >= plan.shares || rank != 0) return;
  to.deliver([&](const auto& out) {
    mine.store(out, blockIdx.y * a.extent(0) + at[0], down, across, plan.stores_vectors);
  });
}

/// Threads are counted in 32 bits.
inline constexpr index_t most_thin_results = 1 << 30;

/// Both operands must suit the `line_loader`.
template <class Product>
void multiply_thin(const context& ctx, const Product& p) {
  using accumulator = typename Product::accumulator;
  using semiring = decltype(p.math.semiring);
  using partials_type = partial_sums<accumulator>;
  constexpr int columns = thin_sums<typename Product::math_type>::columns;
  const auto b = cb::transposed(p.b);
  const thin_plan plan(detail::size_of(p), detail::thin_operand_of<thin_rows>(p.a),
                       detail::thin_operand_of<columns>(b),
                       p.out.n() % columns == 0 && detail::takes_vector_grids<columns>(p.out.c),
                       adds_in_any_order<semiring, accumulator>);

  const bool is_final = plan.slices == 1 && !Product::reduces_rows;
  const coords<3> shape = p.out.c.shape().with(0, plan.slices * p.out.batches());
  const scratch<accumulator> storage(ctx, is_final ? 0 : shape.product());
  const partials_type partials{detail::row_major(storage.data(), shape), {}};
  const auto to = [&] {
    if constexpr (Product::reduces_rows) {
      return destination<partials_type, partials_type>{partials, partials, false};
    } else {
      return destination<decltype(p.out), partials_type>{p.out, partials, is_final};
    }
  }();
  detail::enqueue(ctx,
                  {.name = "matmul_thin",
                   .tile = {thin_rows, columns},
                   .slices = plan.slices,
                   .dependent_launch = true},
                  {{plan.blocks(), plan.slices}, thin_threads}, matmul_thin, p.a, b, p.math, to,
                  plan);
  if (!is_final)
    detail::reduce_split_k_slices<semiring, accumulator>(ctx, p.math.semiring, storage.data(),
                                                         plan.slices, p.out);
}

}  // namespace detail
}  // namespace cb
