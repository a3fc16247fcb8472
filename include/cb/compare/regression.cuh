// What has become slower since an earlier report.
#pragma once

#include <cb/compare/table.cuh>

#include <map>

namespace cb {

/// A `contender` that has become slower in a `race`.
struct regression {
  std::string race, contender;
  double ratio;  ///< of the speed now to the speed before
};

/// What `find_regressions` returns.
struct regression_check {
  int compared = 0;                  ///< contenders that both reports timed on the same job
  std::vector<regression> slower{};  ///< those of them that lost speed
};

/// Finds what is slower now than before. A loss counts if it is more than `tolerance`, a share of
/// the speed, and more than both timings' spreads together.
///
/// ```cpp
/// const cb::report before, now;
/// assert(cb::find_regressions(before, now, 0.05).slower.empty());
/// ```
inline regression_check find_regressions(const report& before, const report& now,
                                         double tolerance = 0.05) {
  std::map<std::string, const race_result*> by_title;
  for (const race_result& race : before.races) by_title.emplace(detail::title_of(race.job), &race);
  regression_check found;
  for (const race_result& race : now.races) {
    const std::string title = detail::title_of(race.job);
    const auto earlier = by_title.find(title);
    if (earlier == by_title.end()) continue;
    for (const contender_result& row : race.contenders) {
      const contender_result* const old = earlier->second->find(row.name);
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
