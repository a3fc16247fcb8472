// What a race is, and what came of it.
#pragma once

#include <cb/core/runtime/profile_result.cuh>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace cb {

/// A job and its size. With `flops` its speed is in TFLOP/s, and else in GB/s. Its name, type and
/// shape make its title, by which `find_regressions` pairs races.
struct workload {
  std::string name{};     ///< such as "matmul"
  std::string type{};     ///< of the elements, such as "f32"
  std::string shape{};    ///< such as "64x128"
  double bytes = 0;       ///< the least that must be read and written
  double flops = 0;       ///< the operations that it takes, if it is rated by them
  double side_flops = 0;  ///< of a job that is rated in GB/s, to place it on the roofline
};

/// What became of a contender.
enum class outcome : std::uint8_t {
  timed,    ///< right, and measured
  checked,  ///< right, but on the emulator, whose speed means nothing
  skipped,  ///< it can't do this job here
  failed    ///< a wrong result, a NaN, or an exception
};

/// A `floor` for a contender's speed, as a multiple of the one that it is held `against`.
struct speed_target {
  double floor = 0;
  std::string against;
};

/// One row of a race's table: a contender's `name`, its `status`, and its `target`.
struct contender_result {
  std::string name{};
  outcome status = outcome::skipped;
  std::string note{};  ///< why it failed, or was skipped
  double error = 0;    ///< as `max_error`, or your own judge, gave it
  double seconds = 0;  ///< the median
  double spread = 0;   ///< from the first quartile to the third, as a share of the median
  int samples = 0;     ///< how many timings there were
  double rate = 0;     ///< bytes or operations a second
  std::optional<kernel_occupancy> kernel{};  ///< of its largest launch
  std::optional<speed_target> target{};
  std::optional<access_counts> accesses{};  ///< of its busiest kernel, if the emulator traced it
};

/// What `race::run` returns: the `job`, and a row for each of its `contenders`. It can be printed.
struct race_result {
  workload job;
  std::string baseline;  ///< whose speed the others are multiples of; may be empty
  std::vector<contender_result> contenders;
  std::vector<std::string>
      unknown_baselines{};  ///< names that were given as baselines, but that no contender has

  /// The row of that name, or null.
  const contender_result* find(const std::string& name) const {
    const auto found = std::ranges::find(contenders, name, &contender_result::name);
    return found == contenders.end() ? nullptr : &*found;
  }

  /// One contender's speed over another's, if both were timed.
  std::optional<double> ratio(const contender_result& of, const std::string& against) const {
    const contender_result* const other = find(against);
    if (of.status != outcome::timed || other == nullptr || other->status != outcome::timed)
      return std::nullopt;
    return of.rate / other->rate;
  }

  /// Whether no contender failed.
  bool passed() const {
    return std::ranges::count(contenders, outcome::failed, &contender_result::status) == 0;
  }
};

/// The most arithmetic that a machine can do on one type, for the roofline.
struct roof {
  std::string type{};           ///< as in a `workload`
  std::string name{};           ///< which units do it, and where the figure comes from
  double flops_per_second = 0;  ///< their rate
};

/// The `races` run on one `device`, with the versions of its `software`.
struct report {
  std::string device{};
  std::string software{};
  double peak_bytes_per_second = 0;  ///< of a device-to-device copy, as measured; 0 if it wasn't
  std::vector<race_result> races{};
  std::vector<roof> roofs{};  ///< with none, the roofline shows only the limit of memory
};

}  // namespace cb
