// A group takes each row: some lanes, a block, or a cluster whose blocks each have a part. It keeps
// the row in shared memory between reducing it and storing the results.
#pragma once

#include <cb/algorithms/normalize/algorithm.cuh>
#include <cb/algorithms/normalize/shifted_copies.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/row_tiling.cuh>
#include <cb/tile/shared_line.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Job>
inline constexpr int row_width = lesser(vector_width<decltype(Job::x), decltype(Job::out)>, 8);

inline constexpr int most_row_threads = 256;

template <int Rank>
struct row_plan {
  unravel<Rank> row_at;
  index_t rows;
  int threads, blocks;  // that share a row: in each block, and of a cluster
  int vectors;          // the most that a block has of one row
  bool prefetches;      // whether all blocks start at once, and latency is all that counts
};

template <int Width, class Job>
static __global__ void __launch_bounds__(most_row_threads,
                                         sizeof(typename Job::state) <= 16 ? 4 : 1)
    reduce_transform_rows(Job job, row_plan<Job::rank> plan,
                          shifted_copies<typename Job::other> copies) {
  using element = typename Job::element;
  using kept_row = shared_line<element, Width>;
  const tile::group g = tile::this_group(plan.threads);
  const auto sharers = [&] { return plan.blocks > 1 ? tile::this_cluster() : g; };
  const index_t number = sharers().index();
  const int block = sharers().block();
  const bool exists = number < plan.rows;
  const auto at = plan.row_at(exists ? number : 0);
  const auto part = detail::split_line<Width>(detail::row_at(job.out, at, exists))
                        .within_stretch()
                        .part(block * plan.vectors, plan.vectors, block == plan.blocks - 1);
  const auto x = part.of(detail::row_at(job.x, at));
  const int group = plan.threads <= warp_size ? thread_x() >> (__ffs(plan.threads) - 1) : 0;
  const kept_row row(dynamic_shared<element>() + group * kept_row::room_for(plan.vectors), part,
                     x.first_index);
  if (plan.prefetches) tile::prefetch(g, part.of(detail::row_at(job.others, at)));
  wait_for_previous_kernel();
  let_next_kernel_start();

  row.load(g, x);
  const auto total = sharers().reduce(row.reduce(g, job.reducer),
                                      running_combiner<decltype(job.reducer)>{job.reducer});
  if (!exists) return;
  const typename Job::result result = job.reducer.finish(total.total());

  // As rows of their own, they need no more work to find where they start.
  const auto others_of_row = job.others.line(x.start, 1);
  const auto out_of_row = job.out.line(x.start, 1);
  const tile::line<std::decay_t<decltype(others_of_row)>> others{others_of_row, {}, x.length};
  const tile::line<std::decay_t<decltype(out_of_row)>> out{out_of_row, {}, x.length};
  const auto store = [&]<int Count>(std::integral_constant<int, Count> /*count*/, const auto& with,
                                    bool is_aligned) {
    row.template for_each_batch<Count>(
        g, {is_aligned, row.skew_for(g, out)}, [&](const auto& values) {
          detail::store_tile(
              out, tile::map(job.f, values, result, detail::load_lazily(values.layout, with)));
        });
  };
  constexpr int arrays = decltype(job.others)::arrays;
  constexpr std::integral_constant<
      int, arrays * Width <= 8 && !lifts_items<decltype(job.reducer), element> ? 4 : 2>
      batch;
  if (row.lines_up(out) && row.lines_up(others)) return store(batch, others, true);
  if constexpr (arrays > 0) {
    if (copies.data != nullptr && row.lines_up(out)) {
      const tensor_view<const typename Job::other, 1> copy(
          copies.shifted_by(static_cast<int>(-part.start & (Width - 1))), {job.length()}, {1});
      return store(batch, part.of(tile::row(copy)), true);
    }
  }
  store(std::integral_constant<int, 1>{}, others, false);
}

/// Returns false if the rows don't fit on chip.
template <class Job>
bool reduce_transform_by_groups(const context& ctx, const Job& job) {
  using element = typename Job::element;
  constexpr int width = row_width<Job>, vector_bytes = width * sizeof(element);
  const auto kernel = reduce_transform_rows<width, Job>;
  const std::size_t room = device_info().shared_bytes_per_block / 2;
  if (job.length() * sizeof(element) > most_blocks_in_cluster * room) return false;
  const index_t rows = job.lines().product();
  const int vectors = greater(static_cast<int>(job.length()) / width, 1);

  // Several blocks should share a multiprocessor: while one reduces, the others keep memory busy.
  constexpr int most_for_one_block = 64 << 10, usual_part = 32 << 10;
  const int blocks =
      vectors * vector_bytes <= most_for_one_block
          ? 1
          : lesser(lesser(ceil_div(vectors * vector_bytes, usual_part), most_blocks_in_cluster),
                   detail::largest_cluster(ctx.call, kernel, most_row_threads, room));
  const int in_block = ceil_div(vectors, blocks);

  // Threads are slow to meet, so each has many vectors, unless that would leave the device idle.
  const auto each =
      static_cast<int>(clamped(4 * rows * vectors / resident_threads(), 1, blocks > 1 ? 16 : 8));
  const int wanted = ceil_div(in_block, each);
  const bool takes_block = blocks > 1 || 3 * wanted > 4 * warp_size;
  // Fewer than four lanes would store parts of cache lines far apart.
  const int threads =
      takes_block ? clamped(round_up(wanted, warp_size), 2 * warp_size, most_row_threads)
                  : greater(static_cast<int>(nearest_power_of_two(wanted)), vectors <= 8 ? 2 : 4);
  const int groups = takes_block ? 1 : 4 * warp_size / threads;
  const std::size_t bytes =
      sizeof(element) * groups * shared_line<element, width>::room_for(in_block);
  if (bytes > room) return false;
  const row_plan<Job::rank> plan{
      unravel(job.lines()), rows, threads, blocks, in_block, rows <= device_info().multiprocessors};
  const auto start = [&](shifted_copies<typename Job::other> copies) {
    detail::enqueue(ctx,
                    {.name = "reduce_transform_rows",
                     .tile = {groups, in_block * width},
                     .slices = blocks,
                     .dependent_launch = true},
                    {ceil_div<index_t>(rows, groups) * blocks, groups * threads, bytes, blocks},
                    kernel, job, plan, copies);
  };
  if (detail::vectorizable<width>(detail::all_of(job.others, job.out)) ||
      !detail::with_shifted_copies<width>(ctx, job.others, start))
    start({});
  return true;
}

}  // namespace detail
}  // namespace cb
