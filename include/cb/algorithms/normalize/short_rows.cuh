// For short rows that lie end to end. A block moves many of them as one stretch of aligned vectors,
// wherever the rows start, and leaves each row's result in a table in between:
//
//   rows    |a a a a a b b b|b b c c c c c d|d d d d ...
//
// A vector has parts of at most two rows. The threads' vectors add up to whole rows, so each thread
// meets the same columns every time, and needs the other operands' values only once.
#pragma once

#include <cb/algorithms/normalize/lanes.cuh>
#include <cb/algorithms/normalize/rows.cuh>
#include <cb/tile/patch.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int most_short_row_threads = 512;

struct short_row_plan {
  divisor<int> length;
  int movers;         // the threads that move vectors
  int rows_in_sweep;  // that they move at a time
  int rows;           // of a block
  int table_offset;   // in bytes of shared memory
  index_t all_rows;
  line_lanes lanes;
};

/// x and the output are flat, and the others are one row.
template <int Width, class Job>
static __global__ void __launch_bounds__(most_short_row_threads,
                                         sizeof(typename Job::state) <= 16 ? 2 : 1)
    reduce_transform_short_rows(Job job, short_row_plan plan) {
  using element = typename Job::element;
  using result = typename Job::result;
  const int length = plan.length.value(), step = plan.movers * Width;
  const index_t first_row = index_t{block_x()} * plan.rows;
  const int rows = static_cast<int>(lesser<index_t>(plan.all_rows - first_row, plan.rows));
  const int whole = rows * length / Width * Width;  // only the last block has a tail
  const int mine = thread_x() < plan.movers ? thread_x() * Width : whole, tail = whole + thread_x();
  const auto x = detail::row_at(job.x, {}).part(first_row * length, rows * length);
  const auto out = job.out.template line<true>(x.start, 1);
  const auto others = job.others.line({}, 1);
  const tile::group block = tile::this_block();
  const shared_line<element, Width> stretch(dynamic_shared<element>(),
                                            {0, whole / Width, 0, rows * length - whole}, 0);
  const element* const kept = stretch.data();
  auto* const table =
      detail::opaque_shared(reinterpret_cast<result*>(dynamic_shared<char>() + plan.table_offset));
  wait_for_previous_kernel();
  let_next_kernel_start();

  stretch.start_loading(block, x);
  auto [row, column] = plan.length.split(thread_x() * Width);
  const int in_first_row = length - column;
  const auto with =
      detail::make_array<value_t<decltype(others)>, Width>([&, first = column](int e) {
        return others(e < in_first_row ? first + e : e - in_first_row);
      });
  stretch.finish_loading(block);

  plan.lanes.for_each_line(rows, [&](int line) {
    const bool exists = line < rows;
    const element* const part = kept + line * length + plan.lanes.first();
    const auto total =
        plan.lanes.reduce(job.reducer, exists ? length : 0, [&](int k) { return part[k]; });
    if (exists && plan.lanes.first() == 0)
      detail::construct(table + line, job.reducer.finish(total));
  });
  __syncthreads();

  for (int i = mine; i < whole; i += step, row += plan.rows_in_sweep) {
    const auto values = stretch.template vector_at<Width>(i);
    const result first = table[row], second = table[row + (in_first_row < Width ? 1 : 0)];
    const auto results = register_vector<value_t<decltype(out)>, Width>::of([&](int e) {
      return job.f(values[e], e < in_first_row ? result(first) : result(second), with[e]);
    });
    detail::store_aligned<0>(out, coords<1, int>{i}, results);
  }
  if (tail < rows * length)
    out.store(coords<1, int>{tail},
              job.f(kept[tail], table[rows - 1], others(tail - (rows - 1) * length)));
}

/// Returns false unless the rows lie end to end, and the others are the same for each.
template <class Job>
bool reduce_transform_end_to_end(const context& ctx, const Job& job) {
  constexpr int width = row_width<Job>;
  const index_t rows = job.lines().product();
  const auto flat = detail::plan_row_major(job.x, job.out);
  const Job stretch{job.x.through(flat), job.reducer, job.others, job.out.through(flat), job.f};
  const bool suits = job.length() >= width && job.length() <= most_short_row_threads &&
                     detail::has_equal_rows(job.others) && stretch.length() == job.x.size() &&
                     detail::vectorizable<width>(detail::all_of(stretch.x, stretch.out));
  if (!suits) return false;

  constexpr int usual_movers = 128, most_sweeps = 8;
  // The fewest vectors that make whole rows.
  const int length = static_cast<int>(job.length()), period = length / std::gcd(length, width);
  const int movers = greater(usual_movers / period, 1) * period,
            rows_in_sweep = movers * width / length;
  const int sweeps =
      static_cast<int>(clamped(job.x.size() / width / resident_threads(), 1, most_sweeps));
  const int in_block = sweeps * rows_in_sweep, threads = round_up(movers, warp_size);
  const int table_offset =
      round_up((in_block * length + width) * int{sizeof(typename Job::element)}, cache_line_bytes);
  const std::size_t bytes = table_offset + in_block * sizeof(typename Job::result);
  if (bytes > device_info().shared_bytes_per_block) return false;
  detail::enqueue(
      ctx,
      {.name = "reduce_transform_short_rows", .tile = {in_block, length}, .dependent_launch = true},
      {ceil_div<index_t>(rows, in_block), threads, bytes}, reduce_transform_short_rows<width, Job>,
      stretch,
      short_row_plan{divisor<int>(length), movers, rows_in_sweep, in_block, table_offset, rows,
                     line_lanes(length, lesser(threads / in_block, warp_size))});
  return true;
}

}  // namespace detail
}  // namespace cb
