// A reduction of windows with no GPU. A stretch of a row's totals takes one tap at a time.
#pragma once

#include <cb/algorithms/common/halo/host.cuh>
#include <cb/algorithms/common/halo/window_job.cuh>

#include <vector>

namespace CB_LOCAL cb {
namespace detail {

template <class Job>
class host_windows {
  using T = typename Job::element;
  using state = reducer_state_t<decltype(Job::reducer), typename Job::term>;
  using weight = typename decltype(Job::weighting)::weight;
  static constexpr int rank = decltype(Job::plan)::rank, last = rank - 1,
                       longest_stretch = items_within(4096, sizeof(state));

 public:
  explicit host_windows(const Job& job)
      : job_(job), taps_(static_cast<int>(job.taps.sizes.product())) {
    if constexpr (Job::is_weighted) {
      const flat all(job.weighting.weights);
      weights_.resize(static_cast<std::size_t>(all.size()));
      for (index_t i = 0; i < all.size(); ++i) weights_[i].set(0, all[i]);
      channels_ = all.size() / taps_;
      if (job.weighting.channel_axis != no_axis)
        channel_step_[job.plan.axis_of[job.weighting.channel_axis]] = 1;
    }
  }

  void operator()(const halo_part<T, rank>& part) const {
    const unravel place(job_.taps.sizes);
    std::vector<index_t> offsets(static_cast<std::size_t>(taps_));
    for (int tap = 0; tap < taps_; ++tap)
      offsets[tap] = detail::offset_of(place(tap), job_.taps.strides_in(part.callers_strides));

    const auto rows = [&](auto step, auto across) {
      part.for_each_row([&](const T* corner, const coords<rank>& at, int count) {
        for (int done = 0; done < count; done += longest_stretch)
          reduce(corner + done * step, offsets, at.with(last, at[last] + done),
                 lesser(count - done, longest_stretch), step, across);
      });
    };
    if (job_.plan.reach.steps[last] != 1)
      return rows(job_.plan.reach.steps[last], channel_step_[last]);
    detail::with_vector_unit([&](auto /*unit*/) {
      constexpr std::integral_constant<index_t, 1> one;
      if constexpr (decltype(Job::weighting)::has_channels) {
        if (channel_step_[last] == 1) return rows(one, one);
      }
      rows(one, std::integral_constant<index_t, 0>{});
    });
  }

 private:
  /// From one window to the next is a `step` in x, and so far `across` the channels. Either may be
  /// a constant.
  void reduce(const T* corner, const std::vector<index_t>& offsets, const coords<rank>& at,
              int count, auto step, auto across) const {
    register_array<state, longest_stretch> totals;
    for (int tap = 0; tap < taps_; ++tap) {
      const T* const elements = corner + offsets[tap];
      const auto* const weights =
          weights_.data() + (tap * channels_ + detail::offset_of(at, channel_step_));
      const auto lifted = [&](int i) {
        return job_.reducer.lift(term(elements[i * step], weights + i * across), tap);
      };
      if (tap == 0) {
        detail::for_each_lane_of_short_row(count, [&](int i) { totals.set(i, lifted(i)); });
      } else {
        detail::for_each_lane_of_short_row(
            count, [&](int i) { totals.set(i, job_.reducer.combine(totals[i], lifted(i))); });
      }
    }
    const auto store = [&](const auto row) {
      detail::for_each_lane_of_short_row(count, [&](int i) {
        row.out().store(coords<1>{i},
                        row.apply(job_.finish, job_.reducer.finish(totals[i]), coords<1>{i}));
      });
    };
    job_.plan.to.has_unit_stride() ? store(job_.plan.to.template line<true>(at, 1))
                                   : store(job_.plan.to.line(at, 1));
  }

  typename Job::term term(const T& element,
                          [[maybe_unused]] const register_array<weight, 1>* of) const {
    if constexpr (Job::is_weighted) {
      return detail::call_functor(job_.weighting.term, element, (*of)[0]);
    } else {
      return element;
    }
  }

  const Job& job_;
  int taps_;
  std::vector<register_array<weight, 1>> weights_;  // tap by tap, for each channel
  index_t channels_ = 0;
  coords<rank> channel_step_{};
};

/// Returns false if even the least box is too large.
template <class Job>
bool reduce_windows_on_host(const Job& job) {
  const host_halos boxes(job.plan);
  if (!boxes.fits() || job.taps.sizes.product() > longest_serial_sum) return false;
  boxes.for_each_part(host_windows<Job>(job));
  return true;
}

}  // namespace detail
}  // namespace cb
