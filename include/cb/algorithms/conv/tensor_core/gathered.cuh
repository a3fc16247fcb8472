// Patches for the product's kernel that has no TMA. Each thread gathers words of channels by
// `cp.async`, which writes zeros for those in the padding. A step of k may span several taps, so
// this also suits few channels.
#pragma once

#include <cb/algorithms/conv/patches.cuh>
#include <cb/algorithms/matmul/tensor_core/ampere.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T, int Axes>
struct gathered_patches {
  tensor_view<const T, Axes + 2> x;
  patch_geometry<Axes> geometry;
  divisor<int> channels;  // of a group
  int rows, taps;

  operand_traits traits() const { return {.repeats = taps}; }

  /// A thread has the same word of k in several rows of the tile.
  template <class Tile, int Threads>
  class tile_gatherer {
    static constexpr int word = widest_access / sizeof(T), threads_in_row = Tile::columns / word,
                         rows_at_once = Threads / threads_in_row,
                         copies = Tile::rows / rows_at_once;

   public:
    __device__ tile_gatherer(const gathered_patches& from, int batch, int top) : from_(from) {
      const int first_channel = from.geometry.group_of(batch) * from.channels.value();
      CB_UNROLL
      for (int c = 0; c < copies; ++c) {
        const auto origin =
            from.geometry.origin_of(batch, lesser(top + row() + c * rows_at_once, from.rows - 1));
        places_[c] = origin.place;
        offsets_[c] = from.x.offset(from.geometry.in_x(origin, {}, first_channel));
      }
    }

    __device__ void fetch(const Tile& to, int first_k, bool wanted) const {
      if (!wanted) return;
      const int column = thread_x() % threads_in_row * word;
      const auto [tap, channel] = from_.channels.split(first_k + column);
      const auto of_tap = from_.geometry.offsets_of(tap);
      const index_t offset = from_.x.offset(from_.geometry.in_x({}, of_tap, channel));
      CB_UNROLL
      for (int c = 0; c < copies; ++c) {
        const bool exists = tap < from_.taps && from_.geometry.is_inside(places_[c], of_tap);
        ptx::copy_async<widest_access>(
            to.address_of(row(), column) + c * rows_at_once * Tile::swizzle,
            from_.x.data() + (exists ? offsets_[c] + offset : 0), exists ? widest_access : 0);
      }
    }

    __device__ void land() const {}  // only Turing's copies need this

   private:
    __device__ static int row() { return thread_x() / threads_in_row; }

    const gathered_patches& from_;
    coords<Axes, int> places_[copies];
    index_t offsets_[copies];
  };

  template <class Tile, int Threads, int CopyBytes>
  __device__ tile_gatherer<Tile, Threads> loader(index_t batch, index_t top) const {
    return {*this, static_cast<int>(batch), static_cast<int>(top)};
  }
};

/// Unlike a product's, these are built for Hopper too.
template <class T, ampere_parameters P>
struct gathering_tuning : ampere_tuning<T, P> {
  static constexpr bool is_built = !on_gpu || this_pass >= generation::ampere,
                        is_only_k_major = true;
};

// clang-format off
template <class T> struct gathering_large : gathering_tuning<T, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {64, 64}, .stages = 3, .blocks_per_multiprocessor = 2}> {};
template <class T> struct gathering_tall : gathering_tuning<T, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {64, 32}, .stages = 3, .blocks_per_multiprocessor = 3}> {};
template <class T> struct gathering_narrow : gathering_tuning<T, ampere_parameters{
    .warps = {4, 1}, .warp_tile = {16, 32}, .stages = 3, .blocks_per_multiprocessor = 5}> {};
// clang-format on

}  // namespace detail
}  // namespace cb
