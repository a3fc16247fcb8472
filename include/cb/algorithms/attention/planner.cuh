// Estimates how long a kernel would take over a job, with whole tiles and with equal shares.
#pragma once

#include <cb/algorithms/attention/shares.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A kernel, as the planner sees it.
struct attention_pace {
  attention_tile tile;
  index_t blocks;            // that run at once
  double step_microseconds;  // of one of those, if it needn't wait for memory
};

struct attention_plan {
  index_t blocks;
  bool takes_shares;
  int granule;  // see `work_division`
  double microseconds;

  /// For `cb::explain`: about how many parts a tile that is split has.
  int slices_of(index_t tiles) const {
    return takes_shares ? static_cast<int>(greater<index_t>(ceil_div(blocks, tiles), 2)) : 1;
  }
};

/// To start and end a task takes about as long as so many steps.
inline constexpr double steps_to_change_task = 1.8;
/// For the second launch, and for each part of a tile that it goes through.
inline constexpr double merge_microseconds = 3.5, merge_microseconds_per_part = 0.08;
/// If shares and tiles end in different places, some blocks change their task, and fall behind.
inline constexpr double microseconds_out_of_step = 2;
/// Of the memory's peak, what a kernel reaches; and a guess for a device that names none.
inline constexpr double reached_bandwidth = 0.9, usual_bytes_per_microsecond = 3e6;
/// Shares need room for two tiles of results for each block. Wider heads do without.
inline constexpr index_t widest_shared_head = 1024;

inline double bytes_per_microsecond() {
  const double peak = device_info().peak_bytes_per_second * 1e-6;
  return peak > 0 ? reached_bandwidth * peak : usual_bytes_per_microsecond;
}

class attention_planner {
 public:
  template <class Job, class Groups>
  attention_planner(const Job& job, const Groups& groups, const attention_pace& pace)
      : pace_(pace),
        has_lengths_(Job::rules_type::has_lengths),
        rows_(lesser<index_t>(groups.rows(), pace.tile.rows)),
        in_group_(ceil_div<index_t>(groups.rows(), rows_)),
        tiles_(groups.count() * in_group_),
        e_(job.e()),
        tile_bytes_(double(rows_ * e_) * sizeof(typename Job::real)),
        // A group's tiles share its keys through the cache.
        step_bytes_(double(pace.tile.keys) * double(job.d() + e_) *
                    sizeof(value_t<decltype(job.k)>) / double(in_group_)) {
    const auto& rules = job.rules;
    const auto steps_near = [&](index_t i) {
      const auto seen = rules.query_at(coords<Job::rank>{}, i, rules.n);
      return double(ceil_div(lesser(seen.last - seen.first + rows_ - 1, rules.n), pace.tile.keys));
    };
    longest_ = greater(steps_near(rules.m - 1), steps_near(rules.m / 2));
    // Lengths aren't known here, and are taken to be spread evenly up to n.
    average_ = steps_near(rules.m / 2) / (has_lengths_ ? 2 : 1);
  }

  attention_plan best() const {
    attention_plan best = average_ < longest_ ? when_ready() : in_waves();
    // Blocks with shares are at different keys, so a group's tiles would find few in the cache.
    const double all_steps = double(tiles_) * (longest_ + steps_to_start);
    if (e_ > widest_shared_head || all_steps >= 1 << 29 ||
        (in_group_ > 1 && tiles_ >= 2 * pace_.blocks))
      return best;

    const auto consider = [&](const attention_plan& plan) {
      if (plan.microseconds < best.microseconds && double(plan.blocks) < all_steps) best = plan;
    };
    // If tiles are alike, each can have its own few blocks.
    for (int parts = 2; average_ == longest_ && parts * tiles_ <= pace_.blocks; ++parts)
      consider(in_shares(parts * tiles_, parts));
    for (int eighths = 1; eighths <= 8; ++eighths)
      consider(in_shares(ceil_div(pace_.blocks * eighths, 8), 1));
    return best;
  }

 private:
  /// If so many blocks each take so many steps and tasks. Where arithmetic and memory need about as
  /// long, each at times waits for the other, so their times add up as fourth powers.
  double time_of(index_t blocks, double steps, double tasks) const {
    const double arithmetic = (steps + tasks * steps_to_change_task) * pace_.step_microseconds,
                 memory = steps * double(blocks) * step_bytes_ / bandwidth_;
    return std::sqrt(std::hypot(arithmetic * arithmetic, memory * memory));
  }

  /// Whole tiles that are alike. A small last wave couldn't keep memory busy, so where that sets
  /// the pace the waves are made equal.
  attention_plan in_waves() const {
    const index_t waves = ceil_div(tiles_, pace_.blocks), in_wave = ceil_div(tiles_, waves);
    return {in_group_ == 1 ? in_wave : lesser(tiles_, pace_.blocks), false, 1,
            time_of(in_wave, double(waves) * longest_, double(waves))};
  }

  /// Whole tiles that aren't. With lengths, a long one may be the last to start.
  attention_plan when_ready() const {
    const index_t blocks = lesser(tiles_, pace_.blocks);
    const double each = double(tiles_) / double(blocks), alone = time_of(1, longest_, 1);
    return {
        blocks, false, 1,
        greater(alone, time_of(blocks, each * average_, each) + (has_lengths_ ? alone / 4 : 0))};
  }

  attention_plan in_shares(index_t blocks, int granule) const {
    const double each = double(tiles_) / double(blocks), steps = std::ceil(each * average_);
    const double work = granule > 1 ? time_of(blocks, steps, 1)
                                    : time_of(blocks, steps, each + 1) + microseconds_out_of_step;
    // Each block writes two parts, and the merge reads them.
    const double merge = merge_microseconds + merge_microseconds_per_part / each +
                         4 * double(blocks) * tile_bytes_ / bandwidth_;
    return {blocks, true, granule, work + merge};
  }

  attention_pace pace_;
  bool has_lengths_;
  index_t rows_, in_group_, tiles_, e_;  // rows of a tile, tiles of a group, and tiles in all
  double tile_bytes_, step_bytes_, bandwidth_ = bytes_per_microsecond();
  double longest_ = 0, average_ = 0;  // steps of a tile
};

}  // namespace detail
}  // namespace cb
