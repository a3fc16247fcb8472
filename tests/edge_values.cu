// Values at the ends of a type's range, and groups with no values at all.
#include <cb/cb.cuh>

#include <cuda/std/complex>

#if __has_include(<cuda_fp8.h>)
#include <cuda_fp8.h>
#endif

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("edge_values");

namespace {

/// On the device.
template <class T, class X>
std::vector<T> computed(const X& x) {
  mirrored<T> out(dense(x.size()));
  cb::copy(x, out.device);
  return out.values();
}

bool all_nan(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float x) { return std::isnan(x); });
}

}  // namespace

TEST_CASE("softmax of a line with +inf is NaN, and leaves the other lines right") {
  for_each_runnable(cb::reduce_transform_strategies, [](auto via) {
    for (const int axis : {0, 1}) {
      for (const coords<2>& at : {coords<2>{0, 0}, {256, 39}}) {
        mirrored<float, 2> x(dense(257, 40), [] { return 2; }), out(dense(257, 40));
        x.host[at] = infinity;
        x.upload();
        cb::softmax(via, x.device, axis, out.device);
        out.download();
        CHECK(std::isnan(out.host[at.with(axis, 7)]));
        CHECK(out.host(7, 7) == doctest::Approx(1.0 / double(x.host.extent(axis))));
      }
    }
  });
}

TEST_CASE("a softmax may be subnormal") {
  for_each_runnable(cb::reduce_transform_strategies, [](auto via) {
    mirrored<float> x{0, -95, -infinity}, out(dense(3));
    cb::softmax(via, x.device, 0, out.device);
    const std::vector<float> shares = out.values();
    CHECK(shares[0] == 1);
    CHECK(shares[1] / std::exp(-95.0) == doctest::Approx(1).epsilon(1e-3));
    CHECK(shares[2] == 0);
  });
}

TEST_CASE("an infinity makes a variance NaN, wherever it lies") {
  for_each_runnable(std::tuple{cb::via::shared_tree, cb::via::best}, [](auto via) {
    for (const index_t n : {1, 2, 3, 100, 5000}) {
      for (const index_t place : {index_t{0}, n / 2, n - 1}) {
        mirrored<float> x(dense(n), [] { return 1; });
        x.host(place) = place % 2 == 0 ? -infinity : infinity;
        x.upload();
        CHECK(std::isnan(cb::variance(via, x.device)));
      }
    }
  });
  mirrored<float> x{1, infinity, 2}, out(dense(3));
  cb::scan(x.device, out.device, cb::variance);
  CHECK(out.values()[0] == 0);
  CHECK(all_nan({out.values()[1], out.values()[2]}));
}

TEST_CASE("a norm whose squares leave the range of float is NaN") {
  for_each_runnable(cb::reduce_transform_strategies, [](auto via) {
    for (const float size : {3e19F, 3e38F, 1e-30F}) {
      mirrored<float> x{size, -size}, out(dense(2));
      cb::rms_norm(via, x.device, 1.0F, out.device, 0);
      CHECK(all_nan(out.values()));
      cb::layer_norm(via, x.device, 1.0F, 0.0F, out.device, 0);
      CHECK(all_nan(out.values()));
    }
    mirrored<float> x{1e18F, -1e18F}, zeros{0, 0};
    cb::rms_norm(via, x.device, 1.0F, x.device, 1e-5);
    CHECK(x.values()[1] == doctest::Approx(-1));
    cb::rms_norm(via, zeros.device, 1.0F, zeros.device, 1e-5);
    CHECK(zeros.matches());
  });
}

TEST_CASE("powers of integers are exact") {
  const mirrored<int> bases{3, 5, -2, 0, 7, -1, -1, 1, 2, 0},
      exponents{39, 3, 63, 0, 1, -3, -4, -9, -1, -1};
  CHECK(computed<std::int64_t>(cb::map(cb::pow{}, bases.device, exponents.device)) ==
        std::vector<std::int64_t>{4052555153018976267, 125, INT64_MIN, 1, 7, -1, 1, 1, 0, 0});
  CHECK(cb::pow{}(3U, std::uint8_t{40}) == 12157665459056928801U);
  CHECK(computed<float>(cb::map(cb::pow{}, cb::slice(bases.device, 0, 8, 9), -1.0))[0] == 0.5F);
}

TEST_CASE("dividing integers never traps") {
  const mirrored<int> totals{6, 6, INT32_MIN, -7}, n{3, 0, -1, -1};
  CHECK(computed<int>(cb::where(n.device != 0, totals.device / n.device, -1)) ==
        std::vector{2, -1, INT32_MIN, 7});
  CHECK(computed<int>(totals.device / n.device)[1] == 0);
  CHECK(cb::divides{}(INT64_MIN, -1) == INT64_MIN);
  CHECK(cb::divides{}(7U, UINT32_MAX) == 0);
  CHECK(cb::divides{}(UINT64_MAX, 0) == 0);
  CHECK(cb::divides{}(UINT64_MAX, -1) == -__int128_t{UINT64_MAX});
}

TEST_CASE("activations far from zero") {
  const mirrored<float> x{-infinity, -3e38F, infinity, not_a_number};
  const auto gelus = computed<float>(cb::map(cb::gelu{}, x.device));
  CHECK((gelus[0] == 0 && gelus[1] == 0 && gelus[2] == infinity && std::isnan(gelus[3])));
  CHECK(computed<double>(cb::map(cb::pipe(cb::cast<double>{}, cb::gelu{}), x.device))[0] == 0);

  using complex = cuda::std::complex<float>;
  const mirrored<complex> z{{-200, 0}, {-200, 1}, {200, 1}, {-1, 1}};
  const auto sigmoids = computed<complex>(cb::map(cb::sigmoid{}, z.device));
  CHECK((sigmoids[0] == complex(0) && sigmoids[1] == complex(0) && sigmoids[2] == complex(1)));
  CHECK(abs(sigmoids[3] - 1.0F / (1.0F + exp(complex(1, -1)))) < 1e-6F);
}

#if __has_include(<cuda_fp8.h>)
TEST_CASE("e5m2 keeps infinity, and finite values saturate") {
  const mirrored<float> x{infinity, -infinity, 1e30F, -1e30F};
  const auto as = [&]<class T>(T /*type*/, const auto& from) {
    return computed<float>(cb::map(cb::cast<T>{}, from));
  };
  const std::vector<float> right{infinity, -infinity, 57344, -57344};
  CHECK(as(__nv_fp8_e5m2{}, x.device) == right);
  CHECK(as(__nv_fp8_e5m2{}, cb::map(cb::cast<double>{}, x.device)) == right);
  CHECK(as(__nv_fp8_e5m2{}, cb::map(cb::cast<__nv_bfloat16>{}, x.device)) == right);
  CHECK(computed<float>(
            cb::map(cb::pipe(cb::cast<__nv_fp8_e5m2>{}, cb::absolute{}), x.device))[1] == infinity);
  CHECK(as(__nv_fp8_e4m3{}, x.device) == std::vector<float>{448, -448, 448, -448});
}
#endif

TEST_CASE("a histogram's last bin includes hi, unless all is integers") {
  for_each_runnable(cb::histogram_strategies, [](auto via) {
    mirrored<int> counts(dense(4));
    const auto counted = [&](const auto& x, auto lo, auto hi) {
      cb::histogram(via, x.device, counts.device, lo, hi);
      return counts.values();
    };
    const mirrored<float> x{0, 0.25F, 1, 1, std::nextafter(1.0F, 2.0F)};
    CHECK(counted(x, 0.0F, 1.0F) == std::vector{1, 1, 0, 2});
    CHECK(counted(x, -0.1, 1.0) == std::vector{1, 1, 0, 2});
    const mirrored<std::int64_t> whole{0, 4, std::int64_t{1} << 60, (std::int64_t{1} << 60) + 1};
    CHECK(counted(whole, 0, 4) == std::vector{1, 0, 0, 0});
    CHECK(counted(whole, 0.0, 4.0) == std::vector{1, 0, 0, 1});
    CHECK(counted(whole, 0.0, 0x1p60) == std::vector{2, 0, 0, 1});
  });
}

TEST_CASE("the mean of an empty segment or key is NaN, and each member of together has its own") {
  const mirrored<float> x{1, 3};
  const mirrored<int> offsets{0, 2, 2}, keys{0, 0};
  const auto check = [&](const auto& reduce) {
    mirrored<float> means{9, 9}, greatest{9, 9}, sums{9, 9}, variances{9, 9};
    reduce(variances.device, cb::variance);
    CHECK((variances.values()[0] == 1 && std::isnan(variances.values()[1])));
    reduce(cb::zip(means.device, greatest.device, sums.device),
           cb::together(cb::mean, cb::max, cb::sum));
    CHECK((means.values()[0] == 2 && std::isnan(means.values()[1])));
    CHECK(greatest.values() == std::vector<float>{3, 9});
    CHECK(sums.values() == std::vector<float>{4, 0});
  };
  for_each_runnable(cb::reduce_segments_strategies, [&](auto via) {
    check([&](auto out, auto reducer) {
      cb::reduce_segments(via, x.device, offsets.device, out, reducer);
    });
  });
  for_each_runnable(std::tuple{cb::via::atomic, cb::via::best}, [&](auto via) {
    check([&](auto out, auto reducer) {
      cb::scatter_reduce(via, x.device, keys.device, out, reducer);
    });
  });

  using pair = cuda::std::tuple<float, float>;
  mirrored<pair> pairs{pair{9, 9}, pair{9, 9}};
  cb::reduce_segments(x.device, offsets.device, pairs.device, cb::together(cb::max, cb::sum));
  CHECK(pairs.values() == std::vector{pair{3, 4}, pair{9, 0}});
}

TEST_CASE("atomic sums keep subnormals") {
  const mirrored<float> x(dense(4), [] { return 0x1p-130F; });
  for_each_runnable(std::tuple{cb::via::atomic, cb::via::system_atomic},
                    [&](auto via) { CHECK(cb::sum(via, x.device) == 0x1p-128F); });
  for_each_runnable(cb::scatter_reduce_strategies, [&](auto via) {
    mirrored<float> out{0, 0x1p-140F};
    cb::scatter_reduce(via, x.device, cb::iota(4) / 4, out.device, cb::plus{});
    CHECK(out.values() == std::vector{0x1p-128F, 0x1p-140F});
  });
}

TEST_CASE("16-byte elements with a stride") {
  using complex = cuda::std::complex<double>;
  const mirrored<complex> numbers(dense(512), [next = 0]() mutable { return double(next++); });
  const mirrored<complex, 2> ones(dense(16, 16), [] { return 1.0; });
  mirrored<complex, 2> c(dense(16, 16));
  cb::matmul(cb::via::register_tiled, ones.device, cb::strided(numbers.device, {16, 16}, {2, 32}),
             c.device);
  CHECK(c.values()[0] == complex(240));

  const layout<1> every_other{{2}, {2}};
  const mirrored<complex> x(every_other, [next = -1]() mutable { return double(next += 2); }),
      out(every_other);
  cb::reduce_transform(kernels_best, x.device, 0, cb::sum, out.device, cb::divides{});
  out.host(0) = 0.25;
  out.host(1) = 0.75;
  CHECK(out.matches());
}
