// A copy for any shapes, ranks and alignments. A square tile is mostly empty on a matrix of three
// columns, so the tile here is a box whose sides are picked at run time. The inputs' boxes come
// into shared memory in whole words, the output's is worked out there, and it leaves in whole
// words.
#pragma once

#include <cb/algorithms/common/copy/box_plan.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/tile/dependent_launch.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class From, class To>
__device__ void copy_line(const From& from, const To& to, int length) {
  // The compiler can't tell that a store leaves the next load alone, so the loads go first.
  constexpr int batch = lesser(8, items_within(32, sizeof(value_t<From>)));
  int k = 0;
  CB_UNROLL_BY(1)
  for (; k + batch <= length; k += batch) {
    const auto values = detail::make_array<value_t<From>, batch>(
        [&](int e) { return from[coords<1, int>{k + e}]; });
    CB_UNROLL
    for (int e = 0; e < batch; ++e) to.store(coords<1, int>{k + e}, values[e]);
  }
  CB_UNROLL_BY(1)
  for (; k < length; ++k) to.store(coords<1, int>{k}, from[coords<1, int>{k}]);
}

template <class In, class Out>
static __global__ void __launch_bounds__(transposing_boxes.threads, transposing_boxes.at_once)
    copy_boxes(In in, Out out, box_grid<In::rank> grid, box_sweep<In::rank> sweep,
               bool stages_output) {
  const auto b = grid.box_of(block_x(), out.shape());
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (!grid.has(b)) return;

  detail::load_box(in, b);
  for (int line = thread_x(); line < sweep.lines(); line += threads_in_block()) {
    const auto at = sweep.start_of(line);
    const auto from = detail::line_of(in, b, at, sweep.step());
    const int length = sweep.length(b, at);
    stages_output
        ? detail::copy_line(from, detail::line_of(out, b, at, sweep.step()), length)
        : detail::copy_line(from, detail::line_of<false>(out, b, at, sweep.step()), length);
  }
  if (stages_output) detail::store_box(out, b, grid.overlap_of(b));
}

/// Whether lanes along the last axis would read bytes a whole number of words apart. Padding keeps
/// that, so they would use only a quarter of the banks.
template <class In>
bool crowds_banks(const In& in) {
  bool crowds = In::widest_element == 1;
  in.for_each_leaf(
      [&](const auto& leaf) { crowds = crowds && leaf.stride(In::rank - 1) % word_bytes == 0; });
  return crowds;
}

/// The least that the output has between two gaps. A box is stored run by run, in words, which
/// doesn't pay for short ones.
template <class Out>
index_t shortest_run_bytes(const Out& out) {
  index_t shortest = INT64_MAX;
  out.for_each_leaf([&]<class Leaf>(const Leaf& leaf) {
    index_t run = 1;
    for (int axis = Leaf::rank - 1; axis >= 0 && std::abs(leaf.stride(axis)) == run; --axis)
      run *= leaf.extent(axis);
    if (Leaf::in_memory && run < leaf.size())
      shortest = lesser(shortest, run * index_t{Leaf::widest_element});
  });
  return shortest;
}

/// Copies between operands of one shape, whose offsets fit an `int`. The output's order is
/// row-major; `across` is the input's.
template <class In, class Out>
void copy_through_boxes(const context& ctx, const In& in, const Out& out,
                        const coords<Out::rank, int>& across) {
  constexpr int rank = Out::rank, last = rank - 1;
  constexpr index_t element_bytes = greater(In::widest_element, Out::widest_element);
  const bool transposes = across != row_major_order<rank>();
  coords<rank> bounds = out.shape();
  if (!transposes && out.size() > bounds[last])
    bounds[last] = even_side(bounds[last], longest_box_row_bytes / element_bytes);

  const bool stages_output = detail::shortest_run_bytes(out) >= sector_bytes;
  const auto stage = [&](const coords<rank>& sides, staging_area& area) {
    return std::pair{
        detail::staged(in, sides, direction::load, area),
        detail::staged(out, stages_output ? sides : unit_box<rank>(), direction::store, area)};
  };
  const box_tuning tuning = transposes ? transposing_boxes : elementwise_boxes;
  const int room = shared_bytes_for_one_of(tuning.at_once);
  staging_area area{.threads = tuning.threads, .first_padded_axis = transposes ? 0 : rank};
  const coords<rank> sides = detail::largest_box(
      lesser(room / element_bytes, volume_to_spread(out.size())), room, area,
      [&](index_t volume) { return box_sides(bounds, across, volume, element_bytes); }, stage);

  // Some shapes have no box near the room's size. Smaller blocks then let more run at once.
  if (transposes && out.size() > 1024 * sides.product() &&
      3 * element_bytes * sides.product() < room)
    area.threads /= 2;
  const auto [from, to] = stage(sides, area);
  // Overlapping boxes work some elements out twice, which would be wrong if an input were also the
  // output. One that lies across it can't be.
  const box_grid<rank> grid(out, sides, across,
                            /*may_overlap=*/transposes && In::arrays == 1 && stages_output);
  const lanes_lie lanes = !transposes                                 ? lanes_lie::along_rows
                          : stages_output && detail::crowds_banks(in) ? lanes_lie::across_rows
                                                                      : lanes_lie::anywhere;
  detail::enqueue(ctx, box_launch("copy_boxes", sides),
                  {grid.blocks(), area.threads, static_cast<std::size_t>(area.bytes)}, copy_boxes,
                  from, to, grid, box_sweep<rank>(sides, area.threads, lanes), stages_output);
}

}  // namespace detail
}  // namespace cb
