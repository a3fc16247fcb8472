#include <cb/memory.cuh>
#include <cb/normalize.cuh>

#if CB_CUDA
#include <cuda_bf16.h>
#endif

#include "support/scans.cuh"

using namespace testing;
TEST_SUITE_BEGIN("normalize");

namespace {

#if CB_CUDA
using activation = __nv_bfloat16;
#else
using activation = double;
#endif

/// Each element counts, and so does its place.
struct weighted_total {
  static constexpr bool commutes = true;
  __host__ __device__ static int lift(int x, index_t index) {
    return x * static_cast<int>(index % 7);
  }
  __host__ __device__ static int combine(int a, int b) { return a + b; }
  __host__ __device__ static int finish(int state) { return state; }
};
static_assert(weighted_total::commutes);  // or nvcc would call it unused

struct mix_in {
  __host__ __device__ int operator()(int x, int of_line, int other) const {
    return x + 3 * of_line + 5 * other;
  }
};

/// The other operand runs along the last axis.
template <class T>
cb::explanation check_lines(auto via, const layout<3>& from, const layout<3>& to, int axis,
                            const auto& reducer, bool in_place = false) {
  INFO(from.shape.text(), " by ", from.strides.text(), " to ", to.strides.text(), ", axis ", axis);
  dice die(from.shape.product());
  const mirrored<T, 3> x(from, [&] { return die.roll(0, 9); }), apart(to);
  const mirrored<T> other(dense(from.shape[2]), [&] { return die.roll(0, 9); });
  const auto& out = in_place ? x : apart;
  auto seen = cb::explain([&] {
    cb::reduce_transform(via, x.device, axis, reducer, other.device, out.device, mix_in{});
  });
  for_each_point(from.shape.with(axis, 1), [&](const auto& start) {
    int of_line = 0;
    scan_by_hand(
        from.shape[axis], reducer, [&](index_t i) { return x.host[start.with(axis, i)]; },
        [&](index_t /*i*/, int so_far) { of_line = so_far; });
    for (index_t i = 0; i < from.shape[axis]; ++i) {
      const auto at = start.with(axis, i);
      out.host[at] = static_cast<T>(mix_in{}(x.host[at], of_line, other.host(at[2])));
    }
  });
  REQUIRE(out.matches());
  return seen;
}

/// Whether each row of `out` is `expected(row of x, column)`, worked out in `double`.
template <class T>
bool rows_are_near(const mirrored<T, 2>& x, mirrored<T, 2>& out, const auto& expected) {
  const double tolerance = sizeof(T) == 2 ? 5e-3 : sizeof(T) == 4 ? 5e-6 : 1e-9;
  out.download();
  for (index_t r = 0; r < x.host.extent(0); ++r) {
    std::vector<double> row;
    for (index_t i = 0; i < x.host.extent(1); ++i) row.push_back(convert<double>(x.host(r, i)));
    const auto [wanted, least_error] = expected(row);
    for (index_t i = 0; i < std::ssize(row); ++i)
      if (!(std::abs(convert<double>(out.host(r, i)) - wanted[i]) <=
            tolerance * (std::abs(wanted[i]) + least_error)))
        return false;
  }
  return true;
}

auto softmax_by_hand(std::vector<double> row) {
  const double greatest = std::ranges::max(row);
  for (double& x : row) x = greatest == -infinity ? 0 : std::exp(x - greatest);
  const double sum = std::accumulate(row.begin(), row.end(), 0.0);
  for (double& x : row) x = sum > 0 ? x / sum : 0;
  return std::pair(row, 0.0);
}

}  // namespace

TEST_CASE("every strategy takes any axis and layout, keeps order, and may work in place") {
  for_each_runnable(cb::reduce_transform_strategies, [](auto via) {
    for (int seed = 0; seed < (cb::on_gpu ? 300 : picks_kernels(via) ? 24 : 4); ++seed) {
      dice die(seed);
      const int axis = seed % 3;
      const auto shape =
          coords<3>{die.roll(1, 3), die.roll(1, cb::on_gpu ? 70 : 4), die.roll(1, 3)}.with(
              axis, die.pick({1, 2, 13, 16, 100, 257, 700}));
      const auto from = layout<3>::random(die, shape), to = layout<3>::random(die, shape);
      check_lines<int>(via, from, to, axis, join<1>{}, die.one_in(3));
    }
  });
}

TEST_CASE_TEMPLATE("rows that fit on chip are read once, at any alignment", T, std::int16_t, int) {
  std::vector<index_t> lengths{3, 8, 37, 40, 511, 1024, 2049, 5003};
  if (cb::on_gpu) lengths.insert(lengths.end(), {8192, 8193, 16385, 50257, 100001, 131072});
  for (const index_t length : lengths) {
    for (const index_t rows : {index_t{3}, (cb::on_gpu ? 3000000 : 9000) / length}) {
      const layout<3> aligned = dense(1, rows, length), shifted{aligned.shape, aligned.strides, 3};
      const auto seen = check_lines<T>(kernels_best, aligned, aligned, 2, weighted_total{}, true);
      // Longer rows need clusters of blocks.
      if (length < 8000) CHECK(seen.kernels.size() == (ran(seen, "copy_shifted") ? 2 : 1));
      CHECK(ran(seen, "reduce_transform_short_rows") ==
            (length == 8 || length == 37 || length == 40 || length == 511));
      check_lines<T>(kernels_best, aligned, shifted, 2, weighted_total{});
      if constexpr (sizeof(T) == 4) check_lines<T>(kernels_best, shifted, shifted, 2, join<1>{});
    }
  }
}

TEST_CASE_TEMPLATE("a cluster of blocks shares a long row", T, std::int16_t, int) {
  const auto length = static_cast<index_t>(140002 / sizeof(T));
  const layout<3> aligned = dense(1, 2, length), shifted{aligned.shape, aligned.strides, 3};
  const auto seen = check_lines<T>(kernels_best, aligned, shifted, 2, weighted_total{});
  if (has_clusters()) CHECK(ran_in_slices(seen, "reduce_transform_rows"));
  if constexpr (sizeof(T) == 4) check_lines<T>(kernels_best, shifted, shifted, 2, join<1>{});
}

TEST_CASE_TEMPLATE("many misaligned rows share shifted copies of the others", T, std::int16_t,
                   int) {
  const auto rows = dense(1, cb::on_gpu ? 5000 : 35, 1001);
  CHECK(ran(check_lines<T>(kernels_best, rows, rows, 2, weighted_total{}), "copy_shifted"));
  cb::arena none(0);
  CHECK(hints_at(check_lines<T>(kernels_best.scratch_from(none), rows, rows, 2, weighted_total{}),
                 "scratch ran out"));
}

TEST_CASE("long lines are read twice, or with no scratch by one thread each") {
  for_each_runnable(only_best, [](auto via) {
    const index_t n = cb::on_gpu ? 3000001 : cb::emulated(via) ? 20001 : 70001;
    check_lines<int>(via, dense(1, 2, n), dense(1, 2, n), 2, join<1>{}, true);
    check_lines<int>(via, dense(1, n / 20, 37), dense(1, n / 20, 37), 1, join<1>{});
  });
  cb::arena none(0);
  CHECK(hints_at(check_lines<int>(kernels_best.scratch_from(none), dense(1, 2000, 33),
                                  dense(1, 2000, 33), 1, join<1>{}),
                 "scratch ran out"));
}

TEST_CASE_TEMPLATE("softmax and the norms stay exact on large offsets and on masks", T, float,
                   activation) {
  for_each_runnable(only_best, [](auto via) {
    for (const index_t n :
         {1, 10, 64, 1001, cb::on_gpu ? 50257 : 2000, cb::on_gpu ? 600001 : 9000}) {
      INFO("rows of ", n);
      dice die(n);
      const float offset = sizeof(T) == 2 ? 100 : 1e5F;
      mirrored<T, 2> x(dense(3, n), [&] { return offset + 8 * die.real(); }), out(dense(3, n));
      const mirrored<T> scale(dense(n), [&] { return 1 + die.real(); });
      const auto norm_by_hand = [&](bool centres) {
        return [&, centres](std::vector<double> row) {
          const double mean =
              centres ? std::accumulate(row.begin(), row.end(), 0.0) / double(n) : 0;
          for (double& value : row) value -= mean;
          const double spread = std::sqrt(
              std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / double(n) + 0.25);
          for (index_t i = 0; i < n; ++i)
            row[i] = row[i] / spread * convert<double>(scale.host(i)) + (centres ? 2 : 0);
          return std::pair(row, 1.0);
        };
      };
      cb::layer_norm(via, x.device, scale.device, 2, out.device, 0.25);
      CHECK(rows_are_near(x, out, norm_by_hand(true)));
      cb::rms_norm(via, x.device, scale.device, out.device, 0.25);
      CHECK(rows_are_near(x, out, norm_by_hand(false)));

      for (index_t i = 0; i < n; ++i) {
        x.host(0, i) = T(-infinity);
        if (i < n * 3 / 4 || die.one_in(3)) x.host(1, i) = T(-infinity);
      }
      x.upload();
      cb::softmax(via, x.device, -1, out.device);
      CHECK(rows_are_near(x, out, softmax_by_hand));
    }
  });
}

TEST_CASE("x may be an expression, NaN spoils only its line, and bad arguments are errors") {
  const mirrored<float> x{1, 3, 2, not_a_number};
  mirrored<float, 2> out(dense(2, 2));
  const auto rows = cb::view(x.device, 2, 2);
  cb::reduce_transform(rows + rows, 0, cb::min, out.device, cb::divides{});
  const std::vector<float> found = out.values();
  CHECK((found[0] == 1 && std::isnan(found[1]) && found[2] == 2 && std::isnan(found[3])));

  CHECK_THROWS_WITH_AS(cb::softmax(rows, 2, out.device),
                       "cb::softmax: an operand of rank 2 has no axis 2", cb::argument_error);
  CHECK_THROWS_WITH_AS(cb::softmax(cb::view(x.device, 1, 4), 1, out.device),
                       "cb::softmax: x is 1x4 but out is 2x2", cb::argument_error);
  CHECK_THROWS_AS(cb::softmax(rows, 1, cb::transposed(rows)), cb::argument_error);
  CHECK_THROWS_AS(cb::rms_norm(rows, x.device, out.device, 0), cb::argument_error);
  CHECK_THROWS_AS(cb::rms_norm(rows, cb::slice(x.device, 0, 0, 2), out.device, -1),
                  cb::argument_error);
  cb::softmax(cb::view(x.device, 2, 0), 1, cb::view(x.device, 2, 0));
  CHECK(x.matches());
}

#if CB_CUDA
TEST_CASE("softmax runs on many streams at once, and replays from a graph") {
  for (const index_t n : {100000, 700000}) {
    dice die(n);
    mirrored<float, 2> x(dense(streams, n), [&] { return die.real(); }), out(dense(streams, n));
    on_many_streams([&](auto via, index_t s) {
      cb::softmax(via, cb::slice(x.device, 0, s, s + 1), 1, cb::slice(out.device, 0, s, s + 1));
    });
    CHECK(rows_are_near(x, out, softmax_by_hand));
  }
}
#endif
