// Memory only runs at full speed with tens of kilobytes in flight on every multiprocessor. So each
// thread moves 16 bytes in one instruction, and starts several loads before it needs the first.
// Operands whose vectors aren't aligned go element by element, with more loads to make up for it.
#pragma once

#include <cb/algorithms/common/copy/copy_one.cuh>
#include <cb/algorithms/common/copy/tuning.cuh>
#include <cb/algorithms/common/each_index.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/load.cuh>
#include <cb/tile/store.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// With single elements of several arrays, the compiler would save registers by waiting for the
/// first loads before it starts the last. Asking for only one block at a time stops that.
template <int Width, int Threads, int Loads, class In, class Out>
static __global__ void __launch_bounds__(Threads, Width == 1 && In::arrays > 1 ? 1 : 0)
    copy_rows_vectorized(In in, Out out) {
  const auto from = detail::row_at(in, {});
  const auto to = detail::row_at(out, {});
  const auto copy = [&](const auto& batch) {
    detail::store_tile(to, detail::evaluated(detail::load_lazily(batch, from)));
  };
  const int first = block_x() * (Threads * Loads * Width),
            left = static_cast<int>(from.length) - first;
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (left >= Threads * Loads * Width) [[likely]]
    return copy(warp_striped<Width, Loads>(first + thread_x() * Width, Threads, 0));

  // The last tile isn't padded: `for_each_index` comes this way, and its functor must run only
  // once.
  detail::for_each_batch<ceil_div(Loads, 4)>(
      tile::this_block<Threads>(), line_split<Width, int>{first, left / Width, 0, left % Width}, 0,
      {}, copy);
}

template <int Width, row_tuning Tuning, class In, class Out>
void copy_in_vectors(const context& ctx, const In& in, const Out& out) {
  constexpr int loads = clamped(Tuning.loads / greater(In::arrays, 1), 1,
                                lesser(8, items_within(128, sizeof(value_t<In>))));
  constexpr int tile = Tuning.threads * loads * Width;
  detail::enqueue(
      ctx, {.name = "copy_rows_vectorized", .tile = {tile}, .dependent_launch = true},
      {ceil_div(out.size(), tile), Tuning.threads},
      copy_rows_vectorized<Width, Tuning.threads, loads, flattened<In, int>, flattened<Out, int>>,
      detail::as_one_row<int>(in), detail::as_one_row<int>(out));
}

/// For planned operands whose offsets fit an `int`.
template <class In, class Out>
void copy_along_rows(const context& ctx, const In& in, const Out& out) {
  constexpr int width = vector_width<In, Out>;
  if constexpr (width > 1) {
    if (detail::vectorizable_flat<width>(in) && detail::vectorizable_flat<width>(out))
      return detail::copy_in_vectors<width, rows_by_vectors>(ctx, in, out);
    record_hint(unvectorized_hint);
  }
  if constexpr (sizeof(value_t<In>) <= largest_tiled_element_bytes) {
    detail::copy_in_vectors<1, rows_by_elements>(ctx, in, out);
  } else {
    detail::each_index(ctx, "copy_elements", out.size(), copy_one<In, Out>{flat(in), flat(out)});
  }
}

/// Calls `f(in, out)` on planned pieces, which are small enough for 32-bit offsets.
template <class In, class Out, class F>
void for_each_planned_piece(const In& in, const Out& out, const F& f) {
  const auto plan = detail::plan_any_order(out, in);
  detail::for_each_small_piece(f, in.through(plan), out.through(plan));
}

}  // namespace detail
}  // namespace cb
