// cb-compare: see `help` in options.cuh.
#include <cb/compare/csv.cuh>
#include <cb/compare/html.cuh>
#include <cb/compare/regression.cuh>
#include <cb/version.cuh>

#include <thrust/version.h>

#include <map>

#include "catalogue.cuh"
#include "figures.cuh"
#include "options.cuh"

namespace bench {
namespace {

using cb::detail::fixed;
using cb::detail::joined;

std::string dotted(int major, int minor, int patch) {
  return joined(".", {std::to_string(major), std::to_string(minor), std::to_string(patch)});
}
std::string own_version() {
  return "cb " + dotted(CB_VERSION_MAJOR, CB_VERSION_MINOR, CB_VERSION_PATCH);
}

std::string software() {
  const std::string text =
      own_version() + ", CCCL " +
      dotted(THRUST_MAJOR_VERSION, THRUST_MINOR_VERSION, THRUST_SUBMINOR_VERSION);
#if CB_CUDA
  constexpr const char* builds[] = {"no tensor cores", "Turing's mma.sync", "mma.sync", "wgmma"};
  return text + ", nvcc " +
         dotted(__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, __CUDACC_VER_BUILD__) + ", " +
         builds[static_cast<int>(cb::detail::tensor_generation()) - 1];
#else
  return text + ", the CPU back end";
#endif
}

void describe_device() {
  const cb::device_properties& d = cb::device_info();
  const auto kibibytes = [](std::size_t bytes) { return std::to_string(bytes >> 10) + " KiB"; };
  std::cout << d.name << (cb::on_gpu ? "" : ", emulating a small GPU") << "\n  " << software()
            << "\n  memory: " << fixed(double(d.memory_bytes) / (1 << 30), 1)
            << " GiB\n  multiprocessors: " << d.multiprocessors << ", each of "
            << d.threads_per_multiprocessor << " threads and "
            << kibibytes(d.shared_bytes_per_multiprocessor) << " of shared memory\n";
  if (cb::on_gpu)
    std::cout << "  compute capability: " << fixed(d.compute_capability / 10.0, 1)
              << "\n  L2 cache: " << kibibytes(d.l2_bytes)
              << "\n  peak bandwidth: " << fixed(d.peak_bytes_per_second / 1e9, 0) << " GB/s\n";
}

void answer(const std::string& question) {
  if (question == "--help") std::cout << help;
  if (question == "--version") std::cout << own_version() << '\n';
  if (question == "--device-info") describe_device();
  if (question != "--list") return;
  for (const workload& w : catalogue()) {
    std::cout << w.name << ": " << w.about << '\n';
    if (w.is_ladder())
      std::cout << "  types: " << joined(" ", w.types)
                << "\n  strategies: " << joined(" ", w.strategies) << '\n';
  }
  std::cout << "  families:";
  for (const family& f : families())
    if (f.runs_here()) std::cout << ' ' << f.name;
  std::cout << '\n';
}

void print_heading(std::ostream& screen, const cb::report& all) {
  screen << cb::detail::printable(all.device + ": " + all.software) << "\nA copy runs at "
         << fixed(all.peak_bytes_per_second / 1e9, 1) << " GB/s.\n";
}

/// Leaves out the contenders that didn't run, which `print_skipped` lists once.
void print_race(std::ostream& screen, const cb::report& all, cb::race_result race) {
  if (family_of(race) != nullptr && race.passed()) return;  // the survey is summed up at the end
  std::erase_if(race.contenders,
                [](const cb::contender_result& row) { return row.status == cb::outcome::skipped; });
  if (!race.contenders.empty()) cb::print_table(screen << '\n', race, all.peak_bytes_per_second);
  screen.flush();
}

void print_skipped(std::ostream& screen, const cb::report& all) {
  struct gap {
    std::vector<std::string> contenders, races;
  };
  std::map<std::string, gap> by_reason;
  const auto add_once = [](std::vector<std::string>& list, const std::string& name) {
    if (std::ranges::count(list, name) == 0) list.push_back(name);
  };
  for (const cb::race_result& race : all.races) {
    for (const cb::contender_result& row : race.contenders) {
      if (row.status != cb::outcome::skipped) continue;
      add_once(by_reason[row.note].contenders, row.name);
      add_once(by_reason[row.note].races, cb::detail::title_of(race.job));
    }
  }
  if (!by_reason.empty()) screen << "\nWhat didn't run, and why:\n";
  const auto list = [](const std::vector<std::string>& names, std::size_t most, const char* kind) {
    return names.size() <= most ? joined(", ", names) : std::to_string(names.size()) + ' ' + kind;
  };
  for (const auto& [reason, of] : by_reason)
    screen << cb::detail::printable("  " + list(of.contenders, 6, "rungs") + ", in " +
                                    list(of.races, 2, "races") + ": " + reason)
           << '\n';
}

/// Fills in a race's emulated rungs, from the build that counts their accesses and finds data
/// races.
cb::race_result with_traced_rungs([[maybe_unused]] const workload& ladder, cb::race_result race) {
#ifdef CB_HAS_TRACED_LADDERS
  request again;
  for (const cb::contender_result& row : race.contenders)
    if (row.note == left_to_traced_build) again.strategies.push_back(row.name);
  if (again.strategies.empty()) return race;
  again.types = {race.job.type};
  again.shapes = {parse_shape(race.job.shape)};
  again.seconds = 0;
  again.record = [&](const cb::race_result& traced) {
    for (cb::contender_result& row : race.contenders)
      if (row.note == left_to_traced_build) row = *traced.find(row.name);
  };
  run_traced(ladder.name, again);
#endif
  return race;
}

void run_workloads(const options& chosen, cb::report& all, std::ostream& screen) {
  all = {cb::device_info().name, software(), measure_peak()};
  all.roofs = measure_roofs();
  if (!cb::on_gpu)
    screen << "This build has no GPU. It times `best` and `thrust` on the CPU, and checks the "
              "other rungs on the emulator.\n";
#ifdef CB_HAS_TRACED_LADDERS
  if (std::ranges::any_of(chosen.workloads, &workload::is_ladder))
    screen
        << "For those it counts the warps' requests to global and to shared memory. For each, it "
           "shows the\n"
           "sectors of 32 bytes moved, the ways of bank conflict, and the lanes at work.\n";
#endif
  print_heading(screen, all);
  std::size_t begun = 0;
  for (const workload* w : chosen.workloads) {
    std::cerr << "[" << ++begun << "/" << chosen.workloads.size() << "] " << w->name << '\n';
    w->run({settings_for(*w, chosen), [&](const cb::race_result& race) {
              print_race(screen, all, all.races.emplace_back(with_traced_rungs(*w, race)));
            }});
  }
}

/// A line for each job outside the survey, which has a summary of its own.
void print_summary(std::ostream& screen, const cb::report& all) {
  using namespace cb::detail;
  std::vector<std::vector<std::string>> rows{{"job", "speed of", "mean", "worst", "at"}};
  for (const race_group& group :
       group_races(all, [](const cb::workload& job) { return job.name; })) {
    if (group.standings.empty() || family_of(*group.races[0]) != nullptr) continue;
    const auto [worst, race] = group.standings[0];
    rows.push_back({group.title, pairing_of(group), fixed(group.mean(), 2), fixed(worst, 2),
                    race->job.type + " " + race->job.shape});
  }
  screen << '\n' << tally(all) << '\n';
  if (rows.size() > 1) print_columns(screen, rows);
}

void write_outputs(const options& chosen, const cb::report& all) {
  for (const auto& [format, path] : chosen.outputs) {
    std::ostringstream text;
    (format == "json"  ? cb::write_json
     : format == "csv" ? cb::write_csv
                       : cb::write_html)(text, all);
    write_file(path, text.str());
  }
}

bool holds_up(const cb::report& before, const cb::report& now, const options& chosen,
              std::ostream& screen) {
  const cb::regression_check found = cb::find_regressions(before, now, chosen.tolerance);
  if (found.compared == 0)
    throw std::runtime_error(chosen.baseline + " has timings for none of these races");
  screen << "\nAgainst " << chosen.baseline
         << (before.device == now.device ? "" : ", from another device") << ": "
         << found.slower.size() << " of " << found.compared << " timings are slower.\n";
  for (const cb::regression& r : found.slower)
    screen << cb::detail::printable("  " + r.race + ", " + r.contender) << ": " << fixed(r.ratio, 3)
           << " of its speed\n";
  return found.slower.empty();
}

int run(const options& chosen) {
  if (!chosen.question.empty()) return answer(chosen.question), 0;
  if (chosen.saved.size() > 1 && !(chosen.outputs.empty() && chosen.baseline.empty()))
    throw usage_error("only --figures takes more than one --from");
  bool uses_stdout = false;
  for (const auto& [format, path] : chosen.outputs) {
    if (std::ranges::count_if(chosen.outputs, [&, mine = path](const auto& other) {
          return other.second == mine;
        }) > 1)
      throw usage_error("two outputs would both go to " + path);
    if (format != "json" && (path == chosen.baseline || std::ranges::count(chosen.saved, path) > 0))
      throw usage_error(joined(" ", {"--" + format, "would overwrite the report", path}));
    check_writable(path);
    uses_stdout = uses_stdout || path == "-";
  }
  if (!chosen.figures.empty()) check_writable(fs::path(chosen.figures) / "README.md");
  std::ostream& screen = uses_stdout ? std::cerr : std::cout;
  const cb::report before = chosen.baseline.empty() ? cb::report{} : read_report(chosen.baseline);

  std::vector<cb::report> reports(std::max<std::size_t>(chosen.saved.size(), 1));
  for (std::size_t i = 0; i < chosen.saved.size(); ++i) {
    print_heading(screen, reports[i] = read_report(chosen.saved[i]));
    for (const cb::race_result& race : reports[i].races) print_race(screen, reports[i], race);
  }
  cb::report& all = reports.front();
  try {
    if (chosen.saved.empty()) run_workloads(chosen, all, screen);
  } catch (const std::exception&) {
    if (!all.races.empty()) write_outputs(chosen, all);  // what was measured so far
    throw;
  }
  for (const cb::report& one : reports) {
    print_survey(screen, one);
    print_summary(screen, one);
    print_skipped(screen, one);
  }
  write_outputs(chosen, all);
  if (const auto page = chosen.outputs.find("html");
      page != chosen.outputs.end() && page->second != "-")
    screen << "The charts are in " << fs::absolute(page->second).string() << '\n';
  if (!chosen.figures.empty()) write_figures(chosen.figures, reports);

  const bool right = std::ranges::all_of(all.races, &cb::race_result::passed);
  if (!right) screen << "\nSome results were wrong.\n";
  return (chosen.baseline.empty() || holds_up(before, all, chosen, screen)) && right ? 0 : 1;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run(bench::option_parser(bench::catalogue())
                          .parse(std::vector<std::string>(argv + 1, argv + argc)));
  } catch (const std::bad_alloc&) {
    std::cerr << "cb-compare: out of memory: try a smaller --shape\n";
  } catch (const std::exception& failure) {
    std::cerr << "cb-compare: " << cb::detail::printable(failure.what()) << '\n';
  }
  return 2;
}
