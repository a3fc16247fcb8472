// Memory only runs at full speed with tens of kilobytes in flight on every multiprocessor. So each
// thread moves 16 bytes in one instruction, and starts several loads before it needs the first.
// Operands whose packs don't line up go element by element, with more loads to make up for it.
#pragma once

#include <cb/algorithms/common/copy/tuning.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/tile.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <int Width, int Threads, int Loads, class In, class Out>
static __global__ void __launch_bounds__(Threads)
    copy_rows_vectorized(flat<In, int> in, flat<Out, int> out) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  detail::visit_tile<Width, Loads, Threads>(
      in, block_x() * (Loads * Threads * Width), out.size(),
      [&](const auto& tile, const auto& values) { detail::store_tile(out, tile, values); },
      [&](int i, const auto& value) { out.store(i, value); });
}

template <int Width, row_tuning Tuning, class In, class Out>
void copy_in_packs(const context& ctx, const In& in, const Out& out) {
  constexpr int loads = clamped(Tuning.loads / greater(In::arrays, 1), 1,
                                lesser(8, items_within(128, sizeof(value_t<In>))));
  detail::enqueue(ctx,
                  {.name = "copy_rows_vectorized",
                   .tile = {Tuning.threads * loads * Width},
                   .dependent_launch = true},
                  {ceil_div(out.size(), Tuning.threads * loads * Width), Tuning.threads},
                  copy_rows_vectorized<Width, Tuning.threads, loads, In, Out>, flat<In, int>(in),
                  flat<Out, int>(out));
}

/// For operands whose axes are merged, and whose offsets fit an `int`.
template <class In, class Out>
void copy_along_rows(const context& ctx, const In& in, const Out& out) {
  constexpr int width = pack_width<In, Out>;
  if constexpr (width > 1) {
    if (detail::packable_flat<width>(in) && detail::packable_flat<width>(out))
      return detail::copy_in_packs<width, rows_by_packs>(ctx, in, out);
    record_hint(unpackable_hint);
  }
  detail::copy_in_packs<1, rows_by_elements>(ctx, in, out);
}

/// Calls `f(in, out)` with the axes in the output's memory order, and as few as can be, on pieces
/// small enough for 32-bit offsets.
template <class In, class Out, class F>
void for_each_planned_piece(const In& in, const Out& out, const F& f) {
  const auto merged = detail::merged_axes(detail::memory_order(out), no_axis, out, in);
  detail::for_each_small_piece(f, in.through(merged), out.through(merged));
}

}  // namespace detail
}  // namespace cb
