// A team is the threads that share a row: some lanes of a warp, a block, or a cluster of blocks,
// each with a piece of the row.
#pragma once

#include <cb/algorithms/normalize/algorithm.cuh>
#include <cb/tile/block.cuh>
#include <cb/tile/cluster.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct team_plan {
  divisor<int> members;  // in one block: a power of two up to a warp, or else the whole block
  divisor<int> pieces;
  int piece_length;  // in whole packs
  int threads;       // of a block

  CB_HOST_DEVICE int teams_in_block() const { return members.divide(threads); }
};

inline constexpr int most_team_threads = 256;

/// For `rows` of so many `packs`, each of `width` elements and `pack_bytes`.
inline team_plan plan_teams(index_t rows, int packs, int width, int pack_bytes, int most_pieces) {
  // Several blocks should share a multiprocessor: while one reduces, the others keep memory busy.
  constexpr int most_for_one_block = 64 << 10, usual_piece = 32 << 10;
  const int bytes = packs * pack_bytes;
  const int pieces =
      bytes <= most_for_one_block ? 1 : lesser(ceil_div(bytes, usual_piece), most_pieces);
  const int in_piece = ceil_div(packs, pieces);

  // Threads are slow to meet, so each has many packs, unless that would leave the device idle.
  const auto each =
      static_cast<int>(clamped(4 * rows * packs / resident_threads(), 1, pieces > 1 ? 16 : 8));
  const int wanted = ceil_div(in_piece, each);
  if (pieces > 1 || 3 * wanted > 4 * warp_size) {
    const int threads = clamped(round_up(wanted, warp_size), 2 * warp_size, most_team_threads);
    return {divisor<int>(threads), divisor<int>(pieces), in_piece * width, threads};
  }
  // The nearest power of two. Fewer than four lanes would store parts of cache lines far apart.
  const auto lanes = static_cast<int>(power_of_two_above(ceil_div(3 * wanted, 4)));
  return {divisor<int>(greater(lanes, packs <= 8 ? 2 : 4)), divisor<int>(1), in_piece * width,
          4 * warp_size};
}

/// Gives every thread its team's total, in the order of the threads. With several pieces, the
/// kernel must have begun with `arrive_in_cluster`.
template <class Reducer, class State>
__device__ State total_of_team(const Reducer& reducer, running<State> total, const team_plan& plan,
                               int piece) {
  const running_combiner<Reducer> combine{reducer};
  const int members = plan.members.value(), pieces = plan.pieces.value();
  int lanes = lesser(members, warp_size);
  total = detail::reduce_lanes(total, combine, lanes, lanes);
  if (members > warp_size) {
    __shared__ shared_array<running<State>, most_blocks_in_cluster> of_piece;
    total = detail::reduce_warps(total, combine, members / warp_size);
    if (pieces == 1) {
      if (thread_x() == 0) of_piece[0] = total;
      __syncthreads();
      return of_piece[0].total();
    }
    total = detail::shuffle_from(total, 0);
    wait_for_cluster();
    if (thread_x() < pieces) *detail::in_block_of_cluster(&of_piece[piece], thread_x()) = total;
    __syncwarp();
    arrive_in_cluster(/*publishes=*/thread_x() < warp_size);
    wait_for_cluster();
    lanes = most_blocks_in_cluster;
    total =
        detail::reduce_lanes(of_piece[lesser(lane() % lanes, pieces - 1)], combine, pieces, lanes);
  }
  return detail::shuffle_from(total.total(), lane() & -lanes);
}

}  // namespace detail
}  // namespace cb
