// For lines in any layout and at any alignment. A block stages a box of them (see
// `tile/staging.cuh`), and in shared memory each has a thread, or a few. If the box has whole
// lines, it reduces them itself. If not, their results must be there already.
#pragma once

#include <cb/algorithms/common/line_boxes.cuh>
#include <cb/algorithms/common/reduction/box_plan.cuh>
#include <cb/algorithms/normalize/algorithm.cuh>
#include <cb/algorithms/normalize/lanes.cuh>
#include <cb/tile/dependent_launch.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The lines run along the first axis.
template <int Rank>
struct line_boxes {
  unravel<Rank> box_at;
  coords<Rank, int> sides;
  unravel<Rank, int> line_at;  // within a box
  int lines;
  line_lanes lanes;
};

/// `results` has no data if the boxes have whole lines.
template <class Job>
static __global__ void __launch_bounds__(axis_threads, reduction_boxes_at_once)
    reduce_transform_boxes(Job job, line_boxes<Job::rank> plan,
                           tensor_view<const typename Job::result, Job::rank> results) {
  using place = coords<1, int>;
  using point = coords<Job::rank, int>;
  const box<Job::rank, index_t> b(detail::corner_at(plan.box_at(blockIdx.x), plan.sides),
                                  plan.sides, job.x.shape());
  const line_lanes& lanes = plan.lanes;
  wait_for_previous_kernel();
  let_next_kernel_start();
  detail::for_each_staged(job.others, [&](const auto& view) { view.start_loading(b); });
  detail::load_box(job.x, b);

  lanes.for_each_line(plan.lines, [&](int line) {
    const point start = plan.line_at(line).with(0, lanes.first());
    const bool exists = line < plan.lines && b.holds(start);
    const point at = exists ? start : point{}, along{1};
    const auto x = detail::line_of(job.x, b, at, along);

    register_array<typename Job::result, 1> result;
    if (results.data() == nullptr) {
      const auto total = lanes.from_first_lane(
          lanes.reduce(job.reducer, exists ? b.size[0] : 0, [&](int k) { return x[place{k}]; }));
      if (exists) result.set(0, job.reducer.finish(total));
    } else {
      result.set(0, detail::line_of(results, b, at, along)(0));
    }

    const auto others = detail::line_of(job.others, b, at, along);
    const auto out = detail::line_of(job.out, b, at, along);
    constexpr int at_once = sizeof(typename Job::element) <= 4 ? 8 : 4;
    detail::in_batches<at_once>(exists ? lanes.count(b.size[0]) : 0, [&](int done, auto batch) {
      // All are read first, since the compiler can't tell that the stores don't change them.
      const auto values = detail::make_array<value_t<decltype(out)>, batch.value>([&](int k) {
        return job.f(typename Job::element(x[place{done + k}]), result[0], others[place{done + k}]);
      });
      CB_UNROLL
      for (int k = 0; k < batch.value; ++k) out.store(place{done + k}, values[k]);
    });
  });
  detail::store_box(job.out, b);
}

/// The boxes of a job, whose other axes are in memory's order.
template <class Job>
class boxed_lines {
  using sides_t = coords<Job::rank>;
  using results_t = tensor_view<const typename Job::result, Job::rank>;

 public:
  explicit boxed_lines(const Job& job) : job_(job.with_operands(lines_first)) {}

  auto picker() const {
    return detail::pick_line_boxes(shape(), room_ / sizeof(typename Job::element), axis_threads,
                                   [this](const sides_t& sides) { return fit(sides); });
  }

  /// `results` is as the job's lines.
  void enqueue(const context& ctx, const sides_t& sides, const results_t& results = {}) const {
    const auto length = static_cast<int>(sides[0]),
               lines = static_cast<int>(sides.product() / length);
    const bool reduces = results.data() == nullptr;
    const sides_t counts = boxes_over(shape(), sides);
    staging_area area = reduction_area;
    const auto staged_job = stage(sides, area);
    detail::enqueue(
        ctx, box_launch("reduce_transform_boxes", sides),
        {counts.product(), axis_threads, static_cast<std::size_t>(area.bytes)},
        reduce_transform_boxes, staged_job,
        line_boxes<Job::rank>{
            unravel(counts), narrowed(sides), unravel<Job::rank, int>(sides), lines,
            line_lanes(length, lesser(axis_threads / lines, reduces ? warp_size : axis_threads))},
        lines_first(results));
  }

 private:
  static constexpr auto lines_first = [](const auto& node) {
    return detail::move_axis(node, Job::last, 0);
  };

  const sides_t& shape() const { return job_.x.shape(); }

  auto stage(const sides_t& sides, staging_area& area) const {
    const auto [x, out] = detail::staged_in_place(job_.x, job_.out, sides, area);
    return job_.with(x, detail::staged(job_.others, sides, direction::load, area), out);
  }

  bool fit(const sides_t& sides) const {
    if (sides.product() > room_ ||
        !detail::has_small_offsets(detail::all_of(job_.x, job_.others, job_.out), sides))
      return false;
    staging_area area = reduction_area;
    stage(sides, area);
    return area.bytes <= room_;
  }

  Job job_;
  int room_ = shared_bytes_for_one_of(reduction_boxes_at_once);
};

}  // namespace detail
}  // namespace cb
