// The survey's fixed cases: unusual operands and histograms.
#include <cb/histogram.cuh>
#include <cb/reduce.cuh>
#include <cb/transform.cuh>

#include <thrust/iterator/transform_iterator.h>

#include "survey.cuh"

namespace bench {
namespace {

constexpr index_t n = survey_size<float>;

struct point {
  float x, y, z;
  __host__ __device__ bool operator==(const point& other) const {
    return x == other.x && y == other.y && z == other.z;
  }
};

struct halved {
  __host__ __device__ float operator()(float x) const { return x / 2; }
};

void race_operands(family_races& races) {
  const array<float> x(n, random_values<float>{1, 0});
  const array<std::uint8_t> bytes(4 * n, random_values<std::uint8_t>{2});

  const auto copy = [&]<class Result>(Result /*type*/, const char* what, const auto& in) {
    races.beside_copy<Result>(what, double(in.size() * (sizeof(*in.data()) + sizeof(Result))),
                              in.size(), cb::via::naive,
                              [&](auto via, const auto& out) { cb::copy(via, in, out); });
  };
  copy(__nv_bfloat16{}, "f32 to bf16", x.all);
  copy(float{}, "u8 to f32", bytes.as(n));
  copy(point{}, "12-byte elements", cb::view(reinterpret_cast<point*>(x.all.data()), n / 3));
  copy(float{}, "reversed", cb::strided(x.all.data() + n - 1, {n}, {-1}));

  const auto histogram = [&](const char* what, const auto& in, index_t bins, auto hi) {
    races.beside_copy<int>(what, 4.0 * n, bins, cb::via::atomic, [&](auto via, const auto& out) {
      cb::histogram(via, in, out, decltype(hi){0}, hi);
    });
  };
  histogram("a histogram of u8", bytes.all, 256, 256);
  histogram("65536 bins", x.all, 65536, 1.0F);

  races.tolerance = 1e-4;
  const auto sum = [&](const char* what, index_t count, const auto& in) {
    races.beside_copy<float>(
        what, 4.0 * double(count), 1, cb::via::cub,
        [&](auto via, const auto& out) { cb::reduce_into(via, in, out, cb::sum); });
  };
  const auto halves =
      thrust::make_transform_iterator(thrust::device_pointer_cast(x.all.data()), halved{});
  sum("the sum of an iterator", n, cb::range(halves, halves + n));
  sum("the sum of a slice", n / 1000 * 999, cb::slice(x.as(n / 1000, 1000), 1, 0, 999));
  sum("the sum of a transpose", n, cb::transposed(x.as(8192, n / 8192)));
}

}  // namespace

void survey_operands(const request& s) { run_family(s, "other-operands", race_operands); }

}  // namespace bench
