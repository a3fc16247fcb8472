// A matrix in registers, held as tensor cores leave their sums. A warp is 8 groups of 4 lanes. Of
// each 16 rows by 8 columns, group g has rows g and g + 8, and each of its lanes two neighbours:
//
//     row 0 | 0 0 1 1 2 2 3 3 |
//     row 1 | 4 4 5 5 6 6 7 7 |     the lane that holds each element
//
// The four warps of a warpgroup take 16 rows each, in turn.
#pragma once

#include <cb/functor.cuh>
#include <cb/tile/thread.cuh>

#include <algorithm>

namespace CB_LOCAL cb {
namespace detail {

/// The rows of a warp's part of one instruction.
inline constexpr int fragment_rows = 16;

inline constexpr int warps_in_warpgroup = 4;

}  // namespace detail

namespace tile {

/// One thread's share of a tile of `Rows` by `Columns`, which a warp holds, or a warpgroup if
/// `Warps` is 4. It starts as zeros. Either side may be 1, and then broadcasts. Accumulators take
/// `+ - * /`, with each other and with scalars. The members `value_type`, `rows`, `columns` and
/// `warps` repeat the arguments.
template <class T, int Rows, int Columns, int Warps = 1>
struct accumulator {
  static_assert(Warps == 1 || Warps == detail::warps_in_warpgroup,
                "cb::tile::accumulator: it belongs to 1 warp, or to the 4 of a warpgroup");
  static_assert((Rows == 1 || Rows % (detail::fragment_rows * Warps) == 0) &&
                    (Columns == 1 || Columns % 16 == 0),
                "cb::tile::accumulator: each side must be 1, or a multiple of 16; a warpgroup's "
                "rows a multiple of 64");

  using value_type = T;
  static constexpr int rows = Rows, columns = Columns, warps = Warps;

  /// How many rows this thread has elements of.
  static constexpr int own_rows = Rows == 1 ? 1 : Rows / Warps / 8;
  /// And how many columns.
  static constexpr int own_columns = Columns == 1 ? 1 : Columns / 4;

  T values[own_rows * own_columns] = {};  ///< in the order of the instructions

  /// The element in this thread's i-th row and j-th column.
  __device__ T& own(int i, int j) { return values[place_of(i, j)]; }
  /// The same.
  __device__ const T& own(int i, int j) const { return values[place_of(i, j)]; }

  /// Which row of the tile this thread's i-th is.
  __device__ static int row_of(int i, unsigned thread = threadIdx.x) {
    const auto warp = static_cast<int>(thread / warp_size % Warps),
               group = static_cast<int>(thread % warp_size / 4);
    return Rows == 1 ? 0 : (i / 2 * Warps + warp) * detail::fragment_rows + i % 2 * 8 + group;
  }
  /// And which column its j-th is.
  __device__ static int column_of(int j, unsigned thread = threadIdx.x) {
    return Columns == 1 ? 0 : j / 2 * 8 + static_cast<int>(thread % 4) * 2 + j % 2;
  }

  /// The number of each row, to give to `map` beside the tile.
  __device__ static accumulator<int, Rows, 1, Warps> row_indices() {
    return accumulator<int, Rows, 1, Warps>::of([](int i, int /*j*/) { return row_of(i); });
  }
  /// And that of each column.
  __device__ static accumulator<int, 1, Columns, Warps> column_indices() {
    return accumulator<int, 1, Columns, Warps>::of([](int /*i*/, int j) { return column_of(j); });
  }

  /// The tile whose `own(i, j)` is `f(i, j)`.
  template <class F>
  __device__ static accumulator of(const F& f) {
    accumulator result;
    CB_UNROLL
    for (int e = 0; e < own_rows * own_columns; ++e)
      result.own(e / own_columns, e % own_columns) = f(e / own_columns, e % own_columns);
    return result;
  }

 private:
  __device__ static int place_of(int i, int j) {
    if (Rows == 1 || Columns == 1) return (Rows == 1 ? 0 : i) + (Columns == 1 ? 0 : j);
    return i / 2 * 2 * own_columns + j / 2 * 4 + i % 2 * 2 + j % 2;
  }
};

/// An accumulator that a warpgroup holds.
template <class T, int Rows, int Columns>
using warpgroup_accumulator = accumulator<T, Rows, Columns, detail::warps_in_warpgroup>;

}  // namespace tile

namespace detail {

/// What `map` makes of an argument. A scalar has one row and one column, and suits any group.
template <class T>
struct as_matrix {
  using value_type = T;
  static constexpr int rows = 1, columns = 1, warps = 0;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is an argument of `map`
  __device__ static const T& own(const T& x, int /*i*/, int /*j*/) { return x; }
};

template <class T, int Rows, int Columns, int Warps>
struct as_matrix<tile::accumulator<T, Rows, Columns, Warps>> {
  using value_type = T;
  static constexpr int rows = Rows, columns = Columns, warps = Warps;
  __device__ static const T& own(const tile::accumulator<T, Rows, Columns, Warps>& x, int i,
                                 int j) {
    return x.own(i, j);
  }
};

template <class T>
concept accumulator_like = as_matrix<T>::warps > 0;

template <int... Numbers>
inline constexpr int greatest_of = std::max({Numbers...});

}  // namespace detail

namespace tile {

/// `f` of the elements of some accumulators, among which scalars may stand. Sides of 1 broadcast.
template <class F, class... Args>
  requires(detail::accumulator_like<Args> || ...)
__device__ auto map(const F& f, const Args&... args) {
  using detail::as_matrix;
  constexpr int rows = detail::greatest_of<as_matrix<Args>::rows...>,
                columns = detail::greatest_of<as_matrix<Args>::columns...>,
                warps = detail::greatest_of<as_matrix<Args>::warps...>;
  static_assert((((as_matrix<Args>::rows == rows || as_matrix<Args>::rows == 1) &&
                  (as_matrix<Args>::columns == columns || as_matrix<Args>::columns == 1) &&
                  (as_matrix<Args>::warps == warps || as_matrix<Args>::warps == 0)) &&
                 ...),
                "cb::tile::map: these accumulators' sides must be equal or 1, and their groups the "
                "same");
  using T = detail::kernel_result_t<F, typename as_matrix<Args>::value_type...>;
  return accumulator<T, rows, columns, warps>::of([&](int i, int j) -> T {
    return detail::call_in_kernel(f, as_matrix<Args>::own(args, i, j)...);
  });
}

/// 2 to the power of each element, by the GPU's one instruction for that. It is within two units of
/// the last place, and 0 where the result would be subnormal.
template <int Rows, int Columns, int Warps>
__device__ accumulator<float, Rows, Columns, Warps> exp2(
    const accumulator<float, Rows, Columns, Warps>& x) {
  return tile::map([](float power) { return detail::quick_exp2(power); }, x);
}

/// Element by element.
template <class A, class B>
  requires(detail::accumulator_like<A> || detail::accumulator_like<B>)
__device__ auto operator+(const A& a, const B& b) {
  return tile::map(plus{}, a, b);
}

/// Element by element.
template <class A, class B>
  requires(detail::accumulator_like<A> || detail::accumulator_like<B>)
__device__ auto operator-(const A& a, const B& b) {
  return tile::map(minus{}, a, b);
}

/// Element by element.
template <class A, class B>
  requires(detail::accumulator_like<A> || detail::accumulator_like<B>)
__device__ auto operator*(const A& a, const B& b) {
  return tile::map(multiplies{}, a, b);
}

/// Element by element.
template <class A, class B>
  requires(detail::accumulator_like<A> || detail::accumulator_like<B>)
__device__ auto operator/(const A& a, const B& b) {
  return tile::map(divides{}, a, b);
}

}  // namespace tile
}  // namespace cb
