// The output of a product, with its epilogue and that one's operands. Every kernel on either back
// end stores through it.
#pragma once

#include <cb/algorithms/matmul/epilogue.cuh>
#include <cb/tile/matrix/vector_grid.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// An epilogue whose operands must stay unread if its member `reads_operands` is false. It is then
/// given zeros.
template <class Epilogue>
concept may_skip_operands = requires(const Epilogue& e) { e.reads_operands; };

template <class Epilogue>
concept reaches_matrices = requires { requires Epilogue::may_reach_matrices; };

/// Whether a batch of matrices has its columns closer together in memory than its rows.
template <class Node>
bool lies_by_columns(const Node& x) {
  const coords<3> strides = detail::leading_strides(x);
  return x.extent(1) > 1 && (x.extent(2) == 1 || std::abs(strides[1]) < std::abs(strides[2]));
}

/// `c` and the operands have rank 3, and one shape. The epilogue gets an `Accumulator`, even from a
/// kernel whose sums are short enough for a narrower type. The call's operands had so many batch
/// axes: see `folded.cuh`.
template <class Accumulator, class C, class Epilogue, int BatchAxes = 1, class... Operands>
struct product_output {
  using accumulator = Accumulator;
  using stored = value_t<C>;
  using each_operand = std::index_sequence_for<Operands...>;
  static constexpr int batch_axes = BatchAxes, operand_count = sizeof...(Operands);
  static constexpr bool reduces_rows = false;
  static constexpr bool is_mere_conversion =
      std::same_as<Epilogue, no_epilogue> && real_or_complex<stored>;
  static constexpr bool takes_indices =
      sizeof...(Operands) == 0 && !std::same_as<Epilogue, no_epilogue>;
  static constexpr bool may_reach_matrices = reaches_matrices<Epilogue>;

  C c;
  Epilogue epilogue;
  cuda::std::tuple<Operands...> operands{};

  // What an epilogue's indices need: where `c` starts in the caller's output, if the product is
  // done in pieces, and whether it is the transpose of that.
  coords<3> origin{};
  bool is_transposed = false;

  CB_HOST_DEVICE index_t batches() const { return c.extent(0); }
  CB_HOST_DEVICE index_t m() const { return c.extent(1); }
  CB_HOST_DEVICE index_t n() const { return c.extent(2); }

  product_output piece(const coords<3>& first, const coords<3>& shape) const {
    reindexing<3> w = whole(shape);
    std::ranges::copy(first.values, w.origin.values);
    return through(w, {origin[0] + first[0], origin[1] + first[1], origin[2] + first[2]},
                   is_transposed);
  }

  /// It has the same type, so it needs no kernels of its own.
  product_output transposed() const {
    return through({.shape = {batches(), n(), m()}, .walks = {0, 2, 1}},
                   {origin[0], origin[2], origin[1]}, !is_transposed);
  }

  template <class Other>
  product_output<Other, C, Epilogue, BatchAxes, Operands...> with_accumulator() const {
    return {c, epilogue, operands, origin, is_transposed};
  }

  CB_HOST_DEVICE stored finish(const Accumulator& sum, index_t batch, index_t i, index_t j) const {
    if constexpr (sizeof...(Operands) == 0) {
      const index_t row = origin[1] + i, column = origin[2] + j;
      return call(sum, origin[0] + batch, is_transposed ? column : row,
                  is_transposed ? row : column);
    } else {
      return finish_with(sum, coords<3>{batch, i, j}, each_operand{});
    }
  }

  /// For N neighbours along a row.
  template <class Sum, int N>
  CB_HOST_DEVICE register_array<stored, N> finish(const register_array<Sum, N>& sums, index_t batch,
                                                  index_t i, index_t j) const {
    return detail::make_array<stored, N>([&](int e) { return finish(sums[e], batch, i, j + e); });
  }

  CB_HOST_DEVICE void store(const Accumulator& sum, index_t batch, index_t i, index_t j) const {
    c.store(coords<3>{batch, i, j}, finish(sum, batch, i, j));
  }

  /// A tuple of each operand's values on a thread's grid. `load(number, operand)` brings them.
  template <class Grid, class Load>
  __device__ __forceinline__ auto load_operands(const Load& load) const {
    return load_each<Grid>(load, each_operand{});
  }

  /// Calls `keep(q, results)` for each vector of a grid of `sums(q, e)`. With `Unswitched` the
  /// epilogue is compiled for each way round, so that it loads only once what a row or column
  /// shares.
  template <bool Unswitched, class Grid, class Sums, class Values, class Keep>
  __device__ __forceinline__ void finish_grid(const Grid& grid, const Sums& sums,
                                              [[maybe_unused]] const Values& of_operands,
                                              const Keep& keep) const {
    if constexpr (sizeof...(Operands) > 0) {
      detail::map_grid<stored>(
          grid,
          [&](int q, int e) { return finish_with(sums(q, e), of_operands, q, e, each_operand{}); },
          keep);
    } else {
      const index_t batch = origin[0] + grid.first[0], top = origin[1] + grid.first[1],
                    left = origin[2] + grid.first[2];
      const auto turned = [&](bool transposed) {
        const index_t i = transposed ? left : top, j = transposed ? top : left;
        const auto result = [&](int q, int e) {
          const int down = grid.row(q), across = grid.column(q, e);
          return call(sums(q, e), batch, i + (transposed ? across : down),
                      j + (transposed ? down : across));
        };
        detail::map_grid<stored>(grid, result, keep);
      };
      if constexpr (Unswitched && takes_indices) {
        is_transposed ? turned(true) : turned(false);
      } else {
        turned(is_transposed);
      }
    }
  }

  /// It may go `in_vectors` if `c` `takes_vector_grids`.
  template <bool Unswitched = false, class Grid, class Sums>
  __device__ __forceinline__ void store(const Grid& grid, bool in_vectors, const Sums& sums) const {
    const auto values = load_operands<Grid>(
        [&](int /*number*/, const auto& x) { return detail::load_grid(x, grid); });
    // Nothing is stored until all are finished, so an epilogue's own loads are in flight together.
    register_array<register_array<stored, Grid::width>, Grid::count> results;
    finish_grid<Unswitched>(grid, sums, values,
                            [&](int q, const auto& vector) { results.set(q, vector); });
    detail::store_grid(c, grid, in_vectors, [&](int q, int e) { return results[q][e]; });
  }

  /// For a warp, well before it stores that box. It passes over the operands whose bit is set.
  __device__ void prefetch_operands([[maybe_unused]] const matrix_box& box,
                                    [[maybe_unused]] unsigned skipped = 0) const {
    if constexpr (sizeof...(Operands) > 0) {
      if (!reads_operands()) return;
      cuda::std::apply(
          [&](const Operands&... x) {
            ((skipped % 2 == 0 ? detail::prefetch_box(x, box) : void(), skipped /= 2), ...);
          },
          operands);
    }
  }

  CB_HOST_DEVICE bool reads_operands() const {
    if constexpr (may_skip_operands<Epilogue>) {
      return epilogue.reads_operands;
    } else {
      return true;
    }
  }

 private:
  product_output through(const reindexing<3>& w, const coords<3>& corner, bool transposed) const {
    return [&]<std::size_t... K>(std::index_sequence<K...> /*all*/) {
      return product_output{
          c.through(w), epilogue, {cuda::std::get<K>(operands).through(w)...}, corner, transposed};
    }(each_operand{});
  }

  template <class Grid, class Load, std::size_t... K>
  __device__ __forceinline__ cuda::std::tuple<grid_values<value_t<Operands>, Grid>...> load_each(
      [[maybe_unused]] const Load& load, std::index_sequence<K...> /*all*/) const {
    return {(reads_operands() ? load(int{K}, cuda::std::get<K>(operands))
                              : detail::zero_bits<grid_values<value_t<Operands>, Grid>>())...};
  }

  template <class Values, std::size_t... K>
  __device__ stored finish_with(const Accumulator& sum, const Values& values, int q, int e,
                                std::index_sequence<K...> /*all*/) const {
    return call(sum, cuda::std::get<K>(values)[q][e]...);
  }

  template <class... Args>
  CB_HOST_DEVICE stored call(const Accumulator& sum, const Args&... args) const {
    return detail::convert<stored>(epilogue(sum, args...));
  }

  template <std::size_t... K>
  CB_HOST_DEVICE stored finish_with(const Accumulator& sum, const coords<3>& at,
                                    std::index_sequence<K...> /*all*/) const {
    if constexpr (may_skip_operands<Epilogue>) {
      if (!reads_operands()) return call(sum, value_t<Operands>{}...);
    }
    return call(sum, value_t<Operands>(cuda::std::get<K>(operands)[at])...);
  }
};

/// Stores a thread's `rows` vectors, from that of `place` on down: `Count` at a time while there
/// are so many, and then fewer. There are at most `Most`, and `sums(row, count)` has some of them.
/// These are real loops, so the epilogue is compiled only a few times.
template <int Most, int Count = Most, class Output, int Width, class Sums>
__device__ __forceinline__ void store_down(const Output& out, const vector_grid<1, 1, Width>& place,
                                           int rows, bool in_vectors, const Sums& sums,
                                           int row = 0) {
  CB_UNROLL_BY(1)
  for (; row + Count <= rows; row += Count) {
    const vector_grid<Count, 1, Width> grid{
        place.first.with(1, place.first[1] + row * place.rows_apart), place.rows_apart, 0,
        place.elements_apart};
    const auto values = sums(row, std::integral_constant<int, Count>{});
    // An address in a matrix takes twice the instructions if either index may be the row.
    constexpr bool unswitched = Output::may_reach_matrices && Count > 1 && Width > 1;
    out.template store<unswitched>(grid, in_vectors, [&](int q, int e) { return values[q][e]; });
    if (Count == Most || row + Count == rows) return;
  }
  if constexpr (Count > 1)
    detail::store_down<Most, Count / 2>(out, place, rows, in_vectors, sums, row);
}

}  // namespace detail
}  // namespace cb
