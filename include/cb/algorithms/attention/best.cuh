// A reduction for lone queries, tensor cores where they take the job, and FMA for the rest.
#pragma once

#include <cb/algorithms/attention/lone_query.cuh>
#include <cb/algorithms/attention/tensor_core.cuh>
#include <cb/algorithms/attention/tiled.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::attention, detail::best_on_gpu> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    if constexpr (has_lone_query_kernel<Job>) {
      if (detail::attend_to_lone_queries(ctx, job)) return;
    }
    if constexpr (attention_of_16_bits<Job>) {
      if (const char* const need = detail::what_tensor_cores_need(job)) {
        record_hint(concatenate("attention on tensor cores needs ", need).c_str());
      } else if (detail::had_scratch(
                     [&] { detail::run_as<algorithm::attention, tag::tensor_core>(ctx, job); })) {
        return;
      }
    }
    detail::run_as<algorithm::attention, tag::tiled>(ctx, job);
  }
};

}  // namespace cb
