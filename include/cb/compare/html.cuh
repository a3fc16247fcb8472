// A report as one self-contained page: a roofline, size sweeps, and a ladder for each race.
#pragma once

#include <cb/compare/svg.cuh>

#include <map>
#include <sstream>

namespace cb {
namespace detail {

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
  return bar_chart(title_of(race.job) + ", " + rate_unit(race.job), bars);
}

/// Races of one job at several shapes.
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

/// Operations a second against operations a byte, under a roof made of the copy's speed and the
/// fastest arithmetic seen.
inline std::string roofline_chart(const report& all) {
  struct point {
    double intensity, speed;  // both as powers of ten
    std::string series, tip;
  };
  std::vector<point> points;
  for (const race_result& race : all.races) {
    const double operations = std::max(race.job.flops, race.job.side_flops);
    for (const contender_result& row : race.contenders)
      if (row.status == outcome::timed && row.name != "copy" && operations > 0 &&
          race.job.bytes > 0)
        points.push_back({std::log10(operations / race.job.bytes),
                          std::log10(operations / row.seconds / 1e9),
                          race.job.name.substr(0, race.job.name.find_first_of(" ,")),
                          title_of(race.job) + ": " + row.name});
  }
  if (points.empty() || all.peak_bytes_per_second <= 0) return {};

  const auto [leftmost, rightmost] = std::ranges::minmax(points, {}, &point::intensity);
  const auto [slowest, fastest] = std::ranges::minmax(points, {}, &point::speed);
  const double bandwidth = std::log10(all.peak_bytes_per_second / 1e9);
  const int left = static_cast<int>(std::floor(leftmost.intensity)),
            right = static_cast<int>(std::floor(rightmost.intensity)) + 1;
  const int low = static_cast<int>(std::floor(std::min(slowest.speed, bandwidth + left))),
            high = static_cast<int>(std::floor(fastest.speed)) + 1;
  const auto across = [&](double power) { return (power - left) / (right - left); };
  const auto up = [&](double power) { return (power - low) / (high - low); };
  const auto ten_to = [](int power) { return fixed(std::pow(10.0, power), std::max(-power, 0)); };

  plot chart("Roofline: GFLOP/s against operations for each byte");
  for (int power = left; power <= right; ++power) chart.x_tick(across(power), ten_to(power));
  for (int power = low; power <= high; ++power) chart.y_tick(up(power), ten_to(power));
  const double knee = std::clamp<double>(fastest.speed - bandwidth, left, right),
               roof = std::min(fastest.speed, bandwidth + knee);
  chart.line(plot::x(0), plot::y(up(std::min(roof, bandwidth + left))), plot::x(across(knee)),
             plot::y(up(roof)), colour::ink, 2);
  chart.line(plot::x(across(knee)), plot::y(up(roof)), plot::x(1), plot::y(up(roof)), colour::ink,
             2);
  for (const point& p : points)
    chart.dot(plot::x(across(p.intensity)), plot::y(up(p.speed)), chart.colour_of(p.series), p.tip);
  return chart.finish();
}

}  // namespace detail

inline void write_html(std::ostream& out, const report& all) {
  using namespace detail;
  out << "<!doctype html>\n<html lang='en'><meta charset='utf-8'><meta name='viewport' "
         "content='width=device-width'>\n<title>cb-compare: "
      << xml_text(all.device)
      << "</"
         "title>\n<style>body{font-family:sans-serif;color:#1f2933;background:#fff;max-width:800px;"
         "margin:2em auto;padding:0 1em}"
         "svg{max-width:100%;height:auto;display:block;margin-top:1em}pre{overflow-x:auto;font-"
         "size:12px}summary{color:#7b8794;cursor:pointer}</style>\n<h1>"
      << xml_text(all.device) << "</h1>\n<p>" << xml_text(all.software) << "</p>\n"
      << roofline_chart(all);

  std::map<std::string, std::vector<const race_result*>> sweeps;
  for (const race_result& race : all.races)
    if (std::ranges::count(race.contenders, outcome::timed, &contender_result::status) > 0)
      sweeps[race.job.name + " " + race.job.type].push_back(&race);
  std::erase_if(sweeps, [](const auto& sweep) { return sweep.second.size() < 3; });
  if (!sweeps.empty()) out << "<h2>Sweeps</h2>\n";
  for (const auto& sweep : sweeps) out << sweep_chart(sweep.second);

  out << "<h2>Ladders</h2>\n";
  for (const race_result& race : all.races) {
    std::stringstream table;
    print_table(table, race, all.peak_bytes_per_second);
    out << ladder_chart(race) << "<details" << (race.passed() ? "" : " open")
        << "><summary>Table</summary><pre>";
    for (std::string line; std::getline(table, line);) out << xml_text(line) << '\n';
    out << "</pre></details>\n";
  }
  out << "</html>\n";
}

}  // namespace cb
