// The kernel for a reduction of windows. A block loads one box with its halo, and any weights, and
// its threads take lines of windows.
#pragma once

#include <cb/algorithms/common/halo/line_of_windows.cuh>
#include <cb/algorithms/common/halo/lines.cuh>
#include <cb/tile/dependent_launch.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The heights and steps of windows that `slide`, as the pair's two digits. They are image
/// networks' usual ones, and each costs compile time.
enum class window_form : std::uint8_t {
  other = 0,
  three_by_one = 31,
  three_by_two = 32,
  five_by_one = 51,
  seven_by_one = 71
};

template <class Job, int Width>
struct window_tuning {
  using reducer = register_reducer<decltype(Job::reducer), typename Job::term, Width>;
  static constexpr int rank = decltype(Job::plan)::rank, width = Width,
                       length = lesser(items_within(64, sizeof(typename reducer::state)), 8);

  /// Narrow elements go one at a time only if windows start some way apart, and so share little.
  static constexpr bool may_slide =
      length >= 4 && Width == elements_in_register<typename Job::element> &&
      ignores_index<decltype(Job::reducer)> &&
      commutes<decltype(Job::reducer), reducer_state_t<decltype(Job::reducer), typename Job::term>>;

  using lines = box_lines<rank, length, Width>;
};

/// Where a block keeps its weights: after its tile, tap by tap, for each of its channels.
template <int Rank>
struct weight_table {
  int first_byte;
  coords<Rank, int> channel_step;  // 1 along the channels' axis, and else 0
  divisor<int> channels;

  template <class Weight>
  __device__ Weight* data() const {
    return reinterpret_cast<Weight*>(dynamic_shared<char>() + first_byte);
  }

  /// For every thread. Channels past the last repeat it.
  template <class Weights>
  __device__ void fill(const Weights& weights, const tile_taps& taps,
                       const coords<Rank>& corner) const {
    const index_t first = detail::offset_of(corner, channel_step);
    for (int i = thread_x(); i < taps.count * channels.value(); i += halo_threads) {
      const auto [tap, channel] = channels.split(i);
      const auto at = taps.place(tap);
      ::new (data<value_t<Weights>>() + i) value_t<Weights>(weights(
          at[0], at[1], at[2], lesser(first + channel, weights.extent(most_window_axes) - 1)));
    }
  }
};

template <class Tuning, class Job, class Loader>
static __global__ void __launch_bounds__(halo_threads, halo_blocks_at_once)
    reduce_windows(const __grid_constant__ Job job, Loader loader, typename Tuning::lines lines,
                   tile_taps taps, weight_table<Tuning::rank> table,
                   coords<Tuning::rank, int> strides, window_form form, bool stores_vectors) {
  constexpr int length = Tuning::length, width = Tuning::width;
  auto* const room = dynamic_shared<typename Job::element>();
  const auto own = lines.own_box();
  const auto read = job.plan.reach.read_by(lines.with_whole_lines(own));
  wait_for_previous_kernel();
  let_next_kernel_start();

  loader.start(room, read.corner, read.size);
  if constexpr (Job::is_weighted) table.fill(job.weighting.weights, taps, own.corner);
  wait_for_words();
  __syncthreads();

  const typename Tuning::reducer reducer{job.reducer};
  lines.for_each(own, job.plan.to, [&](const auto& line, const auto& results) {
    const line_of_windows<Job, length, width> windows(
        reducer, taps, room + detail::offset_of(line.start, strides), loader.lead());
    const auto weights = [&] {
      if constexpr (Job::is_weighted) {
        using weight = typename decltype(job.weighting)::weight;
        return line_weights<decltype(job.weighting.term), weight>{
            job.weighting.term,
            table.template data<weight>() + detail::offset_of(line.start, table.channel_step),
            table.channels.value(), detail::offset_of(lines.step(), table.channel_step),
            table.channel_step[Tuning::rank - 1]};
      } else {
        return unweighted{};
      }
    }();
    const auto totals = [&] {
      if constexpr (Tuning::may_slide) {
        if (form == window_form::three_by_one) return windows.template sliding<3, 1>(weights);
        if (form == window_form::three_by_two) return windows.template sliding<3, 2>(weights);
        if (form == window_form::five_by_one) return windows.template sliding<5, 1>(weights);
        if (form == window_form::seven_by_one) return windows.template sliding<7, 1>(weights);
      }
      return windows.one_by_one(detail::offset_of(lines.step(), strides), weights);
    }();

    const auto result = [&](int m, int e) {
      return results.apply(job.finish, reducer.finish(totals[m], e), coords<2, int>{m, e});
    };
    using stored = decltype(result(0, 0));
    if (line.width == width && stores_vectors) {
      CB_UNROLL
      for (int m = 0; m < length; ++m)
        if (m < line.length)
          results.out().store(coords<2, int>{m, 0}, detail::make_array<stored, width>(
                                                        [&](int e) { return result(m, e); }));
    } else if constexpr (width > 1) {
      CB_UNROLL
      for (int i = 0; i < length * width; ++i)
        if (i / width < line.length && i % width < lines.width_at(line, i / width))
          results.out().store(coords<2, int>{i / width, i % width}, result(i / width, i % width));
    }
  });
}

/// The window's axis that runs down the plan's lines, if that has one of those forms.
template <class Plan>
std::optional<int> height_axis(const Plan& plan, const window_taps& taps) {
  for (int axis = 0; axis < most_window_axes; ++axis) {
    const index_t height = taps.sizes[axis], step = plan.reach.steps[0];
    const bool is_usual =
        step == 1 ? height == 3 || height == 5 || height == 7 : step == 2 && height == 3;
    if (is_usual && plan.axis_of[taps.along[axis]] == 0 && taps.dilations[axis] == 1) return axis;
  }
  return std::nullopt;
}

template <int Width, class X, class Results, class Weighting, class Reducer, class Finish>
bool reduce_windows_by(const context& ctx,
                       const window_job<X, Results, Weighting, Reducer, Finish>& given) {
  using Job = window_job<X, Results, Weighting, Reducer, Finish>;
  using tuning = window_tuning<Job, Width>;
  constexpr int rank = X::rank;
  const index_t count = given.taps.sizes.product(),
                channel_bytes =
                    Job::is_weighted ? count * index_t{sizeof(typename Weighting::weight)} : 0;
  if (count > tuning::reducer::most_taps) return false;
  const int channel_axis = given.weighting.channel_axis;
  const bool has_channels = channel_axis != no_axis;
  const box_launch_plan<X, Results, tuning::length, Width> boxes(
      given.plan, has_channels ? channel_axis : 0, has_channels ? channel_bytes : 0);

  coords<rank, int> channel_step{};
  if (has_channels) channel_step[boxes.plan.axis_of[channel_axis]] = 1;
  const index_t channels = greater<index_t>(detail::offset_of(boxes.sides, channel_step), 1);
  // A misaligned register at the tile's end is cut from one past it.
  const double tile_bytes = widest_access * (std::ceil(boxes.tile_bytes() / widest_access) + 1),
               bytes = tile_bytes + double(channels * channel_bytes);
  if (bytes > double(device_info().shared_bytes_per_block)) return false;

  const std::optional<int> height = tuning::may_slide && !boxes.goes_across
                                        ? detail::height_axis(boxes.plan, given.taps)
                                        : std::nullopt;
  auto order = row_major_order<most_window_axes>();
  std::swap(order[0], order[height.value_or(0)]);
  const window_taps taps{in_order(given.taps.sizes, order), in_order(given.taps.dilations, order),
                         in_order(given.taps.along, order)};
  const auto form =
      static_cast<window_form>(height ? 10 * taps.sizes[0] + boxes.plan.reach.steps[0] : 0);

  const auto loader = boxes.loader();
  const auto lines = boxes.lines();
  detail::enqueue(
      ctx, box_launch(height ? "slide_windows" : "reduce_windows", boxes.sides),
      {lines.boxes(), halo_threads, static_cast<std::size_t>(bytes)},
      reduce_windows<tuning, Job, halo_loader<X>>,
      Job{boxes.plan, taps, given.weighting.reordered(order), given.reducer, given.finish}, loader,
      lines,
      tile_taps{unravel<most_window_axes, int>(taps.sizes),
                taps.strides_in(boxes.plan.callers_strides(loader.strides())),
                static_cast<int>(count), static_cast<int>(count / taps.sizes[0])},
      weight_table<rank>{static_cast<int>(tile_bytes), channel_step,
                         divisor<int>(static_cast<int>(channels))},
      narrowed(detail::corner_at(boxes.plan.reach.steps, loader.strides())), form,
      Width == 1 || detail::vectorizable<Width>(boxes.plan.to.out()));
  return true;
}

/// Returns false if even the least box is too large for shared memory.
template <class Job>
bool reduce_windows_on_gpu(const context& ctx, const Job& job) {
  constexpr int width = elements_in_register<typename Job::element>,
                last = decltype(job.plan)::last;
  if constexpr (width > 1) {
    if (job.plan.reach.steps[last] == 1 && detail::reduce_windows_by<width>(ctx, job)) return true;
  }
  return detail::reduce_windows_by<1>(ctx, job);
}

}  // namespace detail
}  // namespace cb
