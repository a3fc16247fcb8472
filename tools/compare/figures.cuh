// The tables and charts in `docs/figures`.
#pragma once

#include <cb/compare/charts.cuh>

#include "files.cuh"
#include "survey_summary.cuh"

namespace bench {

/// Races under one name and type with one target, as one line of a table.
struct target_group {
  std::string job, contender;
  cb::speed_target target;
  struct measurement {
    double ratio;
    std::string shape, speed, vendor;
  };
  std::vector<measurement> measured{};
};

inline std::vector<target_group> group_targets(const cb::report& all) {
  using namespace cb::detail;
  std::vector<target_group> groups;
  for (const cb::race_result& race : all.races) {
    for (const cb::contender_result& row : race.contenders) {
      const auto ratio = row.target ? race.ratio(row, row.target->against) : std::nullopt;
      if (!row.target || !ratio) continue;
      const target_group mine{race.job.name + " " + race.job.type, row.name, *row.target};
      auto group = std::ranges::find_if(groups, [&](const target_group& g) {
        return g.job == mine.job && g.contender == mine.contender &&
               g.target.floor == mine.target.floor && g.target.against == mine.target.against;
      });
      if (group == groups.end()) group = groups.insert(groups.end(), mine);
      std::string vendor;
      for (const char* name : {"cub", "cublas"})
        if (const auto beside = race.ratio(row, name); beside && name != mine.target.against)
          vendor = fixed(*beside, 2) + " × " + name;
      group->measured.push_back({*ratio, race.job.shape,
                                 rate_text(race.job, row.rate) + " " + rate_unit(race.job),
                                 vendor});
    }
  }
  for (target_group& group : groups)
    std::ranges::sort(group.measured, {}, &target_group::measurement::ratio);
  return groups;
}

inline std::string markdown_text(const std::string& label) {
  std::string text;
  for (const char c : cb::detail::printable(label))
    text += std::string_view("\\|*<[`").find(c) == std::string_view::npos ? std::string(1, c)
                                                                          : std::string("\\") + c;
  return text;
}

/// Two reports may come from one build, so the heading also says what the table holds.
inline std::string heading(const char* kind, const cb::report& all) {
  return "## " + markdown_text(kind + (" on " + all.device) + ": " + all.software) + "\n\n";
}

inline std::string survey_table(const cb::report& all) {
  using namespace cb::detail;
  const auto held_to = [](double ratio, double floor) {
    return ratio < floor ? "**" + fixed(ratio, 3) + "**" : fixed(ratio, 3);
  };
  const auto target = [](double floor) { return floor > 0 ? fixed(floor, 2) : ""; };
  std::string text =
      heading("The survey", all) +
      "Speeds are multiples of a peer's.\n\n"
      "| Family | Peer | Cases | Mean | Target | Tenth percentile | Target | Worst | Target | At "
      "|\n|---|---|---|---|---|---|---|---|---|---|\n";
  for (const family_summary& s : sum_up_survey(all))
    text += "| " +
            joined(" | ",
                   {markdown_text(s.title), s.of->against.title, std::to_string(s.cases.size()),
                    held_to(s.mean(), s.of->mean_target), target(s.of->mean_target),
                    held_to(s.tenth_percentile(), s.of->tenth_target), target(s.of->tenth_target),
                    held_to(s.cases.front().ratio, s.of->worst_target()),
                    target(s.of->worst_target()), markdown_text(s.cases.front().shape)}) +
            " |\n";
  return text;
}

/// Of the families that race against a copy, or else of those that race against the vendor.
inline std::string survey_chart(const cb::report& all, bool of_copies) {
  using namespace cb::detail;
  std::vector<bar> bars;
  for (const family_summary& s : sum_up_survey(all))
    if (of_copies ? std::string_view(s.of->against.contender) == against_copy.contender
                  : s.of->against.is_vendor)
      bars.push_back(
          {s.of->name, s.mean(),
           fixed(s.mean(), 2) + "x, worst " + fixed(s.cases.front().ratio, 2) + "x",
           s.mean() < (of_copies ? s.of->mean_target : 1) ? colour::rung : colour::best});
  return bar_chart(std::string("Mean speed as a multiple of ") +
                       (of_copies ? "a copy's" : "the vendor's") + ", on an " + all.device,
                   bars, 1,
                   {{colour::best, of_copies ? "meets cb's target" : "at least as fast"},
                    {colour::rung, of_copies ? "under cb's target" : "slower"},
                    {colour::rival, of_copies ? "the line is a copy" : "the line is the vendor"}});
}

inline std::string target_table(const cb::report& all) {
  using namespace cb::detail;
  std::string text = heading("Targets", all) + "A device-to-device copy runs at " +
                     fixed(all.peak_bytes_per_second / 1e9, 0) + " GB/s.\n\n";
  text +=
      "| Job | Target | Worst | At | Speed there | Vendor there | Best | Shapes that meet it "
      "|\n|---|---|---|---|---|---|---|---|\n";
  for (const target_group& group : group_targets(all)) {
    const auto& worst = group.measured.front();
    const auto met = std::ranges::count_if(
        group.measured, [&](const auto& m) { return m.ratio >= group.target.floor; });
    const std::string ratio = fixed(worst.ratio, 3);
    text +=
        "| " +
        joined(" | ", {markdown_text(group.job +
                                     (group.contender == "best" ? "" : ", " + group.contender)),
                       fixed(group.target.floor, 2) + " × " + markdown_text(group.target.against),
                       worst.ratio < group.target.floor ? "**" + ratio + "**" : ratio,
                       markdown_text(worst.shape), worst.speed, worst.vendor,
                       group.measured.size() > 1 ? fixed(group.measured.back().ratio, 3) : "",
                       std::to_string(met) + " of " + std::to_string(group.measured.size())}) +
        " |\n";
  }
  return text;
}

inline std::string headline_chart(const cb::report& all) {
  using namespace cb::detail;
  std::vector<bar> bars;
  for (const char* title :
       {"add f32 268435456", "sum f32 268435456", "sum u8 1073741824", "transpose f32 16384x16384",
        "matmul bf16 4096x4096x4096", "matmul bf16 8192x8192x8192", "matmul bf16 16x8192x8192",
        "matmul f64 4096x4096x4096", "matmul f32 8192x8192x8192", "matmul bf16 4097x4097x4097"}) {
    const auto race = std::ranges::find_if(
        all.races, [&](const cb::race_result& r) { return title_of(r.job) == title; });
    const cb::contender_result* const best = race == all.races.end() ? nullptr : race->find("best");
    if (const auto ratio = best != nullptr ? race->ratio(*best, race->baseline) : std::nullopt)
      bars.push_back(
          {title, *ratio,
           fixed(*ratio, 2) + "x, " + rate_text(race->job, best->rate) + " " + rate_unit(race->job),
           *ratio < 1 ? colour::rung : colour::best});
  }
  return bar_chart("cb's speed as a multiple of CUB's or cuBLAS's, on an " + all.device, bars, 1,
                   {{colour::best, "at least as fast"},
                    {colour::rung, "slower"},
                    {colour::rival, "the line is the vendor"}});
}

/// The first report gives the charts, and the first survey its own two; each report gives a table.
inline void write_figures(const fs::path& folder, const std::vector<cb::report>& reports) {
  std::string page =
      "# Figures\n\n`cb-compare --figures` writes this page from the JSON reports beside it. "
      "[Performance](../performance.md) has the method.\n"
      "Each line sums up all the shapes that a target covers. A miss is in bold.\n";
  bool has_survey_chart = false;
  for (const cb::report& one : reports) {
    const bool is_survey = !sum_up_survey(one).empty();
    if (is_survey) page += "\n" + survey_table(one);
    if (!is_survey || !group_targets(one).empty()) page += "\n" + target_table(one);
    if (is_survey && !std::exchange(has_survey_chart, true)) {
      write_file(folder / "survey.svg", survey_chart(one, /*of_copies=*/false));
      write_file(folder / "survey_copies.svg", survey_chart(one, /*of_copies=*/true));
    }
  }
  write_file(folder / "README.md", page);
  write_file(folder / "headline.svg", headline_chart(reports.front()));
  for (const std::string ladder : {"add", "sum", "transpose", "matmul"}) {
    const cb::race_result* largest = nullptr;
    for (const cb::race_result& race : reports.front().races)
      if (race.job.name == ladder && race.job.type == "f32" && race.contenders.size() > 4 &&
          (largest == nullptr || race.job.bytes > largest->job.bytes))
        largest = &race;
    if (largest != nullptr)
      write_file(folder / (ladder + ".svg"), cb::detail::ladder_chart(*largest));
  }
}

}  // namespace bench
