// Indices, keys, offsets and counts that only the device can see are wrong.
#include <cb/cb.cuh>

#include <thrust/device_vector.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>

#include <sstream>
#include <thread>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("bad_indices");

#define CHECK_REFUSED(call, words) \
  CHECK_THROWS_WITH_AS(call, doctest::Contains(words), cb::argument_error)

namespace {

/// 0, 1, 2, 0, 1, 2, ..., but with one other value.
template <class T = int>
mirrored<T> cycle_with(index_t n, index_t place, T odd) {
  return {dense(n), [&, i = index_t{0}]() mutable { return i++ == place ? odd : T((i - 1) % 3); }};
}

template <class X>
__global__ void read_one(X x, float* out) {
  *out = x(0);
}

}  // namespace

TEST_CASE("a take of a bad index names the call and the index, wherever it lies") {
  const mirrored<float> x{1, 2, 3};
  constexpr index_t n = 5000;
  for_each_runnable(std::tuple{cb::via::naive, cb::via::thrust, cb::via::best}, [&](auto via) {
    for (const index_t place : {index_t{0}, index_t{1234}, n - 1}) {
      mirrored<float> out(dense(n));
      CHECK_THROWS_WITH_AS(
          cb::copy(via, cb::take(x.device, 0, cycle_with(n, place, 3).device), out.device),
          "cb::copy: take has the index 3, but its axis has 3 elements", cb::argument_error);
      CHECK_REFUSED(
          cb::copy(via, cb::take(x.device, 0, cycle_with(n, place, -1).device), out.device),
          "index -1,");
      CHECK(out.guards_hold());
    }
  });
  CHECK_REFUSED(cb::sum(cb::take(x.device, 0, cycle_with(9, 4, UINT64_MAX).device)),
                "index 18446744073709551615,");
  CHECK(cb::sum(cb::take(x.device, 0, cycle_with(3, 2, 7).device, 10)) == 13);
}

TEST_CASE("every call checks a take") {
  const mirrored<float> x{1, 2, 3};
  const auto places = cycle_with(40 * 40, 777, 5);
  const auto row = cb::take(x.device, 0, places.device);
  const auto square = cb::reshaped(row, 40, 40);
  const mirrored<float, 2> out(dense(40, 40)), ones(dense(40, 40), [] { return 1; });
  const auto flat_out = cb::view(out.device, 1600), short_out = cb::view(out.device, 40);
  const mirrored<int> offsets{0, 1600}, counts(dense(3));
  for_each_runnable(only_best, [&](auto via) {
    CHECK_REFUSED(cb::sum(via, row), "cb::sum: take has the index 5");
    CHECK_REFUSED(cb::reduce_axis(via, square, 0, short_out, cb::sum), "cb::reduce_axis: take");
    CHECK_REFUSED(cb::scan(via, row, flat_out, cb::sum), "cb::scan: take");
    CHECK_REFUSED(cb::scan_axis(via, square, 0, out.device, cb::sum), "cb::scan_axis: take");
    CHECK_REFUSED(cb::reduce_segments(via, row, offsets.device, cb::view(out.device, 1), cb::sum),
                  "cb::reduce_segments: take");
    CHECK_REFUSED(cb::reduce_by_key(via, places.device, row, cb::discard, flat_out, cb::sum),
                  "cb::reduce_by_key: take");
    CHECK_REFUSED(cb::copy_if(via, row, places.device, flat_out), "cb::copy_if: take");
    CHECK_REFUSED(cb::top_k(via, row, 0, short_out, cb::discard), "cb::top_k: take");
    CHECK_REFUSED(cb::softmax(via, square, 1, out.device), "cb::softmax: take");
    CHECK_REFUSED(cb::histogram(via, row, counts.device, 0, 3), "cb::histogram: take");
    CHECK_REFUSED(cb::scatter_reduce(via, row, places.device, short_out, cb::plus{}),
                  "cb::scatter_reduce: take");
    CHECK_REFUSED(cb::transpose(via, square, out.device), "cb::transpose: take");
  });
  CHECK_REFUSED(cb::matmul(cb::via::tiled, ones.device, square, out.device), "cb::matmul: take");
  CHECK_REFUSED(cb::matmul(cb::via::tiled, ones.device, ones.device, out.device,
                           cb::epilogue(cb::plus{}, square)),
                "cb::matmul: take");
  std::ostringstream text;
  CHECK_REFUSED(text << cb::slice(row, 0, 770, 780), "cb::print: take");
}

TEST_CASE("a bad take counts only if its value is used") {
  const mirrored<float> x{1, 2, 3};
  const auto places = cycle_with(3000, 1, -1);
  const auto i = places.device;
  const auto taken = cb::take(x.device, 0, i);
  for_each_runnable(only_best, [&](auto via) {
    CHECK(cb::sum(via, cb::where(i >= 0, taken * 2, 0)) == 11996);
    CHECK(cb::sum(via, cb::where(i < 0, 0, taken)) == 5998);
    CHECK(cb::sum(via, i >= 0 && taken > 2) == 1000);
    CHECK(cb::sum(via, taken > 2 || i < 0) == 1001);
    CHECK(cb::sum(via, cb::take(taken, 0, cb::iota(2) * 2)) == 4);
    CHECK_REFUSED(cb::sum(via, cb::where(i < 1, taken, 0)), "index -1");
    CHECK_REFUSED(cb::sum(via, cb::take(taken, 0, cb::iota(2), 0)), "index -1");

    mirrored<float> out(dense(3000));
    CHECK(cb::copy_if(via, taken, i >= 0, out.device) == 2999);
    const mirrored<int> offsets{2, 5, 3000};
    cb::reduce_segments(via, taken, offsets.device, cb::view(out.device, 2), cb::sum);
    CHECK(out.values()[0] == 6);
    cb::scatter_reduce(via, taken, i, cb::view(out.device, 3), cb::sum);
    CHECK(out.values()[1] == 2 * 999);
  });

  mirrored<float> out{9};
  const auto bad = cb::slice(taken, 0, 1, 2);
  cb::launch({1, 1}, read_one<std::decay_t<decltype(bad)>>, bad, out.device.data());
  CHECK(out.values()[0] == 0);
  CHECK(thrust::reduce(taken.begin(), taken.end()) == 5998);
}

TEST_CASE("a call that doesn't wait leaves its error to the next that waits on its stream, once") {
  const mirrored<float> x{1, 2, 3}, out(dense(3));
  const auto places = cycle_with(3, 1, 8);
  const cb::stream stream, other;
  const auto go_wrong = [&] {
    cb::copy(cb::on(stream), cb::take(x.device, 0, places.device), out.device);
  };

  go_wrong();
  CHECK(cb::sum(cb::on(other), x.device) == 6);
  CHECK(cb::sum(x.device) == 6);
  CHECK_REFUSED(stream.synchronize(), "cb::copy: take has the index 8");
  stream.synchronize();

  go_wrong();
  CHECK_REFUSED(cb::sum(cb::on(stream), x.device), "cb::copy: take has the index 8");
  CHECK(cb::sum(cb::on(stream), x.device) == 6);

  cb::copy(cb::on(nullptr), cb::take(x.device, 0, places.device), out.device);
  CHECK_REFUSED(cb::fill(out.device, 1), "cb::copy: take");
  cb::fill(out.device, 1);
}

TEST_CASE("of threads that share the default stream, only the one with the bad call throws") {
  const mirrored<float> x{1, 2, 3};
  const auto places = cycle_with(3, 1, 8);
  int thrown[2] = {};
  const auto repeat = [&](int is_bad) {
    for (int round = 0; round < 200; ++round) {
      try {
        cb::sum(cb::take(x.device, 0, cb::slice(places.device, 0, 0, 1 + is_bad)));
      } catch (const cb::argument_error&) {
        ++thrown[is_bad];
      }
    }
  };
  std::thread good(repeat, 0);
  repeat(1);
  good.join();
  CHECK(thrown[0] == 0);
  CHECK(thrown[1] == 200);
}

TEST_CASE("a scatter's key is in range, or is -1") {
  constexpr index_t n = 3000;
  const mirrored<float> ones(dense(n), [] { return 1; });
  for_each_runnable(cb::scatter_reduce_strategies, [&](auto via) {
    for (const index_t rows : {3, 1000}) {
      mirrored<float> out(dense(rows), [] { return 0; });
      cb::scatter_reduce(via, ones.device, cycle_with(n, 1, -1).device, out.device, cb::plus{});
      CHECK(out.values()[1] == 999);
      CHECK_REFUSED(cb::scatter_reduce(via, ones.device, cycle_with(n, n - 1, -2).device,
                                       out.device, cb::plus{}),
                    "cb::scatter_reduce: the key -2 is neither");
      CHECK_REFUSED(cb::scatter_reduce(via, ones.device, cycle_with(n, 7, int(rows)).device,
                                       out.device, cb::max),
                    "rows of out");
      CHECK(out.guards_hold());
    }
  });
  const mirrored<float> out(dense(3));
  CHECK_REFUSED(
      cb::scatter_reduce(ones.device, cycle_with(n, 7, UINT64_MAX).device, out.device, cb::plus{}),
      "the key 18446744073709551615");
  CHECK_REFUSED(cb::scatter_reduce(ones.device, cycle_with(n, 0, 0).device, cb::view(out.device, 0),
                                   cb::plus{}),
                "one of the 0 rows");
}

TEST_CASE("one offset that falls or leaves x is found, wherever it lies") {
  constexpr index_t n = 18000, count = n / 2;
  const mirrored<int> x(dense(n), [] { return 1; });
  mirrored<int> totals(dense(count)), sums(dense(n));
  const auto with = [](index_t place, int odd) {
    return mirrored<int>(dense(count + 1),
                         [&, j = 0]() mutable { return j++ == place ? odd : 2 * (j - 1); });
  };
  for_each_runnable(cb::reduce_segments_strategies, [&](auto via) {
    const auto reduce = [&](const mirrored<int>& offsets) {
      cb::reduce_segments(via, x.device, offsets.device, totals.device, cb::sum);
    };
    reduce(with(0, 0));
    CHECK_REFUSED(reduce(with(0, -3)), "cb::reduce_segments: the offset -3 lies outside x");
    CHECK_REFUSED(reduce(with(count, n + 1)), "the offset 18001 lies outside x");
    CHECK_REFUSED(reduce(with(5, 7)), "the offsets fall from 8 to 7");
    // A tile of the merge path ends at about offset 2731.
    for (const int place : {2730, 2731, 2732, 4500, 9000}) {
      CHECK_REFUSED(reduce(with(place, 2 * place - 3)), "fall");
      CHECK_REFUSED(reduce(with(place, 0)), "fall");
      CHECK_REFUSED(reduce(with(place, INT32_MAX)), "2147483647");
    }
    CHECK(totals.guards_hold());
  });
  for_each_runnable(only_best, [&](auto via) {
    CHECK_REFUSED(cb::scan_segments(via, x.device, with(77, 1).device, sums.device, cb::sum),
                  "cb::scan_segments: the offsets fall");
    CHECK(sums.guards_hold());
    cb::arena empty(0);
    CHECK_REFUSED(cb::reduce_segments(via.scratch_from(empty), x.device, with(77, 1).device,
                                      totals.device, cb::sum),
                  "fall");
  });
  const mirrored<int> lone{1};
  CHECK_REFUSED(
      cb::scan_segments(cb::view(x.device, 0), lone.device, cb::view(sums.device, 0), cb::sum),
      "outside x");
}

TEST_CASE("an index must fit its output's type") {
  const mirrored<float> x(dense(1000), [next = 0]() mutable { return next++; });
  mirrored<std::uint8_t> bytes(dense(1000));
  const auto places = [&](index_t n) { return cb::zip(cb::discard, cb::view(bytes.device, n)); };
  CHECK_THROWS_WITH_AS(
      cb::reduce_into(x.device, places(1), cb::argmax),
      "cb::reduce_into: an index may reach 999, but the output's type holds none over 255",
      cb::argument_error);
  CHECK_REFUSED(cb::reduce_axis(cb::view(x.device, 2, 500), 1, places(2), cb::argmin), "reach 499");
  CHECK_REFUSED(cb::scan(x.device, places(1000), cb::argmax), "reach 999");
  CHECK_REFUSED(
      cb::reduce_into(x.device, cb::zip(cb::discard, places(1)), cb::together(cb::sum, cb::argmax)),
      "reach 999");
  CHECK_REFUSED(cb::scatter_reduce(x.device, cb::iota(1000) / 500, places(2), cb::argmax),
                "reach 999");
  CHECK(bytes.matches());
  const mirrored<float> real(dense(1));
  CHECK_REFUSED(cb::top_k(cb::iota(1 << 25), 0, cb::discard, real.device), "none over 16777216");

  // These have many elements, and it is the longest segment that counts.
  const mirrored<int> short_ones{100, 356, 612}, long_one{100, 356, 613};
  cb::reduce_segments(x.device, short_ones.device, places(2), cb::argmax);
  CHECK(bytes.values()[1] == 255);
  CHECK_REFUSED(cb::reduce_segments(x.device, long_one.device, places(2), cb::argmax), "reach 256");
  CHECK(cb::reduce_by_key(cb::iota(1000) / 256, x.device, cb::discard, places(4), cb::argmax) == 4);
  CHECK_REFUSED(
      cb::reduce_by_key(cb::iota(1000) / 257, x.device, cb::discard, places(4), cb::argmax),
      "reach 256");
}

TEST_CASE("a count must fit its output's type") {
  mirrored<std::int8_t> count(dense(1));
  for_each_runnable(cb::copy_if_strategies, [&](auto via) {
    cb::copy_if_into(via, cb::iota(1000), cb::iota(1000) < 127, cb::discard, count.device);
    CHECK(count.values()[0] == 127);
    CHECK_REFUSED(
        cb::copy_if_into(via, cb::iota(1000), cb::iota(1000) < 128, cb::discard, count.device),
        "cb::copy_if_into: the count 128 doesn't fit");
  });
}

TEST_CASE("overlap is seen through iterators") {
  thrust::device_vector<int> x{1, 2, 3, 4}, y(4);
  const auto all = cb::view(x), backwards = cb::reversed(all, 0);
  CHECK_REFUSED(cb::copy(cb::range(x.rbegin(), x.rend()), x), "overlaps");
  CHECK_REFUSED(cb::copy(x, cb::range(x.rbegin(), x.rend())), "overlaps");
  CHECK_REFUSED(cb::copy(cb::range(backwards.begin(), backwards.end()), x), "overlaps");
  const auto negated = thrust::make_transform_iterator(x.begin(), cb::negate{});
  CHECK_REFUSED(cb::copy(cb::range(negated, negated + 3), cb::slice(x, 0, 1, 4)), "overlaps");
  const auto pairs = thrust::make_zip_iterator(y.begin(), x.rbegin());
  CHECK_REFUSED(cb::copy(cb::range(pairs, pairs + 4), cb::zip(cb::discard, x)), "overlaps");
  CHECK(std::vector<int>(x.begin(), x.end()) == std::vector{1, 2, 3, 4});

  cb::copy(cb::range(x.rbegin(), x.rbegin() + 2), cb::slice(x, 0, 0, 2));
  cb::copy(cb::range(negated, negated + 4), x);
  CHECK(std::vector<int>(x.begin(), x.end()) == std::vector{-4, -3, -3, -4});
}
