// An operand that a pipeline is filled from. The host settles whether TMA can read it, since only
// the host can make a tensor map.
#pragma once

#include <cb/core/operand/slices.cuh>
#include <cb/tile/cache_policy.cuh>
#include <cb/tile/matrix/load.cuh>
#include <cb/tile/matrix/tma_boxes.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Who fills a stage, and what they have started.
struct stage_filling {
  ptx::mbarrier& full;
  int rank, threads;  // of the producers
  int block, blocks;  // that share the pipeline's barriers
  int bytes_by_tma = 0;
  bool by_threads = false;
};

/// What `source::at` returns.
template <class Source, int Rank>
struct tile_request {
  using tile_type = typename Source::tile_type;
  const Source& source;
  coords<Rank> corner;
  tile::caching how;

  __device__ void start(const tile_type& to, stage_filling& filling) const {
    source.start_loading(to, corner, how, filling);
  }
};

}  // namespace detail

namespace tile {

/// An operand X, from whose last two axes a `pipeline` takes tiles of type `Tile`, its `tile_type`.
/// `cb::launch` makes one from the operand. A kernel takes it as `const __grid_constant__`, or else
/// does without TMA. With `Multicast`, every block of the pipeline's cluster must ask for the same
/// tiles, and in a build for sm_90a each tile is read once for all. For `Aligned`, see
/// `aligned_source`.
template <detail::swizzled_tile Tile, detail::node_like X, bool Multicast = false,
          bool Aligned = false>
  requires(X::rank >= 2)
class source {
  using element = typename Tile::value_type;
  static constexpr bool rounds =
      std::same_as<element, tf32> && std::same_as<detail::value_t<X>, float>;
  static constexpr bool may_use_tma = detail::is_view<X> && Tile::lines <= 256 &&
                                      Tile::panel_bytes == Tile::lines * Tile::swizzle &&
                                      (std::same_as<detail::value_t<X>, element> || rounds);
  // A box is a panel. But a lone panel comes in halves, so that two blocks can share the work.
  static constexpr int panels = Tile::bytes / Tile::panel_bytes;
  static constexpr bool is_halved = Multicast && panels == 1 && Tile::lines % 16 == 0;
  static_assert(may_use_tma || !Aligned,
                "cb::tile::aligned_source: it takes a view of the tile's own type, and tiles of up "
                "to 256 lines");
  static constexpr int box_lines = Tile::lines / (is_halved ? 2 : 1);

 public:
  using tile_type = Tile;

  /// From the operand, or what converts to it.
  template <std::convertible_to<X> Operand>
  source(const Operand& x) : x_(x) {
    if constexpr (may_use_tma) {
      const X by_lines = Tile::is_row_major ? x_ : cb::transposed(x_);
      const bool suits = detail::suits_tma(by_lines);
      detail::require(suits || !Aligned, "launch", "an aligned_source needs contiguous lines that ",
                      "start on 16 bytes, but the view is ", x_.shape(), " with strides ",
                      x_.strides());
      has_map_ = suits && detail::device_has_tma();
      if (has_map_)
        boxes_ = {detail::tensor_map_of("launch", by_lines, box_lines, Tile::swizzle, rounds),
                  is_halved ? 2 : panels, is_halved ? box_lines : Tile::panel_length};
    }
  }

  /// That of the operand.
  CB_HOST_DEVICE index_t extent(int axis) const { return x_.extent(axis); }

  /// Has TMA fetch its description of the operand, so that the first tile needn't wait for that.
  __device__ void prefetch() const {
    if (detail::thread_x() == 0 && has_map_ && detail::ptx::is_readable_by_tma(boxes_.map))
      detail::ptx::prefetch_tensor_map(boxes_.map);
  }

  /// Asks for the tile that starts at `corner`: see `pipeline::fill`. Only TMA passes `how` on to
  /// the cache.
  __device__ detail::tile_request<source, X::rank> at(const coords<X::rank>& corner,
                                                      caching how = caching::normal) const {
    return {*this, corner, how};
  }

 private:
  friend detail::tile_request<source, X::rank>;

  __device__ __forceinline__ void start_loading(const Tile& to, const coords<X::rank>& corner,
                                                caching how, detail::stage_filling& filling) const {
    if constexpr (may_use_tma) {
      detail::ptx::box_corner first = detail::box_corner_at(corner);
      if (!Tile::is_row_major)
        first = {first.row, first.column, first.batch, first.fourth, first.fifth};
      const bool starts_on_chunk = first.column * sizeof(element) % detail::widest_access == 0;
      if constexpr (Aligned)
        detail::require_in_kernel(starts_on_chunk,
                                  "the tiles of an aligned_source must start on 16 bytes", {});
      if (Aligned ? detail::kernel_has_tma()
                  : has_map_ && detail::ptx::is_readable_by_tma(boxes_.map) && starts_on_chunk) {
        const bool shares = Multicast && detail::running_generation() == detail::generation::hopper;
        if (filling.rank < warp_size && detail::ptx::elect_one())
          boxes_.template load<detail::tma_axes<X::rank>>(
              to.address(), box_lines * Tile::swizzle, first, is_halved, filling.full,
              shares ? filling.block : 0, shares ? filling.blocks : 1, how == caching::streaming);
        filling.bytes_by_tma += Tile::bytes;
        return;
      }
    }
    // nvcc would work out this rare path's addresses ahead of the loop, and keep them in a
    // producer's few registers.
    coords<X::rank> hidden = corner;
    CB_UNROLL
    for (index_t& place : hidden.values) place = may_use_tma ? detail::opaque(place) : place;
    detail::start_loading_matrix(detail::opaque(filling.rank), filling.threads, to, x_, hidden);
    filling.by_threads = true;
  }

  detail::tma_boxes boxes_{};
  X x_;
  bool has_map_ = false;
};

/// A `source` that takes only a view that TMA can read, and tiles that start on 16 bytes. Where
/// there is TMA the kernel then has no other way to load, so its producer needs few registers.
/// `cb::launch` throws `argument_error` for any other view.
template <detail::swizzled_tile Tile, detail::node_like X>
using aligned_source = source<Tile, X, false, true>;

}  // namespace tile
}  // namespace cb
