// What `cb::profile` returns.
#pragma once

#include <cb/core/runtime/types.cuh>

#include <cstdio>
#include <iosfwd>
#include <vector>

namespace cb {

/// How well a kernel uses memory. A request is one load, store or atomic of a warp, and
/// `global_requests` and `shared_requests` count them. The other figures are means, and 0 if there
/// was no such request.
struct access_counts {
  index_t global_requests = 0, shared_requests = 0;
  double global_sectors_per_request = 0;  ///< of 32 bytes: 4 if floats coalesce, and at worst 32
  double shared_ways_per_request = 0;     ///< 1 with no bank conflict, and at worst 32
  double active_lanes_per_request = 0;    ///< 32 with no divergence
};

/// What `profile` saw. It can be printed.
struct profile_result {
  /// Two accesses to one place, `first` and `second`, by different threads, with nothing to put
  /// them in order. `text` says all of it in a line.
  struct race {
    /// One side of a race.
    struct access {
      std::string action;  ///< "read", "write", "atomic read" or "atomic update"
      std::string line;    ///< as "file:line"
      std::string thread;  ///< as "thread (x, y, z) of block (x, y, z)"
    };

    std::string memory;  ///< "global memory", "dynamic shared memory", or "__shared__ " and a name
    access first, second;

    std::string text() const {
      const auto of = [](const access& a) {
        return a.action + " at " + a.line + ", by " + a.thread;
      };
      return "a race on " + memory + ": " + of(first) + ", and " + of(second);
    }
  };

  /// One launch, with its `name`, `grid` and `block`.
  struct kernel : access_counts {
    std::string name;
    dims grid, block;
    std::vector<race> races;  ///< one for each pair of lines
  };

  std::vector<kernel> kernels;  ///< in the order of their launches

  /// A table of the kernels, each followed by its races.
  std::string text() const {
    std::string all = "global requests  sectors  shared requests   ways  lanes  kernel\n";
    for (const kernel& k : kernels) {
      char figures[128];
      std::snprintf(figures, sizeof(figures), "%15lld  %7.2f  %15lld  %5.2f  %5.2f  ",
                    static_cast<long long>(k.global_requests), k.global_sectors_per_request,
                    static_cast<long long>(k.shared_requests), k.shared_ways_per_request,
                    k.active_lanes_per_request);
      all.append(figures).append(k.name).append("\n");
      for (const race& r : k.races) all.append("  ").append(r.text()).append("\n");
    }
    return all;
  }

  /// A template, so that cb needn't include `<ostream>`.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const profile_result& seen) {
    return out << seen.text();
  }
};

}  // namespace cb
