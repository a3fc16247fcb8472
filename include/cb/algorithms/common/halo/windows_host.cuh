// A reduction of windows with no GPU. A row of totals takes one tap at a time.
#pragma once

#include <cb/algorithms/common/halo/host.cuh>
#include <cb/algorithms/common/halo/window_job.cuh>

#include <vector>

namespace cb::detail {

/// Tap by tap, for each channel.
template <class Job>
auto stored_weights([[maybe_unused]] const Job& job) {
  std::vector<register_array<typename decltype(job.weighting)::weight, 1>> all;
  if constexpr (Job::is_weighted) {
    const flat weights(job.weighting.weights);
    all.resize(static_cast<std::size_t>(weights.size()));
    for (index_t i = 0; i < weights.size(); ++i) all[i].set(0, weights[i]);
  }
  return all;
}

/// Returns false if even the least box is too large.
template <class Job>
bool reduce_windows_on_host(const Job& job) {
  using state = reducer_state_t<decltype(job.reducer), typename Job::term>;
  constexpr int last = decltype(job.plan)::last, together = items_within(4096, sizeof(state));
  const host_halos tiles(job.plan);
  const index_t taps = job.taps.sizes.product();
  if (!tiles.fits() || taps > longest_serial_sum) return false;

  std::vector<int> offsets;
  const unravel<most_window_axes, int> place(job.taps.sizes);
  for (int tap = 0; tap < taps; ++tap)
    offsets.push_back(detail::offset_of(place(tap), job.taps.strides_in(tiles.strides())));
  const auto weights = detail::stored_weights(job);
  coords<last + 1> channel_step{};
  if (job.weighting.channel_axis != no_axis)
    channel_step[job.plan.axis_of[job.weighting.channel_axis]] = 1;

  // The two steps, from one window to the next, may be constants.
  const auto reduce_part = [&](const auto* first, const coords<last + 1>& at, int count, auto step,
                               [[maybe_unused]] auto across) {
    register_array<state, together> totals;
    for (int tap = 0; tap < taps; ++tap) {
      const auto lifted = [&, elements = first + offsets[tap],
                           own = weights.data() + (Job::is_weighted
                                                       ? tap * (std::ssize(weights) / taps) +
                                                             detail::offset_of(at, channel_step)
                                                       : 0)](int i) {
        if constexpr (Job::is_weighted) {
          return job.reducer.lift(
              detail::call_functor(job.weighting.term, elements[i * step], own[i * across][0]),
              tap);
        } else {
          static_cast<void>(own);
          return job.reducer.lift(elements[i * step], tap);
        }
      };
      if (tap == 0) {
        detail::for_each_lane_of_short_row(count, [&](int i) { totals.set(i, lifted(i)); });
      } else {
        detail::for_each_lane_of_short_row(
            count, [&](int i) { totals.set(i, job.reducer.combine(totals[i], lifted(i))); });
      }
    }
    const auto row = job.plan.to.line(at, 1);
    for (coords<1> i{}; i[0] < count; ++i[0])
      row.out().store(i,
                      row.apply(job.finish, job.reducer.finish(totals[static_cast<int>(i[0])]), i));
  };
  tiles.for_each_row([&](const auto* first, const coords<last + 1>& at, int count) {
    constexpr std::integral_constant<index_t, 0> zero;
    constexpr std::integral_constant<index_t, 1> one;
    const index_t step = job.plan.reach.steps[last];
    for (int done = 0; done < count; done += together) {
      const auto run = [&](auto... steps) {
        reduce_part(first + done * step, at.with(last, at[last] + done),
                    lesser(count - done, together), steps...);
      };
      if (step != 1) {
        run(step, channel_step[last]);
      } else {
        detail::with_vector_unit([&](auto /*unit*/) {
          if constexpr (Job::is_weighted) {
            if (channel_step[last] == 1) return run(one, one);
          }
          run(one, zero);
        });
      }
    }
  });
  return true;
}

}  // namespace cb::detail
