// Picks the sides of the boxes of `boxes.cuh`, and how a block's threads stand within one.
#pragma once

#include <cb/operand/box.cuh>
#include <cb/transpose/tuning.cuh>

#include <algorithm>
#include <optional>

namespace cb::detail {

/// Threads cover a slab of the box, in memory order, and all step along one axis. Each then works out one position,
/// and only adds to it.
template <int Rank>
struct box_sweep {
  int axis;
  coords<Rank> slab;
  coords<Rank, int> order;

  static std::optional<box_sweep> find(const coords<Rank>& sides, const coords<Rank, int>& order, box_tuning tuning) {
    index_t inner = sides.product();
    for (const int axis : order.values) {  // slowest first, which leaves a warp the longest run
      inner /= sides[axis];
      index_t step = lesser(tuning.threads / (sides.product() / sides[axis]), sides[axis]);
      if (inner == 1 && step < sides[axis]) step -= step % warp_size;
      if (step > 0 && step * tuning.loads >= sides[axis]) return box_sweep{axis, sides.with(axis, step), order};
    }
    return std::nullopt;
  }
};

/// The output's order is row-major; `across` is the input's.
template <int Rank>
struct box_plan {
  coords<Rank> sides, shared_strides{};
  index_t slots = 1;
  box_sweep<Rank> reading{}, writing{};

  box_plan(const coords<Rank>& shape, const coords<Rank, int>& across, box_tuning tuning) {
    constexpr auto along = row_major_order<Rank>();
    for (index_t volume = index_t{tuning.threads} * tuning.loads;; volume -= tuning.threads / 2) {
      sides = lengthened(unit_box<Rank>(), shape, along, tuning.run, volume);
      sides = lengthened(lengthened(sides, shape, across, volume, volume), shape, along, volume, volume);
      const auto in = box_sweep<Rank>::find(sides, across, tuning), out = box_sweep<Rank>::find(sides, along, tuning);
      if (!in || !out) continue;  // a box of one element for each thread always has both
      reading = *in;
      writing = *out;
      break;
    }
    // The tile lies as the input does, but with an odd step along the output's rows, to spread the banks.
    for (int position = Rank - 1; position >= 0; --position) {
      const int axis = across[position];
      shared_strides[axis] = axis == Rank - 1 ? slots | 1 : slots;
      slots = shared_strides[axis] * sides[axis];
    }
  }
};

}  // namespace cb::detail
