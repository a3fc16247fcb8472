// Where there is nothing to march along, or the layout is unusual, a block loads one box with its
// halo. All its strides are known only at run time.
#pragma once

#include <cb/algorithms/common/halo/lines.cuh>
#include <cb/algorithms/stencil/algorithm.cuh>
#include <cb/tile/dependent_launch.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int stencil_box_line = 8;

/// `strides` are the tile's, in bytes, along the caller's axes.
template <class Job, class X, class Results, class Functor>
static __global__ void __launch_bounds__(halo_threads, halo_blocks_at_once)
    stencil_boxes(halo_loader<X> loader,
                  box_lines<X::rank, stencil_box_line, 1, halo_threads> lines,
                  neighbourhoods<X::rank> reach, coords<X::rank, int> strides, Results to,
                  Functor f) {
  auto* const room = dynamic_shared<value_t<X>>();
  const auto own = lines.own_box();
  const auto read = reach.read_by(own);
  wait_for_previous_kernel();
  let_next_kernel_start();

  loader.start(room, read);
  wait_for_words();
  __syncthreads();

  const int step = detail::offset_of(lines.step(), loader.strides());
  lines.for_each(own, to, [&](const auto& line, const auto& results_of) {
    const auto results = results_of(0);
    const auto* centre = detail::opaque_shared(
        detail::bytes_after(room + loader.lead() + detail::offset_of(line.start, loader.strides()),
                            detail::offset_of(Job::radius(), strides)));
    CB_UNROLL_BY(2)
    for (int m = 0; m < stencil_box_line && line.has(m, 0); ++m, centre += step) {
      const coords<2, int> at{m, 0};
      results.out().store(at, f(results, at, [&](const auto& offsets) {
                            return *detail::bytes_after(
                                centre, detail::offset_of(Job::with_all_axes(offsets), strides));
                          }));
    }
  });
}

/// Returns false if even the least box is too large for shared memory.
template <class X, class Results, class Functor>
bool stencil_in_boxes(const context& ctx, const stencil_job<X, Results, Functor>& job) {
  const box_launch_plan<X, Results, stencil_box_line, 1> boxes(job.plan());
  if (!boxes.fits(boxes.tile_bytes())) return false;
  const auto loader = boxes.loader();
  const auto lines = boxes.lines();
  detail::enqueue(ctx, box_launch("stencil_boxes", boxes.sides),
                  {lines.boxes(), halo_threads, static_cast<std::size_t>(boxes.tile_bytes())},
                  stencil_boxes<stencil_job<X, Results, Functor>, X, Results, Functor>, loader,
                  lines, boxes.plan.reach,
                  boxes.plan.callers_strides(loader.strides(), sizeof(value_t<X>)), boxes.plan.to,
                  job.f);
  return true;
}

}  // namespace detail
}  // namespace cb
