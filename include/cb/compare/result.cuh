// What a race is, and what came of it.
#pragma once

#include <cb/runtime/profile_result.cuh>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace cb {

/// A job and its size. With `flops` its speed is in TFLOP/s, else in GB/s.
struct workload {
  std::string name{};
  std::string type{};
  std::string shape{};
  double bytes = 0;  ///< the least that must be read and written
  double flops = 0;
  double side_flops = 0;  ///< of a job that is rated in GB/s, to place it on the roofline
};

enum class outcome : std::uint8_t {
  timed,    ///< right, and measured
  checked,  ///< right, but on the emulator, whose speed means nothing
  skipped,  ///< it can't do this job here
  failed    ///< a wrong result, a NaN, or an exception
};

/// A floor for a contender's speed, as a multiple of another's.
struct speed_target {
  double floor = 0;
  std::string against;
};

struct contender_result {
  std::string name{};
  outcome status = outcome::skipped;
  std::string note{};
  double error = 0;
  double seconds = 0;  ///< the median
  double spread = 0;   ///< from the first quartile to the third, as a share of the median
  int samples = 0;
  double rate = 0;                           ///< bytes or operations a second
  std::optional<kernel_occupancy> kernel{};  ///< of its largest launch
  std::optional<speed_target> target{};
  std::optional<access_counts> accesses{};  ///< of its busiest kernel, if the emulator traced it
};

struct race_result {
  workload job;
  std::string baseline;
  std::vector<contender_result> contenders;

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

  bool passed() const {
    return std::ranges::count(contenders, outcome::failed, &contender_result::status) == 0;
  }
};

/// Races run on one machine.
struct report {
  std::string device{};
  std::string software{};
  double peak_bytes_per_second = 0;  ///< of a device-to-device copy, as measured; 0 if it wasn't
  std::vector<race_result> races{};
};

}  // namespace cb
