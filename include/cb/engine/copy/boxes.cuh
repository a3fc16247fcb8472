// The tiled transpose for any shape, rank and alignment. A square tile is mostly empty on a matrix
// of three columns, so the tile here is a box whose sides are picked at run time. Threads walk it
// in the input's memory order to fill shared memory, then in the output's order to empty it.
#pragma once

#include <cb/engine/copy/box_walk.cuh>
#include <cb/engine/copy/tile_order.cuh>
#include <cb/operand/output.cuh>
#include <cb/runtime/launch.cuh>
#include <cb/simt/cache_hints.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// What is stored is what was staged.
struct as_staged {
  template <int Rank>
  as_staged in_order(const coords<Rank, int>& /*order*/) const {
    return {};
  }
  template <class At, class T>
  __device__ T operator()(const At& /*at*/, const T& staged) const {
    return staged;
  }
};

/// How far a row of the output is from starting on a sector. A walk along the rows has the first
/// and last axes swapped.
template <int Rank>
struct row_skew {
  pack_phase<32, Rank> phase;
  unsigned mask;  // 0 if boxes have no halo

  __device__ int operator()(const coords<Rank, int>& at) const {
    return static_cast<int>(phase.of_row(at.with(0, at[Rank - 1])) & mask);
  }
};

/// A view whose loads have the cache fetch whole lines.
template <class View>
struct by_whole_lines {
  using value_type = value_t<View>;
  const View& view;

  template <int N, class At>
  __device__ pack<value_type, N> load(const At& at) const {
    return detail::load_with_lines<N>(&view[at]);
  }
};

/// Copies a thread's elements into shared memory.
template <class In, class Line>
__device__ void stage(const In& in, const Line& from, value_t<In>* tile,
                      [[maybe_unused]] bool long_rows) {
  const auto stage_from = [&](const auto& source) {
    const auto values = detail::load_tile(source, from);
    CB_UNROLL
    for (int k = 0; k < Line::count; ++k) tile[from.slot(k)] = values[k][0];
  };
  if constexpr (is_view<In> && is_hintable<value_t<In>>)
    if (long_rows) return stage_from(by_whole_lines<In>{in});
  stage_from(in);
}

template <int Threads, int Loads, class In, class Out, class Finish>
static __global__ void __launch_bounds__(Threads, box_threads_at_once / Threads)
    transpose_boxes(In in, box_walk<In::rank> in_walk, Out out, box_walk<In::rank> out_walk,
                    tile_order<In::rank> order, row_skew<In::rank> skew, bool long_rows,
                    Finish finish) {
  auto* const tile = dynamic_shared<value_t<In>>();
  const auto mine = order.tile(block_x());

  const auto from = in_walk.template line_in<Loads>(mine, [](const auto& /*at*/) { return 0; });
  if (from.length > 0) detail::stage(in, from, tile, long_rows);
  __syncthreads();

  const auto to = out_walk.template line_in<Loads>(mine, skew);
  if (to.length > 0)
    detail::store_tile(out, to, detail::make_pack<value_t<Out>, Loads>([&](int k) {
                         return finish(to.at(k), tile[to.slot(k)]);
                       }));
}

/// Stores `finish(at, in[at])`. The output's order is row-major; `across` is the input's.
template <box_tuning Tuning, class In, class Out, class Finish = as_staged>
void copy_through_boxes(const context& ctx, const In& in, const Out& out,
                        const coords<Out::rank, int>& across, const Finish& finish = {}) {
  constexpr int rank = Out::rank, last = rank - 1;
  const int sector = items_within(32, greater<std::size_t>(Out::widest_element, 1));
  const auto phase = detail::common_phase<32>(out);
  const bool skewed = phase && !phase->keeps_to(sector);
  const auto plan = box_plan<rank>::fullest(
      out.shape(), across, Tuning, skewed ? sector : 0,
      static_cast<index_t>(device_info().shared_bytes_per_block / sizeof(value_t<In>)));
  const box_walk<rank> reading(plan, plan.reading, out.shape(),
                               plan.spacing.with(last, plan.spacing[last] + plan.halo), 0);
  const box_walk<rank> writing(plan, plan.writing, out.shape(), plan.spacing, plan.halo);

  const row_skew<rank> skew{phase.value_or(pack_phase<32, rank>{}),
                            static_cast<unsigned>(greater(plan.halo - 1, 0))};
  const bool long_rows = detail::has_long_rows(in, across[last]);
  const tile_order<rank> order(plan.counts, group_of_boxes(plan.counts[last]));
  launch_options options{"transpose_boxes"};
  std::ranges::copy(plan.spacing.values, options.tile);
  detail::enqueue(
      ctx, options,
      {order.blocks(), plan.threads, static_cast<std::size_t>(plan.slots) * sizeof(value_t<In>)},
      transpose_boxes<Tuning.threads, Tuning.loads, In, Out, Finish>,
      detail::reorder(in, reading.axes()), reading, detail::reorder(out, writing.axes()), writing,
      order, skew, long_rows, finish.in_order(writing.axes()));
}

}  // namespace detail
}  // namespace cb
