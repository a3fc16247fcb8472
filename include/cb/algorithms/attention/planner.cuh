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
inline constexpr double steps_to_change_task = 1.5;
/// For the second launch, and for each part of a tile that it goes through.
inline constexpr double merge_microseconds = 3.5, merge_microseconds_per_part = 0.08;
/// If shares and tiles end in different places, some blocks change their task, and fall behind.
inline constexpr double microseconds_out_of_step = 2;
/// Of the memory's peak, what a kernel reaches; and a guess for a device that names none.
inline constexpr double reached_bandwidth = 0.9, usual_bytes_per_microsecond = 3e6;
/// Shares need room for two tiles of results for each block. Wider heads do without.
inline constexpr index_t widest_shared_head = 1024;

template <class Job, class Groups>
attention_plan plan_attention(const Job& job, const Groups& groups,
                              const attention_pace& pace) {
  const double peak = device_info().peak_bytes_per_second * 1e-6,
               bandwidth = peak > 0 ? reached_bandwidth * peak : usual_bytes_per_microsecond;
  const auto& rules = job.rules;
  const index_t rows = lesser<index_t>(groups.rows(), pace.tile.rows),
                in_group = ceil_div<index_t>(groups.rows(), rows), tiles = groups.count() * in_group;

  // The steps of the longest tile, and of an average one. Lengths aren't known here, and are taken
  // to be spread evenly up to n.
  const auto steps_near = [&](index_t i) {
    const auto seen = rules.query_at(coords<Job::rank>{}, i, rules.n);
    return double(ceil_div(lesser(seen.last - seen.first + rows - 1, rules.n), pace.tile.keys));
  };
  const double longest = greater(steps_near(rules.m - 1), steps_near(rules.m / 2)),
               average = steps_near(rules.m / 2) / (Job::rules_type::has_lengths ? 2 : 1);

  // A group's tiles share its keys through the cache.
  const double step_bytes = double(pace.tile.keys) * double(job.d() + job.e()) *
                            sizeof(value_t<decltype(job.k)>) / double(in_group);
  // If so many blocks each do that.
  const auto time_of = [&](index_t blocks, double steps, double tasks) {
    return greater((steps + tasks * steps_to_change_task) * pace.step_microseconds,
                   steps * double(blocks) * step_bytes / bandwidth);
  };

  const index_t busy = lesser(tiles, pace.blocks), waves = tiles / busy, rest = tiles % busy;
  const double each = double(tiles) / double(busy), alone = time_of(1, longest, 1);
  const double in_waves = time_of(busy, double(waves) * longest, double(waves)) +
                          (rest > 0 ? time_of(rest, longest, 1) : 0),
               // With lengths, a long tile may be the last to start.
               when_ready = time_of(busy, each * average, each) +
                            (Job::rules_type::has_lengths ? alone / 2 : 0);
  attention_plan best{busy, false, 1, average < longest ? greater(alone, when_ready) : in_waves};

  // Blocks with shares are at different keys, so a group's tiles would find few in the cache.
  const double all_steps = double(tiles) * (longest + steps_to_start);
  if (job.e() > widest_shared_head || all_steps >= 1 << 29 || (in_group > 1 && tiles >= 2 * pace.blocks))
    return best;
  const auto try_shares = [&](index_t blocks, int granule) {
    const double share = double(tiles) / double(blocks),
                 part_bytes = double(blocks * rows * job.e()) * sizeof(typename Job::real);
    const double time = time_of(blocks, std::ceil(share * average), granule > 1 ? 1 : share + 1) +
                        merge_microseconds + merge_microseconds_per_part / share +
                        (granule > 1 ? 0 : microseconds_out_of_step) + 4 * part_bytes / bandwidth;
    if (time < best.microseconds && double(blocks) < all_steps) best = {blocks, true, granule, time};
  };
  // If tiles are alike, each can have its own few blocks.
  for (int parts = 2; average == longest && parts * tiles <= pace.blocks; ++parts)
    try_shares(parts * tiles, parts);
  for (int eighths = 1; eighths <= 8; ++eighths) try_shares(ceil_div(pace.blocks * eighths, 8), 1);
  return best;
}

}  // namespace detail
}  // namespace cb
