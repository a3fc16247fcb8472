// The tuned kernel joins `tiled` and `marching`. A block marches through a ring of planes in shared
// memory, so it has no halo along that axis, and the next planes load while it computes. A thread
// works out several results before it stores any, and the compiler then loads each neighbour that
// they share only once.
#pragma once

#include <cb/algorithms/common/halo/lines.cuh>
#include <cb/algorithms/stencil/algorithm.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/halo_ring.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// For offsets to be constants, the kernel must know which of the caller's axes it marches along,
/// and which one is the `Fastest` in memory. That is the first or the last.
template <class Job, int Fastest>
struct march_tuning {
  using T = typename Job::element;
  static constexpr int rank = Job::rank, fastest = Fastest;

  /// The slowest with a radius, or else the one next to the fastest.
  static constexpr int axis = [] {
    const int towards = Fastest == 0 ? -1 : 1;
    int found = rank - 1 - Fastest;
    while (found + towards != Fastest && Job::radius()[found] == 0) found += towards;
    return found;
  }();
  static constexpr int radius = Job::radius().values[axis];

  /// Another with a radius, if there is one. Planes then have a halo on all sides, so they must be
  /// large, which leaves room for fewer. A thread makes up for that with two rows of each.
  static constexpr int row_axis = [] {
    int found = no_axis;
    for (int other = 0; other < rank; ++other)
      if (other != axis && other != Fastest && Job::radius()[other] > 0) found = other;
    return found;
  }();
  static constexpr bool has_halo_rows = row_axis != no_axis;
  static constexpr int length = has_halo_rows ? 4 : 8, rows = has_halo_rows ? 2 : 1,
                       width = elements_in_register<T>;
  static constexpr int threads = has_halo_rows ? 2 * halo_threads : halo_threads,
                       blocks_at_once = halo_blocks_at_once * halo_threads / threads;

  /// A multiprocessor's shared memory would hold so many rings, which is more than it has blocks.
  /// What they leave serves as L1 cache, through which misaligned rows and borders load.
  static constexpr int rings_in_shared_memory = has_halo_rows ? 5 : 12;

  template <class X>
  using ring = halo_ring<X, length, 2 * radius, threads>;
  using lines = box_lines<rank, length, width, threads, rows>;
};

/// `strides` are a plane's, in bytes, along the caller's axes.
template <class Tuning, class Job, class X, class Results, class Functor>
static __global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_at_once)
    stencil_planes(const __grid_constant__ halo_loader<X> loader, typename Tuning::lines lines,
                   neighbourhoods<X::rank> reach, coords<X::rank, int> strides, Results to,
                   Functor f, bool stores_vectors) {
  constexpr int length = Tuning::length, rows = Tuning::rows, width = Tuning::width,
                in_line = length * width;
  const auto own = lines.own_box();
  const auto read = reach.read_by(own);
  wait_for_previous_kernel();
  let_next_kernel_start();

  typename Tuning::template ring<X> ring(loader, read);
  for (int first = 0; first < own.size[0]; first += length) {
    ring.advance(first);
    auto step = own;
    step.corner[0] += first;
    step.size[0] -= first;
    lines.template for_each</*Marches=*/true>(
        step, to, [&](const auto& line, const auto& results_of) {
          const auto* const centre =
              detail::bytes_after(ring.first_plane(detail::offset_of(line.start, loader.strides()) +
                                                   Job::radius()[Tuning::fastest]),
                                  detail::offset_of(Job::radius(), strides));
          const auto result = [&](int r, int m, int e) {
            return f(results_of(r), coords<2, int>{m, e}, [&](const auto& given) {
              auto offsets = Job::with_all_axes(given);
              if constexpr (Tuning::has_halo_rows) offsets[Tuning::row_axis] += r;
              const int down = detail::offset_of(
                            offsets.with(Tuning::axis, 0).with(Tuning::fastest, 0), strides),
                        across = e + offsets[Tuning::fastest];
              const auto* const row = detail::bytes_after(
                  centre, ring.bytes_to_plane(m + Tuning::radius + offsets[Tuning::axis]) + down);
              return detail::vector_from(
                  detail::load_array<width>(row + (across & -width)))[across & (width - 1)];
            });
          };
          const int own_rows = rows == 1 ? 1 : lesser(step.size[1] - line.start[1], rows);
          if (line.is_whole() && own_rows == rows) {
            const auto values = detail::make_array<typename Results::stored, rows * in_line>(
                [&](int i) { return result(i / in_line, i % in_line / width, i % width); });
            CB_UNROLL
            for (int r = 0; r < rows; ++r)
              detail::store_line<length, width>(
                  line, results_of(r).out(), stores_vectors,
                  [&](int m, int e) { return values[r * in_line + m * width + e]; });
            return;
          }
          CB_UNROLL_BY(1)
          for (unsigned i = 0; i < static_cast<unsigned>(own_rows * in_line); ++i) {
            const int r = i / in_line, m = i % in_line / width, e = i % width;
            if (line.has(m, e)) results_of(r).out().store(coords<2, int>{m, e}, result(r, m, e));
          }
        });
  }
}

/// A march reloads the halo of the one before it, so it should be many times as long as that. But
/// there must be several waves of blocks.
inline constexpr index_t longest_march = 32, march_waves = 4;

/// Returns false unless the job's layout suits the tuning, and its planes fill a block and fit.
template <class Tuning, class X, class Results, class Functor>
bool march_through_planes(const context& ctx, const stencil_job<X, Results, Functor>& job) {
  using Job = stencil_job<X, Results, Functor>;
  using T = value_t<X>;
  constexpr int rank = X::rank, last = rank - 1, length = Tuning::length;
  const auto given = job.plan();
  for (int axis = 0; axis < rank; ++axis) {
    const bool is_along_rows = given.axis_of[axis] == last;
    if (axis == Tuning::fastest
            ? !is_along_rows || given.scale[axis] > 1
            : is_along_rows && (axis == Tuning::axis || Job::radius()[axis] > 0))
      return false;
  }
  const auto by_rows =
      given.led_by(Tuning::has_halo_rows ? given.axis_of[greater(Tuning::row_axis, 0)] : 0);
  const auto plan = by_rows.led_by(by_rows.axis_of[Tuning::axis]);
  const index_t planes = plan.to.extent(0);
  if (planes < 2 * length || plan.to.size() / planes < halo_threads * Tuning::width ||
      !plan.has_short_axes() || (Tuning::width > 1 && !plan.to.out().has_unit_stride()))
    return false;

  const auto bytes_for = [&](const coords<rank>& sides) {
    return Tuning::template ring<X>::bytes_for(plan.from, plan.reach.read_by(sides));
  };
  const int room = shared_bytes_for_one_of(Tuning::rings_in_shared_memory);
  const index_t volume = volume_to_spread(plan.to.size());
  // In a long row, whole cache lines spare a warp from straddling two rows, and their banks.
  const int in_line = items_within(cache_line_bytes, sizeof(T)),
            columns_together = plan.to.extent(last) >= 2 * in_line
                                   ? greater(in_line, elements_in_word<T>)
                                   : halo_loader<X>::alignment_of(plan.from);
  const coords<rank> step = plan.grown_box(
      unit_box<rank>().with(0, length).with(1, Tuning::rows).with(last, columns_together),
      halo_row_overhead_bytes / sizeof(T),
      [&](const coords<rank>& tried) {
        return bytes_for(tried) <= room && tried.product() <= volume;
      },
      1);
  if (bytes_for(step) > room || !detail::has_small_offsets(plan.to, step) ||
      !detail::has_small_offsets(plan.from.x, plan.from.x.shape().with(0, 2 * length)))
    return false;

  const index_t columns = boxes_over(plan.to.shape(), step).with(0, 1).product(),
                blocks = march_waves * halo_blocks_at_once * device_info().multiprocessors;
  const auto longest = clamped<index_t>(planes * columns / blocks, 2 * length, longest_march);
  const coords<rank> sides = step.with(0, round_up(even_side(planes, longest), length));

  const halo_loader<X> loader(plan.from, plan.reach.read_by(step).with(0, length), Tuning::threads);
  const typename Tuning::lines lines(plan.to.shape(), sides, /*goes_across=*/false);
  detail::enqueue(ctx, box_launch("stencil_planes", sides),
                  {lines.boxes(), Tuning::threads, static_cast<std::size_t>(bytes_for(step))},
                  stencil_planes<Tuning, Job, X, Results, Functor>, loader, lines, plan.reach,
                  plan.callers_strides(loader.strides(), sizeof(T))
                      .with(Tuning::axis, 0)
                      .with(Tuning::fastest, 0),
                  plan.to, job.f, detail::vectorizable<Tuning::width>(plan.to.out()));
  return true;
}

}  // namespace detail
}  // namespace cb
