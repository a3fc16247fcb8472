// Scatters whose keys are skewed, sparse or many, and whose sums are long.
#include <cb/histogram.cuh>
#include <cb/memory.cuh>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("scatter_reduce");

namespace {

/// One key for all, a few common ones among rare ones, sorted keys, or even ones.
mirrored<int> keys_of_kind(dice& die, int kind, index_t n, index_t rows) {
  return {dense(n), [&, i = index_t{0}]() mutable {
            if (kind == 0) return rows / 2;
            if (kind == 1 && !die.one_in(4)) return die.roll(0, 3) * (rows - 1) / 3;
            return kind == 2 ? i++ * rows / n : die.roll(-1, rows - 1);
          }};
}

/// By every kind of keys. Values are whole numbers, so any order gives the same bits.
template <class T, class Op>
void check_keys(auto via, const char* kernel, index_t n, index_t rows, index_t columns,
                const Op& op) {
  for (int kind = 0; kind < 4; ++kind) {
    INFO(n, " by ", columns, " into ", rows, " rows, with keys of kind ", kind);
    dice die(kind);
    const auto any = [&] { return die.roll(0, 99); };
    const mirrored<T, 2> values(dense(n, columns), any), out(dense(rows, columns), any);
    const mirrored<int> keys = keys_of_kind(die, kind, n, rows);
    const auto seen =
        cb::explain([&] { cb::scatter_reduce(via, values.device, keys.device, out.device, op); });
    if (picks_kernels(via) && kernel != nullptr) CHECK(ran(seen, kernel));
    for_each_point(values.host.shape(), [&](const auto& at) {
      if (const int key = keys.host(at[0]); key >= 0)
        out.host(key, at[1]) = convert<T>(op(out.host(key, at[1]), values.host[at]));
    });
    CHECK(out.matches());
  }
}

}  // namespace

TEST_CASE("each of best's kernels takes any spread of keys") {
  for_each_runnable(only_best, [](auto via) {
    const index_t crowded = cb::on_gpu ? 4000 : 1100;  // so many that lanes share a copy of a bin
    check_keys<float>(via, "scatter_replicated", 17 * crowded, crowded, 1, cb::plus{});
    check_keys<float>(via, "scatter_replicated", 17 * crowded, crowded, 3, cb::plus{});
    check_keys<float>(via, "scatter_aggregated", 3000, 1000, 3, cb::plus{});
    check_keys<float>(via, "scatter_aggregated", 500, 100000, 1, cb::plus{});
    check_keys<float>(via, "scatter_aggregated", 30, 1000, 300, cb::plus{});
    check_keys<double>(via, "scatter_aggregated", 3000, 1000, 1, cb::maximum{});
    check_keys<float>(via, "count_keys", 2100, 1000, 67, cb::plus{});
    check_keys<record<3>>(via, "count_keys", 34000, 5, 1, cb::plus{});
    check_keys<record<3>>(via, "count_keys", 100, 20000, 5, cb::plus{});
  });
}

TEST_CASE("a mean, and the members of together, go by atomics") {
  constexpr index_t n = 600, rows = 4;
  const mirrored<float, 2> values(dense(n, 2), [i = 0]() mutable { return i++; });
  const mirrored<int> keys(dense(n), [i = 0]() mutable { return i++ % rows - 1; });
  mirrored<float, 2> means(dense(rows, 2)), greatest(dense(rows, 2), [] { return -5; });
  const auto seen = cb::explain([&] {
    cb::scatter_reduce(kernels_best, values.device, keys.device,
                       cb::zip(means.device, greatest.device), cb::together(cb::mean, cb::max));
  });
  CHECK(!ran(seen, "count_keys"));
  // Key k has the rows k + 1, k + 5, ..., and the last has none.
  const std::vector<float> found = means.values();
  CHECK(std::vector(found.begin(), found.begin() + 6) ==
        std::vector<float>{598, 599, 600, 601, 602, 603});
  CHECK(std::isnan(found[7]));
  CHECK(greatest.values() == std::vector<float>{1194, 1195, 1196, 1197, 1198, 1199, -5, -5});
}

TEST_CASE("small terms aren't lost beside a large output") {
  const mirrored<int> key{1};
  const auto keys = cb::strided(key.device, {1000}, {0});
  const auto check = [&]<class T>(auto via, T large, T right, index_t rows) {
    const mirrored<T> ones(dense(1000), [] { return 1; });
    mirrored<T> out(dense(rows), [&] { return large; });
    cb::scatter_reduce(via, ones.device, keys, out.device, cb::plus{});
    out.host(1) = right;
    CHECK(out.matches());
  };
  for_each_runnable(cb::scatter_reduce_strategies, [&](auto via) {
    for (const index_t rows : {2, 3000}) {
      check(via, 1e8F, 100001000.0F, rows);
      check(via, 0x1p55, 0x1p55 + 1000, rows);
    }
    // Shared memory would hold these bins as floats, but their sums are doubles.
    const index_t rows = cb::detail::bins_that_fit<cb::detail::private_bin<float>>();
    if (is_one_of(via, cb::via::shared_atomic)) {
      CHECK_THROWS_AS(check(via, 1e8F, 100001000.0F, rows), cb::unsupported_error);
    } else {
      check(via, 1e8F, 100001000.0F, rows);
    }
  });
}

TEST_CASE("with no scratch, a scatter is as exact, or is refused") {
  cb::arena empty(0);
  for_each_runnable(only_best, [&](auto with_scratch) {
    const auto via = with_scratch.scratch_from(empty);
    check_keys<int>(via, "scatter_atomic", 300, 20, 3, cb::commutative(exclusive_or{}));
    const char* const search = cb::on_gpu ? "search_for_values" : nullptr;  // else a plain loop
    check_keys<float>(via, search, 300, 20, 3, cb::plus{});
    check_keys<record<3>>(via, search, 300, 20, 1, cb::plus{});

    const mirrored<float> tenth{0.1F};
    const auto scatter_tenths = [&](index_t n, const mirrored<float>& out) {
      cb::scatter_reduce(via, cb::strided(tenth.device, {n}, {0}), cb::iota(n) * 0, out.device,
                         cb::plus{});
    };
    mirrored<float> total{1e6F};
    scatter_tenths(200000, total);
    CHECK(total.values()[0] == doctest::Approx(1020000).epsilon(1e-6));

    const mirrored<float> many(dense(1 << 15), [] { return 1; });
    CHECK_THROWS_AS(scatter_tenths(1 << 20, many), cb::cuda_error);
    CHECK(many.matches());
  });
}

TEST_CASE("via::reproducible keeps each key's values in order, so nothing need commute") {
  for (int kind = 0; kind < 4; ++kind) {
    dice die(kind);
    const index_t n = kind % 2 == 0 ? 700 : 70000, rows = die.pick({1, 40, 5000}),
                  columns = 1 + kind / 2;
    const auto any = [&] { return affine::random(die); };
    const mirrored<affine, 2> values(dense(n, columns), any), updated(dense(rows, columns), any),
        folded(dense(rows, columns));
    const mirrored<int> keys = keys_of_kind(die, kind, n, rows);
    cb::scatter_reduce(cb::via::reproducible, values.device, keys.device, updated.device,
                       compose{});
    cb::scatter_reduce(cb::via::reproducible, values.device, keys.device, folded.device,
                       cb::fold(affine{1, 0}, compose{}));
    for_each_point(folded.host.shape(), [&](const auto& at) { folded.host[at] = {1, 0}; });
    for_each_point(values.host.shape(), [&](const auto& at) {
      if (keys.host(at[0]) < 0) return;
      for (const auto& out : {updated.host, folded.host})
        out(keys.host(at[0]), at[1]) = compose{}(out(keys.host(at[0]), at[1]), values.host[at]);
    });
    CHECK(updated.matches());
    CHECK(folded.matches());
  }
}

TEST_CASE("via::reproducible gives a sum of floats the same bits in every run") {
  dice die(1);
  const mirrored<float> values(dense(200000), [&] { return die.real(); });
  const mirrored<int> keys = keys_of_kind(die, 1, values.host.size(), 300);
  mirrored<float> first(dense(300)), again(dense(300));
  cb::scatter_reduce(cb::via::reproducible, values.device, keys.device, first.device, cb::sum);
  for (int run = 0; run < 3; ++run) {
    cb::scatter_reduce(cb::via::reproducible, values.device, keys.device, again.device, cb::sum);
    CHECK(again.values() == first.values());
  }
}
