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
  along_row = 1,  // which has no height
  three_by_one = 31,
  three_by_two = 32,
  five_by_one = 51,
  five_by_two = 52,
  seven_by_one = 71
};

template <class Job, int Width>
struct window_tuning {
  using given_reducer = decltype(Job::reducer);
  using term = typename Job::term;
  using reducer = register_reducer<given_reducer, term, Width>;
  static constexpr bool is_wide = Width > elements_in_register<typename Job::element>;
  static constexpr int rank = decltype(Job::plan)::rank, width = Width,
                       length = lesser(
                           items_within(is_wide ? 128 : 64, sizeof(typename reducer::state)), 8),
                       blocks_at_once = is_wide ? 4 : halo_blocks_at_once;

  static constexpr bool may_slide = length >= 4 && ignores_index<given_reducer> &&
                                    commutes<given_reducer, reducer_state_t<given_reducer, term>>;
  /// Narrow elements mostly go one at a time because their windows start two apart.
  static constexpr bool slides_by_one = Width >= elements_in_register<typename Job::element>;
  static constexpr bool may_go_along_row = Job::is_weighted && Width > 1 && !is_wide;

  using store = line_store<typename decltype(decltype(Job::plan)::to)::output, length, Width>;
  using lines = box_lines<rank, length, Width, halo_threads>;
};

/// Where a block keeps its weights: after its tile, tap by tap, for each of its channels.
template <int Rank>
struct weight_table {
  int first_byte;
  coords<Rank, int> channel_step;     // 1 along the channels' axis, and else 0
  divisor<int> channels, by_middles;  // the latter by the size of the window's middle axis

  template <class Weight>
  __device__ Weight* data() const {
    return reinterpret_cast<Weight*>(dynamic_shared<char>() + first_byte);
  }

  /// For every thread. Each takes a channel at a time, and some of its taps. Channels past the last
  /// repeat it.
  template <class Weights>
  __device__ void fill(const Weights& weights, const coords<Rank, int>& corner) const {
    using weight = value_t<Weights>;
    const int first = detail::offset_of(corner, channel_step),
              last = static_cast<int>(weights.extent(most_window_axes)) - 1;
    const auto heights = static_cast<int>(weights.extent(0)),
               middles = static_cast<int>(weights.extent(1)),
               inners = static_cast<int>(weights.extent(2));
    CB_UNROLL_BY(1)
    for (int i = thread_x(); i < heights * middles * channels.value(); i += halo_threads) {
      const auto [row, channel] = channels.split(i);
      const auto [height, middle] = by_middles.split(row);
      const auto line = detail::line_through(
          weights, coords<Weights::rank>{height, middle, 0, lesser(first + channel, last)},
          coords<Weights::rank>{0, 0, 1});
      register_mover<1, single_reader<weight>>{}(
          data<weight>() + row * inners * channels.value() + channel, channels.value(), line,
          inners);
    }
  }
};

template <class Tuning, class Job, class Loader>
static __global__ void __launch_bounds__(halo_threads, Tuning::blocks_at_once)
    reduce_windows(const __grid_constant__ Job job, Loader loader, typename Tuning::lines lines,
                   tap_walk taps, weight_table<Tuning::rank> table,
                   coords<Tuning::rank, int> strides, window_form form,
                   typename Tuning::store store) {
  constexpr int length = Tuning::length, width = Tuning::width, last = Tuning::rank - 1;
  auto* const room = dynamic_shared<typename Job::element>();
  const auto own = lines.own_box();
  const auto read = job.plan.reach.read_by(lines.with_whole_lines(
      own, Job::is_weighted && form > window_form::along_row ? length / 2 : length));
  wait_for_previous_kernel();
  let_next_kernel_start();

  loader.start(room, read);
  if constexpr (Job::is_weighted) table.fill(job.weighting.weights, own.corner);
  wait_for_words();
  __syncthreads();

  const typename Tuning::reducer reducer{job.reducer};
  lines.for_each(own, job.plan.to, [&](const auto& line, const auto& results_of) {
    const auto results = results_of(0);
    // The results in a cell are neighbours, however far apart the cells' windows start.
    const int in_cell = width == 1 ? job.plan.from.cell.split(line.start[last]).remainder : 0;
    const line_of_windows<Job, length, width> windows(
        reducer, taps,
        room + detail::offset_of(line.start, strides) - in_cell * (strides[last] - 1),
        loader.lead());
    const auto weights = [&] {
      if constexpr (Job::is_weighted) {
        using weighting = decltype(job.weighting);
        using weight = typename weighting::weight;
        const coords<Tuning::rank, int> step =
            weighting::has_channels ? table.channel_step : coords<Tuning::rank, int>{};
        return line_weights<decltype(job.weighting.term), weight>{
            job.weighting.term, table.template data<weight>() + detail::offset_of(line.start, step),
            weighting::has_channels ? table.channels.value() : 1, step[last]};
      } else {
        return unweighted{};
      }
    }();
    const auto totals = [&] {
      if constexpr (Tuning::may_slide && Tuning::slides_by_one) {
        if (form == window_form::three_by_one)
          return windows.template sliding<3, 1>(weights, line.length);
        if (form == window_form::five_by_one)
          return windows.template sliding<5, 1>(weights, line.length);
        if (form == window_form::seven_by_one)
          return windows.template sliding<7, 1>(weights, line.length);
      }
      if constexpr (Tuning::may_slide) {
        if (form == window_form::three_by_two)
          return windows.template sliding<3, 2>(weights, line.length);
        if (form == window_form::five_by_two)
          return windows.template sliding<5, 2>(weights, line.length);
      }
      const int step = detail::offset_of(lines.step(), strides) * int{sizeof(*room)};
      if constexpr (Tuning::may_go_along_row) {
        if (form == window_form::along_row) return windows.along_row(step, weights);
      }
      return windows.one_by_one(step, weights);
    }();

    store.store(own, line, results.out(), [&](int m, int e) {
      return results.apply(job.finish, reducer.finish(totals[m], e), coords<2, int>{m, e});
    });
  });
  store.finish(own);
}

/// The window's axis that runs down the plan's lines, if that has one of those forms.
template <class Tuning, class Plan>
std::optional<int> height_axis(const Plan& plan, const window_taps& taps) {
  for (int axis = 0; axis < most_window_axes; ++axis) {
    const index_t height = taps.sizes[axis], step = plan.reach.steps[0];
    const bool is_usual = step == 1
                              ? Tuning::slides_by_one && (height == 3 || height == 5 || height == 7)
                              : step == 2 && (height == 3 || height == 5);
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
      given.plan, channel_axis, channel_bytes, tuning::blocks_at_once, /*may_stage=*/true);

  coords<rank, int> channel_step{};
  if (has_channels) channel_step[boxes.plan.axis_of[channel_axis]] = 1;
  const index_t channels = greater<index_t>(detail::offset_of(boxes.sides, channel_step), 1);
  // A misaligned register at the tile's end is cut from one past it.
  const double tile_bytes = widest_access * (std::ceil(boxes.tile_bytes() / widest_access) + 1),
               bytes = tile_bytes + double(channels * channel_bytes);
  if (!boxes.fits(bytes)) return false;
  staging_area area{halo_threads, 0, static_cast<int>(bytes)};
  const auto store = boxes.store_in(area);
  if (!boxes.fits(area.bytes)) return false;

  const std::optional<int> height = tuning::may_slide && !boxes.goes_across
                                        ? detail::height_axis<tuning>(boxes.plan, given.taps)
                                        : std::nullopt;
  auto order = row_major_order<most_window_axes>();
  std::swap(order[0], order[height.value_or(0)]);
  // An axis of one tap may stand anywhere. The last is the quickest to walk.
  std::stable_partition(order.values + (height ? 1 : 0), std::end(order.values),
                        [&](int axis) { return given.taps.sizes[axis] == 1; });
  const window_taps taps{in_order(given.taps.sizes, order), in_order(given.taps.dilations, order),
                         in_order(given.taps.along, order)};

  const auto loader = boxes.loader();
  const auto tap_strides =
      taps.strides_in(boxes.plan.callers_strides(loader.strides(), sizeof(value_t<X>)));
  const bool is_along_row = tuning::may_go_along_row && count == taps.sizes[2] &&
                            count <= most_taps_along_row && tap_strides[2] == sizeof(value_t<X>) &&
                            boxes.plan.axis_of[taps.along[2]] == rank - 1;
  const auto form = height
                        ? static_cast<window_form>(10 * taps.sizes[0] + boxes.plan.reach.steps[0])
                    : is_along_row ? window_form::along_row
                                   : window_form::other;
  const auto lines = boxes.lines();
  detail::enqueue(
      ctx, box_launch(height ? "slide_windows" : "reduce_windows", boxes.sides),
      {lines.boxes(), halo_threads, static_cast<std::size_t>(area.bytes)},
      reduce_windows<tuning, Job, halo_loader<X>>,
      Job{boxes.plan, taps, given.weighting.reordered(order), given.reducer, given.finish}, loader,
      lines, tap_walk(taps.sizes, tap_strides),
      weight_table<rank>{static_cast<int>(tile_bytes), channel_step,
                         divisor<int>(static_cast<int>(channels)),
                         divisor<int>(static_cast<int>(taps.sizes[1]))},
      narrowed(detail::corner_at(boxes.plan.reach.steps, loader.strides())), form, store);
  return true;
}

/// Returns false if even the least box is too large for shared memory.
template <class Job>
bool reduce_windows_on_gpu(const context& ctx, const Job& given) {
  const Job job{given.plan.with_strided_cells(given.weighting.channel_axis), given.taps,
                given.weighting, given.reducer, given.finish};
  constexpr int width = elements_in_register<typename Job::element>,
                last = decltype(job.plan)::last;
  if constexpr (float16<typename Job::element> && decltype(job.weighting)::has_channels) {
    // With channels last every tap is aligned, so a line can be twice as wide, and costs little
    // more.
    const bool has_aligned_channels = job.plan.axis_of[job.weighting.channel_axis] == last &&
                                      job.plan.to.out().has_unit_stride() &&
                                      job.plan.to.extent(last) >= 2 * width;
    if (has_aligned_channels && detail::reduce_windows_by<2 * width>(ctx, job)) return true;
  }
  if constexpr (width > 1) {
    if (job.plan.reach.steps[last] == 1 && job.plan.to.out().has_unit_stride() &&
        detail::reduce_windows_by<width>(ctx, job))
      return true;
  }
  return detail::reduce_windows_by<1>(ctx, job);
}

}  // namespace detail
}  // namespace cb
