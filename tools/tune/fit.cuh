// Searches for the cost model's constants that best explain some timings.
#pragma once

#include <cb/algorithms/matmul/cost_model.cuh>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <span>

#include "timing.cuh"

namespace bench {

using cb::detail::device_costs;
using cost_list = std::array<double, sizeof(device_costs) / sizeof(double)>;

/// Each as a mean over the products, of natural logarithms of ratios of times.
struct misfit {
  double regret = 0;       // of the plan that the model picks, against the fastest
  double soft_regret = 0;  // the same, with near ties shared out, so that small changes show
  double error = 0;        // of the estimates, squared, and mostly of fast plans

  /// Picking well is what counts. Estimating well keeps the constants true to their meanings, so
  /// that they hold for other shapes.
  double loss() const { return soft_regret + error; }
};

struct weighted_mean {
  double sum = 0, weights = 0;

  void add(double x, double weight) {
    sum += weight * x;
    weights += weight;
  }
  double value() const { return sum / weights; }
};

class CB_LOCAL cost_fitter {
 public:
  cost_fitter(cb::device_properties device, std::span<const plan_timing> timings)
      : device_(std::move(device)) {
    for (const plan_timing& t : timings) products_[t.product].push_back(t);
  }

  misfit judge(const device_costs& costs) const {
    misfit total;
    std::vector<double> estimates;
    for (const auto& [number, plans] : products_) {
      estimates.clear();
      for (const plan_timing& t : plans)
        estimates.push_back(cb::detail::cost_model(t.traits, t.plan, device_, costs).nanoseconds());
      const auto picked =
          static_cast<std::size_t>(std::ranges::min_element(estimates) - estimates.begin());
      const double fastest = std::ranges::min(plans, {}, &plan_timing::nanoseconds).nanoseconds;
      weighted_mean regret, error;
      for (std::size_t i = 0; i < plans.size(); ++i) {
        const double slowness = plans[i].nanoseconds / fastest;
        // One bad pick counts for more than several that are slightly off.
        regret.add(std::log(slowness) * std::min(1 + 10 * std::log(slowness), 4.0),
                   std::pow(estimates[picked] / estimates[i], 50));
        error.add(std::pow(std::log(estimates[i] / plans[i].nanoseconds), 2),
                  std::pow(slowness, -4));
      }
      const double share = 1 / double(products_.size());
      total.regret += share * std::log(plans[picked].nanoseconds / fastest);
      total.soft_regret += share * regret.value();
      total.error += share * error.value();
    }
    return total;
  }

  /// Scales one constant at a time, by ever smaller factors, for as long as that helps. Those of
  /// kernels that weren't timed stay as they are.
  device_costs improve(const device_costs& start) const {
    auto best = std::bit_cast<cost_list>(start);
    double least = judge(start).loss();
    const auto gains_from = [&](std::size_t i, double factor) {
      cost_list trial = best;
      trial[i] *= factor;
      const double loss = judge(std::bit_cast<device_costs>(trial)).loss();
      if (loss > least - 2e-6) return false;
      best = trial;
      least = loss;
      return true;
    };
    for (const double factor : {1.3, 1.1, 1.03}) {
      for (bool gained = true; std::exchange(gained, false);)
        for (std::size_t i = 0; i < best.size(); ++i)
          gained = gains_from(i, factor) || gains_from(i, 1 / factor) || gained;
    }
    return std::bit_cast<device_costs>(best);
  }

 private:
  cb::device_properties device_;
  std::map<int, std::vector<plan_timing>> products_;
};

/// As `matmul/costs.cuh` has them.
inline void print_costs(std::ostream& out, const device_costs& costs) {
  const auto numbers = [&]<class Costs>(const Costs& some, std::size_t first = 0) {
    const auto all = std::bit_cast<std::array<double, sizeof(Costs) / sizeof(double)>>(some);
    for (std::size_t i = first; i < all.size(); ++i) out << (i > first ? ", " : "") << all[i];
  };
  const auto table = [&](const auto& rows) {
    for (const auto& row : rows) {
      out << (&row == rows ? "    {{" : "},\n     {");
      numbers(row);
    }
    out << "}},\n";
  };
  out.precision(4);
  out << "inline constexpr device_costs fitted_costs{\n";
  table(costs.of_family);
  table(costs.of_epilogue);
  out << "    ";
  numbers(costs, offsetof(device_costs, launch) / sizeof(double));
  out << "};\n";
}

}  // namespace bench
