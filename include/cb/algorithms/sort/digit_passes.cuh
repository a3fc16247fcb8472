// Long lines of small keys go by a radix sort, a byte at a time from the lowest. In each pass, blocks
// count the digits of their pieces. A scan of those counts says where each piece's share of each
// digit goes. A block then orders its piece by digit in shared memory, and stores it in runs.
#pragma once

#include <cb/algorithms/common/sorting/row_search.cuh>
#include <cb/algorithms/common/sorting/shared_runs.cuh>
#include <cb/algorithms/sort/pieces.cuh>
#include <cb/tile/dependent_launch.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Lines, class Pieces, class Order>
struct digit_pass {
  using T = typename Lines::element;
  using tile_type = shared_runs<T, std::conditional_t<Lines::has_indices, sort_index, ignored>>;
  /// A byte takes two passes too, since the first mustn't write what it reads.
  static constexpr int passes = greater<int>(sizeof(T), 2), bits = 8 * sizeof(T) / passes;
  static constexpr bool has_indices = Lines::has_indices, has_sure_lines = Pieces::are_known;

  Lines lines;
  Pieces pieces;
  int size, number;
  run_buffer<T> from, to;
  /// For each piece and digit: its count, and after the scan how many earlier pieces have.
  index_t* counts;
  /// For a line's first piece: where in the line each digit starts.
  index_t* starts;

  __device__ int digit_of(const T& value) const {
    return static_cast<int>(Order::key_of(value) >> bits * number & ((1U << bits) - 1));
  }

  __device__ int length_of(const line_piece& piece) const {
    return static_cast<int>(lesser<index_t>(piece.line.length - piece.number * size, size));
  }

  /// Calls `f(value_at)`, with a function from a place in the piece.
  template <class F>
  __device__ __forceinline__ void read(const line_piece& piece, const F& f) const {
    const index_t first = piece.number * size;
    if (number == 0) return f([x = lines.part_of(lines.x, piece.line, first)](int i) { return T(x(i)); });
    f([values = from.values + piece.line.start + first](int i) { return values[i]; });
  }

  /// Calls `f(store)`, with a function of a place in the line and an element.
  template <class F>
  __device__ __forceinline__ void write(const sort_line& line, const F& f) const {
    if (number + 1 < passes)
      return f([&](index_t i, const indexed<T>& element) {
        to.template store<has_indices>(line.start + i, element);
      });
    f([out = lines.part_of(lines.out, line)](index_t i, const indexed<T>& element) {
      detail::store_sorted(out, coords<1>{i}, element);
    });
  }
};

template <class Pass>
static __global__ void __launch_bounds__(digit_bins) count_piece_digits(Pass pass) {
  __shared__ unsigned bins[digit_bins];
  wait_for_previous_kernel();
  let_next_kernel_start();
  for (index_t p = block_x(); p < pass.pieces.count(); p += gridDim.x) {
    const line_piece piece = pass.pieces[p];
    bins[thread_x()] = 0;
    __syncthreads();
    pass.read(piece, [&](const auto& value_at) {
      detail::for_each_entry(thread_x(), pass.length_of(piece), digit_bins, value_at,
                             [&](const auto& value) { atomicAdd(bins + pass.digit_of(value), 1U); });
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
  for (index_t p = block_x(); p < pass.pieces.count(); p += gridDim.x) {
    const line_piece piece = pass.pieces[p];
    if (piece.number > 0) continue;
    index_t* const counts = pass.counts + p * digit_bins + thread_x();
    index_t total = 0, done = 0;
    detail::for_each_entry<index_t>(
        0, ceil_div<index_t>(piece.line.length, pass.size), 1,
        [&](index_t number) { return counts[number * digit_bins]; },
        [&](index_t count) {
          counts[done++ * digit_bins] = total;
          total += count;
        });
    pass.starts[p * digit_bins + thread_x()] = cb::block_scan(total, plus{}) - total;
  }
}

/// For every lane of a warp: how many elements with its digit the warp has had before this one.
__device__ inline int rank_in_warp(int digit, int* counts) {
  unsigned peers = all_lanes;
  CB_UNROLL
  for (int bit = 0; bit < digit_bits; ++bit) {
    const bool is_set = (digit & 1 << bit) != 0;
    const unsigned votes = __ballot_sync(all_lanes, is_set ? 1 : 0);
    peers &= is_set ? votes : ~votes;
  }
  const int leader = warp_size - 1 - __clz(static_cast<int>(peers)), ahead = votes_before(peers);
  const int earlier = lane() == leader ? atomicAdd(counts + digit, ahead + 1) : 0;
  return detail::shuffle_from(earlier, leader) + ahead;
}

/// A warp takes neighbouring elements, 32 at a time, so ranks rise in the elements' order. Places past
/// the piece's end count as the last digit, and so stay at the end.
template <class Pass>
static __global__ void __launch_bounds__(most_sorting_threads, 2) scatter_piece_digits(Pass pass) {
  using T = typename Pass::T;
  using tile_type = typename Pass::tile_type;
  constexpr int items = tile_type::items;
  __shared__ int of_warp[most_sorting_threads / warp_size][digit_bins];
  __shared__ index_t slot_to_place[digit_bins];
  const tile_type tile(pass.size);
  const int warp = thread_x() / warp_size, first = warp * items * warp_size + thread_x() % warp_size;
  wait_for_previous_kernel();
  let_next_kernel_start();
  for (index_t p = block_x(); p < pass.pieces.count(); p += gridDim.x) {
    const line_piece piece = pass.pieces[p];
    const int count = pass.length_of(piece);
    const auto own = [&](int k) { return lesser(first + k * warp_size, count - 1); };
    const auto has = [&](int k) { return first + k * warp_size < count; };
    register_array<T, items> values;
    pass.read(piece, [&](const auto& value_at) {
      values = detail::make_array<T, items>([&](int k) { return value_at(own(k)); });
    });
    const index_t place = thread_x() >= digit_bins
                              ? 0
                              : pass.starts[(p - piece.number) * digit_bins + thread_x()] +
                                    pass.counts[p * digit_bins + thread_x()];
    for (int digit = lane(); digit < digit_bins; digit += warp_size) of_warp[warp][digit] = 0;
    __syncwarp();
    auto ranks = detail::zero_bits<register_array<int, items>>();
    if (first - lane() < count)
      ranks = detail::make_array<int, items>([&](int k) {
        return rank_in_warp(has(k) ? pass.digit_of(values[k]) : digit_bins - 1, of_warp[warp]);
      });
    __syncthreads();

    // A thread for each digit turns the warps' counts into their first slots.
    const int warps = thread_x() < digit_bins ? static_cast<int>(blockDim.x) / warp_size : 0;
    int total = 0;
    for (int w = 0; w < warps; ++w) total += of_warp[w][thread_x()];
    int slot = detail::exclusive_block_scan<most_sorting_threads>(total, 0, plus{}).before;
    if (warps > 0) slot_to_place[thread_x()] = place - slot;
    for (int w = 0; w < warps; ++w) slot += cuda::std::exchange(of_warp[w][thread_x()], slot);
    __syncthreads();

    CB_UNROLL
    for (int k = 0; k < items; ++k) {
      if (!has(k)) continue;
      ranks[k] += of_warp[warp][pass.digit_of(values[k])];
      tile.values[ranks[k]] = values[k];
    }
    if constexpr (Pass::has_indices) {
      const index_t skipped = piece.number * pass.size;
      const auto indices = detail::make_array<sort_index, items>([&](int k) {
        return pass.number == 0 ? static_cast<sort_index>(skipped + own(k))
                                : pass.from.indices[piece.line.start + skipped + own(k)];
      });
      CB_UNROLL
      for (int k = 0; k < items; ++k)
        if (has(k)) tile.indices[ranks[k]] = indices[k];
    }
    __syncthreads();

    pass.write(piece.line, [&](const auto& store) {
      detail::for_each_place(count, in_line_order{}, [&](const auto& from) {
        const indexed<T> element = tile.at(from.slot);
        const index_t i = slot_to_place[pass.digit_of(element.value)] + from.slot;
        // Segments that overlap may have changed since they were counted.
        if (Pass::has_sure_lines || i < piece.line.length) store(i, element);
      });
    });
  }
}

template <class Lines>
class digit_sorter {
  using T = typename Lines::element;

 public:
  static int most_threads() {
    return device_info().shared_bytes_per_multiprocessor >= (192 << 10) ? most_sorting_threads : digit_bins;
  }

  /// Its pieces are about even.
  static int threads_for(index_t length) {
    const auto pieces = ceil_div<index_t>(length, most_threads() * items_to_sort<T>);
    return greater(round_up(static_cast<int>(ceil_div(length, pieces * items_to_sort<T>)), warp_size), digit_bins);
  }

  digit_sorter(const context& ctx, const Lines& lines, int threads, index_t most_pieces)
      : lines_(lines),
        threads_(threads),
        most_pieces_(most_pieces),
        memory_(ctx, lines, greater<int>(sizeof(T), 2)),
        counts_(ctx, 2 * most_pieces * digit_bins) {}

  template <class Pieces, class Order>
  void sort(const context& ctx, const Pieces& pieces, const Order& /*order*/) const {
    using pass_type = digit_pass<Lines, Pieces, Order>;
    const int size = threads_ * items_to_sort<T>;
    for (int number = 0; number < pass_type::passes; ++number) {
      const pass_type pass{lines_, pieces, size, number, memory_.after(number + 1), memory_.after(number),
                           counts_.data(), counts_.data() + most_pieces_ * digit_bins};
      detail::enqueue_on_pieces<Pieces>(ctx, "count_piece_digits", most_pieces_, digit_bins, 0, count_piece_digits<pass_type>, pass);
      detail::enqueue_on_pieces<Pieces>(ctx, "scan_piece_digits", most_pieces_, digit_bins, 0, scan_piece_digits<pass_type>, pass);
      detail::enqueue_on_pieces<Pieces>(ctx, "scatter_piece_digits", most_pieces_, threads_, pass_type::tile_type::bytes_for(size),
                                        scatter_piece_digits<pass_type>, pass);
    }
  }

 private:
  Lines lines_;
  int threads_;
  index_t most_pieces_;
  pass_memory<Lines> memory_;
  scratch<index_t> counts_;
};

}  // namespace detail
}  // namespace cb
