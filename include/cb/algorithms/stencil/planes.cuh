// The tuned kernel joins `tiled` and `marching`. A block marches through a ring of planes in shared
// memory, so it has no halo along that axis, and the next planes load while it computes. A thread
// works out several results before it stores any, and the compiler then loads each neighbour that
// they share only once.
#pragma once

#include <cb/algorithms/common/halo/lines.cuh>
#include <cb/algorithms/stencil/algorithm.cuh>
#include <cb/tile/dependent_launch.cuh>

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

  /// Planes with a halo on all sides must be large, which leaves room for fewer.
  static constexpr bool has_halo_rows = [] {
    bool found = false;
    for (int other = 0; other < rank; ++other)
      found = found || (other != axis && other != Fastest && Job::radius()[other] > 0);
    return found;
  }();
  static constexpr int length = has_halo_rows ? 4 : 8, width = elements_in_register<T>;

  using ring = halo_ring<T, length, 2 * radius>;
  using lines = box_lines<rank, length, width>;
};

/// `strides` are a plane's, along the caller's axes.
template <class Tuning, class Job, class X, class Results, class Functor>
static __global__ void __launch_bounds__(halo_threads, 3)
    stencil_planes(halo_loader<X> loader, typename Tuning::lines lines,
                   neighbourhoods<X::rank> reach, coords<X::rank, int> strides, Results to,
                   Functor f, bool stores_vectors) {
  constexpr int length = Tuning::length, width = Tuning::width;
  const auto own = lines.own_box();
  const auto read = reach.read_by(own);
  wait_for_previous_kernel();
  let_next_kernel_start();

  typename Tuning::ring ring(loader, read);
  for (int first = 0; first < own.size[0]; first += length) {
    ring.advance(loader, read, first);
    auto step = own;
    step.corner[0] += first;
    step.size[0] -= first;
    lines.for_each(step, to, [&](const auto& line, const auto& results) {
      const int centre = detail::offset_of(line.start, loader.strides()) +
                         Job::radius()[Tuning::fastest] + detail::offset_of(Job::radius(), strides);
      const auto result = [&](int m, int e) {
        return f(results, coords<2, int>{m, e}, [&](const auto& given) {
          const auto offsets = Job::with_all_axes(given);
          const int down = detail::offset_of(offsets.with(Tuning::axis, 0).with(Tuning::fastest, 0),
                                             strides),
                    across = e + offsets[Tuning::fastest];
          const auto* const row =
              ring.plane(m + Tuning::radius + offsets[Tuning::axis]) + centre + down;
          return detail::vector_from(
              detail::load_array<width>(row + (across & -width)))[across & (width - 1)];
        });
      };
      if (line.length == length && line.width == width) {
        using vector = register_array<typename Results::stored, width>;
        const auto values = detail::make_array<vector, length>([&](int m) {
          return detail::make_array<typename Results::stored, width>(
              [&](int e) { return result(m, e); });
        });
        CB_UNROLL
        for (int m = 0; m < length; ++m)
          results.store(coords<2, int>{m, 0}, values[m], stores_vectors);
        return;
      }
      CB_UNROLL_BY(1)
      for (int i = 0; i < line.length * width; ++i)
        if (i % width < line.width)
          results.out().store(coords<2, int>{i / width, i % width}, result(i / width, i % width));
    });
  }
}

/// A march reloads the halo of the one before it, so it should be many times as long as that. But
/// there must be several waves of blocks.
inline constexpr index_t longest_march = 64, march_waves = 4;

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
  const auto plan = given.led_by(given.axis_of[Tuning::axis]);
  const index_t planes = plan.to.extent(0);
  if (planes < 2 * length || plan.to.size() / planes < halo_threads / 2 * Tuning::width)
    return false;

  const auto bytes_for = [&](const coords<rank>& sides) {
    double bytes = sizeof(T);
    for (const index_t side : halo_loader<X>::room_for(plan.from, plan.reach.read_by(sides))
                                  .with(0, Tuning::ring::planes)
                                  .values)
      bytes *= double(side);
    return bytes;
  };
  const int room = shared_bytes_for_one_of(
      Tuning::has_halo_rows ? tunable("RING3", 3) : tunable("RING2", halo_blocks_at_once));
  const index_t volume = volume_to_spread(plan.to.size());
  const coords<rank> step = plan.grown_box(
      unit_box<rank>().with(0, length).with(last, elements_in_word<T>),
      tunable("ROW", halo_row_overhead_bytes) / sizeof(T),
      [&](const coords<rank>& tried) {
        return bytes_for(tried) <= room && tried.product() <= volume;
      },
      1);
  if (bytes_for(step) > room) return false;

  const index_t columns = boxes_over(plan.to.shape(), step).with(0, 1).product(),
                blocks = tunable("WAVES", march_waves) * halo_blocks_at_once *
                         device_info().multiprocessors;
  const index_t longest =
      clamped<index_t>(planes * columns / blocks, 2 * length, tunable("MARCH", longest_march));
  const coords<rank> sides = step.with(0, round_up(even_side(planes, longest), length));

  const halo_loader<X> loader(plan.from, plan.reach.read_by(step).with(0, length), halo_threads);
  const typename Tuning::lines lines(plan.to.shape(), sides, step, /*goes_across=*/false);
  detail::enqueue(
      ctx, box_launch("stencil_planes", sides),
      {lines.boxes(), halo_threads, static_cast<std::size_t>(bytes_for(step))},
      stencil_planes<Tuning, Job, X, Results, Functor>, loader, lines, plan.reach,
      plan.callers_strides(loader.strides()).with(Tuning::axis, 0).with(Tuning::fastest, 0),
      plan.to, job.f, detail::vectorizable<Tuning::width>(plan.to.out()));
  return true;
}

}  // namespace detail
}  // namespace cb
