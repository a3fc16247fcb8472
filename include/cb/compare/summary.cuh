// Races that belong together, summed up in a few figures.
#pragma once

#include <cb/compare/table.cuh>

#include <cmath>
#include <map>

namespace cb::detail {

struct race_group {
  /// The speed of a race's `subject_of`, as a multiple of its baseline's.
  struct standing {
    double ratio;
    const race_result* race;
  };

  std::string title;
  std::vector<const race_result*> races{};
  std::vector<standing> standings{};  // worst first

  /// Geometric, so that half the speed here and twice the speed there come out even.
  double mean() const {
    double logs = 0;
    for (const standing& s : standings) logs += std::log(s.ratio);
    return std::exp(logs / double(standings.size()));
  }
};

/// Whom a race is about: `best`, or else the first that was timed beside the baseline.
inline const contender_result* subject_of(const race_result& race) {
  if (const contender_result* const best = race.find("best");
      best != nullptr && race.baseline != "best")
    return best;
  const auto first = std::ranges::find_if(race.contenders, [&](const contender_result& row) {
    return row.status == outcome::timed && row.name != race.baseline;
  });
  return first == race.contenders.end() ? nullptr : &*first;
}

/// Such as "best / cub", or several of those if the group's races differ.
inline std::string pairing_of(const race_group& group) {
  std::vector<std::string> pairs;
  for (const race_group::standing& s : group.standings) {
    const std::string pair = subject_of(*s.race)->name + " / " + s.race->baseline;
    if (std::ranges::count(pairs, pair) == 0) pairs.push_back(pair);
  }
  return joined(", ", pairs);
}

/// Races with the same `title(job)`, in the report's order.
template <class Title>
std::vector<race_group> group_races(const report& all, Title title) {
  std::vector<race_group> groups;
  std::map<std::string, std::size_t> places;
  for (const race_result& race : all.races) {
    const auto [place, is_new] = places.emplace(title(race.job), groups.size());
    if (is_new) groups.push_back({place->first});
    race_group& group = groups[place->second];
    group.races.push_back(&race);
    if (const contender_result* const subject = subject_of(race))
      if (const auto ratio = race.ratio(*subject, race.baseline))
        group.standings.push_back({*ratio, &race});
  }
  for (race_group& group : groups)
    std::ranges::stable_sort(group.standings, {}, &race_group::standing::ratio);
  return groups;
}

inline bool misses_target(const race_result& race, const contender_result& row) {
  const auto ratio = row.target ? race.ratio(row, row.target->against) : std::nullopt;
  return row.target && ratio && *ratio < row.target->floor;
}

/// Such as "12 races. Contenders: 30 timed, 51 checked on the emulator, 9 skipped, 0 failed."
inline std::string tally(const report& all) {
  std::map<outcome, int> count;
  for (const race_result& race : all.races)
    for (const contender_result& row : race.contenders) ++count[row.status];
  using enum outcome;
  return concatenate(
      all.races.size(), all.races.size() == 1 ? " race" : " races", ". Contenders: ", count[timed],
      " timed, ",
      count[checked] > 0 ? concatenate(count[checked], " checked on the emulator, ") : "",
      count[skipped], " skipped, ", count[failed], " failed.");
}

}  // namespace cb::detail
