// Charts of one race, or of a group of them.
#pragma once

#include <cb/compare/summary.cuh>
#include <cb/compare/svg.cuh>

#include <sstream>

namespace cb::detail {

inline std::string ladder_chart(const race_result& race) {
  std::vector<bar> bars;
  for (const contender_result& row : race.contenders) {
    if (row.status == outcome::skipped) continue;
    const auto ratio = race.ratio(row, race.baseline);
    const std::string speed =
        rate_text(race.job, row.rate) + (ratio ? " (" + fixed(*ratio, 2) + "x)" : "");
    const char* const fill = row.name == "best"          ? colour::best
                             : row.name == race.baseline ? colour::rival
                                                         : colour::rung;
    bars.push_back({row.name, row.rate,
                    row.status == outcome::timed    ? speed
                    : row.status == outcome::failed ? "FAILED"
                                                    : "checked on the emulator",
                    fill});
  }
  return bar_chart(title_of(race.job) + ", " + rate_unit(race.job), bars, 0,
                   {{colour::best, "the default"},
                    {colour::rival, "the baseline"},
                    {colour::rung, "other strategies"}});
}

/// The numbers of a shape such as "64x128"; none if it says anything more.
inline std::vector<index_t> extents_of(const std::string& shape) {
  std::vector<index_t> extents;
  std::istringstream text(shape);
  for (index_t extent = 0; text >> extent;) {
    extents.push_back(extent);
    if (text.eof()) return extents;
    if (text.get() != 'x') break;
  }
  return {};
}

/// Whether a line through the races would mean something: from each to the next, the same sides
/// grow and the rest stay.
inline bool is_sweep(const std::vector<const race_result*>& races) {
  if (races.size() < 3) return false;
  const auto first = extents_of(races[0]->job.shape), second = extents_of(races[1]->job.shape);
  if (first == second || first.size() != second.size()) return false;
  for (std::size_t i = 1; i < races.size(); ++i) {
    const auto before = extents_of(races[i - 1]->job.shape), now = extents_of(races[i]->job.shape);
    if (now.size() != first.size()) return false;
    for (std::size_t axis = 0; axis < now.size(); ++axis)
      if (first[axis] == second[axis] ? now[axis] != before[axis] : now[axis] <= before[axis])
        return false;
  }
  return true;
}

/// For races that are a sweep.
inline std::string sweep_chart(const std::vector<const race_result*>& races) {
  const workload& job = races.front()->job;
  plot chart(job.name + " " + job.type + " by shape, " + rate_unit(job));
  double most = 0;
  for (const race_result* race : races)
    for (const contender_result& row : race->contenders) most = std::max(most, row.rate);
  for (int quarter = 0; quarter <= 4; ++quarter)
    chart.y_tick(quarter / 4.0, rate_text(job, most * quarter / 4));

  std::map<std::string, std::pair<double, double>> previous;
  for (std::size_t i = 0; i < races.size(); ++i) {
    const double share = double(i) / double(races.size() - 1);
    if (i % ((races.size() + 4) / 5) == 0) chart.x_tick(share, races[i]->job.shape);
    for (const contender_result& row : races[i]->contenders) {
      if (row.status != outcome::timed) continue;
      const double x = plot::x(share), y = plot::y(row.rate / most);
      const char* const fill = chart.colour_of(row.name);
      if (previous.contains(row.name))
        chart.line(previous[row.name].first, previous[row.name].second, x, y, fill, 2);
      chart.dot(x, y, fill,
                row.name + " at " + races[i]->job.shape + ": " + rate_text(job, row.rate));
      previous[row.name] = {x, y};
    }
  }
  return chart.finish();
}

/// A dot for each of a group's races, on a logarithmic scale from 1/4 to 4 times its baseline.
inline std::string distribution_strip(const race_group& group) {
  constexpr double width = 300, height = 24;
  const auto x = [](double ratio) {
    return width / 2 + (width / 4 - 11) * std::clamp(std::log2(ratio), -2.0, 2.0);
  };
  canvas strip(group.title, width, height);
  for (const double tick : {0.25, 0.5, 1.0, 2.0, 4.0})
    strip.line(x(tick), 0, x(tick), height, tick == 1 ? colour::ink : colour::faint);
  for (const race_group::standing& s : group.standings) {
    // Heights vary only so that dots hide each other less.
    const auto level = double((s.race - group.races.front()) % 5);
    strip.dot(x(s.ratio), group.standings.size() < 5 ? height / 2 : 4 + 4 * level,
              s.ratio < 1 ? colour::series[1] : colour::best,
              s.race->job.shape + ": " + fixed(s.ratio, 2), 2.5);
  }
  return strip.finish();
}

/// The labels that go above such strips.
inline std::string distribution_scale() {
  canvas scale("Speed as a multiple of the baseline's", 300, 20);
  for (int tick = 0; const char* label : {"≤1/4", "1/2", "1", "2", "≥4"})
    scale.text(22 + 64 * tick++, 14, label, "middle");
  return scale.finish();
}

}  // namespace cb::detail
