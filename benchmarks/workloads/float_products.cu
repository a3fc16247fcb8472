#include "product.cuh"

namespace bench {
namespace {

void race_float(const request& s, const shape& size, double floor) {
  const product<float> p(size);
  heat race(s, p.job("matmul", size));
  p.expect_in(race, p.usual_tolerance());
  race.add(
      std::tuple{cb::via::register_tiled, cb::via::split_precision, cb::via::cublas, cb::via::best},
      [&](auto via) { cb::matmul(via, p.a, p.b, p.c); });
  race.hold("best", floor, "cublas");
  race.finish({"cublas"});
}

/// Steps of min-plus on values that never leave registers: as fast as the instructions go.
template <class T>
__global__ void instruction_limit(T* values, int rounds) {
  constexpr int side = 8;
  T sums[side * side], a[side], b[side];
  for (int i = 0; i < side; ++i)
    a[i] = values[threadIdx.x + i], b[i] = values[threadIdx.x + side + i];
  for (T& sum : sums) sum = values[0];
  for (int round = 0; round < rounds; ++round) {
    CB_UNROLL
    for (int e = 0; e < 4 * side * side; ++e) {
      // Unknown to the compiler, the operands never change. It would otherwise hoist their sums.
      if (e % (side * side) < side) {
        if constexpr (std::integral<T>) asm volatile("" : "+r"(a[e % side]));
        if constexpr (!std::integral<T>) asm volatile("" : "+f"(a[e % side]));
      }
      T& sum = sums[e % (side * side)];
      sum = cb::minimum{}(sums[(e + 1) % (side * side)] + a[e % side], b[e / side % side]);
    }
  }
  T all = 0;
  for (const T sum : sums) all += sum;
  if (rounds < 0) values[threadIdx.x] = all;
}

template <class T>
void race_min_plus(const request& s, const shape& size) {
  const product<T> p(size);
  heat race(s, p.job("min-plus", size));
  p.expect_in(
      race, 1e-6, HUGE_VAL, [](double sum, double x, double y) { return std::min(sum, x + y); },
      [](double sum, index_t /*j*/, index_t /*place*/) { return sum; });
  constexpr int threads = 256, rounds = 512;
  const int blocks = 8 * cb::device_info().multiprocessors;
  race.add("limit", cb::config{blocks, threads}, instruction_limit<T>, p.a.data(), rounds)
      .yardstick_work = 2.0 * 256 * rounds * blocks * threads;
  race.add("best", [&](cb::stream_view stream) {
    cb::matmul(cb::on(stream), p.a, p.b, p.c, cb::min_plus{});
  });
  race.hold("best", 0.8, "limit");
  race.finish({"limit"});
}

}  // namespace

void float_products(const request& s) {
  race_float(s, {8192, 8192, 8192}, 1.8);
  for (const shape& size :
       std::vector<shape>{{4096, 4096, 4096}, {4097, 4097, 4097}, {5001, 3999, 4501}})
    race_float(s, size, 1.6);
  for (const shape& size : std::vector<shape>{
           {1024, 1024, 1024}, {16, 8192, 8192}, {256, 256, 65536}, {16384, 16384, 128}})
    race_float(s, size, 0.85);
  race_min_plus<float>(s, {4096, 4096, 4096});
  race_min_plus<std::int32_t>(s, {4096, 4096, 4096});
}

}  // namespace bench
