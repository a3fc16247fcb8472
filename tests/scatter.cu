#include <cb/scatter.cuh>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("scatter");

namespace {

/// Row i is all i + 1, so a row that is part of two shows. Many rows have each index.
template <class T>
void check_whole_rows(auto via, const char* kernel, index_t n, index_t rows, index_t width) {
  INFO(n, " rows of ", width, " into ", rows);
  dice die(width);
  const mirrored<int> indices(dense(n), [&] { return die.roll(-1, rows - 2); });
  const mirrored<T, 2> values(dense(n, width), [&, e = 0]() mutable { return e++ / width + 1; });
  mirrored<T, 2> out(dense(rows, width), [] { return 0; });
  const auto seen =
      cb::explain([&] { cb::scatter(via, values.device, indices.device, out.device); });
  if (picks_kernels(via)) CHECK(ran(seen, kernel));
  CHECK(out.guards_hold());

  std::vector<bool> is_named(rows), has_a_winner(rows);
  for (index_t i = 0; i < n; ++i) {
    const int row = indices.host(i);
    if (row < 0) continue;
    is_named[row] = true;
    if (std::equal(&out.host(row, 0), &out.host(row, 0) + width, &values.host(i, 0)))
      has_a_winner[row] = true;
  }
  CHECK(has_a_winner == is_named);
  CHECK(out.host(rows - 1, width - 1) == T(0));
}

}  // namespace

TEST_CASE("of equal indices, one wins, whole") {
  for_each_runnable(cb::scatter_strategies, [](auto via) {
    constexpr index_t n = cb::on_gpu ? 30000 : 600;
    check_whole_rows<std::int16_t>(via, "scatter_words", n, 50, 1);
    check_whole_rows<std::int16_t>(via, "store_owned_rows", n, 50, 37);
    check_whole_rows<std::int16_t>(via, "store_owned_rows", n, 9, 128);
    check_whole_rows<record<3>>(via, "store_owned_rows", n, 9, 1);
  });
}

TEST_CASE("scatter takes expressions, scalars, zips, and rows of several axes") {
  for_each_runnable(only_best, [](auto via) {
    const mirrored<std::uint8_t> indices{2, 0};
    mirrored<int, 3> out(dense(3, 2, 2), [] { return 9; });
    cb::scatter(via, cb::reshaped(cb::iota(8), 2, 2, 2), indices.device, out.device);
    CHECK(out.values() == std::vector{4, 5, 6, 7, 9, 9, 9, 9, 0, 1, 2, 3});

    mirrored<int> first{9, 9, 9}, second{9, 9, 9};
    cb::scatter(via, cuda::std::tuple{1, 2}, indices.device, cb::zip(first.device, second.device));
    CHECK(first.values() == std::vector{1, 9, 1});
    CHECK(second.values() == std::vector{2, 9, 2});
  });
}

TEST_CASE("scatter refuses bad indices and shapes") {
  mirrored<int> out{9, 9, 9};
  const mirrored<int> values{1, 2}, skipping{1, -1};
  for_each_runnable(cb::scatter_strategies, [&](auto via) {
    for (const int bad : {3, -2}) {
      const mirrored<int> indices{0, bad};
      CHECK_THROWS_AS(cb::scatter(via, values.device, indices.device, out.device),
                      cb::argument_error);
      CHECK(out.guards_hold());
    }
    // The value that isn't stored has a bad index of its own.
    cb::scatter(via, cb::take(values.device, 0, skipping.device), skipping.device, out.device);
    CHECK(out.values()[1] == 2);
  });
  const auto first = [](const mirrored<int>& x, index_t n) { return cb::slice(x.device, 0, 0, n); };
  cb::scatter(first(values, 0), first(skipping, 0), out.device);
  CHECK_THROWS_AS(cb::scatter(values.device, skipping.device, first(out, 0)), cb::argument_error);
  CHECK_THROWS_AS(cb::scatter(first(values, 1), skipping.device, out.device), cb::argument_error);
  CHECK_THROWS_AS(cb::scatter(first(out, 2), skipping.device, out.device), cb::argument_error);
}
