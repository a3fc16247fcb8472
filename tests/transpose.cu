#include <cb/cublas.cuh>
#include <cb/transpose.cuh>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("transpose");

namespace {

template <class T>
bool transposes(auto via, const layout<3>& from, const layout<3>& to) {
  dice die(from.shape.product());
  const mirrored<T, 3> in(from, [&] { return die.roll(0, 1 << 23); }), out(to);
  try {
    cb::transpose(via, in.device, out.device);
  } catch (const cb::unsupported_error&) {
    const bool may_refuse =
        (is_one_of(via, cb::via::cublas) && !(suits_blas(in.device) && suits_blas(out.device))) ||
        (is_one_of(via, cb::via::vectorized) && sizeof(T) > 32);
    return may_refuse && out.matches();
  }
  for_each_point(from.shape, [&](const auto& at) { out.host(at[0], at[2], at[1]) = in.host[at]; });
  return out.matches();
}

template <class T>
bool transposes(auto via, index_t batches, index_t rows, index_t columns) {
  return transposes<T>(via, dense(batches, rows, columns), dense(batches, columns, rows));
}

}  // namespace

TEST_CASE("transpose is exact for any shape, pitch and alignment") {
  for_each_runnable(cb::transpose_strategies, [](auto via) {
    CHECK(transposes<float>(via, 1, 0, 5));
    CHECK(transposes<float>(via, 2, 124, 188));
    for (int seed = 0; seed < 30; ++seed) {
      CAPTURE(seed);
      dice die(seed);
      const index_t batches = die.roll(1, 2), rows = die.pick({1, 3, 33, 64, 65, 120}),
                    columns = die.pick({1, 2, 31, 60, 64, 129});
      REQUIRE(transposes<float>(via, layout<3>::random(die, {batches, rows, columns}),
                                layout<3>::random(die, {batches, columns, rows})));
    }
  });
}

TEST_CASE_TEMPLATE("transpose takes elements of any size", T, std::uint8_t, std::uint16_t, double,
                   record<3>, record<96>) {
  for_each_runnable(std::tuple{cb::via::padded, cb::via::best}, [](auto via) {
    const cb::explanation seen = cb::explain([&] {
      CHECK(transposes<T>(via, 2, 37, 70));
      if (sizeof(T) > 16) return;
      CHECK(transposes<T>(via, 1, 496, 240));
      CHECK(transposes<T>(via, 1, 496, 112));
      CHECK(transposes<T>(via, 2, 64, 240));
      CHECK(transposes<T>(via, 1, 3, 5000));
      CHECK(transposes<T>(via, 1, 5000, 3));
    });
    if (!picks_kernels(via)) return;
    CHECK(ran(seen, sizeof(T) > 32 ? "copy_rows_vectorized" : "copy_boxes"));
    if (sizeof(T) <= 8) CHECK(ran(seen, "transpose_vectorized"));
    if (sizeof(T) == 1)
      for (const char* const tile : {"256x256", "128x128"})
        CHECK(ran(seen, "transpose_vectorized", tile));
  });
}

TEST_CASE("transpose takes huge elements, and more blocks than CUDA allows in y or z") {
  const auto seen = cb::explain([] { CHECK(transposes<record<10000>>(kernels_best, 1, 3, 5)); });
  CHECK(!ran(seen, "copy_rows_vectorized"));  // whose stack would take much of a GPU's memory
  CHECK(transposes<float>(cb::via::naive.threads(1), 1, 70000, 1));
  CHECK(transposes<float>(cb::via::naive.threads(1), 70000, 1, 1));
  CHECK(transposes<float>(cb::via::tiled.threads(48), 1, 40, 50));
}

TEST_CASE("transpose computes an expression on the way") {
  for_each_runnable(only_best, [](auto via) {
    dice die(4);
    const mirrored<std::uint8_t, 2> in(dense(64, 128), [&] { return die.roll(0, 255); });
    const mirrored<float, 2> out(dense(128, 64));
    cb::transpose(via, in.device * 0.5F, out.device);
    for_each_point(in.host.shape(),
                   [&](const auto& at) { out.host(at[1], at[0]) = 0.5F * float(in.host[at]); });
    CHECK(out.matches());
  });
}

TEST_CASE_TEMPLATE("transpose_in_place swaps each pair once", T, std::uint8_t, std::uint16_t, float,
                   record<3>, double) {
  for_each_runnable(cb::transpose_in_place_strategies, [](auto via) {
    const cb::explanation seen = cb::explain([&] {
      for (const index_t side : {0, 1, 5, 64, 65, 128, 190, 260}) {
        CAPTURE(side);
        dice die(side);
        const coords<3> shape{side < 100 ? 2 : 1, side, side};
        for (const layout<3>& where : {layout<3>{shape}, layout<3>::random(die, shape)}) {
          const mirrored<T, 3> a(where, [&] { return die.roll(0, 1 << 23); });
          cb::transpose_in_place(via, a.device);
          for_each_point(shape, [&](const auto& at) {
            if (at[1] < at[2]) std::swap(a.host[at], a.host(at[0], at[2], at[1]));
          });
          REQUIRE(a.matches());
        }
      }
    });
    if (!picks_kernels(via)) return;
    CHECK(ran(seen, "swap_elements"));
    CHECK(ran(seen, "swap_tiles", sizeof(T) <= 4 ? "64x64" : "32x32"));
    if (sizeof(T) <= 2) CHECK(ran(seen, "swap_tiles", "128x128"));
  });
}

TEST_CASE("permute is exact at rank 6") {
  for_each_runnable(only_best, [](auto via) {
    for (int seed = 0; seed < 60; ++seed) {
      CAPTURE(seed);
      dice die(seed);
      coords<6> shape{}, permuted{};
      for (index_t& extent : shape.values) extent = die.roll(1, 3);
      for (int twice = 0; twice < 2; ++twice)
        shape[static_cast<int>(die.roll(0, 5))] = seed % 8 == 0 ? 64 : die.roll(4, 20);
      const auto p = die.permutation<6>();
      for (int axis = 0; axis < 6; ++axis) permuted[axis] = shape[static_cast<int>(p[axis])];
      const auto lay_out = [&](const coords<6>& extents) {
        return seed % 2 == 0 ? layout<6>{extents} : layout<6>::random(die, extents);
      };
      const mirrored<int, 6> in(lay_out(shape), [&] { return die.roll(0, 1 << 30); }),
          out(lay_out(permuted));
      cb::permute(via, in.device, out.device, {p[0], p[1], p[2], p[3], p[4], p[5]});
      for_each_point(shape, [&](const auto& at) {
        coords<6> to{};
        for (int axis = 0; axis < 6; ++axis) to[axis] = at[static_cast<int>(p[axis])];
        out.host[to] = in.host[at];
      });
      REQUIRE(out.matches());
    }
  });
}

TEST_CASE("bad transposes are refused before any write") {
  const mirrored<float, 3> a(dense(1, 3, 4)), b(dense(1, 3, 4)), square(dense(1, 4, 4));
  CHECK_THROWS_WITH_AS(cb::transpose(a.device, b.device),
                       "cb::transpose: in is 1x3x4, so out must be 1x4x3, but it is 1x3x4",
                       cb::argument_error);
  CHECK_THROWS_AS(cb::transpose(square.device, square.device), cb::argument_error);
  CHECK_THROWS_AS(cb::transpose_in_place(a.device), cb::argument_error);
  CHECK_THROWS_AS(cb::permute(a.device, b.device, {0, 2, 1}), cb::argument_error);
  CHECK_THROWS_AS(cb::permute(a.device, b.device, {0, 1, 3}), cb::argument_error);
  CHECK(b.matches());
}
