#include <cb/matmul.cuh>
#include <cb/memory.cuh>

#include "support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("matmul_reduce");

namespace {

/// Depends on the order, on each value and on each index, and has a result for no elements.
struct fingerprint {
  template <class T>
  __host__ __device__ affine lift(T x, index_t index) const {
    return {static_cast<std::uint32_t>(2 * index + 3),
            static_cast<std::uint32_t>(static_cast<int>(x))};
  }
  __host__ __device__ static affine combine(affine a, affine b) { return compose{}(a, b); }
  __host__ __device__ static affine finish(affine state) { return state; }
  template <class T>
  static affine empty() {
    return {1, 0};
  }
};

/// Whether `out` holds, for each row, the reduction from left to right of `finish(sum, batch, i,
/// j)`.
template <class T, class Result, class Reducer, class Finish>
bool holds_reductions(const operands<T, float>& f, const mirrored<Result, 2>& out, Reducer reducer,
                      Finish finish) {
  f.holds_product(finish);  // which leaves the product in c, on the host
  for_each_point(out.host.shape(), [&](const auto& at) {
    auto state = reducer.lift(f.c.host(at[0], at[1], 0), 0);
    for (index_t j = 1; j < f.c.host.extent(2); ++j)
      state = reducer.combine(state, reducer.lift(f.c.host(at[0], at[1], j), j));
    out.host[at] = convert<Result>(reducer.finish(state));
  });
  return out.matches();
}

/// a, with a matrix for each of c's.
template <class T>
auto every_a(const operands<T, float>& f) {
  return cb::detail::broadcast("test", f.a.device,
                               f.a.device.shape().with(0, f.c.device.extent(0)));
}

/// Its results are the columns that `argmax` finds.
struct greatest_column : cb::detail::position_reducer<true> {
  __host__ __device__ static int finish(cb::indexed<float> best) {
    return static_cast<int>(best.index);
  }
};

/// Small whole numbers tie often.
template <class T>
void check_argmax(auto via, const operands<T, float>& f, const mirrored<int, 2>& out,
                  bool is_known = false) {
  INFO(f.text());
  cb::matmul_reduce(via, every_a(f), f.b.device, cb::zip(cb::discard, out.device), cb::argmax);
  REQUIRE((is_known ? out.matches()
                    : holds_reductions(f, out, greatest_column{}, cb::detail::no_epilogue{})));
}

template <class T>
void check_order(auto via, const operands<T, float>& f, const mirrored<affine, 2>& out,
                 bool is_known = false) {
  INFO(f.text());
  cb::matmul_reduce(via, every_a(f), f.b.device, out.device, fingerprint{}, cb::epilogue(stamp{}));
  REQUIRE((is_known ? out.matches() : holds_reductions(f, out, fingerprint{}, stamp{})));
}

template <class Result, class T, class Check>
std::set<std::string> check_plans(Check check) {
  std::set<std::string> words;
  const coords<4> wide = cb::on_gpu ? coords<4>{1, 280, 596, 128} : coords<4>{1, 20, 141, 9};
  for (const coords<4>& size : {wide, {2, 9, 12, cb::on_gpu ? 1100 : 180}}) {
    const operands<T, float> f(size);
    mirrored<Result, 2> out(dense(size[0], size[1]));
    words.merge(for_each_plan([&](std::size_t number) {
      out.wipe_device();
      check(f, out, number > 0);
    }));
  }
  return words;
}

}  // namespace

TEST_CASE("rows are reduced in order, after the epilogue, in any shape and layout") {
  for_each_runnable(std::tuple{cb::via::tiled, cb::via::best}, [](auto via) {
    for (const coords<4>& size : {coords<4>{1, 1, 1, 1},
                                  {3, 17, 33, 9},
                                  {2, 5, 4, 0},
                                  {40, 3, 5, 7},
                                  {1, 130, 261, 20},
                                  {1, 3, 9000, 16},
                                  {2, 3, 4, 2100},
                                  {1, 300, 7, 40},
                                  {1, 9, 12, cb::on_gpu ? 70000 : 70}}) {
      dice die(size.product());
      const operands<fast_float, float> f(die, size);
      check_order(via, f, mirrored<affine, 2>(layout<2>::random(die, {size[0], size[1]})));
    }
  });
}

TEST_CASE("each plan keeps the order, and gives ties to the first column") {
  const auto in_order =
      check_plans<affine, fast_float>([](const auto& f, const auto& out, bool is_known) {
        check_order(kernels_best, f, out, is_known);
      });
  const auto by_argmax =
      check_plans<int, fast_float>([](const auto& f, const auto& out, bool is_known) {
        check_argmax(kernels_best, f, out, is_known);
      });
  for (const auto& words : {in_order, by_argmax})
    check_that_all_ran(words, {"matmul_reduce_rows", "split-K"});
}

TEST_CASE("floats are reduced by each kernel, and NaN wins") {
  for_each_runnable(std::tuple{cb::via::register_tiled, cb::via::split_precision, cb::via::best},
                    [](auto via) {
                      for (const bool has_nan : {false, true}) {
                        operands<float, float> f({1, 140, 333, 130});
                        if (has_nan) f.b.host(0, 5, 200) = f.b.host(0, 7, 71) = not_a_number;
                        f.b.upload();
                        const mirrored<int, 2> out(dense(1, 140));
                        check_argmax(via, f, out);
                        if (has_nan) CHECK(out.host(0, 139) == 71);
                      }
                    });
}

TEST_CASE("any semiring: the nearest end of two steps") {
  for_each_runnable(only_best, [](auto via) {
    const mirrored<std::int16_t, 2> edges(dense(70, 70), [e = 0]() mutable {
      const int from = e / 70, to = e % 70;
      ++e;
      return to == (from + 1) % 70 ? from + 1 : std::numeric_limits<std::int16_t>::max();
    });
    mirrored<std::int16_t, 2> lengths(dense(70, 1));
    cb::matmul_reduce(via, edges.device, edges.device, lengths.device, cb::min, cb::min_plus{});
    for (int i = 0; i < 70; ++i)
      lengths.host(i, 0) = static_cast<std::int16_t>(i + 2 + (i + 1) % 70);
    CHECK(lengths.matches());
  });
}

TEST_CASE("scratch is far smaller than the product, and best can do with none") {
  const index_t m = cb::on_gpu ? 3000 : 200, n = cb::on_gpu ? 5000 : 600;
  const operands<fast_float, float> f({1, m, n, 16});
  mirrored<int, 2> out(dense(1, m));
  cb::arena some(64 << 20), none(0);
  check_argmax(kernels_best.scratch_from(some), f, out);
  CHECK(some.peak() > 0);
  CHECK(some.peak() <= m * n * sizeof(float) / 7);
  out.wipe_device();
  check_argmax(kernels_best.scratch_from(none), f, out, true);
}

TEST_CASE("rows with no columns, and shapes that don't fit") {
  const operands<fast_float, float> f({2, 3, 0, 4});
  const mirrored<affine, 2> out(dense(2, 3));
  const auto reduce_to = [&](const auto& a, const auto& results) {
    cb::matmul_reduce(a, f.b.device, results, fingerprint{}, cb::epilogue(stamp{}));
  };
  CHECK_THROWS_WITH_AS(reduce_to(f.a.device, cb::slice(out.device, 1, 0, 2)),
                       "cb::matmul_reduce: a is 2x3x4 and b is 2x4x0, so out must be 2x3x1, with "
                       "or without its last axis, but it is 2x2",
                       cb::argument_error);
  CHECK_THROWS_WITH_AS(reduce_to(cb::transposed(f.a.device), out.device),
                       "cb::matmul_reduce: a is 2x4x3 but b is 2x4x0", cb::argument_error);
  CHECK(out.matches());

  reduce_to(f.a.device, out.device);
  for_each_point(out.host.shape(), [&](const auto& at) { out.host[at] = {1, 0}; });
  CHECK(out.matches());
  CHECK_THROWS_AS(check_argmax(cb::via::best, f, mirrored<int, 2>(dense(2, 3))),
                  cb::argument_error);
}
