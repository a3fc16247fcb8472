// A report as one self-contained page: a summary that is also its index, the rooflines, and then
// each group of races, folded away.
#pragma once

#include <cb/compare/charts.cuh>
#include <cb/compare/roofline.cuh>

namespace cb {
namespace detail {

inline constexpr const char* page_style = R"(
body { font-family: sans-serif; color: #1f2933; background: #fff; max-width: 960px; margin: 2em auto; padding: 0 1em }
svg { max-width: 100%; height: auto; display: block; overflow: visible }
table { border-collapse: collapse; font-size: 13px }
td, th { padding: 1px 8px; text-align: left; border-bottom: 1px solid #d9dee3 }
td svg, th svg { max-width: none }
pre { font-size: 12px }
pre, .wide { overflow-x: auto }
details details, details div > svg { margin: 0.7em 0 }
summary { cursor: pointer; padding: 3px 0 }
.failed { color: #c62828 }
)";

inline std::string table_row(const char* tag, const std::vector<std::string>& cells) {
  std::string row = "<tr>";
  for (const std::string& cell : cells) row += concatenate("<", tag, ">", cell);
  return row + '\n';
}

/// Lists the contenders that `has_problem`, with their remarks.
template <class HasProblem>
void write_problems(std::ostream& out, const report& all, const char* heading, bool is_open,
                    HasProblem has_problem) {
  std::string items;
  int count = 0;
  for (const race_result& race : all.races) {
    for (const contender_result& row : race.contenders) {
      if (!has_problem(race, row)) continue;
      ++count;
      items += concatenate(
          "<li>",
          xml_text(concatenate(title_of(race.job), ", ", row.name, ": ", remark(race, row))), "\n");
    }
  }
  if (count > 0)
    out << (is_open ? "<details open class='failed'>" : "<details>") << "<summary>" << heading
        << ": " << count << "</summary><ul>\n"
        << items << "</ul></details>\n";
}

inline void write_summary(std::ostream& out, const report& all,
                          const std::vector<race_group>& groups) {
  out << "<h2>Summary</h2>\n<p>" << tally(all) << "</p>\n";
  write_problems(out, all, "Failures", true,
                 [](const race_result& /*race*/, const contender_result& row) {
                   return row.status == outcome::failed;
                 });
  write_problems(out, all, "Missed targets", false, misses_target);
  out << "<p>Each dot is a race: one contender's speed as a multiple of its baseline's. The mean "
         "is "
         "geometric.</p>\n<div class='wide'><table>\n"
      << table_row("th", {"Job", "Races", "Speed of", distribution_scale(), "Mean", "Worst", "At"});
  for (const race_group& group : groups) {
    std::vector<std::string> cells{
        concatenate("<a href='#group", &group - groups.data(), "'>", xml_text(group.title), "</a>"),
        to_text(group.races.size())};
    if (!group.standings.empty())
      cells.insert(cells.end(), {xml_text(pairing_of(group)), distribution_strip(group),
                                 fixed(group.mean(), 2), fixed(group.standings[0].ratio, 2),
                                 xml_text(group.standings[0].race->job.shape)});
    cells.resize(7);
    out << table_row("td", cells);
  }
  out << "</table></div>\n";
}

inline void write_worst_cases(std::ostream& out, const race_group& group) {
  std::vector<bar> bars;
  for (std::size_t i = 0; i < std::min<std::size_t>(5, group.standings.size()); ++i) {
    const auto [ratio, race] = group.standings[i];
    bars.push_back(
        {race->job.shape, ratio,
         concatenate(fixed(ratio, 2), "x, ", rate_text(race->job, subject_of(*race)->rate), " ",
                     rate_unit(race->job)),
         colour::rung});
  }
  if (!bars.empty()) out << bar_chart("The worst cases of " + pairing_of(group), bars, 1);
}

inline void write_group(std::ostream& out, const report& all, const race_group& group,
                        index_t number) {
  const bool passed = std::ranges::all_of(group.races, &race_result::passed);
  out << (passed ? "<details>" : "<details open>") << "<summary>" << xml_text(group.title)
      << "</summary><div id='group" << number << "'>\n";
  if (is_sweep(group.races) && !group.standings.empty()) {
    out << sweep_chart(group.races);
  } else if (group.races.size() > 5) {
    write_worst_cases(out, group);
  } else {
    for (const race_result* race : group.races)
      if (std::ranges::count(race->contenders, outcome::timed, &contender_result::status) > 0)
        out << ladder_chart(*race);
  }
  std::stringstream tables;
  for (const race_result* race : group.races)
    print_table(tables << '\n', *race, all.peak_bytes_per_second);
  out << (passed ? "<details>" : "<details open>") << "<summary>Each race's table</summary><pre>";
  for (std::string line; std::getline(tables, line);) out << xml_text(line) << '\n';
  out << "</pre></details></div></details>\n";
}

}  // namespace detail

/// Writes the report as one page that needs no other file: a summary, the rooflines, and each job's
/// charts and tables.
///
/// ```cpp
/// std::ostringstream page;
/// cb::write_html(page, cb::report{.device = "my GPU"});
/// assert(page.str().starts_with("<!doctype html>"));
/// ```
inline void write_html(std::ostream& out, const report& all) {
  using namespace detail;
  out << "<!doctype html>\n<html lang='en'><meta charset='utf-8'>\n"
      << "<meta name='viewport' content='width=device-width'>\n"
      << "<title>cb-compare: " << xml_text(all.device) << "</title>\n<style>" << page_style
      << "</style>\n"
      << "<h1>" << xml_text(all.device) << "</h1>\n<p>" << xml_text(all.software) << "</p>\n";
  const auto groups = group_races(all, [](const workload& job) {
    // A survey's names begin with their type.
    return job.name.starts_with(job.type) ? job.name : job.name + " " + job.type;
  });
  write_summary(out, all, groups);
  if (const std::string charts = rooflines(all); !charts.empty())
    out << "<h2>Rooflines</h2>\n" << charts;
  out << "<h2>Jobs</h2>\n";
  for (const race_group& group : groups) write_group(out, all, group, &group - groups.data());
  out << "</html>\n";
}

}  // namespace cb
