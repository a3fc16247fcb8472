// cb-tune: see `help` below.
#include <cuda/std/complex>

#include <fstream>
#include <iostream>

#include "fit.cuh"
#include "measure.cuh"

namespace bench {
namespace {

constexpr const char* help = R"(Usage: cb-tune measure SEED > FILE
       cb-tune fit FILE...

Fits the cost model that picks a product's tile to this GPU.

measure  times many plans for each product of the survey that SEED draws.
fit      prints the constants that best explain those timings. Put them in place of the
         ones in include/cb/algorithms/matmul/costs.cuh.
)";

template <class T>
void measure_type(std::uint64_t seed, int& product) {
  product_timer<T> timer;
  const auto measure = [&](auto via, const survey_case& size) {
    constexpr double seconds = 0.035;
    const auto start = cb::detail::host_clock::now();
    plan_sampler sampler;
    do {
      const double nanoseconds = timer.nanoseconds(via, size);
      std::cout << sampler.timing(product, nanoseconds) << '\n';
    } while (cb::detail::seconds_since(start) < seconds && sampler.advance());
  };
  for (const family& f : families()) {
    if (f.products == nullptr || f.type() != type_name<T>()) continue;
    std::cerr << f.name << '\n';
    for (const survey_case& size : f.product_cases(seed)) {
      ++product;
      // Other kernels take most products whose elements are each used so few times.
      if (1 / double(size.m) + 1 / double(size.n) + 1 / double(size.k) > 1.0 / 5) continue;
      if constexpr (std::same_as<T, float>) {
        measure(cb::via::register_tiled, size);
        if (size.k >= 128 && cb::detail::tensor_generation() == cb::detail::generation::hopper)
          measure(cb::via::split_precision, size);
      } else if (cb::detail::has_tensor_cores_for<T>(cb::detail::tensor_generation())) {
        measure(cb::via::tensor_core, size);
      }
    }
  }
}

void measure(const std::string& typed_seed) {
  const std::uint64_t seed = parse_seed(typed_seed);
  int product = 0;
  measure_type<__nv_bfloat16>(seed, product);
  measure_type<float>(seed, product);
  measure_type<double>(seed, product);
  measure_type<cuda::std::complex<double>>(seed, product);
}

void fit(std::span<const std::string> paths) {
  std::vector<plan_timing> timings;
  for (const std::string& path : paths) {
    const int products_before = timings.empty() ? 0 : timings.back().product;
    std::ifstream file(path);
    const std::size_t before = timings.size();
    for (plan_timing t{}; file >> t; timings.push_back(t)) t.product += products_before;
    if (!file.eof() || timings.size() == before)
      throw std::runtime_error(path + " isn't a file that `cb-tune measure` wrote");
  }
  const cost_fitter fitter(cb::device_info(), timings);
  const device_costs fitted = fitter.improve(cb::detail::fitted_costs);
  const auto percent = [&](const device_costs& costs) {
    return cb::detail::fixed(100 * std::expm1(fitter.judge(costs).regret), 1) + "%";
  };
  std::cerr << "The plans that the model picks are " << percent(cb::detail::fitted_costs)
            << " slower than the fastest. With these constants: " << percent(fitted) << ".\n";
  print_costs(std::cout, fitted);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() == 2 && words[0] == "measure") return bench::measure(words[1]), 0;
    if (words.size() >= 2 && words[0] == "fit") return bench::fit(std::span(words).subspan(1)), 0;
    const bool asked = words.size() == 1 && words[0] == "--help";
    (asked ? std::cout : std::cerr) << bench::help;
    return asked ? 0 : 2;
  } catch (const std::exception& failure) {
    std::cerr << "cb-tune: " << failure.what() << '\n';
  }
  return 2;
}
