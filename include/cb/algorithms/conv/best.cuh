// Windows for a depthwise convolution, and otherwise a product: on tensor cores where they take it.
#pragma once

#include <cb/algorithms/common/halo/windows.cuh>
#include <cb/algorithms/conv/depthwise.cuh>
#include <cb/algorithms/conv/naive.cuh>
#include <cb/algorithms/conv/register_tiled.cuh>
#include <cb/algorithms/conv/tensor_core.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// With fewer outputs in a group, tiles would be so empty that a thread for each result is quicker.
inline constexpr index_t fewest_outputs_for_tensor_cores = 3, fewest_outputs_for_tiles = 8;

}  // namespace detail

template <>
struct rung<algorithm::conv, detail::best_on_gpu> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    const auto served_by = [&]<class Tag>(strategy<Tag> /*via*/) {
      return detail::had_scratch([&] { detail::run_as<algorithm::conv, Tag>(ctx, job); });
    };
    if (job.shape.is_depthwise() && job.x.size() > 0 &&
        detail::reduce_windows_on_gpu(ctx, detail::depthwise_job(job)))
      return;
    if constexpr (on_gpu && conv_of_16_bits<Job>) {
      detail::hint_at_build<typename Job::x_element>();
      if (job.shape.outputs >= fewest_outputs_for_tensor_cores && detail::suits_tensor_cores(job) &&
          served_by(via::tensor_core))
        return;
    }
    if (fits_register_tiles<typename Job::math_type> &&
        job.shape.outputs >= fewest_outputs_for_tiles && detail::may_be_product(job)) {
      // A longer sum goes in pieces. An epilogue may read `out`, so none may be stored twice.
      if (job.shape.taps() * job.shape.channels > longest_serial_sum)
        return detail::run_as<algorithm::conv, tag::register_tiled>(ctx, job);
      if (served_by(via::register_tiled)) return;
    }
    detail::run_as<algorithm::conv, tag::naive>(ctx, job);
  }
};

}  // namespace cb
