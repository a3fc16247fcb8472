// Storing accumulators. A lane has only two neighbours of each row, so they go through shared
// memory, from where whole rows or columns can be written: by TMA if it can, and else by the lanes.
#pragma once

#include <cb/tile/matrix/load.cuh>
#include <cb/tile/matrix/roles.cuh>
#include <cb/tile/matrix/store_buffers.cuh>
#include <cb/tile/matrix/tma_boxes.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Whether a piece holds whole elements of it, and at least 16 in each row.
template <class T>
concept fits_piece = 8 % sizeof(T) == 0;

}  // namespace detail

namespace tile {

template <int Warps>
class writer;

/// An output that a `writer` may store to by TMA. `cb::launch` makes one from the output, and a
/// kernel takes it as `const __grid_constant__`.
template <detail::node_like Out>
  requires(Out::rank >= 2 && Out::writable)
class sink {
  static constexpr bool may_use_tma =
      detail::is_view<Out> && detail::fits_piece<detail::value_t<Out>>;

 public:
  /// From the output, or what converts to it.
  template <std::convertible_to<Out> Output>
  sink(const Output& out) : out_(out) {
    if constexpr (may_use_tma) {
      has_map_ =
          detail::device_has_tma() && detail::suits_tma(out_) &&
          out_.extent(Out::rank - 1) * sizeof(detail::value_t<Out>) % detail::widest_access == 0;
      if (has_map_)
        map_ = detail::tensor_map_of("launch", out_, detail::fragment_rows,
                                     detail::store_buffers::row_bytes);
    }
  }

  /// That of the output.
  CB_HOST_DEVICE index_t extent(int axis) const { return out_.extent(axis); }

 private:
  template <int Warps>
  friend class writer;

  detail::tensor_map map_{};
  Out out_;
  bool has_map_ = false;
};

/// Stores the accumulators of a block's first `Warps` warps. It must last until the kernel ends.
template <int Warps>
class writer {
 public:
  /// What it takes of shared memory.
  static constexpr int bytes = Warps * detail::store_buffers::bytes;

  /// Takes room for its buffers.
  __device__ explicit writer(allocator& shared)
      : writer(shared.take(bytes), detail::uniform_warp()) {}

  writer(const writer&) = delete;
  writer& operator=(const writer&) = delete;
  __device__ ~writer() { buffers_.drain(); }

  /// Stores a tile in the last two axes of an output, from `corner` on, which isn't negative. The
  /// elements convert to the output's type, and those beyond any edge are dropped. All threads of
  /// the tile's warp or warpgroup call it.
  template <detail::node_like Out, class T, int Rows, int Columns, int Holders>
    requires(Out::rank >= 2 && Out::writable)
  __device__ void store(const Out& out, const coords<Out::rank>& corner,
                        const accumulator<T, Rows, Columns, Holders>& values,
                        detail::call_site at = {}) {
    if (may_store(out, corner, at)) store_by_lanes(out, corner, values, 0);
  }

  /// The same, by TMA where it can. The kernel's own threads then can't count on seeing the result.
  template <class Out, class T, int Rows, int Columns, int Holders>
  __device__ __forceinline__ void store(const sink<Out>& to, const coords<Out::rank>& corner,
                                        const accumulator<T, Rows, Columns, Holders>& values,
                                        detail::call_site at = {}) {
    if (!may_store(to.out_, corner, at)) return;
    int done = 0;
    if constexpr (sink<Out>::may_use_tma && Rows > 1 && Columns > 1) {
      using stored = detail::value_t<Out>;
      constexpr int columns = detail::store_buffers::columns<stored>, pieces = Columns / columns;
      if (to.has_map_ && detail::ptx::is_readable_by_tma(to.map_) &&
          corner[Out::rank - 1] * sizeof(stored) % detail::widest_access == 0) {
        CB_UNROLL
        for (int i = 0; i < Rows / Holders / 8; i += 2) {
          buffers_.store<stored, pieces, detail::tma_axes<Out::rank>>(
              to.map_, detail::box_corner_at(moved(corner, top_of<Holders>(i / 2), 0)), pieces,
              [&](int piece) { return pairs_of<stored, columns>(values, i, piece * columns); });
        }
        done = pieces * columns;
      }
    }
    if (done < Columns) store_by_lanes(to.out_, corner, values, done);
  }

 private:
  __device__ writer(unsigned address, int warp) : buffers_(address, warp), warp_(warp) {}

  template <class Out>
  __device__ bool may_store(const Out& out, const coords<Out::rank>& corner,
                            detail::call_site at) const {
    detail::require_in_kernel(warp_ < Warps, "the writer has no buffers for this warp", at);
    detail::require_in_kernel(corner[Out::rank - 2] >= 0 && corner[Out::rank - 1] >= 0,
                              "a tile can't be stored from a negative corner", at);
    return detail::has_matrix_at(out, corner);
  }

  /// Where this warp's k-th 16 rows start in the tile.
  template <int Holders>
  __device__ int top_of(int k) const {
    return (k * Holders + warp_ % Holders) * detail::fragment_rows;
  }

  template <int Rank>
  __device__ static coords<Rank> moved(const coords<Rank>& corner, int down, int across) {
    return corner.with(Rank - 2, corner[Rank - 2] + down).with(Rank - 1, corner[Rank - 1] + across);
  }

  /// The thread's neighbours in `Count` columns from `left`, of its own rows i and i + 1.
  template <class Stored, int Count, class Values>
  __device__ static auto pairs_of(const Values& values, int i, int left) {
    return detail::make_array<detail::register_array<Stored, 2>, Count / 4>([&](int q) {
      return detail::make_array<Stored, 2>([&](int e) {
        return detail::convert<Stored>(values.own(i + q % 2, left / 4 + q / 2 * 2 + e));
      });
    });
  }

  /// Several threads hold each element of a lone row or column, and the first of them stores it.
  template <class Out, class T, int Rows, int Columns, int Holders>
    requires(Rows == 1 || Columns == 1)
  __device__ void store_by_lanes(const Out& out, const coords<Out::rank>& corner,
                                 const accumulator<T, Rows, Columns, Holders>& values,
                                 int /*first*/) {
    const unsigned rank = threadIdx.x % (Holders * warp_size);
    if ((Rows == 1 && rank >= 4) || (Columns == 1 && rank % 4 != 0)) return;
    using line = accumulator<T, Rows, Columns, Holders>;
    CB_UNROLL
    for (int e = 0; e < line::own_rows * line::own_columns; ++e) {
      const auto at = moved(corner, line::row_of(e), line::column_of(e));
      if (at[Out::rank - 2] < out.extent(Out::rank - 2) &&
          at[Out::rank - 1] < out.extent(Out::rank - 1))
        out.store(at, detail::convert<detail::value_t<Out>>(values.own(e, e)));
    }
  }

  /// The columns from `first` on. It is a real loop, so that the stores are compiled only once.
  template <class Out, class T, int Rows, int Columns, int Holders>
    requires(Rows > 1 && Columns > 1)
  __device__ __forceinline__ void store_by_lanes(
      const Out& out, const coords<Out::rank>& corner,
      const accumulator<T, Rows, Columns, Holders>& values, int first) {
    using staged =
        std::conditional_t<detail::is_view<Out> && detail::fits_piece<detail::value_t<Out>>,
                           detail::value_t<Out>, T>;
    static_assert(sizeof(staged) <= 16, "cb::tile::writer: an element may have up to 16 bytes");
    // A patch is as wide as a piece, or else the largest power of two that divides the tile.
    constexpr int widest = detail::fits_piece<staged> ? detail::store_buffers::columns<staged> : 16;
    constexpr int columns = detail::lesser(Columns & -Columns, widest), across = Columns / columns,
                  patches = Rows / Holders / 16 * across;
    auto& buffer = buffers_.borrow<shared_matrix<staged, detail::fragment_rows, columns>>();
    const group warp = this_warp();
    CB_UNROLL_BY(1)
    for (int patch = 0; patch < patches; ++patch) {
      if (patch % across * columns < first) continue;
      detail::with_constant<0, patches - 1>(patch, [&](auto number) {
        const auto pairs = pairs_of<staged, columns>(values, number.value / across * 2,
                                                     number.value % across * columns);
        CB_UNROLL
        for (int q = 0; q < columns / 4; ++q)
          detail::set_in_row<2>(buffer, q % 2 * 8 + warp.lane() / 4,
                                q / 2 * 8 + warp.lane() % 4 * 2,
                                [&](int e) { return pairs[q][e]; });
      });
      warp.sync();
      const detail::matrix_part<Out::rank, index_t> part(
          out.shape(), moved(corner, top_of<Holders>(patch / across), patch % across * columns),
          {detail::fragment_rows, columns});
      detail::with_sweep<detail::fragment_rows>(
          out, part, [&](auto sweep) { sweep.store(warp, out, part, buffer); });
      warp.sync();
    }
  }

  detail::store_buffers buffers_;
  int warp_;
};

}  // namespace tile
}  // namespace cb
