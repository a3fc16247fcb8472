// How `lookback` cuts the lines into tiles. A tile is some columns of either several whole lines or
// one piece of a long one. Its threads stand in groups, each a row with one for every column.
#pragma once

#include <cb/algorithms/scan_axis/algorithm.cuh>
#include <cb/tile/thread.cuh>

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
  static constexpr int usual_threads = clamped(items_within(40 << 10, bytes_each), warp_size, 256);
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

  bool lines_abut;  // whether each line starts where the one before would go on
  // The tiles are numbered stripe first, then piece, then block of lines.
  divisor<int> stripes, pieces;
  unravel<Rank, int> block_at;
  index_t tiles;

  int threads() const { return round_up(groups * columns.value(), warp_size); }
};

struct stripe_plan {
  index_t threads, columns;
};

template <class Tuning>
stripe_plan plan_stripes(index_t length, index_t width) {
  constexpr index_t usual = Tuning::usual_threads, sector = 8;
  const index_t larger = Tuning::fits(2 * usual) ? 2 * usual : usual;
  const auto for_whole_lines = [&](index_t threads) {
    return threads / ceil_div<index_t>(length, Tuning::rows_each);
  };
  const auto widest = [&](index_t threads) {
    return greater(for_whole_lines(threads) / sector * sector,
                   threads / Tuning::lanes_in_look_back);
  };

  // A tile that spans the width lies in one piece of memory, which is worth a larger block.
  if (width <= greater(for_whole_lines(usual), widest(usual) / 2)) return {usual, width};
  if (width <= greater(for_whole_lines(larger), widest(larger))) return {larger, width};

  // So are wider stripes, if their edges split sectors.
  const bool is_aligned = width % sector == 0;
  const index_t threads = is_aligned ? usual : larger;
  // Each row of a very wide tile lies in a page of its own, so fewer and longer ones are quicker.
  const bool is_very_wide =
      !is_aligned && width >= 1 << 16 && for_whole_lines(threads) < widest(threads);
  const index_t most = greater(widest(threads), is_very_wide ? threads / 4 : 0),
                stripes = ceil_div(width, most);
  const index_t columns =
      round_up(ceil_div(width, stripes), is_aligned || stripes > 3 ? sector : 1);
  return {threads, lesser(columns, most)};
}

template <class Tuning, class X, class Out>
axis_tiling<X::rank> cut_into_tiles(const X& x, const Out& out) {
  using tiling = axis_tiling<X::rank>;
  constexpr index_t each = Tuning::rows_each;
  const index_t length = x.extent(tiling::along), width = x.extent(tiling::across),
                lines = x.extent(tiling::down);
  bool abut = true;
  const auto check = [&](const auto& leaf) {
    abut = abut && (lines == 1 || leaf.stride(tiling::down) == length * leaf.stride(tiling::along));
  };
  x.for_each_leaf(check);
  out.for_each_leaf(check);

  const auto [threads, columns] = detail::plan_stripes<Tuning>(length, width);
  const index_t stripes = ceil_div(width, columns), most_rows = threads / columns * each;
  const index_t piece_length =
      length <= most_rows ? length : round_up(ceil_div(length, ceil_div(length, most_rows)), each);
  const index_t pieces = ceil_div(length, piece_length);
  const index_t together = pieces == 1 ? lesser(most_rows / length, lines) : 1;
  const auto blocks =
      detail::line_starts(x).with(tiling::across, 1).with(tiling::down, ceil_div(lines, together));
  const auto by = [](index_t count) { return divisor<int>(static_cast<int>(count)); };
  return {.columns = by(columns),
          .piece_length = by(piece_length),
          .groups = static_cast<int>(ceil_div(together * piece_length, each)),
          .lines = static_cast<int>(together),

          .lines_abut = abut || together == 1,
          .stripes = by(stripes),
          .pieces = by(pieces),
          .block_at = unravel<X::rank, int>(blocks),
          .tiles = blocks.product() * pieces * stripes};
}

}  // namespace detail
}  // namespace cb
