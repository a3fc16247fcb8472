#include <cb/filter.cuh>
#include <cb/memory.cuh>

#include "support/scans.cuh"

using namespace testing;
TEST_SUITE_BEGIN("filter");

namespace {

struct is_below {
  int limit;
  __host__ __device__ bool operator()(int x) const { return x < limit; }
};

/// Keeps rows of x, as far as `out` has room, and returns how many were chosen.
template <class T, class Out>
index_t keep_by_hand(const mirrored<T, 2>& x, const mirrored<bool>& mask,
                     const mirrored<Out, 2>& out) {
  index_t count = 0;
  for (index_t i = 0; i < mask.host.size(); ++i) {
    if (!mask.host(i)) continue;
    for (index_t j = 0; j < x.host.extent(1) && count < out.host.extent(0); ++j)
      out.host(count, j) = x.host(i, j);
    ++count;
  }
  return count;
}

}  // namespace

TEST_CASE("a predicate keeps any share, in order, and what doesn't fit is still counted") {
  for_each_runnable(cb::copy_if_strategies, [](auto via) {
    const index_t largest = cb::emulated(via) || is_one_of(via, cb::via::naive) ? 17001
                            : cb::on_gpu                                        ? 9000001
                                                                                : 140001;
    for (const index_t n : std::initializer_list<index_t>{0, 1, 33, 1024, 8192, largest}) {
      dice die(n);
      const mirrored<int> x(layout<1>::random(die, {n}), [&] { return die.roll(0, 99); });
      for (const int share : {0, 3, 50, 100}) {
        INFO(n, " elements, ", share, "%");
        const mirrored<int> out(dense(share == 50 ? n / 4 : n));
        index_t count = 0;
        for (index_t i = 0; i < n; ++i)
          if (x.host(i) < share && ++count <= out.host.size()) out.host(count - 1) = x.host(i);
        REQUIRE(cb::copy_if(via, x.device, out.device, is_below{share}) == count);
        REQUIRE(out.matches());
      }
    }
  });
}

TEST_CASE_TEMPLATE("narrow elements are stored in words, wherever they start", T, std::uint8_t,
                   short) {
  constexpr index_t n = 9000;
  for (index_t shift = 0; shift < 4; ++shift) {
    dice die(shift);
    const mirrored<T> x(dense(n), [&] { return die.roll(0, 99); }), out(dense(n));
    const auto from = cb::slice(x.device, 0, 3 - shift, n);
    index_t end = shift;
    for (index_t i = 3 - shift; i < n; ++i)
      if (x.host(i) < 70) out.host(end++) = x.host(i);
    CHECK(cb::copy_if(kernels_best, from, from < 70, cb::slice(out.device, 0, shift, n)) ==
          end - shift);
    CHECK(out.matches());
  }
}

TEST_CASE("an output with gaps is filled no further than it reaches") {
  const mirrored<int> x(dense(100), [i = 0]() mutable { return i++; }), out(layout<1>{{5}, {2}});
  for (index_t i = 0; i < 5; ++i) out.host(i) = static_cast<int>(i);
  CHECK(cb::copy_if(kernels_best, x.device, out.device, is_below{50}) == 50);
  CHECK(out.matches());
}

TEST_CASE("a mask keeps rows, of any width and layout") {
  for_each_runnable(only_best, [](auto via) {
    for (const index_t width : {0, 1, 3, 8, 130}) {
      dice die(width);
      const mirrored<short, 2> x(layout<2>::random(die, {150, width}),
                                 [&] { return die.roll(0, 999); });
      const mirrored<bool> mask(dense(150), [&] { return die.one_in(2); });
      const mirrored<int, 2> out(layout<2>::random(die, {die.pick({20, 150}), width}));
      REQUIRE(cb::copy_if(via, x.device, mask.device, out.device) == keep_by_hand(x, mask, out));
      REQUIRE(out.matches());
    }
  });
}

TEST_CASE("wide elements climb the look-back's tree, or do without it") {
  constexpr index_t n = 21000;  // tiles enough to read a parent
  dice die(1);
  const mirrored<record<40>, 2> x(dense(n, 1), [&] { return die.roll(0, 999); });
  const mirrored<bool> mask(dense(n), [&] { return !die.one_in(3); });
  mirrored<record<40>, 2> out(dense(n, 1));
  const index_t count = keep_by_hand(x, mask, out);
  cb::arena enough(1 << 16), none(0);
  for (cb::arena* scratch : {&enough, &none}) {
    out.wipe_device();
    CHECK(cb::copy_if(kernels_best.scratch_from(*scratch), x.device, mask.device, out.device) ==
          count);
    CHECK(out.matches());
  }
}

TEST_CASE("a comparison chooses positions, and the count may stay on the device") {
  const mirrored<float> x{5, not_a_number, 7, 1};
  mirrored<int> places(dense(2)), count{9};
  cb::copy_if_into(cb::iota(4), x.device > 2, places.device, count.device);
  CHECK(places.values() == std::vector{0, 2});
  CHECK(count.values()[0] == 2);
  cb::copy_if_into(cb::iota(0), cb::slice(x.device, 0, 0, 0) > 2, places.device, count.device);
  CHECK(count.values()[0] == 0);
}

TEST_CASE("a mask may read x itself, or its neighbours") {
  const mirrored<int, 2> x(dense(2, 3000), [i = 0]() mutable { return i++; });
  const auto top = cb::slice(x.device, 0, 0, 1), bottom = cb::slice(x.device, 0, 1, 2);
  mirrored<int> out(dense(2));
  CHECK(cb::copy_if(kernels_best, bottom, 3002 > bottom, out.device) == 2);
  CHECK(out.values() == std::vector{3000, 3001});
  CHECK(cb::copy_if(kernels_best, top, 3002 > bottom, out.device) == 2);
  CHECK(out.values() == std::vector{0, 1});
}

TEST_CASE("shapes that don't fit, and overlaps, are errors") {
  const mirrored<short, 2> x(dense(4, 2));
  const mirrored<bool> mask{true, true, true};
  const mirrored<int, 2> out(dense(4, 3));
  CHECK_THROWS_WITH_AS(cb::copy_if(x.device, mask.device, out.device),
                       "cb::copy_if: x is 4x2 but mask is 3", cb::argument_error);
  CHECK_THROWS_WITH_AS(cb::copy_if(cb::slice(x.device, 0, 0, 3), mask.device, out.device),
                       "cb::copy_if: x is 3x2 but out is 4x3", cb::argument_error);
  const auto row = cb::select(out.device, 0, 0);
  CHECK_THROWS_AS(cb::copy_if(row, row, is_below{1}), cb::argument_error);
  CHECK(out.matches());
}

#if CB_CUDA
TEST_CASE("filters run on many streams at once, and replay from a graph") {
  constexpr index_t n = 3000000;
  const mirrored<float> x(dense(n), [i = 0]() mutable { return i++ % 4; });
  const mirrored<int, 2> out(dense(streams, n / 4));
  mirrored<int> counts(dense(streams));
  on_many_streams([&](auto via, index_t row) {
    cb::copy_if_into(via, cb::iota(n), x.device > 2, cb::select(out.device, 0, row),
                     cb::slice(counts.device, 0, row, row + 1));
  });
  for_each_point(out.host.shape(),
                 [&](const auto& at) { out.host[at] = static_cast<int>(4 * at[1] + 3); });
  CHECK(out.matches());
  CHECK(counts.values() == std::vector<int>(streams, n / 4));
}
#endif
