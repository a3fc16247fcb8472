// Segments of a matrix's rows, and the sparse products that they make.
#include <cb/segments.cuh>

#include <thrust/device_vector.h>

#include "support/any_layout.cuh"
#include "support/offsets.cuh"
#include "support/scans.cuh"

using namespace testing;
TEST_SUITE_BEGIN("row_segments");

namespace {

constexpr int scale = cb::on_gpu ? 40 : 1;

/// Calls `store(s, i, j, result)` for row i of x, in segment s.
template <bool Exclusive = false, class X, class Reducer, class Store>
void scan_columns(const X& x, const mirrored<int>& offsets, const Reducer& reducer,
                  const Store& store) {
  for_each_point(coords<2>{offsets.host.size() - 1, x.extent(1)}, [&](const auto& at) {
    const index_t first = offsets.host(at[0]);
    scan_by_hand<Exclusive>(
        offsets.host(at[0] + 1) - first, reducer, [&](index_t i) { return x(first + i, at[1]); },
        [&](index_t i, const auto& result) { store(at[0], first + i, at[1], result); });
  });
}

coords<2> any_rows(trial& t) {
  const index_t columns = t.pick({1, 3, 8, 20, 133, 256});
  return {t.roll(0, 12000 * scale / (columns + 4)), columns};
}

/// An empty segment keeps what `out` had, unless the reducer has a result for it.
template <class T, class Out, class Reducer>
bool reduces_right(auto via, const mirrored<T, 2>& x, const mirrored<int>& offsets,
                   const mirrored<Out, 2>& out, const Reducer& reducer) {
  cb::reduce_segments(via, x.device, offsets.device, out.device, reducer);
  if constexpr (cb::detail::reduces_nothing<Reducer, T>)
    for_each_point(out.host.shape(), [&](const auto& at) {
      out.host[at] = convert<Out>(reducer.template empty<T>());
    });
  scan_columns(x.host, offsets, reducer,
               [&](index_t s, index_t /*i*/, index_t j, const auto& result) {
                 out.host(s, j) = convert<Out>(result);
               });
  return out.matches();
}

}  // namespace

TEST_CASE("each column of each segment is reduced, in any layout") {
  for_each_trial("reduce_segments", cb::reduce_segments_strategies, [](auto via, trial& t) {
    const auto x = t.input<std::int16_t>(any_rows(t));
    const auto offsets = ragged_offsets(t, x.host.extent(0));
    const auto out = t.output<int>(x.host.shape().with(0, offsets.host.size() - 1));
    return reduces_right(via, x, offsets, out, cb::sum);
  });
}

TEST_CASE("rows keep their order and their indices, and an empty segment may be left alone") {
  for_each_trial("reduce_segments", only_best, [](auto via, trial& t) {
    const auto x = t.input<int>(any_rows(t), [&] { return t.roll(0, 999); });
    const auto offsets = ragged_offsets(t, x.host.extent(0));
    const auto shape = x.host.shape().with(0, offsets.host.size() - 1);
    const auto places = t.output<int>(shape);
    cb::reduce_segments(via, x.device, offsets.device, cb::zip(cb::discard, places.device),
                        cb::argmax);
    scan_columns(x.host, offsets, cb::argmax,
                 [&](index_t s, index_t /*i*/, index_t j, const auto& found) {
                   places.host(s, j) = static_cast<int>(found.index);
                 });

    const auto maps = t.input<affine>(x.host.shape(), [&] { return affine::random(t); });
    const mirrored<affine, 2> composed({shape});
    return places.matches() &&
           reduces_right(via, maps, offsets, composed, cb::fold(affine{1, 0}, compose{}));
  });
}

TEST_CASE("each column of each segment is scanned, in place too") {
  for_each_trial("scan_segments", cb::scan_segments_strategies, [](auto via, trial& t) {
    const auto x = t.input<int>(any_rows(t));
    const auto offsets = ragged_offsets(t, x.host.extent(0));
    const auto out = t.output<int>(x.host.shape());
    cb::scan_segments(via, x.device, offsets.device, out.device, cb::exclusive(cb::sum));
    scan_columns<true>(x.host, offsets, cb::sum,
                       [&](index_t /*s*/, index_t i, index_t j, auto result) {
                         out.host(i, j) = static_cast<int>(result);
                       });
    CHECK(out.matches());

    cb::scan_segments(via, out.device, offsets.device, out.device, cb::max);
    scan_columns(out.host, offsets, cb::max,
                 [&](index_t /*s*/, index_t i, index_t j, int result) { out.host(i, j) = result; });
    return out.matches();
  });
}

TEST_CASE("pieces that lie past the last segment read no offset beyond it") {
  const mirrored<int, 2> x(dense(2000, 4), [] { return 1; }), out(dense(2000, 4));
  const thrust::device_vector<int> offsets{0, 2};  // with no guard band to hide a read
  cb::scan_segments(kernels_best, x.device, offsets, out.device, cb::sum);
  for_each_point(coords<2>{2, 4},
                 [&](const auto& at) { out.host[at] = static_cast<int>(at[0]) + 1; });
  CHECK(out.matches());
}

TEST_CASE("a segment of many parts is joined in order, on several levels") {
  dice die(1);
  const int n = cb::on_gpu ? 3000000 : 9000;
  const mirrored<affine, 2> x(dense(n, 2), [&] { return affine::random(die); });
  const mirrored<int> offsets{0, 3, n / 2 - 5, n / 2, n - 1};
  const mirrored<affine, 2> totals(dense(4, 2)), scanned(dense(n, 2));
  const auto composition = cb::fold(affine{1, 0}, compose{});
  const auto seen =
      cb::explain([&] { CHECK(reduces_right(kernels_best, x, offsets, totals, composition)); });
  CHECK(std::ranges::count(seen.kernels, "join_parts", &cb::explanation::kernel::name) >= 2);

  cb::scan_segments(kernels_best, x.device, offsets.device, scanned.device, composition);
  scan_columns(x.host, offsets, composition,
               [&](index_t /*s*/, index_t i, index_t j, const affine& result) {
                 scanned.host(i, j) = result;
               });
  CHECK(scanned.matches());
}

TEST_CASE("rows that are taken and scaled make a sparse product") {
  for_each_trial("reduce_segments", only_best, [](auto via, trial& t) {
    const coords<2> shape = any_rows(t);
    const index_t n = shape[0], d = shape[1], rows = t.roll(1, 50);
    const auto matrix = t.input<float>(coords<2>{rows, d});
    const auto offsets = ragged_offsets(t, n);
    const index_t segments = offsets.host.size() - 1;
    // A bad index outside all segments is never used.
    const mirrored<int> columns(dense(n), [&, i = 0]() mutable {
      return i++ < offsets.host(0) ? -1 : t.roll(0, rows - 1);
    });
    const mirrored<float> values(dense(n), [&] { return t.roll(-2, 2); });
    const auto out = t.output<float>(coords<2>{segments, d});
    cb::reduce_segments(via,
                        cb::take(matrix.device, 0, columns.device) * cb::view(values.device, n, 1),
                        offsets.device, out.device, cb::sum);
    for_each_point(out.host.shape(), [&](const auto& at) {
      out.host[at] = 0;
      for (index_t i = offsets.host(at[0]); i < offsets.host(at[0] + 1); ++i)
        out.host[at] += matrix.host(columns.host(i), at[1]) * values.host(i);
    });
    return out.matches();
  });
}

TEST_CASE("what is taken, and what stands beside it, may each have one value for a row or many") {
  for_each_trial("reduce_segments", only_best, [](auto via, trial& t) {
    const index_t n = t.roll(1, 400 * scale), d = 8, rows = t.roll(1, 50);
    const mirrored<int, 2> matrix(dense(rows, d), [&] { return t.roll(-9, 9); }),
        beside(dense(n, d), [&] { return t.roll(-9, 9); });
    const mirrored<int> picks(dense(n), [&] { return t.roll(0, rows - 1); });
    const auto offsets = ragged_offsets(t, n);
    const mirrored<int, 2> out(dense(offsets.host.size() - 1, d));
    const index_t along_taken = t.roll(0, 1), along_beside = t.roll(0, 1);
    cb::reduce_segments(
        via,
        cb::take(cb::strided(matrix.device.data(), {rows, d}, {d, along_taken}), 0, picks.device) *
            cb::strided(beside.device.data(), {n, d}, {d, along_beside}),
        offsets.device, out.device, cb::sum);
    for_each_point(out.host.shape(), [&](const auto& at) {
      out.host[at] = 0;
      for (index_t i = offsets.host(at[0]); i < offsets.host(at[0] + 1); ++i)
        out.host[at] +=
            matrix.host(picks.host(i), at[1] * along_taken) * beside.host(i, at[1] * along_beside);
    });
    return out.matches();
  });
}

TEST_CASE("a take may have a fill, or be one of columns") {
  const auto numbers = cb::reshaped(cb::iota(3 * 8), 3, 8);
  const mirrored<int> offsets{0, 2, 3}, picks{2, 7, 0}, backwards{7, 6, 5, 4, 3, 2, 1, 0};
  mirrored<int, 2> out(dense(2, 8));
  for_each_runnable(only_best, [&](auto via) {
    cb::reduce_segments(via, cb::take(numbers, 0, picks.device, 100), offsets.device, out.device,
                        cb::sum);
    CHECK(out.values() ==
          std::vector{116, 117, 118, 119, 120, 121, 122, 123, 0, 1, 2, 3, 4, 5, 6, 7});
    cb::reduce_segments(via, cb::take(numbers, 1, backwards.device), offsets.device, out.device,
                        cb::sum);
    CHECK(out.values() ==
          std::vector{22, 20, 18, 16, 14, 12, 10, 8, 23, 22, 21, 20, 19, 18, 17, 16});
  });
}

TEST_CASE("a long sum of floats doesn't drift") {
  const int n = cb::on_gpu ? 1 << 24 : 1 << 17;
  const mirrored<int> offsets{0, n};
  const mirrored<float> tenth{0.1F};
  mirrored<float, 2> out(dense(1, 1));
  for_each_runnable(only_best, [&](auto via) {
    cb::reduce_segments(via, cb::strided(tenth.device.data(), {n, 1}, {0, 0}), offsets.device,
                        out.device, cb::sum);
    CHECK(out.values()[0] == doctest::Approx(n * 0.1).epsilon(1e-5));
  });
}

TEST_CASE("bad offsets, indices and shapes are argument errors") {
  const mirrored<int, 2> x(dense(300, 8)), narrow(dense(3, 7));
  mirrored<int, 2> out(dense(3, 8)), scanned(dense(300, 8));
  const mirrored<int> good{0, 1, 2, 300};
  for_each_runnable(cb::scan_segments_strategies, [&](auto via) {
    for (const auto& offsets : {mirrored<int>{0, 300, 5, 290}, mirrored<int>{-1, 4, 5, 301}}) {
      CHECK_THROWS_AS(cb::reduce_segments(via, x.device, offsets.device, out.device, cb::sum),
                      cb::argument_error);
      CHECK_THROWS_AS(cb::scan_segments(via, x.device, offsets.device, scanned.device, cb::sum),
                      cb::argument_error);
      CHECK((out.guards_hold() && scanned.guards_hold()));
    }
    CHECK_THROWS_WITH_AS(cb::reduce_segments(via, cb::take(x.device, 0, cb::iota(300) + 1),
                                             good.device, out.device, cb::sum),
                         doctest::Contains("take has the index 300"), cb::argument_error);
  });
  CHECK_THROWS_WITH_AS(cb::reduce_segments(x.device, good.device, narrow.device, cb::sum),
                       "cb::reduce_segments: x is 300x8 but out is 3x7", cb::argument_error);
}

TEST_SUITE_END();
