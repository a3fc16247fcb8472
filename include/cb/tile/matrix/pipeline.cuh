// Stages of shared tiles, which are filled some steps ahead of their use.
#pragma once

#include <cb/tile/matrix/roles.cuh>
#include <cb/tile/matrix/source.cuh>
#include <cb/tile/matrix/stage_ring.cuh>
#include <cb/tile/words.cuh>

#include <cuda/std/tuple>

namespace CB_LOCAL cb {
namespace tile {

/// A ring of so many `Stages`, each with one of each of the `Tiles`. Every thread of the block
/// makes it, and keeps it to the end of the kernel. Its `scope` is the block, or the cluster if a
/// source multicasts. All blocks of that must then fill and use equally many stages.
template <int Stages, detail::swizzled_tile... Tiles>
  requires(Stages >= 1 && Stages <= warp_size && sizeof...(Tiles) > 0)
class pipeline {
  template <class Tile>
  static constexpr int room_for = detail::round_up(Tile::bytes, detail::swizzle_period);
  static constexpr int stage_bytes = (room_for<Tiles> + ...);

 public:
  /// How many stages it has.
  static constexpr int stages = Stages;
  /// What its tiles take of shared memory.
  static constexpr int bytes = Stages * stage_bytes;
  /// And what its barriers take.
  static constexpr int barrier_bytes = Stages * detail::stage_ring::barrier_bytes;

  /// All of the block's threads both fill it and use it.
  __device__ explicit pipeline(allocator& shared, const group& scope = this_block())
      : pipeline(shared, scope, 0, warps_in_block()) {}

  /// Producers fill it, and consumers use it.
  template <int Consumers, int Registers, int Blocks>
  __device__ pipeline(allocator& shared, roles<Consumers, Registers, Blocks> parts,
                      const group& scope = this_block())
      : pipeline(shared, scope, parts.consumer_warps, parts.consumer_warps) {
    detail::require_in_kernel(static_cast<int>(blockDim.x) == parts.threads,
                              "a block with roles must have roles::threads", {});
  }

  pipeline(const pipeline&) = delete;
  pipeline& operator=(const pipeline&) = delete;
  __device__ ~pipeline() {
    if (copies_arrive()) detail::wait_for_words();
    ring_.close();
  }

  /// Waits for an empty stage, and starts to fill it. Each request is a `source::at`, for the tile
  /// in the same place. Elements convert to the tile's type, and those beyond any edge are zeros.
  __device__ __forceinline__ void fill(const auto&... requests) {
    static_assert(
        std::same_as<void(typename std::decay_t<decltype(requests)>::tile_type...), void(Tiles...)>,
        "cb::tile::pipeline: fill takes source.at(corner) for each of the tiles, in their order");
    auto [address, full] = ring_.acquire();
    detail::stage_filling filling{
        full, (detail::uniform_warp() - first_producer_) * warp_size + detail::lane(),
        (warps_in_block() - first_producer_) * warp_size, block_, blocks_};
    (requests.start(next_tile<Tiles>(address), filling), ...);
    // Before `wgmma` may read them, each thread must fence its copies, once they have landed.
    if (filling.by_threads && detail::running_generation() == detail::generation::hopper)
      detail::finish_loading_matrices();
    if (copies_arrive()) full.arrive_after_copies();
    filling.rank == 0 && filling.bytes_by_tma > 0 ? full.arrive_expecting(filling.bytes_by_tma)
                                                  : full.arrive();
  }

  /// Waits for the next stage to be full, and returns its tiles.
  __device__ cuda::std::tuple<Tiles...> wait(detail::call_site at = {}) {
    unsigned address = ring_.wait(at);
    return {next_tile<Tiles>(address)...};
  }

  /// Gives back the oldest stage that `wait` has returned. Any product of its tiles must have
  /// ended.
  __device__ void release(detail::call_site at = {}) {
    detail::ptx::mbarrier& empty = ring_.oldest();
    empty.arrive(at);
    if (blocks_ == 1) return;
    __syncwarp();
    if (const int other = detail::lane(); other < blocks_ && other != block_)
      empty.arrive_in(other, at);
  }

 private:
  __device__ pipeline(allocator& shared, const group& scope, int first_producer, int consumer_warps)
      : ring_{shared.take(bytes), Stages, stage_bytes, scope.blocks(),
              shared.take_for_barriers(barrier_bytes)},
        first_producer_(first_producer),
        block_(scope.block()),
        blocks_(scope.blocks()) {
    // Each thread arrives for itself, or `compute-sanitizer` would take their accesses for races.
    // The other blocks' arrivals cost more, so there a lane stands for its warp.
    ring_.open((warps_in_block() - first_producer) * warp_size * (copies_arrive() ? 2 : 1),
               consumer_warps * (warp_size + blocks_ - 1));
  }

  /// Whether each producer's `cp.async` is an arrival of its own.
  __device__ static bool copies_arrive() {
    return detail::running_generation() == detail::generation::ampere;
  }
  __device__ static int warps_in_block() { return static_cast<int>(blockDim.x) / warp_size; }

  template <class Tile>
  __device__ static Tile next_tile(unsigned& address) {
    address += room_for<Tile>;
    return Tile(address - room_for<Tile>);
  }

  detail::stage_ring ring_;
  int first_producer_;  // a warp
  int block_, blocks_;
};

}  // namespace tile
}  // namespace cb
