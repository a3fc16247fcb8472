// A merge sort of long lines. Blocks sort their pieces, and then each pass merges pairs of runs.
#pragma once

#include <cb/algorithms/common/sorting/splits.cuh>
#include <cb/algorithms/sort/pieces.cuh>
#include <cb/algorithms/sort/short_rows.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Tile, class T>
__device__ void store_run(const Tile& tile, int count, index_t first_index, const run_buffer<T>& to,
                          index_t position) {
  detail::for_each_place(count, in_line_order{}, [&](const auto& place) {
    to.template store<Tile::has_indices>(position + place.slot, tile.at(place.slot, first_index));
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
    tile.sort(own, order);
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

/// For up to so many pieces, of `items` for each of so many threads.
template <class Lines>
class merge_sorter {
  using T = typename Lines::element;

 public:
  static int longest_left_out() { return tile_of_lines<Lines>::most_threads() * items_to_sort<T>; }
  static int most_threads() { return tile_of_runs<Lines>::most_threads(); }

  /// Its pieces are as short as they can be without another pass.
  static int threads_for(index_t length) {
    const index_t runs =
        power_of_two_above(ceil_div<index_t>(length, most_threads() * items_to_sort<T>));
    return round_up(static_cast<int>(ceil_div(length, runs * items_to_sort<T>)), warp_size);
  }

  merge_sorter(const context& ctx, const Lines& lines, int threads, index_t most_pieces)
      : lines_(lines),
        threads_(threads),
        size_(threads * items_to_sort<T>),
        most_pieces_(most_pieces),
        memory_(ctx, lines, lines.longest() > 2 * size_ ? 3 : 2),
        splits_(ctx, most_pieces) {}

  /// Where only the device knows the lines, there are passes enough for the longest that could be.
  template <class Pieces, class Order>
  void sort(const context& ctx, const Pieces& pieces, const Order& order) const {
    detail::enqueue_on_pieces<Pieces>(
        ctx, "sort_pieces", most_pieces_, threads_, tile_of_lines<Lines>::bytes_for(size_),
        sort_pieces<Lines, Pieces, Order, T>, lines_, pieces, size_, order, memory_.after(0));
    for (int level = 0; index_t{size_} << level < lines_.longest(); ++level) {
      const merge_pass<Pieces, T> pass{pieces, memory_.after(level), size_, level};
      detail::enqueue_on_pieces<Pieces>(ctx, "merge_pieces", most_pieces_, threads_,
                                        tile_of_runs<Lines>::bytes_for(size_),
                                        merge_pieces<Lines, Pieces, Order, T>, lines_, pass,
                                        splits_.find<!is_consistent<Order, T>>(ctx, pass, order),
                                        order, memory_.after(level + 1));
    }
  }

 private:
  Lines lines_;
  int threads_, size_;
  index_t most_pieces_;
  pass_memory<Lines> memory_;
  split_memory splits_;
};

}  // namespace detail
}  // namespace cb
