// The operands of a product in registers, and how a warp reads them from a shared tile. They come
// in k-blocks, each as deep as one instruction: 32 bytes of k, or 64 of doubles.
#pragma once

#include <cb/tile/matrix/accumulator.cuh>
#include <cb/tile/matrix/swizzled_matrix.cuh>
#include <cb/tile/ptx/mma.cuh>
#include <cb/tile/ptx/widen.cuh>
#include <cb/tile/vector.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// K-block s of 16 rows of a tile, from `first`. The tile has k along its rows, so for b it is the
/// transpose. The result has four quarters: see `ptx::fragment`.
template <class T, bool OfB, swizzled_tile Tile>
__device__ ptx::fragment<T> read_fragment(const Tile& x, unsigned first, unsigned s) {
  using stored = typename Tile::value_type;
  constexpr bool k_major = Tile::is_row_major;
  const unsigned lane = threadIdx.x % warp_size;
  const auto rows_on = [](unsigned quarter) { return 8 * (OfB ? quarter / 2 : quarter % 2); };
  const auto half_of_k = [](unsigned quarter) { return OfB ? quarter % 2 : quarter / 2; };
  // In row `top + i`, at `left + k`. Multiples of 8 lines don't change the swizzle, so if the
  // corner is a constant, it costs no instruction.
  const auto element = [&](unsigned top, unsigned i, unsigned left, unsigned k) {
    constexpr unsigned length = Tile::panel_length;
    const unsigned line = k_major ? top : left, along = k_major ? left : top;
    return &detail::at_shared_address<unsigned char>(
               x.address_of(k_major ? i : k, along % length + (k_major ? k : i))) +
           (line * Tile::swizzle + along / length * Tile::panel_bytes);
  };
  ptx::fragment<T> f;
  if constexpr (std::same_as<T, double>) {
    // Any elements of k make a k-block, if a and b agree. These meet no bank conflict in either
    // layout.
    static_assert(Tile::columns % 16 == 0, "cb::tile: tiles of doubles need a k of 16 at a time");
    CB_UNROLL
    for (unsigned quarter = 0; quarter < 4; ++quarter) {
      const unsigned t = lane % 4,
                     l = t % 2 + t / 2 * 8 + 2 * ((s % 2 * 2 + half_of_k(quarter)) ^ t);
      f.values[quarter] = *reinterpret_cast<const double*>(
          element(first + rows_on(quarter), lane / 4, s / 2 * 16, l));
    }
  } else if constexpr (standard_complex<T>) {
    static_assert(Tile::columns % 8 == 0, "cb::tile: complex tiles need a k of 8 at a time");
    CB_UNROLL
    for (unsigned rows = 0; rows < 2; ++rows) {
      const auto parts = detail::load_array<2>(reinterpret_cast<const double*>(
          element(first + 8 * rows, lane / 4, s / 2 * 8, lane % 4 * 2 + s % 2)));
      f.values[rows] = T(parts[0], parts[1]);
    }
  } else if constexpr (sizeof(stored) < sizeof(T)) {
    CB_UNROLL
    for (unsigned quarter = 0; quarter < 4; ++quarter) {
      // A step of 8 bytes along a line stays within its chunk.
      const unsigned i = rows_on(quarter), k = 8 * half_of_k(quarter);
      const auto of_pair = [&](unsigned e) {
        return k_major ? element(first + i, lane / 4, 16 * s, lane % 4 * 2) + k
                       : element(first, lane / 4, 16 * s + k, lane % 4 * 2 + e) + i;
      };
      f.words[quarter] = k_major
                             ? ptx::widen_pair<T, stored>(
                                   reinterpret_cast<const aligned_word<2>*>(of_pair(0))->parts[0])
                             : ptx::widen_pair<T, stored>(*of_pair(0), *of_pair(1));
    }
  } else {
    static_assert(
        k_major || sizeof(T) == 2,
        "cb::tile: tensor cores take 8-bit types and tf32 only with k along the lines: make "
        "a's tile row-major, and b's column-major");
    // Each lane names one line of the quarter `lane / 8`.
    constexpr unsigned depth = ptx::fragment<T>::depth;
    const unsigned i = rows_on(lane / 8), k = depth / 2 * half_of_k(lane / 8);
    f = ptx::load_matrices<T, !k_major>(
        shared_address(k_major ? element(first, i + lane % 8, depth * s, k)
                               : element(first, i, depth * s, k + lane % 8)));
  }
  return f;
}

/// What quantised weights are stored as.
template <class T>
concept narrow_weight = float8<T> || std::same_as<T, std::int8_t>;

/// A tile of 8-bit weights is widened as it is read.
template <class T, class Stored>
concept loads_from = std::same_as<T, Stored> || (float16<T> && narrow_weight<Stored>);

}  // namespace detail

namespace tile {

/// The first operand of `mma` in registers: `Rows` by `Depth`, held as an accumulator's rows are.
/// The members `value_type`, `rows`, `columns` and `warps` repeat the arguments.
template <class T, int Rows, int Depth, int Warps = 1>
struct matrix_a {
  using value_type = T;
  static constexpr int rows = Rows, columns = Depth, warps = Warps;
  static_assert(Rows % (16 * Warps) == 0 && Depth % detail::ptx::fragment<T>::depth == 0,
                "cb::tile::matrix_a: each warp needs a multiple of 16 rows, and of 32 bytes of k");

  /// A warp's rows in sixteens, and k an instruction at a time.
  detail::ptx::fragment<T> blocks[Rows / Warps / 16][Depth / detail::ptx::fragment<T>::depth];

  /// Reads a shared tile with as many rows. If that is deeper, `step` counts `Depth`s along it.
  template <detail::swizzled_tile Tile>
    requires(Tile::rows == Rows && Tile::columns % Depth == 0 &&
             detail::loads_from<T, typename Tile::value_type>)
  __device__ void load(const Tile& from, int step = 0) {
    constexpr int k_blocks = Depth / detail::ptx::fragment<T>::depth;
    const unsigned warp = threadIdx.x / warp_size % Warps;
    CB_UNROLL
    for (int e = 0; e < Rows / Warps / 16 * k_blocks; ++e)
      blocks[e / k_blocks][e % k_blocks] = detail::read_fragment<T, false>(
          from, 16 * (e / k_blocks * Warps + warp), step * k_blocks + e % k_blocks);
  }
};

/// The second operand in registers, `Depth` by `Columns`. Each warp holds all of it. The members
/// `value_type`, `rows` and `columns` repeat the arguments.
template <class T, int Depth, int Columns>
struct matrix_b {
  using value_type = T;
  static constexpr int rows = Depth, columns = Columns;
  static_assert(Columns % 16 == 0 && Depth % detail::ptx::fragment<T>::depth == 0,
                "cb::tile::matrix_b: it needs a multiple of 16 columns, and of 32 bytes of k");

  /// The columns in sixteens, and k an instruction at a time.
  detail::ptx::fragment<T> blocks[Columns / 16][Depth / detail::ptx::fragment<T>::depth];

  /// Reads a shared tile with as many columns. If that is deeper, `step` counts `Depth`s down it.
  template <detail::swizzled_tile Tile>
    requires(Tile::columns == Columns && Tile::rows % Depth == 0 &&
             detail::loads_from<T, typename Tile::value_type>)
  __device__ void load(const Tile& from, int step = 0) {
    constexpr int k_blocks = Depth / detail::ptx::fragment<T>::depth;
    CB_UNROLL
    for (int e = 0; e < Columns / 16 * k_blocks; ++e)
      blocks[e / k_blocks][e % k_blocks] = detail::read_fragment<T, true>(
          from.transposed(), 16 * (e / k_blocks), step * k_blocks + e % k_blocks);
  }
};

/// An accumulator as the first operand of another product, rounded to a 16-bit float T. The two
/// patterns agree, so no element leaves its thread.
template <detail::float16 T, class Sum, int Rows, int Columns, int Warps>
  requires(Rows > 1 && Columns > 1)
__device__ matrix_a<T, Rows, Columns, Warps> as_matrix_a(
    const accumulator<Sum, Rows, Columns, Warps>& x) {
  matrix_a<T, Rows, Columns, Warps> a;
  CB_UNROLL
  for (int pair = 0; pair < Rows * Columns / Warps / warp_size / 2; ++pair) {
    const int block = pair / 4;
    a.blocks[block / (Columns / 16)][block % (Columns / 16)].words[pair % 4] =
        detail::from_bits<unsigned>(detail::make_array<T, 2>(
            [&](int e) { return detail::convert<T>(x.values[2 * pair + e]); }));
  }
  return a;
}

}  // namespace tile
}  // namespace cb
