// Every rung that the emulator can run, on one job with ragged edges. The target `cb-tests-traced`
// looks for races in the whole suite.
#include <cb/cb.cuh>
#include <cb/cublas.cuh>

#include <thrust/device_vector.h>

#include "../support/testing.cuh"

using namespace testing;

namespace {

void check_no_races(const auto& strategies, const auto& call) {
  for_each_runnable(strategies, [&](auto via) {
    if constexpr (cb::emulated(decltype(via){})) {
      const cb::profile_result seen = cb::profile([&] { call(via); });
      INFO(seen.text());
      CHECK(!seen.kernels.empty());
      for (const auto& kernel : seen.kernels) CHECK(kernel.races.empty());
    }
  });
}

}  // namespace

TEST_CASE("no rung has a race") {
  constexpr index_t rows = 70, columns = 301, n = rows * columns;
  thrust::device_vector<float> x(n), y(n);
  thrust::device_vector<int> keys(n), indices(n), offsets(rows + 1);
  dice die(1);
  for (index_t i = 0; i < n; ++i) x[i] = die.real(), keys[i] = static_cast<int>(i / 97 % rows);
  for (index_t r = 0; r <= rows; ++r) offsets[r] = static_cast<int>(r * r * n / (rows * rows));
  const auto in = cb::view(x, rows, columns), out = cb::view(y, rows, columns);
  const auto first = [](auto& array, index_t count) {
    return cb::slice(cb::view(array), 0, 0, count);
  };
  const auto square = cb::view(y.data().get(), rows, rows);

  check_no_races(cb::transform_strategies, [&](auto via) { cb::add(via, x, y, y); });
  check_no_races(cb::reduce_strategies, [&](auto via) { cb::sum(via, x); });
  check_no_races(cb::reduce_axis_strategies, [&](auto via) {
    cb::reduce_axis(via, in, 0, first(y, columns), cb::sum);
    cb::reduce_axis(via, in, 1, first(y, rows), cb::sum);
  });
  check_no_races(cb::scan_strategies, [&](auto via) { cb::scan(via, x, y, cb::sum); });
  check_no_races(cb::scan_axis_strategies, [&](auto via) {
    for (const int axis : {0, 1}) cb::scan_axis(via, in, axis, out, cb::sum);
    cb::scan_axis(via, cb::view(y, 5, n / 5), 0, cb::view(y, 5, n / 5), cb::sum);
  });
  check_no_races(cb::reduce_segments_strategies,
                 [&](auto via) { cb::reduce_segments(via, x, offsets, first(y, rows), cb::sum); });
  check_no_races(cb::scan_segments_strategies,
                 [&](auto via) { cb::scan_segments(via, x, offsets, y, cb::sum); });
  check_no_races(cb::reduce_by_key_strategies,
                 [&](auto via) { cb::reduce_by_key(via, keys, x, indices, y, cb::sum); });
  check_no_races(cb::copy_if_strategies,
                 [&](auto via) { cb::copy_if(via, x, cb::view(x) > 0.5F, y); });
  check_no_races(std::tuple{cb::via::bitonic, cb::via::merge_path, cb::via::best}, [&](auto via) {
    cb::sort(via, first(x, 700), 0, first(y, 700), first(indices, 700));
  });
  check_no_races(only_best, [&](auto via) {
    cb::sort_segments(via, cb::map(cb::cast<std::uint8_t>{}, cb::view(x) * 255), offsets, y,
                      indices);
    cb::sort(via, cb::map(cb::cast<std::uint8_t>{}, cb::view(x) * 255), 0, y, indices);
    cb::merge(via, first(y, 5000), first(y, 5000), first(indices, 10000));
    cb::lower_bound(via, y, y, indices);
    cb::quantile(via, in, 1, 0.5, first(y, rows));
  });
  check_no_races(cb::top_k_strategies,
                 [&](auto via) { cb::top_k(via, x, 0, first(y, 5), first(indices, 5)); });
  check_no_races(cb::reduce_transform_strategies, [&](auto via) {
    for (const int axis : {0, 1}) cb::softmax(via, out, axis, out);
  });
  check_no_races(cb::histogram_strategies,
                 [&](auto via) { cb::histogram(via, x, first(indices, rows), 0, 1); });
  check_no_races(std::tuple{cb::via::atomic, cb::via::shared_atomic, cb::via::best},
                 [&](auto via) { cb::scatter_reduce(via, x, keys, first(y, rows), cb::sum); });
  check_no_races(cb::transpose_strategies,
                 [&](auto via) { cb::transpose(via, in, cb::view(y, columns, rows)); });
  check_no_races(cb::transpose_in_place_strategies,
                 [&](auto via) { cb::transpose_in_place(via, square); });
  check_no_races(cb::attention_strategies, [&](auto via) {
    const auto keys = cb::view(x.data().get(), 300, 36);
    for (const index_t m : {1, 5})
      cb::attention(via, cb::slice(keys, 0, 0, m), keys, keys, cb::view(y.data().get(), m, 36));
  });
  check_no_races(cb::matmul_strategies,
                 [&](auto via) { cb::matmul(via, in, cb::transposed(in), square); });
}
