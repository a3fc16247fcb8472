// The cost model: roughly how long a plan takes. A product is held up by its busiest
// multiprocessor, by the L2 cache or by memory, whichever is slowest.
#pragma once

#include <cb/algorithms/matmul/costs.cuh>

namespace CB_LOCAL cb {
namespace detail {

class cost_model {
 public:
  cost_model(const product_traits& traits, const product_plan& plan,
             const device_properties& device, const device_costs& costs = fitted_costs)
      : traits_(traits),
        plan_(plan),
        device_(device),
        costs_(costs),
        kernel_(costs.of_family[static_cast<int>(plan.family)]) {}

  double nanoseconds() const {
    const double operands =
        kibibytes(size_.batches * (stored_m_ + stored_n_) * size_.k, traits_.element_bytes);
    const index_t results = size_.batches * size_.m * size_.n;
    const double output = kibibytes(results, traits_.stored_bytes) *
                          (traits_.epilogue > epilogue_kind::light ? 2 : 1);
    const double partials =
        plan_.slices > 1 ? kibibytes(plan_.slices * results, traits_.accumulator_bytes) : 0;

    // What is multicast is read once for two blocks.
    const double from_l2 = double(tasks_) * steps_ *
                           (of_a_ / (plan_.pair == pairing::across ? 2 : 1) +
                            of_b_ / (plan_.pair == pairing::down ? 2 : 1));
    const double at_peak =
        (operands * plan_.planes + output) * 1024e9 / greater(device_.peak_bytes_per_second, 1e11);
    double total = costs_.launch + costs_.power * from_l2 +
                   overlapped(overlapped(busiest_multiprocessor(), costs_.l2 * from_l2),
                              costs_.memory * at_peak + costs_.shared_operand * shared_operands());

    if (plan_.family == kernel_family::hopper) total += costs_.late_start * crowding();
    if (plan_.pair != pairing::none) total += costs_.cluster_launch;
    if (plan_.planes > 1) total += costs_.split_launches + costs_.split * operands;
    if (plan_.slices > 1)
      total += kernel_.reduce_launch + kernel_.reduce * partials + kernel_.slice * plan_.slices;
    return total;
  }

 private:
  static double kibibytes(index_t count, int bytes_each) {
    return double(count) * bytes_each / 1024;
  }

  /// Of two things that go on at once, the shorter is mostly hidden.
  double overlapped(double x, double y) const {
    const double longer = greater(x, y), shorter = lesser(x, y);
    return longer + kernel_.exposed * shorter * shorter / longer;
  }

  /// What a block loads of an operand in one step, in KiB, weighted by how hard that is.
  double loaded(const operand_traits& x, index_t span) const {
    // TMA brings an MN-major tile in whole squares.
    if (plan_.family == kernel_family::hopper && !x.k_major) span = round_up(span, 64);
    return kibibytes(span * plan_.tile.depth * plan_.planes, traits_.element_bytes) *
           (x.aligned ? 1 : kernel_.unaligned) *
           (plan_.family == kernel_family::fma && x.k_major ? costs_.transposing : 1);
  }

  /// The KiB of the operands that several clusters read. Each half of the L2 cache takes a copy.
  double shared_operands() const {
    const tile_shape tile = plan_.cluster_tile();
    const index_t span =
        (size_.n > tile.columns ? stored_m_ : 0) + (size_.m > tile.rows ? stored_n_ : 0);
    return kibibytes(size_.batches * span * size_.k, traits_.element_bytes);
  }

  /// From 0 to 1: how little room the next kernel has to start beside this one.
  double crowding() const {
    const bool leaves_room = plan_.blocks_per_multiprocessor > each_ && plan_.slices == 1;
    return leaves_room ? double(tasks_) / device_.multiprocessors : 1;
  }

  /// What each warp stores, with its epilogue, in patches. The Hopper kernel leaves what it can to
  /// TMA.
  double patches() const {
    const bool on_hopper = plan_.family == kernel_family::hopper, is_final = plan_.slices == 1;
    const auto patches_in = [&](index_t columns) {
      return double(plan_.tile.rows * ceil_div(columns, 32)) / 16 / plan_.warps;
    };
    const index_t piece = greater(128 / traits_.stored_bytes, 1);
    const bool by_tma = on_hopper && is_final && traits_.c_is_aligned;
    const index_t left_over = !by_tma || plan_.swapped        ? columns_
                              : size_.n <= plan_.tile.columns ? 0
                                                              : columns_ % piece;

    if (traits_.epilogue == epilogue_kind::none || !is_final)
      return by_tma && plan_.swapped && traits_.transposes_by_tma
                 ? costs_.transposed_piece * double(ceil_div(columns_, 64))
                 : patches_in(left_over);
    const epilogue_costs& of = costs_.of_epilogue[static_cast<int>(traits_.epilogue) - 1];
    if (!on_hopper) return of.patch * patches_in(columns_);
    return (of.piece + (plan_.swapped ? of.transposed : 0)) * double(ceil_div(columns_, piece)) +
           of.by_lanes * patches_in(left_over);
  }

  double busiest_multiprocessor() const {
    const auto [rows, columns, depth] = plan_.tile;
    // A complex term has twice the bytes of a real one, but four times the work.
    const double passes = plan_.planes > 1 ? costs_.split_passes : traits_.is_complex ? 2 : 1;
    const double multiply =
        kernel_.multiply * passes * kibibytes(rows * columns * depth, traits_.element_bytes) / 1024;
    // Narrow tiles wait for shared memory, where each warpgroup reads all of b's.
    const double from_shared =
        plan_.family != kernel_family::hopper
            ? 0
            : costs_.shared_line * plan_.planes * (3 * rows + (plan_.warps / 4.0 + 1) * columns);
    const double step = overlapped(greater(multiply, from_shared), kernel_.load * (of_a_ + of_b_));
    const double slowed = traits_.c_is_aligned ? 1 : costs_.unaligned_store;
    const double store =
        kernel_.store * slowed * kibibytes(rows_ * columns_, traits_.accumulator_bytes);

    // A block by itself also waits. With fewer than four warps it leaves a scheduler idle.
    const double wait = (kernel_.latency / (plan_.stages - 1) + kernel_.fill * (of_a_ + of_b_)) *
                        (plan_.pair == pairing::none ? 1 : costs_.cluster_latency);
    const double lone_step =
        overlapped(overlapped(step * greater(4.0 / plan_.warps, 1), kernel_.step * plan_.planes),
                   wait * plan_.planes);
    const double waiting =
        rounds_ * (kernel_.task + steps_ * lone_step + store + costs_.patch * slowed * patches());
    if (each_ == 1 || plan_.blocks_per_multiprocessor == 1) return waiting;
    return overlapped(waiting, double(each_) * (steps_ * step + store));
  }

  const product_traits& traits_;
  const product_plan& plan_;
  const device_properties& device_;
  const device_costs& costs_;
  const kernel_costs& kernel_;

  product_size size_ = plan_.seen(traits_.size);
  // As many rows and columns as would take the operands' memory.
  index_t stored_m_ = size_.m / (plan_.swapped ? traits_.b : traits_.a).repeats;
  index_t stored_n_ = size_.n / (plan_.swapped ? traits_.a : traits_.b).repeats;
  index_t rows_ = lesser<index_t>(plan_.tile.rows, size_.m);  // of a tile, within the output
  index_t columns_ = lesser<index_t>(plan_.tile.columns, size_.n);
  double of_a_ = loaded(plan_.swapped ? traits_.b : traits_.a, rows_);
  double of_b_ = loaded(plan_.swapped ? traits_.a : traits_.b, columns_);
  double steps_ = double(ceil_div(ceil_div(size_.k, plan_.tile.depth), plan_.slices));  // of a task
  index_t tasks_ = plan_.tiles(traits_.size) * plan_.slices;
  index_t each_ = ceil_div(tasks_, device_.multiprocessors);  // for the busiest multiprocessor
  double rounds_ = double(ceil_div(each_, plan_.blocks_per_multiprocessor));
};

}  // namespace detail
}  // namespace cb
