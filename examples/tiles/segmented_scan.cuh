// Running sums that start again wherever a flag is set. As Blelloch showed, that is an ordinary
// scan of (sum, flag) pairs. Each block scans a tile, and a chain carries the sums from tile to
// tile.
#pragma once

#include <cb/tile.cuh>

struct flagged_sum {
  float sum;
  int has_start;
};

struct with_flag {
  __host__ __device__ flagged_sum operator()(float x, bool starts) const {
    return {x, starts ? 1 : 0};
  }
};

struct sum_within_segments {
  __host__ __device__ static flagged_sum lift(const flagged_sum& x, cb::index_t /*index*/) {
    return x;
  }
  __host__ __device__ static flagged_sum combine(const flagged_sum& a, const flagged_sum& b) {
    return {b.has_start != 0 ? b.sum : a.sum + b.sum, a.has_start | b.has_start};
  }
  __host__ __device__ static float finish(const flagged_sum& total) { return total.sum; }
};

inline constexpr int segment_items = 16, segment_threads = 256,
                     segment_tile = segment_items * segment_threads;

template <class Pairs, class Out>
__global__ void __launch_bounds__(segment_threads, 4)
    scan_tiles(Pairs pairs, Out out, cb::tile::chain<flagged_sum> chain) {
  namespace tile = cb::tile;
  const tile::group block = tile::this_block<segment_threads>();
  const auto part = [](const auto& x, cb::index_t number) {
    return tile::row(x).part(number * segment_tile, segment_tile);
  };

  tile::prefetch(block,
                 part(pairs, block.index() + 256));  // for a later block, while this one waits
  const cb::index_t ticket = chain.take_ticket();
  const auto mine = tile::load<segment_items, tile::caching::normal, 8>(block, part(pairs, ticket),
                                                                        part(out, ticket));
  tile::store(block, part(out, ticket),
              tile::scan(block, mine, sum_within_segments{}, chain, ticket));
}

template <class X, class Starts, class Out>
void segmented_scan(cb::stream_view stream, X x, Starts starts, Out out) {
  auto pairs = cb::map(with_flag{}, x, starts);
  const cb::index_t tiles = (x.size() + segment_tile - 1) / segment_tile;
  const cb::context on{.call = "segmented_scan", .stream = stream};
  cb::tile::with_chain<flagged_sum>(on, tiles, [&](const auto& chain) {
    cb::launch(on, {tiles, segment_threads}, scan_tiles<decltype(pairs), Out>, pairs, out, chain);
  });
}
