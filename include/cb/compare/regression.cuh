// What has become slower since an earlier report.
#pragma once

#include <cb/compare/table.cuh>

namespace cb {

struct regression {
  std::string race, contender;
  double ratio;  ///< of the speed now to the speed before
};

struct regression_check {
  int compared = 0;  ///< contenders that both reports timed on the same job
  std::vector<regression> slower{};
};

/// A loss counts if it is more than `tolerance`, a share of the speed, and more than both timings'
/// spreads together.
inline regression_check find_regressions(const report& before, const report& now,
                                         double tolerance = 0.05) {
  regression_check found;
  for (const race_result& race : now.races) {
    const std::string title = detail::title_of(race.job);
    const auto earlier = std::ranges::find_if(
        before.races, [&](const race_result& r) { return detail::title_of(r.job) == title; });
    if (earlier == before.races.end()) continue;
    for (const contender_result& row : race.contenders) {
      const contender_result* const old = earlier->find(row.name);
      if (old == nullptr || old->status != outcome::timed || row.status != outcome::timed) continue;
      ++found.compared;
      const double ratio = row.rate / old->rate;
      if (1 / ratio - 1 > row.spread + old->spread && 1 - ratio > tolerance)
        found.slower.push_back({title, row.name, ratio});
    }
  }
  return found;
}

}  // namespace cb
