#include <cb/histogram.cuh>
#include <cb/reduce.cuh>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>

#include "harness.cuh"

namespace bench {
namespace {

constexpr index_t n = index_t{1} << 28;
constexpr random_values<float> values{1, 0}, others{2, 0};

/// What the host makes of the samples, in `double`.
struct statistics {
  double sum = 0, squares = 0, distances = 0;
  cb::indexed<float> greatest{-1, 0};

  static statistics of_all() {
    constexpr index_t stretch = 1 << 20;
    statistics all;
    for (const statistics& part : on_host<statistics>(n / stretch, [](index_t p) {
           statistics one;
           for (index_t i = p * stretch; i < (p + 1) * stretch; ++i) {
             const double x = values(i), gap = x - others(i);
             one.add({x, x * x, gap * gap, {values(i), i}});
           }
           return one;
         }))
      all.add(part);
    return all;
  }

  void add(const statistics& next) {
    sum += next.sum, squares += next.squares, distances += next.distances;
    if (next.greatest.value > greatest.value) greatest = next.greatest;
  }
};

/// Not known to commute, so cb must keep its order.
struct opaque_plus {
  __host__ __device__ float operator()(float a, float b) const { return a + b; }
};

template <class F>
auto through_cub(F f) {
  return [f](cb::stream_view stream) {
    cb::detail::with_cub(
        {.call = "compare", .stream = stream},
        [&](void* storage, std::size_t& bytes) { return f(storage, bytes, stream); });
  };
}

cb::workload job(const char* name, int inputs = 1) {
  return {name, "f32", text_of({n}), 4.0 * n * inputs};
}

void race_flat(const request& s, const array<float>& x, const array<float>& y) {
  const statistics host = statistics::of_all();
  const array<float> result(1);
  const array<index_t> place(1);
  const auto beside_cub_sum = [&](const char* name, double expected, double floor,
                                  const auto& reducer) {
    heat race(s, job(name));
    race.expect(result.all, cb::iota(1) + expected, 1e-5, 0);
    race.add("cub sum", through_cub([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
               return cub::DeviceReduce::Sum(storage, bytes, x.all.data(), result.all.data(), n,
                                             stream);
             }))
        .yardstick_work = 4.0 * n;
    race.add("best", [&](cb::stream_view stream) {
      cb::reduce_into(cb::on(stream), x.all, result.all, reducer);
    });
    race.hold("best", floor, "cub sum");
    race.finish({"cub sum"});
  };
  beside_cub_sum("sum", host.sum, 1.00, cb::sum);
  beside_cub_sum("variance", host.squares / n - host.sum / n * (host.sum / n), 0.90, cb::variance);
  beside_cub_sum("fold in order", host.sum, 0.90, cb::fold(0.0F, opaque_plus{}));
  {
    heat race(s, job("argmax"));
    race.expect(place.all, cb::iota(1) + host.greatest.index);
    race.add("cub", through_cub([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
               return cub::DeviceReduce::ArgMax(storage, bytes, x.all.data(), result.all.data(),
                                                place.all.data(), n, stream);
             }));
    race.add("best", [&](cb::stream_view stream) {
      cb::reduce_into(cb::on(stream), x.all, cb::zip(result.all, place.all), cb::argmax);
    });
    race.hold("best", 0.98, "cub");
    race.finish({"cub"});
  }
  const array<float> spare(n);
  heat race(s, job("sum(square(x - y))", 2));
  race.expect(result.all, cb::iota(1) + host.distances, 1e-5);
  race.add_copy(x, spare);
  race.add("best", [&](cb::stream_view stream) {
    cb::reduce_into(cb::on(stream), cb::map(cb::square{}, x.all - y.all), result.all, cb::sum);
  });
  race.hold("best", 0.98, "copy");
  race.finish({"copy"});
}

void race_small_sum(const request& s, const array<float>& x) {
  constexpr index_t count = 1024;
  double expected = 0;
  for (index_t i = 0; i < count; ++i) expected += values(i);
  float sum = 0;
  heat race(s, {"sum to the host", "f32", text_of({count})}, {.wall_clock = true});
  race.expect_error([&] { return std::abs(std::exchange(sum, 0) / expected - 1); }, 1e-5);
  race.add("thrust", [&](cb::stream_view) {
    sum = thrust::reduce(thrust::device, x.all.data(), x.all.data() + count);
  });
  race.add("best", [&](cb::stream_view) { sum = cb::sum(x.as(count)); });
  race.hold("best", 1.8, "thrust");
  race.finish({"thrust"});
}

/// Samples lie in [0, 1), so on [0, hi) with a large `hi` they all fall in one bin.
void race_histogram(const request& s, const array<float>& x, const array<float>& spare, int bins,
                    float hi, double floor) {
  constexpr index_t stretch = n / 16;
  std::vector<unsigned> host(static_cast<std::size_t>(bins));
  for (const auto& part : on_host<std::vector<unsigned>>(n / stretch, [&](index_t p) {
         std::vector<unsigned> own(host.size());
         for (index_t i = p * stretch; i < (p + 1) * stretch; ++i)
           ++own[static_cast<std::size_t>(double{values(i)} * bins / hi)];
         return own;
       }))
    std::ranges::transform(host, part, host.begin(), std::plus{});
  const array<unsigned> counts(bins), expected(host);

  heat race(s, {hi > 1 ? "histogram, one bin hit" : "histogram", "f32",
                std::to_string(bins) + " bins", 4.0 * n});
  race.expect(counts.all, expected.all);
  race.add_copy(x, spare);
  // CUB bins in float, and may put a sample at an edge in the next bin, so it is a yardstick here.
  race.add("cub", through_cub([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
             return cub::DeviceHistogram::HistogramEven(storage, bytes, x.all.data(),
                                                        counts.all.data(), bins + 1, 0.0F, hi,
                                                        static_cast<int>(n), stream);
           }))
      .yardstick_work = 4.0 * n;
  race.add("best", [&](cb::stream_view stream) {
    cb::histogram(cb::on(stream), x.all, counts.all, 0.0F, hi);
  });
  race.hold("best", floor, "copy");
  race.finish({"copy"});
}

}  // namespace

void reductions(const request& s) {
  const array<float> x(n, values), y(n, others);
  race_flat(s, x, y);
  race_small_sum(s, x);
  for (const int bins : {16, 100, 256, 1024, 4096, 8192}) race_histogram(s, x, y, bins, 1, 0.80);
  race_histogram(s, x, y, 256, 256, 0.50);
}

}  // namespace bench
