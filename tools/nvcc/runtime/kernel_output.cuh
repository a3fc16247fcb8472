// What kernels print. A GPU keeps it until the host waits, and a warp's lanes print in order. The
// emulator shuffles its threads, so their lines are sorted into an order that a GPU might give.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <cstdio>
#include <mutex>
#include <string>
#include <vector>

namespace cb::nvcc {

struct print_order {
  std::int64_t grid_phase = 0;  // counts launches, and their grids' barriers
  std::int64_t block = 0, block_phase = 0;
  int warp = 0, nth_of_thread = 0, lane = 0;

  auto operator<=>(const print_order&) const = default;
};

struct kernel_output {
  std::mutex guard;
  std::vector<std::pair<print_order, std::string>> pieces;

  static kernel_output& instance() {
    static auto& only = *new kernel_output;
    return only;
  }
};

inline void keep_kernel_output(const print_order& order, std::string text) {
  kernel_output& output = kernel_output::instance();
  const std::scoped_lock lock(output.guard);
  output.pieces.emplace_back(order, std::move(text));
}

inline void flush_kernel_output() {
  kernel_output& output = kernel_output::instance();
  const std::scoped_lock lock(output.guard);
  std::ranges::sort(output.pieces);
  for (const auto& [order, text] : output.pieces) std::fputs(text.c_str(), stdout);
  output.pieces.clear();
}

}  // namespace cb::nvcc
