// For inputs that disagree about which axis is fastest, as in `a + transposed(b)`. No order of threads
// suits them all, so each warp takes a small patch that is a few sectors long in both layouts, and a
// block takes neighbouring patches, whose shared sectors the L1 cache serves.
#pragma once

#include <cb/operand/box.cuh>
#include <cb/transform/algorithm.cuh>
#include <cb/transform/tuning.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <int Rank>
struct patch_plan {
  unravel<Rank, int> tile_in_array, patch_in_tile, lane_in_patch;
  coords<Rank, int> shape, tile, patch;
  int patches, lanes;
};

template <int Threads, int Loads, class In, class Out>
static __global__ void __launch_bounds__(Threads) transform_patches(In in, Out out, patch_plan<Out::rank> plan) {
  constexpr int warps = Threads / warp_size;
  const int warp = thread_x() / warp_size, lane = thread_x() % warp_size;
  if (lane >= plan.lanes) return;
  const auto corner = advanced(plan.lane_in_patch(lane), plan.tile_in_array(block_x()), plan.tile);
  const auto place = [&](int k) { return advanced(corner, plan.patch_in_tile(warp + k * warps), plan.patch); };
  const auto is_mine = [&](int k) { return warp + k * warps < plan.patches && is_inside(place(k), plan.shape); };

  bool all_mine = true;
  CB_UNROLL
  for (int k = 0; k < Loads; ++k) all_mine = all_mine && is_mine(k);
  if (all_mine) {  // no branch between the loads, so they are all in flight together
    const auto values = make_pack<value_t<In>, Loads>([&](int k) { return in[place(k)]; });
    CB_UNROLL
    for (int k = 0; k < Loads; ++k) out.store(place(k), values[k]);
  } else {
    for (int k = 0; k < Loads; ++k)
      if (is_mine(k)) out.store(place(k), in[place(k)]);
  }
}

/// The output's order is row-major; `across` is the other order.
template <transform_tuning Tuning = transform_by_patches, class In, class Out>
void transform_in_patches(const context& ctx, const In& in, const Out& out, const coords<Out::rank, int>& across, int patch_run = 8, int tile_run = 64) {
  constexpr int rank = Out::rank;
  constexpr index_t most_patches = Tuning.threads / warp_size * Tuning.loads;
  constexpr auto along = row_major_order<rank>();
  const auto fit = [&](const coords<rank>& shape, index_t run, index_t budget) {
    const auto box = lengthened(lengthened(unit_box<rank>(), shape, along, run, budget), shape, across, budget, budget);
    return lengthened(box, shape, along, budget, budget);
  };
  const coords<rank> patch = fit(out.shape(), patch_run, warp_size);
  const coords<rank> patches = fit(boxes_over(out.shape(), patch), tile_run / patch_run, most_patches);
  coords<rank> tile{};
  for (int axis = 0; axis < rank; ++axis) tile[axis] = patch[axis] * patches[axis];
  const coords<rank> tiles = boxes_over(out.shape(), tile);

  using places = unravel<rank, int>;
  const patch_plan<rank> plan{places(tiles), places(patches), places(patch), narrowed(out.shape()), narrowed(tile), narrowed(patch),
                              static_cast<int>(patches.product()), static_cast<int>(patch.product())};
  enqueue(ctx, {tiles.product(), Tuning.threads}, transform_patches<Tuning.threads, Tuning.loads, In, Out>, in, out, plan);
}

}  // namespace detail
}  // namespace cb
