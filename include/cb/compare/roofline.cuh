// The roofline: operations a second against operations a byte. Memory's speed makes a slope, and
// each kind of arithmetic a level roof. No kernel whose data starts in memory gets above them.
#pragma once

#include <cb/compare/svg.cuh>
#include <cb/core/functor/number.cuh>

#include <set>

namespace cb::detail {

/// Both figures are powers of ten.
struct roofline_point {
  double intensity, speed;
  std::string series, tip;
};

/// Of one type, or of all if that is empty.
inline std::vector<roofline_point> roofline_points(const report& all, const std::string& type) {
  std::vector<roofline_point> points;
  for (const race_result& race : all.races) {
    const double operations = std::max(race.job.flops, race.job.side_flops);
    if (operations <= 0 || race.job.bytes <= 0 || (!type.empty() && race.job.type != type))
      continue;
    for (const contender_result& row : race.contenders) {
      // A yardstick, such as a copy, did another job than the race's.
      const double own_work = race.job.flops > 0 ? race.job.flops : race.job.bytes;
      if (row.status != outcome::timed || row.name == "copy" ||
          std::abs(row.rate * row.seconds / own_work - 1) > 1e-3)
        continue;
      const roofline_point point{std::log10(operations / race.job.bytes),
                                 std::log10(operations / row.seconds / 1e9),
                                 row.name == "best"          ? "best"
                                 : row.name == race.baseline ? "the baseline"
                                                             : "others",
                                 title_of(race.job) + ": " + row.name};
      if (is_finite(point.intensity) && is_finite(point.speed)) points.push_back(point);
    }
  }
  return points;
}

inline bool is_drawable(double rate) { return is_finite(rate) && rate > 0; }

inline std::string roofline_chart(const report& all, const std::string& type) {
  const std::vector<roofline_point> points = roofline_points(all, type);
  if (points.empty() || !is_drawable(all.peak_bytes_per_second)) return {};
  std::vector<roof> roofs;
  std::ranges::copy_if(all.roofs, std::back_inserter(roofs), [&](const roof& r) {
    return !type.empty() && r.type == type && is_drawable(r.flops_per_second);
  });

  const double bandwidth = std::log10(all.peak_bytes_per_second / 1e9);
  const auto [leftmost, rightmost] = std::ranges::minmax(points, {}, &roofline_point::intensity);
  const auto [slowest, fastest] = std::ranges::minmax(points, {}, &roofline_point::speed);
  double top = fastest.speed;
  for (const roof& r : roofs) top = std::max(top, std::log10(r.flops_per_second / 1e9));
  const auto below = [](double power) { return static_cast<int>(std::floor(power)); };
  const int left = below(std::min(leftmost.intensity, top - bandwidth)),
            right = below(std::max(rightmost.intensity, top - bandwidth)) + 1,
            low = below(std::min(slowest.speed, bandwidth + left)), high = below(top + 0.15) + 1;
  const auto across = [&](double power) { return (power - left) / (right - left); };
  const auto up = [&](double power) { return (power - low) / (high - low); };
  const auto ten_to = [](int power) {
    return power > 5 ? concatenate("1e", power) : fixed(std::pow(10.0, power), std::max(-power, 0));
  };

  plot chart("Roofline" + (type.empty() ? "" : " of " + type) +
             ": GFLOP/s against operations for each byte");
  for (int power = left; power <= right; ++power) chart.x_tick(across(power), ten_to(power));
  for (int power = low; power <= high; ++power) chart.y_tick(up(power), ten_to(power));
  for (const char* series : {"best", "the baseline", "others"}) chart.colour_of(series);
  for (const roofline_point& p : points)
    chart.dot(plot::x(across(p.intensity)), plot::y(up(p.speed)), chart.colour_of(p.series), p.tip,
              3);

  const auto line = [&](double from, double from_speed, double to, double to_speed,
                        const char* stroke) {
    chart.line(plot::x(across(from)), plot::y(up(from_speed)), plot::x(across(to)),
               plot::y(up(to_speed)), stroke, 2);
  };
  const double slope_end = std::min<double>(right, (roofs.empty() ? high : top) - bandwidth);
  line(left, bandwidth + left, slope_end, bandwidth + slope_end, colour::ink);
  std::string key =
      "<li>The slope is a copy's speed, as measured: " + fixed(all.peak_bytes_per_second / 1e9, 0) +
      " GB/s.\n";
  for (const roof& r : roofs) {
    const double level = std::log10(r.flops_per_second / 1e9);
    const std::string rate = fixed(r.flops_per_second / 1e12, level < 4 ? 2 : 0) + " TFLOP/s";
    if (level >= low)
      line(std::max<double>(level - bandwidth, left), level, right, level, chart.colour_of(rate));
    key.append("<li>").append(rate).append(": ").append(xml_text(r.name)).append(".\n");
  }
  if (roofs.empty() && !type.empty()) key += "<li>This report has no roof for the arithmetic.\n";
  return chart.finish() + "<ul>" + key + "</ul>\n";
}

/// One for each type that has work rated in operations. Otherwise one for all, where only memory
/// limits.
inline std::string rooflines(const report& all) {
  std::set<std::string> types;
  for (const race_result& race : all.races)
    if (race.job.flops > 0) types.insert(race.job.type);
  if (types.empty()) types.emplace();
  std::string charts;
  for (const std::string& type : types) charts += roofline_chart(all, type);
  return charts;
}

}  // namespace cb::detail
