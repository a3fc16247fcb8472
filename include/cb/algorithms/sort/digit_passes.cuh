// Keys of one or two bytes go by a radix sort, in two passes from the lower digit. In each, blocks
// count the digits of their pieces. A scan of those counts says where each piece's share of each
// digit goes. A block then orders its piece by digit in shared memory, and stores it in runs. A
// line of one piece needs no counts, and has both passes at once.
#pragma once

#include <cb/algorithms/sort/digit_order.cuh>
#include <cb/algorithms/sort/pieces.cuh>
#include <cb/algorithms/sort/short_rows.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Lines, class Pieces, class Order>
struct digit_pass {
  using T = typename Lines::element;
  using tile_type = tile_of_runs<Lines>;
  static constexpr bool has_indices = Lines::has_indices, are_rows = Lines::are_rows;

  Lines lines;
  Pieces pieces;
  int size;
  bool is_second;
  run_buffer<T> between;
  /// For each piece and digit: its count, and after the scan how many earlier pieces have.
  index_t* counts;
  /// For a line's first piece: where in the line each digit starts.
  index_t* starts;

  /// A byte has two digits too, since the first pass mustn't write what it reads.
  static constexpr int bits = 4 * sizeof(T);

  __device__ static auto digit_finder(bool is_upper) {
    return [shift = detail::opaque(is_upper ? bits : 0)](const T& value) {
      return static_cast<int>(Order::key_of(value) >> shift & ((1U << bits) - 1));
    };
  }

  __device__ int length_of(const line_piece& piece) const {
    return static_cast<int>(lesser<index_t>(piece.line.length - piece.number * size, size));
  }
  __device__ bool is_whole(const line_piece& piece) const { return piece.line.length <= size; }

  /// Calls `f(line)`, with the piece's values.
  template <class F>
  __device__ __forceinline__ void read(const line_piece& piece, const F& f) const {
    const index_t first = piece.number * size;
    if (is_second)
      return f(tensor_view<const T, 1>(between.values + piece.line.start + first, {}, {1}));
    detail::with_known_stride(lines.part_of(lines.x, piece.line, first), f);
  }
};

template <class Pass>
static __global__ void __launch_bounds__(digit_bins) count_piece_digits(Pass pass) {
  using T = typename Pass::T;
  __shared__ unsigned bins[digit_bins];
  const auto digit_of = Pass::digit_finder(pass.is_second);
  wait_for_previous_kernel();
  let_next_kernel_start();
  for (const index_t p : stepping(block_x(), pass.pieces.count(), gridDim.x)) {
    const line_piece piece = pass.pieces[p];
    if (pass.is_whole(piece)) continue;
    bins[thread_x()] = 0;
    __syncthreads();
    pass.read(piece, [&](const auto& line) {
      detail::for_each_striped(
          thread_x(), pass.length_of(piece), digit_bins, [&](int i) -> T { return line(i); },
          [&](const T& value) { atomicAdd(bins + digit_of(value), 1U); });
    });
    __syncthreads();
    pass.counts[p * digit_bins + thread_x()] = bins[thread_x()];
  }
}

/// A block for each line, and a thread for each digit.
template <class Pass>
static __global__ void __launch_bounds__(digit_bins) scan_piece_digits(Pass pass) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  for (const index_t p : stepping(block_x(), pass.pieces.count(), gridDim.x)) {
    const line_piece piece = pass.pieces[p];
    if (piece.number > 0 || pass.is_whole(piece)) continue;
    index_t* const counts = pass.counts + p * digit_bins + thread_x();
    const auto pieces = ceil_div<index_t>(piece.line.length, pass.size);
    index_t total = 0, done = 0;
    // Most lines have few pieces, so the last batch is padded, which keeps its loads together.
    constexpr int batch = 8;
    detail::for_each_striped<batch>(
        index_t{0}, round_up<index_t>(pieces, batch), index_t{1},
        [&](index_t number) { return number < pieces ? counts[number * digit_bins] : 0; },
        [&](index_t count) {
          if (done < pieces) counts[done++ * digit_bins] = total;
          total += count;
        });
    pass.starts[p * digit_bins + thread_x()] = cb::block_scan(total, plus{}) - total;
  }
}

template <class Pass>
static __global__ void __launch_bounds__(most_sorting_threads, 2) scatter_piece_digits(Pass pass) {
  using T = typename Pass::T;
  using tile_type = typename Pass::tile_type;
  __shared__ index_t slot_to_place[digit_bins];
  const tile_type tile(pass.size);
  wait_for_previous_kernel();
  let_next_kernel_start();
  for (const index_t p : stepping(block_x(), pass.pieces.count(), gridDim.x)) {
    const line_piece piece = pass.pieces[p];
    const bool is_whole = pass.is_whole(piece), has_digit = thread_x() < digit_bins && !is_whole;
    if (is_whole && pass.is_second) continue;
    const int count = pass.length_of(piece);
    const index_t skipped = piece.number * pass.size;
    const digit_order<tile_type> order(count);
    register_array<T, tile_type::items> values;
    pass.read(piece, [&](const auto& line) {
      values = order.own([&](index_t i) -> T { return line(i); });
    });
    const index_t place = has_digit ? pass.starts[(p - piece.number) * digit_bins + thread_x()] +
                                          pass.counts[p * digit_bins + thread_x()]
                                    : 0;
    bool is_upper = pass.is_second;
    while (true) {
      const digit_slots slots =
          order.store(tile, values, Pass::digit_finder(is_upper), [&](auto i) -> sort_index {
            return !is_upper  ? static_cast<sort_index>(skipped + i)
                   : is_whole ? tile.indices[i]
                              : pass.between.indices[piece.line.start + skipped + i];
          });
      // Segments that overlap may have changed since they were counted, but must stay in their
      // lines.
      if (has_digit)
        slot_to_place[thread_x()] = lesser(place, piece.line.length - slots.count) - slots.first;
      __syncthreads();
      if (is_upper || !is_whole) break;
      is_upper = true;
      values = order.own([&](index_t i) { return tile.values[i]; });
    }

    const auto scatter = [&](const auto& store) {
      const auto digit_of = Pass::digit_finder(is_upper);
      const index_t* const places = detail::opaque_shared(slot_to_place);
      const auto at = [&](int slot) { return cuda::std::pair(slot, tile.at(slot)); };
      const auto threads = static_cast<int>(blockDim.x);
      if (is_whole)
        return detail::for_each_striped<4>(thread_x(), count, threads, at, [&](const auto& from) {
          store(from.first, from.second);
        });
      detail::for_each_striped<4>(thread_x(), count, threads, at, [&](const auto& from) {
        store(from.first + places[digit_of(from.second.value)], from.second);
      });
    };
    if (is_upper) {
      detail::with_known_stride(pass.lines.part_of(pass.lines.out, piece.line),
                                [&](const auto& out) {
                                  scatter([&](index_t i, const indexed<T>& element) {
                                    detail::store_sorted(out, coords<1>{i}, element);
                                  });
                                });
    } else {
      scatter([to = pass.between.from(piece.line.start)](index_t i, const indexed<T>& element) {
        to.template store<Pass::has_indices>(i, element);
      });
    }
  }
}

template <class Lines>
class digit_sorter {
  using T = typename Lines::element;

 public:
  /// Shorter lines are quicker by a block's merge sort. Segments can't have a block of their own
  /// size.
  static int longest_left_out() {
    constexpr int longest_row = 1500;
    return lesser(Lines::are_rows ? longest_row : most_threads() * items_to_sort<T> / 2,
                  tile_of_lines<Lines>::most_threads() * items_to_sort<T>);
  }

  static int most_threads() {
    return device_info().shared_bytes_per_multiprocessor >= (192 << 10) ? most_sorting_threads
                                                                        : digit_bins;
  }

  /// Its pieces are about even.
  static int threads_for(index_t length) {
    const auto pieces = ceil_div<index_t>(length, most_threads() * items_to_sort<T>);
    return greater(
        round_up(static_cast<int>(ceil_div(length, pieces * items_to_sort<T>)), warp_size),
        digit_bins);
  }

  digit_sorter(const context& ctx, const Lines& lines, int threads, index_t most_pieces)
      : lines_(lines),
        threads_(threads),
        most_pieces_(most_pieces),
        has_pieces_(lines.longest() > threads * items_to_sort<T>),
        memory_(ctx, lines, has_pieces_ ? 2 : 1),
        counts_(ctx, has_pieces_ ? 2 * most_pieces * digit_bins : 0) {}

  template <class Pieces, class Order>
  void sort(const context& ctx, const Pieces& pieces, const Order& /*order*/) const {
    using pass_type = digit_pass<Lines, Pieces, Order>;
    const int size = threads_ * items_to_sort<T>;
    for (const bool is_second : {false, true}) {
      if (is_second && !has_pieces_) return;
      const pass_type pass{lines_,
                           pieces,
                           size,
                           is_second,
                           memory_.after(0),
                           counts_.data(),
                           counts_.data() + (has_pieces_ ? most_pieces_ * digit_bins : 0)};
      if (has_pieces_) {
        detail::enqueue_on_pieces<Pieces>(ctx, "count_piece_digits", most_pieces_, digit_bins, 0,
                                          count_piece_digits<pass_type>, pass);
        detail::enqueue_on_pieces<Pieces>(ctx, "scan_piece_digits", most_pieces_, digit_bins, 0,
                                          scan_piece_digits<pass_type>, pass);
      }
      detail::enqueue_on_pieces<Pieces>(ctx, "scatter_piece_digits", most_pieces_, threads_,
                                        pass_type::tile_type::bytes_for(size),
                                        scatter_piece_digits<pass_type>, pass);
    }
  }

 private:
  Lines lines_;
  int threads_;
  index_t most_pieces_;
  bool has_pieces_;  // whether any line may have more than one
  pass_memory<Lines> memory_;
  scratch<index_t> counts_;
};

}  // namespace detail
}  // namespace cb
