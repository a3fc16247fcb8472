// The sizes of the tiles of attention on tensor cores.
#pragma once

#include <cb/tile/matrix/pipeline.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The queries of one consumer.
inline constexpr int consumer_rows = 64;

/// Heads are padded with zeros to the `Width`. Keys and values take turns in one pipeline, of so
/// many `Stages`. A multiprocessor has room for so many `Blocks`. `FlopsPerMicrosecond` is what a
/// block does, for the planner.
template <generation For, int Width, int Consumers, int Keys, int Stages, int QueryStages,
          int FlopsPerMicrosecond, int Blocks = 1>
struct attention_tiling {
  static constexpr generation built_for = For;
  static constexpr int width = Width, rows = Consumers * consumer_rows, keys = Keys,
                       stages = Stages, query_stages = QueryStages, blocks = Blocks;
  static constexpr double step_microseconds = 4.0 * rows * keys * width / FlopsPerMicrosecond;

  using roles = tile::roles<Consumers, Consumers == 3 ? 32 : 40, Blocks>;
};

/// For many queries, on Hopper. A narrow head has more exponentials for each product, and needs a
/// third consumer to hide them. Those then have few registers to spare for a user's functors.
template <int Width, bool HasFunctors>
using many_queries = std::conditional_t<
    Width == 64,
    attention_tiling<generation::hopper, 64, 3, HasFunctors ? 96 : 128, 6, 2, 4'500'000>,
    std::conditional_t<Width == 128,
                       attention_tiling<generation::hopper, 128, 2, 128, 5, 1, 5'700'000>,
                       attention_tiling<generation::hopper, 256, 2, 64, 4, 1, 6'200'000>>>;

/// For few, where memory sets the pace. One consumer of narrow heads can't keep up with it, so
/// a multiprocessor then has two blocks.
template <int Width>
using few_queries = std::conditional_t<
    Width == 64, attention_tiling<generation::hopper, 64, 1, 128, 5, 2, 1'800'000, 2>,
    std::conditional_t<Width == 128,
                       attention_tiling<generation::hopper, 128, 1, 64, 8, 2, 3'000'000>,
                       attention_tiling<generation::hopper, 256, 1, 64, 4, 2, 4'900'000>>>;

/// Each has the least shared memory of its generation: 99 KiB, and 64 KiB.
template <int Width>
using ampere_queries =
    attention_tiling<generation::ampere, Width, 1, 8192 / Width, 3, 1, 1'000'000>;
template <int Width>
using turing_queries = attention_tiling<generation::turing, Width, 1, 4096 / Width, 3, 1, 500'000>;

inline constexpr int widest_head = 256;

}  // namespace detail
}  // namespace cb
