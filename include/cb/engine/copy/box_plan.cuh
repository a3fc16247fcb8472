// Picks the sides of the boxes of `boxes.cuh`, and how a block's threads stand within one.
#pragma once

#include <cb/engine/copy/tuning.cuh>
#include <cb/operand/box.cuh>

#include <algorithm>
#include <optional>

namespace cb::detail {

/// Threads cover a slab of the box, in memory order, and all step along one axis. Each then works
/// out one position, and only adds to it.
template <int Rank>
struct box_sweep {
  int axis;
  coords<Rank> slab;
  coords<Rank, int> order;

  /// In steps that are a multiple of `grain`.
  static std::optional<box_sweep> along(int axis, index_t grain, const coords<Rank>& sides,
                                        const coords<Rank, int>& order, box_tuning tuning) {
    index_t step = lesser(tuning.threads / (sides.product() / sides[axis]), sides[axis]);
    if (step < sides[axis]) step -= step % grain;
    if (step * tuning.loads < sides[axis]) return std::nullopt;
    return box_sweep{axis, sides.with(axis, step), order};
  }

  /// Steps along the fastest axis cut a warp's run short, and are a multiple of `grain`.
  static std::optional<box_sweep> find(index_t grain, const coords<Rank>& sides,
                                       const coords<Rank, int>& order, box_tuning tuning) {
    index_t inner = sides.product();
    for (const int axis : order.values) {  // slowest first, which leaves a warp the longest run
      inner /= sides[axis];
      const auto sweep = along(axis, inner == 1 ? grain : 1, sides, order, tuning);
      if (sweep && (inner * sweep->slab[axis] >= 12 || sweep->slab == sides)) return sweep;
    }
    return std::nullopt;
  }
};

/// The output's order is row-major; `across` is the input's.
template <int Rank>
struct box_plan {
  static constexpr int last = Rank - 1;

  /// Memory is slow to take a sector that two blocks each write part of. So where the output's rows
  /// aren't aligned, each row's share of a box is moved back to start on a sector, and a box reads
  /// this many more elements to cover them all.
  int halo = 0;
  int threads;
  coords<Rank> sides, spacing, counts, shared_strides{};
  index_t slots = 1;
  box_sweep<Rank> reading{}, writing{};

  /// `sector` is in elements, or 0 if the rows are aligned.
  box_plan(const coords<Rank>& shape, const coords<Rank, int>& across, box_tuning tuning,
           int sector, index_t most_slots)
      : threads(tuning.threads) {
    // This ends, since a box of one element for each thread can always be swept.
    index_t volume = index_t{tuning.threads} * tuning.loads;
    while (!fit(shape, across, tuning, sector, volume) || lay_out_tile(across) > most_slots)
      volume -= tuning.threads / 4;
    counts = boxes_over(shape.with(last, shape[last] + halo), spacing);
  }

  /// The plan that keeps the most loads in flight. Some shapes can use only half of a block's
  /// threads, and then one more block, a little smaller, does better.
  static box_plan fullest(const coords<Rank>& shape, const coords<Rank, int>& across,
                          box_tuning tuning, int sector, index_t most_slots) {
    const box_plan usual(shape, across, tuning, sector, most_slots);
    const index_t boxes = usual.counts.product(), blocks = box_threads_at_once / tuning.threads;
    const bool mostly_full = 10 * shape.product() >= 7 * boxes * tuning.threads * tuning.loads;
    if (mostly_full || boxes < 256) return usual;  // so few are all in flight anyway

    tuning.threads = static_cast<int>(box_threads_at_once / (blocks + 1) / warp_size * warp_size);
    const box_plan smaller(shape, across, tuning, sector, most_slots);
    return (blocks + 1) * boxes > blocks * smaller.counts.product() ? smaller : usual;
  }

 private:
  /// The tile lies as the input does, but with an odd step along the output's rows, to spread the
  /// banks.
  index_t lay_out_tile(const coords<Rank, int>& across) {
    slots = 1;
    for (int position = last; position >= 0; --position) {
      const int axis = across[position];
      shared_strides[axis] = axis == last ? slots | 1 : slots;
      slots = shared_strides[axis] * sides[axis];
    }
    return slots;
  }

  bool fit(const coords<Rank>& shape, const coords<Rank, int>& across, box_tuning tuning,
           int sector, index_t volume) {
    constexpr auto along = row_major_order<Rank>();
    sides = lengthened(unit_box<Rank>(), shape, along,
                       tuning.run * volume / (index_t{tuning.threads} * tuning.loads), volume);
    sides =
        lengthened(lengthened(sides, shape, across, volume, volume), shape, along, volume, volume);
    halo = sides[last] < shape[last] && sides[last] >= 6 * index_t{sector} ? sector : 0;
    spacing = halo == 0 ? sides : sides.with(last, sides[last] / halo * halo - halo);

    // With a halo, a thread keeps to one row, and so to one shift.
    const auto in = box_sweep<Rank>::find(1, sides, across, tuning);
    const auto out = halo == 0
                         ? box_sweep<Rank>::find(8, sides, along, tuning)
                         : box_sweep<Rank>::along(last, lesser(halo, 8), spacing, along, tuning);
    if (!in || !out) return false;
    reading = *in;
    writing = *out;
    return true;
  }
};

}  // namespace cb::detail
