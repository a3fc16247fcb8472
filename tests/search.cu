// Merges, bounds and quantiles.
#include <cb/merge.cuh>
#include <cb/quantile.cuh>
#include <cb/search.cuh>

#include "support/sorting.cuh"

using namespace testing;
TEST_SUITE_BEGIN("search");

namespace {

template <class T, class Order>
mirrored<T> sorted_row(trial& t, index_t length, const Order& order) {
  mirrored<T> x(layout<1>::random(t, {length}), awkward_numbers<T>(t));
  presort(x, order);
  return x;
}

index_t length_up_to(trial& t, index_t most) {
  return t.one_in(8) ? 0 : t.roll(1, t.one_in(3) ? 20 : most);
}

template <class T, class Expected, class... Order>
void check_merges(const Expected& expected, const Order&... order) {
  for_each_trial("merge", cb::merge_strategies, [&](auto via, trial& t) {
    const index_t most = is_one_of(via, cb::via::best) ? 100000 : 9000;
    auto a = sorted_row<T>(t, length_up_to(t, most), expected),
         b = sorted_row<T>(t, length_up_to(t, most), expected);
    const mirrored<T> out(layout<1>::random(t, coords<1>{a.host.size() + b.host.size()}));
    cb::merge(via, a.device, b.device, out.device, order...);
    std::vector<T> all;
    std::ranges::merge(a.values(), b.values(), std::back_inserter(all), expected);
    for (index_t i = 0; i < out.host.size(); ++i) out.host(i) = all[i];
    return out.matches();
  });
}

template <class T, class Expected, class... Order>
void check_bounds(const Expected& expected, const Order&... order) {
  for_each_trial("bounds", cb::search_strategies, [&](auto via, trial& t) {
    auto sorted = sorted_row<T>(t, length_up_to(t, 40000), expected);
    mirrored<T> x(layout<1>::random(t, {length_up_to(t, cb::on_gpu ? 100000 : 7000)}),
                  awkward_numbers<T>(t));
    if (t.one_in(2)) presort(x, expected);
    const auto lower = t.output<int>(x.host.shape()), upper = t.output<int>(x.host.shape());
    cb::lower_bound(via, sorted.device, x.device, lower.device, order...);
    cb::upper_bound(via, sorted.device, x.device, upper.device, order...);
    const std::vector<T> all = sorted.values();
    for (index_t i = 0; i < x.host.size(); ++i) {
      const auto equal = std::ranges::equal_range(all, x.host(i), expected);
      lower.host(i) = static_cast<int>(equal.begin() - all.begin());
      upper.host(i) = static_cast<int>(equal.end() - all.begin());
    }
    return lower.matches() && upper.matches();
  });
}

/// With quarters for q and for the elements, the interpolation is exact.
template <class T>
bool has_right_quantiles(auto via, const mirrored<T, 2>& x, int axis, double q) {
  mirrored<double> out(dense(x.host.extent(1 - axis)));
  cb::quantile(via, x.device, axis, q, out.device);
  const std::vector<double> found = out.values();
  for (index_t r = 0; r < out.host.size(); ++r) {
    std::vector<double> line;
    for (index_t i = 0; i < x.host.extent(axis); ++i)
      line.push_back(convert<double>(axis == 1 ? x.host(r, i) : x.host(i, r)));
    std::ranges::sort(line, rising{});
    const double place = q * double(line.size() - 1), part = place - std::floor(place),
                 low = line[static_cast<std::size_t>(place)],
                 high = line[static_cast<std::size_t>(std::ceil(place))],
                 expected = std::isnan(line.back()) ? line.back()
                            : low == high           ? low
                                                    : low * (1 - part) + high * part;
    if (found[r] != expected && !(std::isnan(found[r]) && std::isnan(expected))) return false;
  }
  return true;
}

template <class T>
void check_quantiles() {
  for_each_trial("quantile", cb::quantile_strategies, [](auto via, trial& t) {
    const auto x =
        t.input<T>(t.matrix(cb::on_gpu && picks_kernels(via) ? 40000 : 600), awkward_numbers<T>(t));
    return has_right_quantiles(via, x, static_cast<int>(t.roll(0, 1)), double(t.roll(0, 4)) / 4);
  });
}

}  // namespace

TEST_CASE("a merge is stable, and a's elements come first") {
  check_merges<float>(rising{});
  check_merges<std::int16_t>(falling{}, cb::descending);
}

TEST_CASE("numbers of two types merge by value") {
  mirrored<double> out(dense(4));
  cb::merge(mirrored<int>{-1, 3}.device, mirrored<unsigned>{0, 4000000000}.device, out.device);
  CHECK(out.values() == std::vector<double>{-1, 0, 3, 4e9});
}

TEST_CASE("with no real order, a merge loses nothing, and a bound is in range") {
  constexpr int n = 9000;
  const mirrored<int> x(dense(n), [i = 0]() mutable { return i++; });
  for_each_runnable(cb::merge_strategies, [&](auto via) {
    mirrored<int> out(dense(n));
    cb::merge(via, cb::slice(x.device, 0, 0, 5000), cb::slice(x.device, 0, 5000, n), out.device,
              by_chance{});
    std::vector<int> all = out.values();
    std::ranges::sort(all);
    CHECK(std::ranges::equal(all, std::span(x.host.data(), n)));
  });
  for_each_runnable(cb::search_strategies, [&](auto via) {
    mirrored<int> out(dense(n));
    cb::lower_bound(via, x.device, x.device, out.device, by_chance{});
    CHECK(std::ranges::all_of(out.values(), [&](int bound) { return bound >= 0 && bound <= n; }));
  });
}

TEST_CASE("bounds are right for needles in any order") {
  check_bounds<float>(rising{});
  check_bounds<std::int64_t>(falling{}, cb::descending);
}

TEST_CASE("a stray among sorted needles is found outside its tile's window") {
  static constexpr int length = cb::on_gpu ? 1100000 : 60000, stray = 5000;
  const mirrored<int> sorted(dense(length), [i = 0]() mutable { return i++; });
  for (const int apart : {3, 10}) {
    const int needles = length / apart;
    const mirrored<int> x(dense(needles),
                          [&, i = -1]() mutable { return ++i == stray ? 7 : apart * i; });
    mirrored<int> out(dense(needles));
    const auto seen =
        cb::explain([&] { cb::lower_bound(kernels_best, sorted.device, x.device, out.device); });
    CHECK(ran(seen, "search_windows"));
    CHECK(std::ranges::equal(out.values(), std::span(x.host.data(), needles)));
  }
}

TEST_CASE("needles may have any rank and type, and be replaced by their bounds") {
  const mirrored<float> edges{-1.5F, 0, 2.5F};
  mirrored<int, 2> x(dense(2, 3), [i = -2]() mutable { return i++; });
  cb::upper_bound(edges.device, cb::transposed(x.device), cb::transposed(x.device));
  CHECK(x.values() == std::vector{0, 1, 2, 2, 2, 3});
}

TEST_CASE("quantiles are NumPy's, along either axis") {
  check_quantiles<float>();
  check_quantiles<std::int8_t>();
  check_quantiles<double>();
}

TEST_CASE("a few long lines are shared among blocks") {
  for (const int seed : {0, 1}) {
    dice die(seed);
    const mirrored<float, 2> x(dense(2, 66000),
                               [&] { return die.roll(0, seed == 0 ? 5 : 1 << 20); });
    const auto seen = cb::explain([&] { CHECK(has_right_quantiles(kernels_best, x, 1, 0.5)); });
    CHECK(ran(seen, "count_digits"));
  }
}

TEST_CASE("a quantile is found even if the samples lie far from it") {
  dice die(2);
  for (const index_t length : {31 * 20 + 1, 31 * 2200 + 1}) {
    // The samples are every 31st part of a line. Those of the first are low, and the second's high.
    const mirrored<double, 2> x(dense(2, length), [&, i = index_t{0}]() mutable {
      const bool is_sample = i % length % (length / 31) == 0;
      const double far = i++ < length ? -1e9 : 1e9;
      return double(die.roll(0, 5000)) + (is_sample ? far : 0);
    });
    for (const double q : {0.0, 0.5, 1.0}) CHECK(has_right_quantiles(kernels_best, x, 1, q));
  }
}

TEST_CASE("a quantile that is an element keeps all its digits") {
  const mirrored<std::int64_t> x{INT64_MAX - 1, 0, INT64_MAX};
  mirrored<std::int64_t> out(dense(1));
  cb::quantile(x.device, 0, 0.5, out.device);
  CHECK(out.values()[0] == INT64_MAX - 1);
}

TEST_CASE("mistakes in merges, bounds and quantiles are argument errors") {
  const mirrored<int> x(dense(200)), one(dense(1));
  const mirrored<std::int8_t> bytes(dense(200));
  CHECK_THROWS_WITH_AS(cb::merge(x.device, one.device, bytes.device),
                       "cb::merge: a is 200 and b is 1, but out is 200", cb::argument_error);
  CHECK_THROWS_WITH_AS(cb::lower_bound(x.device, x.device, bytes.device),
                       "cb::lower_bound: a bound may be 200, but out holds only up to 127",
                       cb::argument_error);
  CHECK_THROWS_AS(cb::upper_bound(x.device, bytes.device, x.device), cb::argument_error);
  for (const double q : {-0.1, 1.1, double{not_a_number}})
    CHECK_THROWS_AS(cb::quantile(x.device, 0, q, one.device), cb::argument_error);
  CHECK_THROWS_AS(cb::quantile(cb::iota(0), 0, 0.5, one.device), cb::argument_error);
}

TEST_SUITE_END();
