// `matmul_reduce` is a product with another kind of output: one that keeps only the reduction of
// each row. A warp reduces its strip of a row while that is still in registers (`strips.cuh`), and
// the kernel here reduces the strips' states, which are few.
#pragma once

#include <cb/algorithms/matmul/algorithm.cuh>
#include <cb/algorithms/matmul/gate.cuh>
#include <cb/core/operand/state.cuh>
#include <cb/tile/block.cuh>
#include <cb/tile/dependent_launch.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The source of a leaf that has a type and a shape, but nowhere to keep values.
template <class T>
struct unstored {
  using value_type = T;
  unstored operator+(index_t /*offset*/) const { return {}; }
};

/// `results` is (batches, m, 1), and stays whole when the product is done in pieces. A piece has
/// whole rows.
template <class Output, class Reducer, class Results>
struct reducing_output : Output {
  using state = reducer_state_t<Reducer, typename Output::stored>;
  static constexpr bool reduces_rows = true, is_mere_conversion = false;
  static constexpr bool reorders = commutes<Reducer, state>;

  Reducer reducer;
  Results results;

  reducing_output piece(const coords<3>& first, const coords<3>& shape) const {
    return {Output::piece(first, shape), reducer, results};
  }

  template <class Other>
  auto with_accumulator() const {
    auto elements = Output::template with_accumulator<Other>();
    return reducing_output<decltype(elements), Reducer, Results>{elements, reducer, results};
  }

  CB_HOST_DEVICE state lift(const typename Output::accumulator& sum, index_t batch, index_t i,
                            index_t j) const {
    return reducer.lift(this->finish(sum, batch, i, j), j);
  }

  CB_HOST_DEVICE void store_row(const state& total, index_t batch, index_t i) const {
    detail::store_result(results, coords<3>{this->origin[0] + batch, this->origin[1] + i, 0},
                         reducer, total);
  }
};

inline constexpr int row_threads = 256;

/// Each row has `count` states, `state_at(out, batch, i, number)`. `lanes` threads share it: part
/// of a warp, or the whole block.
template <class StateAt, class Output>
static __global__ void __launch_bounds__(row_threads)
    matmul_reduce_rows(StateAt state_at, index_t count, Output out, int lanes, gate only_if) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (!only_if.is_open()) return;
  const index_t row = thread_in_grid() >> log2_of(lanes), batch = row / out.m(), i = row % out.m();
  const int rank = thread_x() & (lanes - 1);
  const bool exists = batch < out.batches();

  // Lanes take turns if they may, which coalesces. Otherwise each takes one stretch.
  const index_t stretch = Output::reorders ? 1 : ceil_div(count, lanes);
  const index_t end = Output::reorders ? count : lesser((rank + 1) * stretch, count);
  running<typename Output::state> mine;
  for (index_t number = rank * stretch; exists && number < end;
       number += Output::reorders ? lanes : 1)
    mine.add(out.reducer, state_at(out, batch, i, number));

  const int busy = exists ? static_cast<int>(lesser(ceil_div(count, stretch), lanes)) : 0;
  const auto combine = detail::combiner_of(out.reducer);
  const auto total = lanes > warp_size ? detail::reduce_threads(mine.total(), combine, busy)
                                       : detail::reduce_lanes(mine.total(), combine, busy, lanes);
  if (exists && rank == 0) out.store_row(total, batch, i);
}

template <class StateAt, class Output>
void reduce_product_rows(const context& ctx, const StateAt& state_at, index_t count,
                         const Output& out, gate only_if = {}) {
  const index_t rows = out.batches() * out.m();
  const bool by_blocks =
      count > longest_serial_sum || (count > row_threads && rows * warp_size < resident_threads());
  const index_t to_fill = greater(count / 8, lesser(count, resident_threads() / rows));
  const int lanes =
      by_blocks ? row_threads : 1 << log2_of(static_cast<int>(clamped(to_fill, 1, warp_size)));
  detail::enqueue(ctx, {.name = "matmul_reduce_rows", .dependent_launch = true},
                  {ceil_div(rows * lanes, row_threads), row_threads}, matmul_reduce_rows, state_at,
                  count, out, lanes, only_if);
}

/// Each element of the product, worked out where it is wanted. This needs no scratch.
template <class Product>
struct state_of_dot {
  Product p;

  template <class Output>
  __device__ typename Output::state operator()(const Output& out, index_t batch, index_t i,
                                               index_t j) const {
    return out.lift(p.dot(batch, i, j), batch, i, j);
  }
};

/// Each element from its slices' sums, (slices, batches, m, n).
template <class Semiring, class Accumulator>
struct state_of_slices {
  Semiring semiring;
  tensor_view<const Accumulator, 4> sums;

  template <class Output>
  __device__ typename Output::state operator()(const Output& out, index_t batch, index_t i,
                                               index_t j) const {
    using total = typename Output::accumulator;
    register_array<total, 1> sum;
    sum.set(0, semiring.template zero<total>());
    for (index_t slice = 0; slice < sums.extent(0); ++slice)
      sum.set(0, semiring.add(sum[0], detail::convert<total>(sums(slice, batch, i, j))));
    return out.lift(sum[0], batch, i, j);
  }
};

/// (batches, m, strips).
template <class State>
struct state_of_strip {
  tensor_view<State, 3> states;

  template <class Output>
  __device__ State operator()(const Output& /*out*/, index_t batch, index_t i,
                              index_t strip) const {
    return states(batch, i, strip);
  }
};

}  // namespace detail
}  // namespace cb
