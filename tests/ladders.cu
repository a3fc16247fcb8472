// The transpose and reduction ladders, for `scripts/check_profile`. Under `cb::profile` it prints
// the counts of each rung's busiest kernel. On a GPU it only runs them.
#include <cb/reduce.cuh>
#include <cb/transpose.cuh>

#include <thrust/device_vector.h>

#include <cstdio>

namespace {

void show(const auto& launches) {
#ifdef CB_TRACING
  const auto k = std::ranges::max(cb::profile(launches).kernels, {},
                                  [](const auto& kernel) { return kernel.global_requests; });
  std::printf("%s %f %f %f\n", k.name.c_str(), k.global_sectors_per_request,
              k.shared_ways_per_request, k.active_lanes_per_request);
#else
  launches();
#endif
}

}  // namespace

int main() {
  namespace via = cb::via;
  // A GPU starts far more blocks than the emulator, and each makes a few requests at its end. So
  // the sums are long enough for those not to count.
  constexpr cb::index_t rows = 1000, columns = 1100, for_trees = 1 << 22, n = 1 << 26;
  thrust::device_vector<float> x(n, 1), y(rows * columns), total(1);
  const auto sum = [&](auto rung, cb::index_t count) {
    show([&] { cb::reduce_into(rung, cb::view(x.data().get(), count), total, cb::sum); });
  };

  cb::for_each_strategy(
      std::tuple{via::naive, via::tiled, via::padded, via::vectorized}, [&](auto rung) {
        show([&] {
          cb::transpose(rung, cb::view(x.data().get(), rows, columns), cb::view(y, columns, rows));
        });
      });
  cb::for_each_strategy(std::tuple{via::divergent_tree, via::shared_tree, via::warp_shuffle},
                        [&](auto rung) { sum(rung, for_trees); });
  cb::for_each_strategy(std::tuple{via::atomic, via::system_atomic, via::vectorized},
                        [&](auto rung) { sum(rung, n); });
  sum(via::reproducible,
      1 << 18);  // its blocks would still be many, but at this size the grids are equal
}
