// Products of integers whose sums, or whose paths, outgrow the elements' type.
#include <cb/matmul.cuh>

#include "support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("integer_products");

namespace {

/// The 1 by 1 product of two single edges.
template <class Out, class T, class... Rest>
Out path_of(auto via, T first, T second, Rest... semiring_and_epilogue) {
  const mirrored<T> a{first}, b{second};
  mirrored<Out, 2> c(dense(1, 1));
  cb::matmul(via, cb::view(a.device, 1, 1), cb::view(b.device, 1, 1), c.device,
             semiring_and_epilogue...);
  return c.values()[0];
}

struct same_sum {
  template <class Sum>
  __host__ __device__ Sum operator()(Sum sum, index_t /*i*/, index_t /*j*/) const {
    return sum;
  }
};

struct an_eighth {
  __host__ __device__ std::int64_t operator()(std::int64_t sum, index_t /*i*/,
                                              index_t /*j*/) const {
    return sum / 8;
  }
};

/// Against 128-bit arithmetic, with one edge in three missing.
template <class T, class Semiring>
void check_paths(auto via, const coords<4>& size, index_t shortest, index_t longest) {
  const T none = Semiring{}.template zero<T>();
  dice die(size.product());
  const operands<T> f(
      die, size, [&] { return die.one_in(3) ? none : T(die.roll(shortest / 2, longest / 2) * 2); });
  cb::matmul(via, f.a.device, f.b.device, f.c.device, Semiring{});
  const __int128_t no_path = __int128_t{none} * 4;
  CHECK(f.holds(
      no_path,
      [&](__int128_t best, T x, T y) {
        return x == none || y == none ? best : Semiring{}.add(best, __int128_t{x} + y);
      },
      [&](__int128_t best, auto... /*place*/) { return T(best) == best ? T(best) : none; }));
}

}  // namespace

TEST_CASE("a path's length is exact if it fits the output, and else infinite") {
  constexpr cb::min_plus shortest;
  constexpr std::uint8_t far = 200, near = 100, none = 255;
  for_each_runnable(std::tuple{cb::via::naive, cb::via::best}, [&](auto via) {
    CHECK(path_of<int>(via, 300000000, 300000000, shortest) == 600000000);
    CHECK(path_of<int>(via, 2000000000, -1999999999, shortest) == 1);
    CHECK(path_of<int>(via, 2000000000, 2000000000, shortest) == INT32_MAX);
    CHECK(path_of<int>(via, far, near, shortest) == 300);
    CHECK(path_of<int>(via, none, near, shortest) == INT32_MAX);
  });
  const auto via = cb::via::naive;
  CHECK(path_of<std::uint8_t>(via, far, near, shortest) == none);
  CHECK(path_of<std::int8_t>(via, 100, 100, shortest) == INT8_MAX);
  CHECK(path_of<std::int64_t>(via, 2000000000, 2000000000, shortest) == 4000000000);
  CHECK(path_of<int>(via, -2000000000, -2000000000, cb::max_plus{}) == INT32_MIN);
  CHECK(path_of<float>(via, INT32_MAX, 1, shortest) == infinity);
  CHECK(path_of<std::uint64_t>(via, UINT64_MAX / 2, UINT64_MAX / 2, shortest) == UINT64_MAX - 1);
  CHECK(path_of<int>(via, far, near, shortest, cb::epilogue(same_sum{})) == 300);
  CHECK(path_of<float>(via, INT32_MAX, 1, shortest, cb::epilogue(same_sum{})) == float(INT32_MAX));
  CHECK(shortest.multiply(far, near) == none);

  const mirrored<std::uint8_t> edges{far, near};
  mirrored<int> least(dense(1));
  cb::matmul_reduce(via, cb::view(edges.device, 1, 1), cb::view(edges.device, 1, 2), least.device,
                    cb::min, shortest);
  CHECK(least.values()[0] == 300);
}

TEST_CASE("large products of paths, with short edges and with long ones") {
  constexpr coords<4> size{1, 60, 110, 33};
  for_each_runnable(only_best, [&](auto via) {
    const auto seen =
        cb::explain([&] { check_paths<int, cb::min_plus>(via, size, -1000, INT32_MAX / 8 - 1); });
    if (cb::on_gpu) CHECK(ran(seen, "find_long_edges"));
    check_paths<int, cb::min_plus>(via, size, INT32_MAX / 3, INT32_MAX - 1);
    check_paths<int, cb::min_plus>(via, size, INT32_MIN / 2 - 50000000, INT32_MAX - 1);
    check_paths<std::int64_t, cb::max_plus>(via, size, -1000, 1000);
    check_paths<std::int64_t, cb::max_plus>(via, size, INT64_MIN + 2, INT64_MIN / 3);
  });
}

TEST_CASE("a sum that overflows 32 bits is right if its result fits") {
  constexpr index_t k = 40000;
  const mirrored<std::uint8_t> bytes(dense(k), [] { return 255; });
  const auto a = cb::view(bytes.device, 1, k), b = cb::view(bytes.device, k, 1);
  for_each_runnable(std::tuple{cb::via::naive, cb::via::best}, [&](auto via) {
    mirrored<std::int64_t> total(dense(1));
    cb::matmul_reduce(via, a, b, total.device, cb::sum);
    CHECK(total.values()[0] == 2601000000);
    mirrored<int, 2> c(dense(1, 1));
    cb::gemm(via, 0.125F, a, b, 0.0F, c.device);
    CHECK(c.values()[0] == 325125000);
  });
  mirrored<int, 2> c(dense(1, 1));
  cb::matmul(cb::via::naive, a, b, c.device, cb::epilogue(an_eighth{}));
  CHECK(c.values()[0] == 325125000);

  mirrored<cb::indexed<int>> best(dense(1));
  cb::matmul_reduce(cb::via::naive, cb::view(a, 1, 2), cb::view(b, 2, 3), best.device, cb::argmax);
  CHECK(best.values()[0] == cb::indexed<int>{2 * 255 * 255, 0});
}
