// Threads fill a swizzled tile from any operand, 16 bytes at a time: by `cp.async` where the bits
// can go as they are, and else through their registers.
#pragma once

#include <cb/tile/matrix/swizzled_matrix.cuh>
#include <cb/tile/ptx/cp_async.cuh>
#include <cb/tile/ptx/tma.cuh>
#include <cb/tile/shared_matrix.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The places of a tile, along one axis, that lie within its operand.
struct overlap_range {
  int first, last;

  __device__ overlap_range(index_t corner, int side, index_t extent)
      : first(static_cast<int>(clamped<index_t>(-corner, 0, side))),
        last(static_cast<int>(clamped<index_t>(extent - corner, 0, side))) {}

  __device__ bool has(int place, int count = 1) const {
    return place >= first && place + count <= last;
  }
};

/// Whether x has the matrix that a corner's batch axes name.
template <class X>
__device__ bool has_matrix_at(const X& x, const coords<X::rank>& corner) {
  bool has = true;
  CB_UNROLL
  for (int axis = 0; axis < X::rank - 2; ++axis)
    has = has && corner[axis] >= 0 && corner[axis] < x.extent(axis);
  return has;
}

/// For the thread with that `rank` among so many `threads`. Some chunks may still be on their way
/// when it returns.
template <swizzled_tile Tile, class X>
__device__ void start_loading_matrix(int rank, int threads, const Tile& to, const X& x,
                                     const coords<X::rank>& corner) {
  using T = typename Tile::value_type;
  constexpr int along = X::rank - (Tile::is_row_major ? 1 : 2),
                across = X::rank - (Tile::is_row_major ? 2 : 1);
  constexpr int width = widest_access / sizeof(T), in_line = Tile::length / width,
                chunks = Tile::lines * in_line;
  const overlap_range lines(corner[across], Tile::lines,
                            detail::has_matrix_at(x, corner) ? x.extent(across) : 0),
      places(corner[along], Tile::length, x.extent(along));
  const auto at = [&](int line, int place) {
    return corner.with(across, corner[across] + line).with(along, corner[along] + place);
  };
  const auto store = [&](int line, int place, const auto& element) {
    detail::store_to_shared(&detail::at_shared_address<T>(to.address_of(line, place)),
                            register_vector<T, width>::of(element));
  };
  const bool is_aligned =
      detail::lines_up<width, along>(x, at(0, 0)) && detail::lines_up<width, along>(x, at(1, 0));
  const auto copy_chunk = [&](int line, int place) {
    if constexpr (is_view<X> && std::same_as<value_t<X>, T>) {
      if (running_generation() >= generation::ampere)
        return ptx::copy_async<widest_access>(to.address_of(line, place), &x[at(line, place)],
                                              widest_access);
    }
    const auto values = detail::load_aligned<width, along>(x, at(line, place));
    store(line, place, [&](int e) { return detail::convert<T>(values[e]); });
  };

  if (is_aligned && lines.has(0, Tile::lines) && places.has(0, Tile::length)) {
    CB_UNROLL_BY(4)
    for (unsigned chunk = rank; chunk < chunks; chunk += threads)
      copy_chunk(chunk / in_line, chunk % in_line * width);
    return;
  }

  // Neighbouring threads go the way that x lies in memory.
  bool is_found = false, is_column_major = !Tile::is_row_major;
  detail::find_major_axis(x, is_found, is_column_major);
  const bool goes_across = is_column_major == Tile::is_row_major;
  CB_UNROLL_BY(1)
  for (unsigned chunk = rank; chunk < chunks; chunk += threads) {
    const int line = goes_across ? chunk % Tile::lines : chunk / in_line,
              place = (goes_across ? chunk / Tile::lines : chunk % in_line) * width;
    if (is_aligned && lines.has(line) && places.has(place, width)) {
      copy_chunk(line, place);
      continue;
    }
    store(line, place, [&](int e) {
      return lines.has(line) && places.has(place + e) ? detail::convert<T>(x[at(line, place + e)])
                                                      : detail::zero_bits<T>();
    });
  }
}

/// Waits for this thread's chunks, and lets `wgmma` see them.
__device__ inline void finish_loading_matrices() {
  ptx::commit_copies();
  ptx::wait_for_copies<0>();
  ptx::fence_proxy_async();
}

}  // namespace detail

namespace tile {

/// For a group that has written a swizzled tile's elements itself: waits for its threads, and lets
/// `mma` see what they wrote. A plain barrier doesn't reach `wgmma`.
__device__ inline void publish(const group& g) {
  detail::ptx::fence_proxy_async();
  g.sync();
}

/// Fills a tile from the last two axes of an operand, starting at `corner`. The elements convert to
/// the tile's type, and those beyond any edge are zeros. The group is a warp or the block. It waits
/// for its threads both before and after, so the tile needs no other barrier.
template <detail::swizzled_tile Tile, detail::node_like X>
  requires(X::rank >= 2)
__device__ void load(const group& g, const Tile& to, const X& x, const coords<X::rank>& corner) {
  g.sync();
  detail::start_loading_matrix(g.rank(), g.size(), to, x, corner);
  detail::finish_loading_matrices();
  g.sync();
}

}  // namespace tile
}  // namespace cb
