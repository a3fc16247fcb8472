// A block that marches along k brings each step of an operand with `cp.async`. This does less than
// `load.cuh`, and takes only aligned views. But well inside the operand it costs one addition for
// each copy, and no branch that would hold up the multiplications.
#pragma once

#include <cb/tile/matrix/swizzled_matrix.cuh>
#include <cb/tile/ptx/cp_async.cuh>
#include <cb/tile/store.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The `Tile` has k along its rows, and lies as the view does: that is (slots, m or n, k) if the
/// tile is row-major, and else (slots, k, m or n). Neighbouring threads copy each line of a panel.
///
/// Turing has no `cp.async`. There a step waits in registers, until it is told to `land`.
template <class T, swizzled_tile Tile, int Threads, int ChunkBytes>
class async_loader {
  static constexpr bool mn_major = !Tile::is_row_major;
  static constexpr int span = Tile::rows, depth = Tile::panel_length;  // of a panel, or a square
  static constexpr int chunk = ChunkBytes / sizeof(T), threads_in_row = depth / chunk,
                       rows_at_once = Threads / threads_in_row;
  static constexpr int rows = mn_major ? depth : span, tiles_across = span / rows;
  static constexpr int copies = span / rows_at_once, parts = Tile::columns / depth;
  static_assert(Tile::swizzle == 128 && rows_at_once <= depth && rows_at_once % 8 == 0 &&
                (parts == 1 || !mn_major));
  using word = register_vector<unsigned, ChunkBytes / 4>;

 public:
  __device__ async_loader(const tensor_view<const T, 3>& x, index_t slot, index_t first)
      : x_(x),
        span_left_(static_cast<int>(x.extent(mn_major ? 2 : 1) - first)),
        corner_(x.data() + slot * x.stride(0) +
                offset(row() + (mn_major ? 0 : first), column() + (mn_major ? first : 0))) {}

  /// Starts copying the step from `first_k`, if it is `wanted`. Beyond m or n nothing is copied:
  /// what is left there only spoils accumulators that are never stored.
  __device__ void fetch(const Tile& to, int first_k, bool wanted) {
    to_ = to.address_of(row(), column());
    CB_UNROLL
    for (int part = 0; part < parts; ++part) fetch_part(part, first_k + part * depth, wanted);
  }

  __device__ void land() const {
    if (is_async()) return;
    CB_UNROLL
    for (int e = 0; e < parts * copies; ++e)
      if (is_held_[e / copies]) store(place_of(e / copies, e % copies), held_[e]);
  }

 private:
  __device__ static bool is_async() { return running_generation() >= generation::ampere; }
  __device__ static int row() { return static_cast<int>(threadIdx.x / threads_in_row); }
  __device__ static int column() { return static_cast<int>(threadIdx.x % threads_in_row * chunk); }
  __device__ index_t offset(index_t down, index_t across) const {
    return down * x_.stride(1) + across;
  }
  __device__ unsigned place_of(int part, int c) const {
    return to_ + part * Tile::panel_bytes +
           (c / tiles_across * rows_at_once + c % tiles_across * rows) * Tile::swizzle;
  }
  __device__ static word load(const T* from) {
    return detail::load_vector<word::size, tile::caching::normal>(
        reinterpret_cast<const unsigned*>(from));
  }
  __device__ static void store(unsigned place, const word& bits) {
    detail::store_to_shared(&detail::at_shared_address<unsigned>(place), bits);
  }

  __device__ void fetch_part(int part, int first_k, bool wanted) {
    const int k_left = static_cast<int>(x_.extent(mn_major ? 1 : 2)) - first_k;
    const bool whole_chunks =
        k_left >= depth && (!mn_major || span_left_ >= span || span_left_ % chunk == 0);
    const int room = wanted && whole_chunks ? span_left_ - (mn_major ? column() : row()) : 0;
    corner_ += mn_major ? offset(first_k - k_, 0) : first_k - k_;
    k_ = first_k;
    is_held_[part] = room > 0;

    // Calls `f(c, from, exists)` for each of this thread's chunks.
    const auto for_each_copy = [&](const auto& f) {
      const T* from = corner_;
      CB_UNROLL
      for (int c = 0; c < copies; ++c) {
        const int down = c / tiles_across * rows_at_once, across = c % tiles_across * rows;
        f(c, from + across, (mn_major ? across : down) < room);
        if (across + rows == span) from += offset(rows_at_once, 0);
      }
    };
    if (is_async()) {
      for_each_copy([&](int c, const T* from, bool exists) {
        ptx::copy_async_if<ChunkBytes>(exists, place_of(part, c), from);
      });
    } else if (room > 0) {  // one test for all the loads, so that they start together
      for_each_copy([&](int c, const T* from, bool exists) {
        held_[part * copies + c] = load(exists ? from : corner_);
      });
    } else {
      for_each_copy([&](int c, const T* /*from*/, bool /*exists*/) {
        held_[part * copies + c] = detail::zero_bits<word>();
      });
    }
    if (wanted && !whole_chunks)
      fetch_at_edge(place_of(part, 0), mn_major ? k_left : span_left_,
                    mn_major ? span_left_ : k_left);
  }

  /// A whole step, with zeros beyond the operand's edges. A `cp.async` names its whole chunk, even
  /// if it reads less. Past the end of the last row there may be no memory, which
  /// `compute-sanitizer` takes for an access out of bounds. So that chunk takes plain loads.
  __device__ void fetch_at_edge(unsigned to, int height, int width) const {
    const auto copy = [&](unsigned place, const T* from, int elements, int /*down*/) {
      ptx::copy_async<ChunkBytes>(place, from, elements * int{sizeof(T)});
    };
    if (is_async() && width % chunk == 0) return for_each_chunk(to, height, width, copy);

    for_each_chunk(to, height, width, [&](unsigned place, const T* from, int elements, int down) {
      const bool has_row_after = row() + down + 1 < height && x_.stride(1) > 0;
      if (is_async() && (elements == chunk || (elements > 0 && has_row_after)))
        return copy(place, from, elements, down);
      if (elements == chunk) return store(place, load(from));
      detail::at_shared_address<aligned_word<ChunkBytes>>(place) = {};
      CB_UNROLL_BY(1)
      for (int e = 0; e < elements; ++e)
        memcpy(&detail::at_shared_address<char>(place + e * int{sizeof(T)}), from + e, sizeof(T));
    });
  }

  template <class Copy>
  __device__ void for_each_chunk(unsigned to, int height, int width, const Copy& copy) const {
    CB_UNROLL_BY(1)
    for (int r = 0; r < span; r += rows_at_once) {
      const int down = r % rows, across = r - down;
      const int elements = row() + down < height ? clamped(width - column() - across, 0, chunk) : 0;
      copy(to + r * Tile::swizzle, elements > 0 ? corner_ + offset(down, across) : x_.data(),
           elements, down);
    }
  }

  const tensor_view<const T, 3>& x_;
  int span_left_, k_ = 0;
  const T* corner_;
  unsigned to_ = 0;
  register_array<word, parts * copies> held_ =
      detail::zero_bits<register_array<word, parts * copies>>();
  bool is_held_[parts] = {};
};

/// A complex double is a whole copy, so no copy straddles an edge. Its MN-major squares are so
/// small that the block fills two at once.
template <standard_complex T, swizzled_tile Tile, int Threads, int ChunkBytes>
class async_loader<T, Tile, Threads, ChunkBytes> {
  static constexpr bool mn_major = !Tile::is_row_major;
  static constexpr int span = Tile::rows, depth = Tile::columns, rows_at_once = Threads / depth;
  static constexpr int span_axis = mn_major ? 2 : 1, k_axis = 3 - span_axis;

 public:
  __device__ async_loader(const tensor_view<const T, 3>& x, index_t slot, index_t first)
      : x_(x),
        rows_left_(static_cast<int>(x.extent(span_axis) - first) - row()),
        next_(x.data() + slot * x.stride(0) + (first + row()) * stride(span_axis) +
              column() * stride(k_axis)) {}

  __device__ void fetch(const Tile& tile, int first_k, bool wanted) {
    next_ += (first_k - k_) * stride(k_axis);
    k_ = first_k;
    const bool within_k = first_k + column() < static_cast<int>(x_.extent(k_axis));
    const int room = wanted && within_k ? rows_left_ : 0;
    const unsigned to =
        mn_major ? tile.address_of(column(), row()) : tile.address_of(row(), column());
    CB_UNROLL
    for (int down = 0; down < span; down += rows_at_once)
      ptx::copy_async_if<sizeof(T)>(down < room, to + down * Tile::swizzle,
                                    next_ + down * stride(span_axis));
    if (!wanted || within_k) return;
    CB_UNROLL_BY(1)
    for (int down = 0; down < span; down += rows_at_once)
      ptx::copy_async<sizeof(T)>(to + down * Tile::swizzle, x_.data(), 0);
  }

  __device__ void land() const {}  // Turing's tensor cores don't take this type

 private:
  __device__ index_t stride(int axis) const { return axis == 2 ? 1 : x_.stride(1); }
  __device__ static int row() {
    return static_cast<int>(mn_major ? threadIdx.x % rows_at_once : threadIdx.x / depth);
  }
  __device__ static int column() {
    return static_cast<int>(mn_major ? threadIdx.x / rows_at_once : threadIdx.x % depth);
  }

  const tensor_view<const T, 3>& x_;
  int rows_left_, k_ = 0;
  const T* next_;
};

}  // namespace detail
}  // namespace cb
