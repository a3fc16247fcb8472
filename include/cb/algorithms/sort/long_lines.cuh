// Lines too long for a block. Blocks sort their pieces, into scratch. Then each pass merges pairs
// of runs, from one half of the scratch to the other, and a line's last pass goes to the output.
#pragma once

#include <cb/algorithms/common/sorting/splits.cuh>
#include <cb/algorithms/sort/short_rows.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The piece of that number within a line. `Pieces` has a `count()` of these, those of each line in
/// order, and knows the `longest()` line.
struct line_piece {
  sort_line line;
  index_t number;
};

/// Sorted runs, at their lines' positions.
template <class T>
struct run_buffer {
  T* values;
  sort_index* indices;
};

template <class Lines>
using tile_of_runs = shared_runs<typename Lines::element,
                                 std::conditional_t<Lines::has_indices, sort_index, ignored>>;

template <class Tile, class T>
__device__ void store_run(const Tile& tile, int count, index_t first_index, const run_buffer<T>& to,
                          index_t position) {
  detail::for_each_place(count, in_line_order{}, [&](const auto& place) {
    const indexed<T> element = tile.at(place.slot, first_index);
    detail::construct(to.values + position + place.slot, element.value);
    if constexpr (Tile::has_indices)
      to.indices[position + place.slot] = static_cast<sort_index>(element.index);
  });
}

template <class Lines, class Pieces, class Order, class T>
static __global__ void __launch_bounds__(most_sorting_threads, 2)
    sort_pieces(Lines lines, Pieces pieces, int size, Order order, run_buffer<T> to) {
  const tile_of_lines<Lines> tile(size);
  wait_for_previous_kernel();
  let_next_kernel_start();
  for (index_t p = block_x(); p < pieces.count(); p += gridDim.x) {
    const auto [line, number] = pieces[p];
    const index_t first = number * size;
    const line_share own{0, static_cast<int>(lesser<index_t>(line.length - first, size)),
                         thread_x()};
    detail::start_loading_striped(tile.values, lines.part_of(lines.x, line, first), own.length);
    wait_for_words();
    __syncthreads();
    tile.sort_own(own, order);
    tile.merge_lines(own, order);
    detail::store_run(tile, own.length, first, to, line.start + first);
    __syncthreads();
  }
}

/// The merges of one pass, whose runs have 2^`level` pieces of that `size`.
template <class Pieces, class T>
struct merge_pass {
  Pieces pieces;
  run_buffer<T> from;
  int size, level;

  CB_HOST_DEVICE index_t run() const { return index_t{size} << level; }
  CB_HOST_DEVICE index_t count() const { return run() < pieces.longest() ? pieces.count() : 0; }

  /// Where in its line the piece's merge starts.
  CB_HOST_DEVICE index_t start_of(const line_piece& own) const {
    return (own.number >> (level + 1)) * 2 * run();
  }

  template <class F>
  CB_HOST_DEVICE void with_piece(index_t p, const F& f) const {
    if (p >= count()) return;
    const line_piece own = pieces[p];
    if (own.line.length <= run()) return;
    const index_t start = start_of(own), all = lesser(own.line.length - start, 2 * run()),
                  in_a = lesser(all, run()), first = own.number * size - start;
    const T* const a = from.values + own.line.start + start;
    f(merge_piece{in_a, all - in_a, first, lesser(first + size, all)},
      tensor_view<const T, 1>(a, {}, {1}), tensor_view<const T, 1>(a + in_a, {}, {1}));
  }
};

template <class Lines, class Pieces, class Order, class T>
static __global__ void __launch_bounds__(most_sorting_threads, 2)
    merge_pieces(Lines lines, merge_pass<Pieces, T> pass, merge_splits splits, Order order,
                 run_buffer<T> to) {
  using tile_type = tile_of_runs<Lines>;
  const tile_type tile(pass.size);
  wait_for_previous_kernel();
  let_next_kernel_start();
  for (index_t p = block_x(); p < pass.count(); p += gridDim.x)
    pass.with_piece(p, [&](const merge_piece& piece, const auto& a, const auto& b) {
      const piece_sources own = splits.sources<!is_consistent<Order, T>>(p, piece);
      const auto load = [&](int slot, const T* values, int count) {
        const auto dense = []<class U>(const U* first) {
          return tensor_view<const U, 1>(first, {}, {1});
        };
        detail::start_loading_striped(tile.values + slot, dense(values), count);
        if constexpr (Lines::has_indices)
          detail::start_loading_striped(
              tile.indices + slot, dense(pass.from.indices + (values - pass.from.values)), count);
      };
      load(0, a.data() + own.a_first, own.a_count);
      load(own.a_count, b.data() + own.b_first, own.b_count);
      wait_for_words();
      __syncthreads();
      const int count = own.a_count + own.b_count;
      tile.merge(0, own.a_count, count, thread_x() * tile_type::items, order);
      __syncthreads();

      const line_piece where = pass.pieces[p];
      const index_t first = where.number * pass.size;
      if (where.line.length > 2 * pass.run()) {
        detail::store_run(tile, count, 0, to, where.line.start + first);
      } else {
        const auto out = lines.part_of(lines.out, where.line, first);
        detail::for_each_place(count, in_line_order{}, [&](const auto& place) {
          detail::store_sorted(out, place.at, tile.at(place.slot));
        });
      }
      __syncthreads();
    });
}

/// The scratch for up to so many pieces, of `items` for each of so many threads.
template <class Lines>
class long_line_sorter {
  using T = typename Lines::element;

 public:
  static int most_threads() { return tile_of_runs<Lines>::most_threads(); }

  long_line_sorter(const context& ctx, const Lines& lines, int threads, index_t most_pieces)
      : lines_(lines),
        threads_(threads),
        size_(threads * items_to_sort<T>),
        most_pieces_(most_pieces),
        halves_(lines.longest() > 2 * size_ ? 2 : 1),
        values_(ctx, halves_ * lines.elements()),
        indices_(ctx, Lines::has_indices ? halves_ * lines.elements() : 0),
        splits_(ctx, most_pieces) {}

  /// Where only the device knows the lines, there are passes enough for the longest that could be.
  template <class Pieces, class Order>
  void sort(const context& ctx, const Pieces& pieces, const Order& order) const {
    const auto launch = [&](const char* name, std::size_t bytes, auto kernel, auto... arguments) {
      const index_t blocks =
          Pieces::are_known ? max_grid_x : detail::resident_blocks(kernel, threads_, bytes);
      detail::enqueue(ctx, {.name = name, .tile = {size_}, .dependent_launch = true},
                      {lesser(most_pieces_, blocks), threads_, bytes}, kernel, lines_,
                      arguments...);
    };
    launch("sort_pieces", tile_of_lines<Lines>::bytes_for(size_),
           sort_pieces<Lines, Pieces, Order, T>, pieces, size_, order, half(0));
    for (int level = 0; index_t{size_} << level < lines_.longest(); ++level) {
      const merge_pass<Pieces, T> pass{pieces, half(level), size_, level};
      launch("merge_pieces", tile_of_runs<Lines>::bytes_for(size_),
             merge_pieces<Lines, Pieces, Order, T>, pass,
             splits_.find<!is_consistent<Order, T>>(ctx, pass, order), order, half(level + 1));
    }
  }

 private:
  run_buffer<T> half(int level) const {
    const index_t first = level % halves_ * lines_.elements();
    return {values_.data() + first, indices_.data() + (Lines::has_indices ? first : 0)};
  }

  Lines lines_;
  int threads_, size_;
  index_t most_pieces_, halves_;
  scratch<T> values_;
  scratch<sort_index> indices_;
  split_memory splits_;
};

struct row_pieces {
  static constexpr bool are_known = true;
  index_t length, pieces;
  divisor<index_t> in_row;

  CB_HOST_DEVICE index_t count() const { return pieces; }
  CB_HOST_DEVICE index_t longest() const { return length; }
  CB_HOST_DEVICE line_piece operator[](index_t p) const {
    const auto [row, number] = in_row.split(p);
    return {{row, row * length, length}, number};
  }
};

/// For rows too long for a block. Pieces are as short as they can be without another pass.
template <class X, class Out, class Order>
void sort_long_rows(const context& ctx, const rows_to_sort<X, Out>& rows, const Order& order) {
  using sorter = long_line_sorter<rows_to_sort<X, Out>>;
  constexpr int items = items_to_sort<value_t<X>>;
  detail::require_short_indices(ctx, rows);
  const index_t length = rows.longest(),
                runs =
                    power_of_two_above(ceil_div<index_t>(length, sorter::most_threads() * items));
  const auto threads =
      static_cast<int>(round_up<index_t>(ceil_div(length, runs * items), warp_size));
  const auto in_row = ceil_div<index_t>(length, threads * items);
  sorter(ctx, rows, threads, rows.count() * in_row)
      .sort(ctx, row_pieces{length, rows.count() * in_row, divisor<index_t>(in_row)}, order);
}

}  // namespace detail
}  // namespace cb
