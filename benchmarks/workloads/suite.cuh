// What a workload is given: the user's choices, and somewhere to send its races.
#pragma once

#include <cb/compare/result.cuh>

#include <functional>
#include <string>
#include <vector>

namespace bench {

using cb::index_t;
using shape = std::vector<index_t>;

enum class memory : std::uint8_t { device, unified, prefetched, pinned };

struct settings {
  std::vector<std::string> types, strategies;  // empty for the workload's own
  std::vector<shape> shapes;
  memory placement = memory::device;
  double seconds = 0.2;
  std::vector<std::string> families;  // of the survey; empty for all
  std::uint64_t seed = 1;
};

struct request : settings {
  std::function<void(const cb::race_result&)> record;
};

struct workload {
  const char* name;
  const char* about;
  void (*run)(const request&);
  std::size_t rank = 0;  // of the shapes that it takes; 0 if it has its own
  std::vector<std::string> types{}, strategies{};

  bool is_ladder() const { return rank > 0; }
};

// The ladders.
void add(const request& s);
void sum(const request& s);
void transpose(const request& s);
void matmul(const request& s);

// Why a contender doesn't run.
inline constexpr const char* needs_gpu = "there is no GPU";
inline constexpr const char* left_to_traced_build = "the traced build runs it";

/// A ladder's emulated rungs, as built with `cb::tracing`.
void run_traced(const std::string& ladder, const request& s);

// Sweeps that hold `via::best` to its targets.
void reductions(const request& s);
void axes(const request& s);
void layouts(const request& s);
void tensor_cores(const request& s);
void product_kinds(const request& s);
void float_products(const request& s);
void host_data(const request& s);

/// Work of random shapes, against the vendor or a copy.
void survey(const request& s);

/// Of a device-to-device copy, in bytes read and written.
double measure_peak();

/// What limits this machine's arithmetic, for each type that has products.
std::vector<cb::roof> measure_roofs();

}  // namespace bench
