// How `lookback` cuts the lines into tiles. A tile is some columns of either several whole lines or
// one piece of a long one. Its threads stand in groups, each a row with one for every column.
#pragma once

#include <cb/scan_axis/algorithm.cuh>
#include <cb/simt/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Reducer, class Results>
struct axis_scan_tuning {
  using state = state_t<Reducer, X>;
  using slot = reused_slot<value_t<X>, typename Results::stored>;

  /// One more than makes 128 bytes, so that a warp's threads meet no bank conflict, however many
  /// columns there are.
  static constexpr int rows_each = lesser<int>(128 / sizeof(slot), 32) + 1;
  static constexpr int bytes_each = rows_each * sizeof(slot) + 2 * sizeof(state);
  static constexpr int usual_threads = clamp(items_within(40 << 10, bytes_each), warp_size, 256);
  static constexpr int most_threads = 2 * usual_threads,
                       blocks_per_multiprocessor = sizeof(state) <= 8 ? 2 : 1;
  static constexpr int lanes_in_look_back = 8;  // for each column

  static std::size_t shared_bytes(index_t threads) {
    return static_cast<std::size_t>(threads) * bytes_each;
  }
  static bool fits(index_t threads) {
    return shared_bytes(threads) < device_info().shared_bytes_per_block;
  }
};

template <int Rank>
struct axis_tiling {
  static constexpr int along = Rank - 1, across = Rank - 2, down = Rank - 3;

  divisor<int> columns, piece_length;
  int groups, lines;  // of a tile
  bool lines_abut;    // whether each line starts where the one before would go on
  // The tiles are numbered stripe first, then piece, then block of lines.
  divisor<int> stripes, pieces;
  unravel<Rank, int> block_at;
  index_t tiles;

  int threads() const { return round_up(groups * columns.value(), warp_size); }
};

template <class Tuning, class X, class Out>
axis_tiling<X::rank> cut_into_tiles(const X& x, const Out& out) {
  using tiling = axis_tiling<X::rank>;
  constexpr index_t each = Tuning::rows_each;
  const index_t length = x.extent(tiling::along), width = x.extent(tiling::across),
                lines = x.extent(tiling::down);

  const auto widest_for_whole_lines = [&](index_t threads) {
    return threads / ceil_div(length, each);
  };

  // A tile that spans the width lies in one piece of memory, which is worth a larger block.
  index_t threads = Tuning::usual_threads, columns = width;
  const index_t narrow = threads / Tuning::lanes_in_look_back,
                whole = widest_for_whole_lines(threads) / 8 * 8;
  if (width > greater(widest_for_whole_lines(threads), narrow / 2)) {
    const bool has_room = Tuning::fits(2 * threads);
    if (has_room && width <= greater(widest_for_whole_lines(2 * threads), 2 * narrow)) {
      threads *= 2;
    } else {
      // Narrow stripes look back for less. Wide ones split fewer cache lines, and if there are
      // many, nothing that they look back for is still on its way.
      const bool suits_wide = width % warp_size != 0 && width > 200 * narrow;
      const index_t widest = greater(whole, suits_wide ? 2 * narrow : narrow);
      columns = lesser(round_up(ceil_div(width, ceil_div(width, widest)), width % 8 == 0 ? 8 : 1),
                       widest);
    }
  }

  const index_t most_rows = threads / columns * each, pieces = ceil_div(length, most_rows);
  const index_t piece_length = pieces == 1 ? length : round_up(ceil_div(length, pieces), each);
  const index_t together = pieces == 1 ? lesser(most_rows / length, lines) : 1;
  bool abut = true;
  const auto check = [&](const auto& leaf) {
    abut = abut && leaf.stride(tiling::down) == length * leaf.stride(tiling::along);
  };
  x.for_each_leaf(check);
  out.for_each_leaf(check);

  const auto blocks =
      detail::line_starts(x).with(tiling::across, 1).with(tiling::down, ceil_div(lines, together));
  const auto by = [](index_t count) { return divisor<int>(static_cast<int>(count)); };
  return {.columns = by(columns),
          .piece_length = by(piece_length),
          .groups = static_cast<int>(ceil_div(together * piece_length, each)),
          .lines = static_cast<int>(together),
          .lines_abut = abut || together == 1,
          .stripes = by(ceil_div(width, columns)),
          .pieces = by(ceil_div(length, piece_length)),
          .block_at = unravel<X::rank, int>(blocks),
          .tiles = blocks.product() * ceil_div(length, piece_length) * ceil_div(width, columns)};
}

}  // namespace detail
}  // namespace cb
