// A report as CSV: one line for each contender.
#pragma once

#include <cb/compare/json.cuh>

namespace cb {
namespace detail {

/// Quoted where it must be. A leading apostrophe stops a spreadsheet from running a label as a
/// formula.
inline std::string csv_text(std::string label) {
  if (label.find_first_of("=+-@\t\r") == 0) label.insert(0, 1, '\'');
  if (label.find_first_of(",\"\r\n") == std::string::npos) return label;
  std::string quoted = "\"";
  for (const char c : label) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace detail

/// Writes a heading, and then a line for each contender of each race.
///
/// ```cpp
/// std::ostringstream text;
/// cb::write_csv(text, cb::report{});
/// assert(text.str().starts_with("device,workload,"));
/// ```
inline void write_csv(std::ostream& out, const report& all) {
  using namespace detail;
  out << "device,workload,type,shape,contender,status,error,seconds,spread,samples,speed,unit,"
         "baseline,ratio,registers,shared_bytes,occupancy,note\n";
  for (const race_result& race : all.races) {
    for (const contender_result& row : race.contenders) {
      const auto if_timed = [&](double value) {
        return row.status == outcome::timed ? to_text(value) : "";
      };
      const auto ratio = race.ratio(row, race.baseline);
      const kernel_occupancy kernel = row.kernel.value_or(kernel_occupancy{});
      const auto if_known = [&](double value) { return row.kernel ? to_text(value) : ""; };
      out << joined(",",
                    {csv_text(all.device), csv_text(race.job.name), csv_text(race.job.type),
                     csv_text(race.job.shape), csv_text(row.name), outcome_name(row.status),
                     to_text(row.error), if_timed(row.seconds), if_timed(row.spread),
                     if_timed(row.samples), if_timed(in_units(race.job, row.rate)),
                     rate_unit(race.job), csv_text(race.baseline), ratio ? to_text(*ratio) : "",
                     if_known(kernel.registers_per_thread), if_known(double(kernel.shared_bytes)),
                     if_known(kernel.fraction), csv_text(row.note)})
          << '\n';
    }
  }
}

}  // namespace cb
