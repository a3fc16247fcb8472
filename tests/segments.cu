#include <cb/memory.cuh>
#include <cb/segments.cuh>

#include "support/scans.cuh"

using namespace testing;
TEST_SUITE_BEGIN("segments");

namespace {

/// So many segments, with lengths from `next_length(die)`.
struct segments {
  dice die;
  mirrored<int> offsets;
  index_t n;
  mirrored<int> x;

  /// Some elements come before the first segment, and some after the last.
  template <class Next>
  segments(index_t count, Next next_length)
      : die(count),
        offsets(dense(count + 1),
                [&, at = die.roll(0, 2)]() mutable {
                  return std::exchange(at, at + next_length(die));
                }),
        n(offsets.host(count) + die.roll(0, 2)),
        x(dense(n), [&] { return die.roll(0, 9); }) {}

  index_t count() const { return offsets.host.size() - 1; }

  /// Calls `store(s, i, result)` for element i of x, in segment s.
  template <bool Exclusive = false, class Reducer, class Store>
  void scan(const Reducer& reducer, Store store) const {
    for (index_t s = 0; s < count(); ++s) {
      const index_t first = offsets.host(s);
      scan_by_hand<Exclusive>(
          offsets.host(s + 1) - first, reducer, [&](index_t i) { return x.host(first + i); },
          [&](index_t i, auto result) { store(s, first + i, static_cast<int>(result)); });
    }
  }
};

/// With ends on the edges of tiles, and segments that span many.
template <class Test>
void for_each_mix(bool is_emulated, Test test) {
  const index_t scale = cb::on_gpu ? 100 : is_emulated ? 1 : 12;
  test(segments(1, [](dice& /*die*/) { return 0; }));
  test(segments(3, [](dice& /*die*/) { return 2; }));
  test(segments(900 * scale, [](dice& die) { return die.roll(0, 8); }));
  test(segments(9000 * scale, [](dice& die) { return die.one_in(300) ? die.roll(1, 200) : 0; }));
  test(segments(9, [](dice& die) { return die.roll(2046, 2048); }));
  test(segments(12, [&](dice& die) { return die.one_in(3) ? die.roll(0, 12000 * scale) : 1; }));
}

template <class Reducer>
void check_reduction(auto via, const segments& of, const Reducer& reducer) {
  const mirrored<int> out(dense(of.count()), [] { return -7; });
  cb::reduce_segments(via, of.x.device, of.offsets.device, out.device, reducer);
  if constexpr (cb::detail::reduces_nothing<Reducer, int>)
    std::fill_n(out.host.data(), of.count(), 0);
  of.scan(reducer, [&](index_t s, index_t /*i*/, int result) { out.host(s) = result; });
  REQUIRE(out.matches());
}

/// The segments that aren't empty become runs of keys. `room` is how many results fit.
template <class Reducer>
void check_runs(auto via, const segments& of, const Reducer& reducer, index_t room) {
  const index_t first = of.offsets.host(0), n = of.offsets.host(of.count()) - first;
  mirrored<short> keys(dense(n));
  const mirrored<int> keys_out(dense(room)), out(dense(room));
  index_t runs = 0;
  of.scan(reducer, [&](index_t s, index_t i, int result) {
    if (i == of.offsets.host(s)) ++runs;
    keys.host(i - first) = static_cast<short>(runs % 3);
    if (runs > room) return;
    keys_out.host(runs - 1) = keys.host(i - first);
    out.host(runs - 1) = result;
  });
  keys.upload();
  REQUIRE(cb::reduce_by_key(via, keys.device, cb::slice(of.x.device, 0, first, first + n),
                            keys_out.device, out.device, reducer) == runs);
  REQUIRE(keys_out.matches());
  REQUIRE(out.matches());
}

}  // namespace

TEST_CASE("segments of any lengths add up, and an empty one gives 0") {
  for_each_runnable(cb::reduce_segments_strategies, [](auto via) {
    for_each_mix(cb::emulated(via), [&](const segments& of) { check_reduction(via, of, cb::sum); });
  });
}

TEST_CASE("bytes leave room in their tile for wider totals") {
  for (const index_t longest : {2, 90, 40000}) {
    const segments of(80000 / (longest + 8) + 2, [&](dice& die) { return die.roll(0, longest); });
    const mirrored<std::uint8_t> x(dense(of.n), [&, i = 0]() mutable { return of.x.host(i++); });
    const mirrored<int> sums(dense(of.count()), [] { return 0; });
    cb::reduce_segments(kernels_best, x.device, of.offsets.device, sums.device, cb::sum);
    of.scan(cb::sum, [&](index_t s, index_t /*i*/, int result) { sums.host(s) = result; });
    CHECK(sums.matches());
  }
}

TEST_CASE("segments keep order, count their own indices, and are left alone if empty") {
  for_each_runnable(std::tuple{cb::via::naive, cb::via::best}, [](auto via) {
    for_each_mix(cb::emulated(via),
                 [&](const segments& of) { check_reduction(via, of, join<2>{}); });
  });
}

TEST_CASE("segments are scanned, and what lies outside them is left alone") {
  for_each_runnable(cb::scan_segments_strategies, [](auto via) {
    for_each_mix(cb::emulated(via), [&](const segments& of) {
      const mirrored<int> out(dense(of.n));
      cb::scan_segments(via, of.x.device, of.offsets.device, out.device, join<2>{});
      of.scan(join<2>{}, [&](index_t /*s*/, index_t i, int result) { out.host(i) = result; });
      REQUIRE(out.matches());
    });
  });
}

TEST_CASE("a segment that fills a tile exactly carries nothing into the next") {
  const auto scan = [](const segments& of) {
    const mirrored<int> out(dense(of.n));
    const cb::explanation seen = cb::explain([&] {
      cb::scan_segments(kernels_best, of.x.device, of.offsets.device, out.device, join<2>{});
    });
    of.scan(join<2>{}, [&](index_t /*s*/, index_t i, int result) { out.host(i) = result; });
    CHECK(out.matches());
    return seen;
  };
  const index_t tile =
      std::stoll(scan(segments(2, [](dice& /*die*/) { return 9000; })).kernels.back().tile);
  // Up to two elements and an offset come before the first segment.
  for (index_t length = tile - 4; length <= tile; ++length)
    scan(segments(2, [&](dice& /*die*/) { return length; }));
}

TEST_CASE("exclusive sums of segments, in place") {
  for_each_runnable(only_best, [](auto via) {
    const segments of(40, [](dice& die) { return die.roll(0, 900); });
    cb::scan_segments(via, of.x.device, of.offsets.device, of.x.device, cb::exclusive(cb::sum));
    of.scan<true>(cb::sum, [&](index_t /*s*/, index_t i, int result) { of.x.host(i) = result; });
    CHECK(of.x.matches());
  });
}

TEST_CASE("runs of equal keys are reduced and counted, whether or not they fit") {
  for_each_runnable(cb::reduce_by_key_strategies, [](auto via) {
    check_runs(via, segments(700, [](dice& die) { return die.roll(1, 9); }), cb::sum, 650);
    check_runs(via, segments(1, [](dice& /*die*/) { return 4096; }), cb::sum, 2);
  });
  for_each_runnable(only_best, [](auto via) {
    for_each_mix(cb::emulated(via),
                 [&](const segments& of) { check_runs(via, of, join<2>{}, of.count()); });
  });
}

TEST_CASE("a run keeps its first key, and NaN equals no key") {
  for_each_runnable(only_best, [](auto via) {
    const mirrored<float> keys{1, -0.0F, 0.0F, not_a_number, not_a_number};
    mirrored<float> found(dense(4));
    CHECK(cb::reduce_by_key(via, keys.device, keys.device, found.device, cb::discard, cb::max) ==
          4);
    CHECK(std::signbit(found.values()[1]));
  });
}

TEST_CASE("wide states climb the look-back's tree, or do without it") {
  const segments of(3, [](dice& die) { return die.roll(2000, 2500); });
  check_reduction(kernels_best, of, join<40>{});
  cb::arena none(0);
  check_reduction(kernels_best.scratch_from(none), of, join<40>{});
}

TEST_CASE("a sparse product, with a fill for a column out of range") {
  const mirrored<float> values{1, 2, 3, 4}, x{10, 100, 1000};
  const mirrored<int> columns{2, 0, 7, 1};
  const mirrored<std::uint64_t> offsets{0, 2, 2, 4};
  mirrored<float> y(dense(3));
  cb::reduce_segments(values.device * cb::take(x.device, 0, columns.device, 0), offsets.device,
                      y.device, cb::sum);
  CHECK(y.values() == std::vector<float>{1020, 0, 400});
}

#ifndef CB_TRACING  // segments that overlap do race
TEST_CASE("bad offsets touch nothing out of bounds") {
  for_each_runnable(std::tuple{cb::via::naive, cb::via::best}, [](auto via) {
    constexpr index_t n = 5000, count = 2500;
    dice die(6);
    const mirrored<int> x(dense(n), [] { return 1; });
    const mirrored<int> offsets(dense(count + 1), [&, at = 0]() mutable {
      return die.one_in(100) ? die.pick({INT32_MIN, -1, 0, n / 2, n + 1, INT32_MAX}) : at += 2;
    });
    mirrored<int> totals(dense(count)), sums(dense(n));
    CHECK_THROWS_AS(cb::reduce_segments(via, x.device, offsets.device, totals.device, join<2>{}),
                    cb::argument_error);
    CHECK_THROWS_AS(cb::scan_segments(via, x.device, offsets.device, sums.device, join<2>{}),
                    cb::argument_error);
    CHECK(totals.guards_hold());
    CHECK(sums.guards_hold());
  });
}
#endif

TEST_CASE("shapes that don't fit, and overlaps, are errors") {
  const mirrored<int> x{1, 2, 3}, offsets{0, 1, 3}, none(dense(0));
  CHECK_THROWS_WITH_AS(cb::reduce_segments(x.device, offsets.device, x.device, cb::sum),
                       "cb::reduce_segments: 3 offsets make 2 segments, but out is 3",
                       cb::argument_error);
  CHECK_THROWS_AS(cb::reduce_segments(x.device, none.device, none.device, cb::sum),
                  cb::argument_error);
  CHECK_THROWS_AS(cb::scan_segments(x.device, offsets.device, offsets.device, join<2>{}),
                  cb::argument_error);
  CHECK_THROWS_AS(
      cb::reduce_segments(x.device, offsets.device, cb::slice(x.device, 0, 0, 2), cb::sum),
      cb::argument_error);
  CHECK(x.matches());
}

#if CB_CUDA
TEST_CASE("segments run on many streams at once, and replay from a graph") {
  const segments of(20000, [](dice& die) { return die.one_in(5000) ? 500000 : die.roll(0, 99); });
  const mirrored<int, 2> out(dense(streams, of.count()));
  on_many_streams([&](auto via, index_t row) {
    cb::reduce_segments(via, of.x.device, of.offsets.device, cb::select(out.device, 0, row),
                        join<2>{});
  });
  of.scan(join<2>{}, [&](index_t s, index_t /*i*/, int result) {
    for (index_t row = 0; row < streams; ++row) out.host(row, s) = result;
  });
  CHECK(out.matches());
}
#endif
