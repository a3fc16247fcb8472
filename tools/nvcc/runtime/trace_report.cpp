#include "trace_report.cuh"

#include "kernel_output.cuh"

#include <map>
#include <mutex>

namespace cb::nvcc {
namespace {

using detail::request_totals;

/// All the launches of the kernels of one name.
struct kernel_report {
  std::string name;
  const void* code = nullptr;
  index_t launches = 0;
  std::vector<profile_result::race> races;
  std::map<std::pair<std::vector<const void*>, detail::access_kind>, request_totals> by_site;
};

std::vector<kernel_report>& reports() {
  static auto& in_order_of_launch = *new std::vector<kernel_report>;
  return in_order_of_launch;
}

/// A cost for each request, and the least that it could be.
struct measure {
  const char* unit;
  index_t request_totals::* requests;
  double request_totals::* cost;
  double (*ideal)(const request_totals&);

  double excess(const request_totals& totals) const { return totals.*cost - ideal(totals); }
};

constexpr measure sectors{"sectors", &request_totals::global_requests, &request_totals::sectors,
                          [](const request_totals& t) { return t.fewest_sectors; }};
constexpr measure bank_ways{"ways in a bank", &request_totals::shared_requests,
                            &request_totals::ways,
                            [](const request_totals& t) { return double(t.shared_requests); }};

/// Tensor cores and CUB move data in their own way, which the emulator's stand-ins don't copy.
bool is_in_stand_in(const kernel_report& kernel, std::span<const void* const> calls) {
  return std::ranges::any_of(detail::known_source_lines(detail::file_holding(kernel.code), calls),
                             [](const auto& line) {
                               return line.find("/nvcc/include/mma.h") != line.npos ||
                                      line.find("/cb_nvcc/cub_") != line.npos;
                             });
}

void print_worst_lines(const kernel_report& kernel, const measure& by, const char* memory) {
  constexpr std::size_t most_lines = 5;
  std::map<std::string, request_totals> by_line;
  bool is_used = false;
  for (const auto& [site, totals] : kernel.by_site) {
    is_used = is_used || totals.*by.requests > 0;
    if (by.excess(totals) <= 0 || is_in_stand_in(kernel, site.first)) continue;
    by_line[detail::line_to_blame(kernel.code, site.first) + ": " + detail::action_of(site.second)]
        .add(totals);
  }
  if (is_used && by_line.empty())
    std::fprintf(stderr, "  %s memory: every request is ideal\n", memory);

  std::vector<std::pair<std::string, request_totals>> worst(by_line.begin(), by_line.end());
  std::ranges::sort(worst, std::greater{}, [&](const auto& l) { return by.excess(l.second); });
  worst.resize(std::min(worst.size(), most_lines));
  for (const auto& [line, totals] : worst) {
    const auto requests = static_cast<double>(totals.*by.requests);
    std::fprintf(stderr, "  %s of %s memory: %.1f %s, ideal %.1f, in each of %.0f requests\n",
                 line.c_str(), memory, totals.*by.cost / requests, by.unit,
                 by.ideal(totals) / requests, requests);
  }
}

void print_trace_report() {
  flush_kernel_output();
  std::fflush(stdout);
  for (const kernel_report& kernel : reports()) {
    std::fprintf(
        stderr, "cb-nvcc: trace of %s, launched %s\n", kernel.name.c_str(),
        kernel.launches == 1 ? "once" : detail::concatenate(kernel.launches, " times").c_str());
    if (kernel.races.empty()) std::fprintf(stderr, "  no races\n");
    for (const auto& race : kernel.races) std::fprintf(stderr, "  %s\n", race.text().c_str());
    print_worst_lines(kernel, sectors, "global");
    print_worst_lines(kernel, bank_ways, "shared");
  }
}

}  // namespace

void add_to_trace_report(const void* code, const profile_result::kernel& seen,
                         const detail::kernel_trace& trace) {
  static std::mutex guard;
  const std::scoped_lock lock(guard);
  if (reports().empty()) std::atexit(print_trace_report);
  auto kernel = std::ranges::find(reports(), seen.name, &kernel_report::name);
  if (kernel == reports().end()) kernel = reports().insert(kernel, {seen.name, code, 0, {}, {}});
  ++kernel->launches;
  for (const auto& race : seen.races) detail::add_race(kernel->races, race);
  const auto& sites = trace.requests.by_site();
  for (int site = 0; site < std::ssize(sites); ++site) {
    const auto calls = trace.sites().calls_of(site);
    kernel->by_site[{{calls.begin(), calls.end()}, sites[site].kind}].add(sites[site].totals);
  }
}

}  // namespace cb::nvcc
