#include <cb/memory.cuh>
#include <cb/top_k.cuh>

#if CB_CUDA
#include <cuda_bf16.h>
#endif

#include "support/scans.cuh"

using namespace testing;
TEST_SUITE_BEGIN("top_k");

namespace {

#if CB_CUDA
using narrowest_float = __nv_bfloat16;
#else
using narrowest_float = float;
#endif

/// Whether the outputs hold what a stable sort puts first.
template <class T>
bool holds_top(const mirrored<T, 2>& x, int axis, const mirrored<T, 2>& values,
               const mirrored<int, 2>& indices, bool smallest) {
  for_each_point(x.host.shape().with(axis, 1), [&](const auto& at) {
    std::vector<int> order(static_cast<std::size_t>(x.host.extent(axis)));
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](int i, int j) {
      const T lower = x.host[at.with(axis, smallest ? i : j)],
              higher = x.host[at.with(axis, smallest ? j : i)];
      return lower < higher || (cb::detail::is_nan(higher) && !cb::detail::is_nan(lower));
    });
    for (index_t place = 0; place < values.host.extent(axis); ++place) {
      indices.host[at.with(axis, place)] = order[place];
      values.host[at.with(axis, place)] = x.host[at.with(axis, order[place])];
    }
  });
  return values.matches() && indices.matches();
}

template <class T>
cb::explanation check_top(auto via, const mirrored<T, 2>& x, int axis, index_t k, bool smallest) {
  INFO(x.host.shape().text(), ", axis ", axis, ", k ", k);
  const layout<2> where{x.host.shape().with(axis, k)};
  const mirrored<T, 2> values(where);
  const mirrored<int, 2> indices(where);
  auto seen = cb::explain([&] {
    if (smallest) cb::top_k(via, x.device, axis, values.device, indices.device, cb::smallest);
    if (!smallest) cb::top_k(via, x.device, axis, values.device, indices.device);
  });
  REQUIRE(holds_top(x, axis, values, indices, smallest));
  return seen;
}

}  // namespace

TEST_CASE(
    "the best come first, ties go to the lower index, NaN is largest, and the zeros are equal") {
  for_each_runnable(cb::top_k_strategies, [](auto via) {
    const std::array special{not_a_number, -not_a_number, infinity, -infinity,
                             0.0F,         -0.0F,         1e-44F,   -1e-44F};
    for (int seed = 0; seed < (cb::on_gpu ? 100 : 8); ++seed) {
      dice die(seed);
      const int axis = seed % 2;
      const index_t length = die.pick({1, 2, 33, 200, 700});
      const auto shape = coords<2>{2, 2}.with(axis, length);
      const mirrored<float, 2> x(layout<2>::random(die, shape), [&] {
        return die.one_in(3) ? special.at(die.roll(0, 7)) : die.real() - 0.5F;
      });
      check_top(via, x, axis, std::min(die.pick({0, 1, 5, 64, 200}), length), die.one_in(2));
    }
  });
}

TEST_CASE_TEMPLATE("each type has its own order", T, std::int8_t, std::uint64_t, double,
                   narrowest_float) {
  for_each_runnable(only_best, [](auto via) {
    dice die(2);
    const mirrored<T, 2> x(dense(1, 900),
                           [&] { return die.roll(-(index_t{1} << 61), index_t{1} << 61); });
    for (const bool smallest : {false, true}) check_top(via, x, 1, 40, smallest);
  });
}

TEST_CASE("a long row is cut into slices, whether sorted, equal or random") {
  for_each_runnable(only_best, [](auto via) {
    const index_t n = cb::on_gpu ? 3000001 : cb::emulated(via) ? 25001 : 140001;
    dice die(3);
    for (const index_t slope : {1, -1, 0, 2}) {
      const mirrored<float, 2> x(dense(1, n), [&, i = index_t{0}]() mutable {
        return slope == 2 ? die.roll(0, n / 8) : slope * i++;
      });
      const auto seen = check_top(via, x, 1, cb::on_gpu ? 1000 : 20, false);
      if (picks_kernels(via)) CHECK(ran_in_slices(seen, "top_k_threshold"));
    }
  });
}

TEST_CASE_TEMPLATE("a tiny k is kept in lists, down columns and along short rows", T, std::int8_t,
                   float, narrowest_float) {
  for_each_runnable(only_best, [](auto via) {
    const index_t scale = cb::on_gpu ? 50 : 1;
    dice die(5);
    for (const auto& [shape, axis, k] : {std::tuple{coords<2>{2100 * scale, 9}, 0, 8},
                                         {{1, 66000 * scale}, 1, 8},
                                         {{40 * scale, 700}, 1, 6},
                                         {{70, 300 * scale}, 0, 3},
                                         {{1100 * scale, 5}, 1, 2},
                                         {{20 * scale, 301}, 1, 7}}) {
      const mirrored<T, 2> x(layout<2>{shape}, [&] {
        if (std::integral<T> || !die.one_in(200)) return static_cast<float>(die.roll(-99, 99));
        return die.one_in(2) ? not_a_number : -0.0F;
      });
      const auto seen = check_top(via, x, axis, k, die.one_in(2));
      if (picks_kernels(via))
        CHECK((k == 8 ? ran_in_slices(seen, "top_k_lists") : ran(seen, "top_k_lists")));
    }
  });
}

TEST_CASE("a line whose gaps leave it no room in a box goes in pieces") {
  dice die(6);
  const mirrored<float, 2> x(layout<2>{{1, 1500}, {0, 7}}, [&] { return die.real(); });
  check_top(kernels_best, x, 1, 8, false);
}

TEST_CASE("with no scratch, one block takes a whole row") {
  const mirrored<float, 2> x(dense(1, 20000), [i = 0]() mutable { return i++ * 7919 % 20011; });
  cb::arena none(0);
  CHECK(hints_at(check_top(kernels_best.scratch_from(none), x, 1, 3, false), "scratch ran out"));
}

TEST_CASE("k may be the whole length") {
  for_each_runnable(only_best, [](auto via) {
    dice die(4);
    const index_t n = cb::on_gpu ? 100003 : 4100;
    const mirrored<float, 2> x(dense(cb::on_gpu ? 3 : 1, n), [&] { return die.roll(0, 999); });
    const auto seen = check_top(via, x, 1, n, true);
    if (picks_kernels(via)) CHECK(ran(seen, "sort_winners"));
    check_top(via, x, 1, 1025, false);
  });
}

TEST_CASE_TEMPLATE("many winners are sorted, whether spread out or in tight clusters", T, float,
                   std::int64_t) {
  for_each_runnable(only_best, [](auto via) {
    dice die(6);
    for (const index_t values : {index_t{3}, index_t{500}, index_t{1} << 61}) {
      const mirrored<T, 2> x(dense(cb::on_gpu ? 50 : 1, 2300),
                             [&] { return die.roll(-values, values); });
      for (const index_t k : {300, 512, 1108}) check_top(via, x, 1, k, k == 512);
    }
  });
}

TEST_CASE("either output may be discarded, and bad shapes are errors") {
  const mirrored<int> x{4, -9, 7, 1};
  mirrored<int> two(dense(2));
  cb::top_k(x.device * x.device, 0, two.device, cb::discard);
  CHECK(two.values() == std::vector{81, 49});
  cb::top_k(x.device, -1, cb::discard, two.device, cb::smallest);
  CHECK(two.values() == std::vector{1, 3});
  CHECK_THROWS_WITH_AS(cb::top_k(two.device, 0, cb::discard, x.device),
                       "cb::top_k: k is 4, but axis 0 of 2 has only 2", cb::argument_error);
  CHECK_THROWS_AS(cb::top_k(x.device, 0, cb::discard, x.device), cb::argument_error);
  CHECK(x.matches());
}

#if CB_CUDA
TEST_CASE("top_k runs on many streams at once, and replays from a graph") {
  dice die(5);
  const mirrored<float, 2> x(dense(streams, 500000), [&] { return die.real(); });
  for (const index_t k : {50, 5000}) {
    const mirrored<float, 2> values(dense(streams, k));
    const mirrored<int, 2> indices(dense(streams, k));
    on_many_streams([&](auto via, index_t s) {
      const auto row = [&](const auto& all) { return cb::slice(all.device, 0, s, s + 1); };
      cb::top_k(via, row(x), 1, row(values), row(indices));
    });
    CHECK(holds_top(x, 1, values, indices, false));
  }
}
#endif
