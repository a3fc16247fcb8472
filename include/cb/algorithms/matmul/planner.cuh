// Picks the plan that the cost model likes best, and remembers it.
#pragma once

#include <cb/algorithms/matmul/cost_model.cuh>

#include <array>
#include <cmath>

namespace CB_LOCAL cb {
namespace detail {

struct priced_plan {
  product_plan plan;
  double nanoseconds;
};

/// Tests and `cb-tune` put one of these in the cost model's place, to run every plan.
struct plan_picker {
  virtual product_plan pick(const product_traits& traits,
                            const std::vector<product_plan>& plans) = 0;
  virtual ~plan_picker() = default;
};
inline thread_local plan_picker* this_threads_picker = nullptr;

template <class... Tunings>
struct tunings {};

template <class... Tunings>
std::vector<product_plan> plans_of(const product_traits& traits) {
  std::vector<product_plan> plans;
  int number = 0;
  (Tunings::offer_plans(plans, traits, number++), ...);
  return plans;
}

using plan_lister = std::vector<product_plan> (*)(const product_traits&);

/// Pricing hundreds of plans takes longer than a small product does. But programs repeat their
/// shapes, so each thread keeps its latest answers.
inline priced_plan cheapest_plan(plan_lister list, const product_traits& traits) {
  struct answer {
    plan_lister list;
    const device_properties* device;
    product_traits traits;
    priced_plan cheapest;
  };
  static thread_local std::array<answer, 64> answers{};
  static thread_local std::size_t oldest = 0;

  const device_properties& device = device_info();
  for (const answer& known : answers)
    if (known.traits == traits && known.list == list && known.device == &device)
      return known.cheapest;

  priced_plan cheapest{{}, HUGE_VAL};
  for (const product_plan& plan : list(traits)) {
    const double nanoseconds = cost_model(traits, plan, device).nanoseconds();
    if (nanoseconds < cheapest.nanoseconds) cheapest = {plan, nanoseconds};
  }
  answers[oldest++ % answers.size()] = {list, &device, traits, cheapest};
  return cheapest;
}

template <class... Tunings>
double least_nanoseconds(tunings<Tunings...> /*list*/, const product_traits& traits) {
  return cheapest_plan(plans_of<Tunings...>, traits).nanoseconds;
}

/// Calls `run.template operator()<tuning>(plan)` for the cheapest plan of these tunings. If there
/// is no memory for its slices' sums, k stays whole where it may.
template <class... Tunings, class Run>
void with_cheapest_plan(const product_traits& traits, Run run) {
  product_plan plan = this_threads_picker != nullptr
                          ? this_threads_picker->pick(traits, plans_of<Tunings...>(traits))
                          : cheapest_plan(plans_of<Tunings...>, traits).plan;
  const auto start = [&] {
    int number = 0;
    ((number++ == plan.tuning ? run.template operator()<Tunings>(plan) : void()), ...);
  };
  if (detail::had_scratch(start, traits.size.fewest_slices == 1)) return;
  plan.slices = 1;
  start();
}

}  // namespace detail
}  // namespace cb
