// What `cb::explain` returns.
#pragma once

#include <cb/core/runtime/types.cuh>

#include <algorithm>
#include <array>
#include <iosfwd>
#include <vector>

namespace cb {

/// What `explain` saw. It can be printed.
struct explanation {
  /// One launch, with its `grid` and `block`. Work that Thrust, CUB, cuBLAS or host threads did has
  /// a name, but an empty grid.
  struct kernel {
    std::string call;      ///< such as "matmul"
    std::string strategy;  ///< the one that was named, or the rung that `best` picked
    std::string name;      ///< as in cb's source
    std::string tile;      ///< what a block takes at a time, such as "128x256x64"; may be empty
    int slices = 1;        ///< that the axis being added up was cut into
    dims grid{0}, block{0};
    std::size_t scratch_bytes = 0;  ///< taken since the kernel before
  };

  std::vector<kernel> kernels;     ///< in the order of their launches
  std::vector<std::string> hints;  ///< on what cost speed, each given once

  /// A table of the kernels, then a line for each hint.
  std::string text() const {
    using row = std::array<std::string, 8>;
    std::vector<row> rows{
        {"call", "strategy", "kernel", "tile", "slices", "grid", "block", "scratch"}};
    for (const kernel& k : kernels) {
      const bool has_grid = k.grid.count() > 0;
      rows.push_back({k.call, k.strategy, k.name, k.tile.empty() ? "-" : k.tile,
                      std::to_string(k.slices), has_grid ? k.grid.text() : "-",
                      has_grid ? k.block.text() : "-", std::to_string(k.scratch_bytes) + " B"});
    }

    std::array<std::size_t, 8> widths{};
    for (const row& cells : rows)
      for (std::size_t c = 0; c < cells.size(); ++c)
        widths[c] = std::max(widths[c], cells[c].size());

    std::string all;
    for (const row& cells : rows) {
      for (std::size_t c = 0; c + 1 < cells.size(); ++c)
        all.append(cells[c]).append(widths[c] + 2 - cells[c].size(), ' ');
      all.append(cells.back()).append("\n");
    }
    for (const std::string& hint : hints) all.append("hint: ").append(hint).append("\n");
    return all;
  }

  /// A template, so that cb needn't include `<ostream>`.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const explanation& seen) {
    return out << seen.text();
  }
};

}  // namespace cb
