// A race as a table for a terminal.
#pragma once

#include <cb/compare/result.cuh>

#include <cstdio>
#include <ostream>

namespace cb {
namespace detail {

inline std::string fixed(double value, int decimals) {
  char text[400];
  std::snprintf(text, sizeof(text), "%.*f", decimals, value);
  return text;
}

inline std::string duration_text(double seconds) {
  if (seconds >= 1) return fixed(seconds, 2) + " s";
  return seconds >= 1e-3 ? fixed(seconds * 1e3, 3) + " ms" : fixed(seconds * 1e6, 1) + " us";
}

inline const char* rate_unit(const workload& job) {
  return job.flops > 0 ? "TFLOP/s" : job.bytes > 0 ? "GB/s" : "calls/s";
}
inline double in_units(const workload& job, double rate) {
  return rate * (job.flops > 0 ? 1e-12 : job.bytes > 0 ? 1e-9 : 1);
}

inline std::string rate_text(const workload& job, double rate) {
  const double value = in_units(job, rate);
  return fixed(value, value >= 100 || value == 0 ? 0 : value >= 10 ? 1 : value >= 0.1 ? 2 : 5);
}

inline constexpr const char* outcome_names[] = {"timed", "checked", "skipped", "failed"};
inline const char* outcome_name(outcome status) { return outcome_names[static_cast<int>(status)]; }

inline std::string joined(const char* separator, const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts)
    text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

inline std::string title_of(const workload& job) {
  std::string title = job.name;
  for (const std::string& part : {job.type, job.shape})
    if (!part.empty()) title.append(" ").append(part);
  return title;
}

/// A label can't break a line, or send the terminal commands.
inline std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

inline std::string remark(const race_result& race, const contender_result& row) {
  if (row.status == outcome::failed) return "FAILED: " + row.note;
  if (row.status == outcome::checked) return "checked on the emulator";
  if (row.status == outcome::skipped) return "skipped: " + row.note;
  if (!row.target) return {};
  const auto ratio = race.ratio(row, row.target->against);
  if (!ratio) return {};
  return fixed(*ratio, 3) + " x " + row.target->against +
         (*ratio >= row.target->floor ? " meets " : " MISSES ") + fixed(row.target->floor, 2);
}

/// The first column goes left, the last is left as it is, and the rest go right.
inline void print_columns(std::ostream& out, const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows)
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], row[c].size());
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string padding(c + 1 < row.size() ? widths[c] - row[c].size() : 0, ' ');
      if (widths[c] > 0) line.append("  ").append(c == 0 ? row[c] + padding : padding + row[c]);
    }
    out << printable(line.erase(line.find_last_not_of(' ') + 1)) << '\n';
  }
}

}  // namespace detail

/// Prints a race as a table. Given the speed of a device-to-device copy, it also shows each
/// contender's share of that.
///
/// ```cpp
/// cb::print_table(std::cout, cb::race_result{}, /*peak_bytes_per_second=*/3e12);
/// ```
inline void print_table(std::ostream& out, const race_result& race,
                        double peak_bytes_per_second = 0) {
  using namespace detail;
  const bool of_copy = peak_bytes_per_second > 0 && race.job.flops == 0 && race.job.bytes > 0;
  const bool kernels = std::ranges::any_of(
      race.contenders, [](const contender_result& row) { return row.kernel.has_value(); });
  std::vector<std::vector<std::string>> rows{
      {"", "time", "spread", rate_unit(race.job), race.baseline.empty() ? "" : "x " + race.baseline,
       of_copy ? "of copy" : "", kernels ? "registers" : "", kernels ? "shared" : "",
       kernels ? "occupancy" : "", ""}};
  const bool traced = std::ranges::any_of(
      race.contenders, [](const contender_result& row) { return row.accesses.has_value(); });
  if (traced) rows[0].insert(rows[0].end() - 1, {"global", "sectors", "shared", "ways", "lanes"});
  for (const contender_result& row : race.contenders) {
    auto& cells = rows.emplace_back(rows.front().size());
    cells.front() = row.name;
    cells.back() = remark(race, row);
    if (const auto& a = row.accesses) {
      cells[9] = std::to_string(a->global_requests);
      cells[10] = fixed(a->global_sectors_per_request, 1);
      cells[11] = std::to_string(a->shared_requests);
      cells[12] = a->shared_requests > 0 ? fixed(a->shared_ways_per_request, 1) : "";
      cells[13] = fixed(a->active_lanes_per_request, 1);
    }
    if (row.status != outcome::timed) continue;
    cells[1] = duration_text(row.seconds);
    cells[2] = fixed(100 * row.spread, 1) + "%";
    cells[3] = rate_text(race.job, row.rate);
    if (const auto ratio = race.ratio(row, race.baseline)) cells[4] = fixed(*ratio, 3);
    if (of_copy) cells[5] = fixed(100 * row.rate / peak_bytes_per_second, 0) + "%";
    if (!row.kernel) continue;
    cells[6] = std::to_string(row.kernel->registers_per_thread);
    cells[7] = std::to_string(row.kernel->shared_bytes);
    cells[8] = fixed(100 * row.kernel->fraction, 0) + "%";
  }
  out << printable(title_of(race.job)) << '\n';
  print_columns(out, rows);
  for (const std::string& name : race.unknown_baselines)
    out << printable("  WARNING: no contender is named \"" + name +
                     "\", so it can't be the baseline")
        << '\n';
}

/// Prints the race by `print_table`.
inline std::ostream& operator<<(std::ostream& out, const race_result& race) {
  print_table(out, race);
  return out;
}

}  // namespace cb
