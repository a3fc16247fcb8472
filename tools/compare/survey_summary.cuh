// Sums up a survey's races, family by family.
#pragma once

#include <cb/compare/table.cuh>

#include "../../benchmarks/workloads/families.cuh"

namespace bench {

/// Null if the race isn't one of the survey's.
inline const family* family_of(const cb::race_result& race) {
  const auto found = std::ranges::find_if(
      families(), [&](const family& f) { return race.job.name.starts_with(f.race_name_prefix()); });
  return found == families().end() ? nullptr : &*found;
}

struct family_summary {
  struct measured {
    double ratio;  // of cb's speed to the peer's
    std::string shape;
  };
  const family* of;
  std::string title;            // with the seed
  std::vector<measured> cases;  // worst first

  /// Geometric, so that half the speed here and twice the speed there come out even.
  double mean() const {
    double logs = 0;
    for (const measured& c : cases) logs += std::log(c.ratio);
    return std::exp(logs / double(cases.size()));
  }
  double tenth_percentile() const { return cases[cases.size() / 10].ratio; }
};

inline std::vector<family_summary> sum_up_survey(const cb::report& all) {
  std::vector<family_summary> summaries;
  for (const cb::race_result& race : all.races) {
    const cb::contender_result* const best = race.find("best");
    const family* const of = family_of(race);
    if (of == nullptr || best == nullptr) continue;
    const auto ratio = race.ratio(*best, of->against.contender);
    if (!ratio) continue;
    if (summaries.empty() || summaries.back().title != race.job.name)
      summaries.push_back({of, race.job.name, {}});
    summaries.back().cases.push_back({*ratio, race.job.shape});
  }
  for (family_summary& s : summaries)
    std::ranges::sort(s.cases, {}, &family_summary::measured::ratio);
  return summaries;
}

inline void print_survey(std::ostream& screen, const cb::report& all) {
  using cb::detail::fixed;
  using cb::detail::printable;
  const auto beside_target = [](double ratio, double floor) {
    if (floor == 0) return fixed(ratio, 3);
    return fixed(ratio, 3) + (ratio < floor ? ", under its target of " : ", target ") +
           fixed(floor, 2);
  };
  for (const family_summary& s : sum_up_survey(all)) {
    screen << '\n'
           << printable(s.title) << ": " << s.cases.size()
           << (s.cases.size() > 1 ? " cases" : " case") << ", as multiples of "
           << s.of->against.title << "'s speed\n"
           << "  geometric mean    " << beside_target(s.mean(), s.of->mean_target) << '\n'
           << "  tenth percentile  " << beside_target(s.tenth_percentile(), s.of->tenth_target)
           << '\n';
    for (std::size_t i = 0; i < std::min<std::size_t>(3, s.cases.size()); ++i)
      screen << (i == 0 ? "  worst             " : "                    ")
             << fixed(s.cases[i].ratio, 3) << " at " << printable(s.cases[i].shape) << '\n';
  }
}

}  // namespace bench
