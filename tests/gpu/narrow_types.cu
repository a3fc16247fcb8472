#include <cb/matmul.cuh>
#include <cb/reduce.cuh>
#include <cb/transform.cuh>

#include <cuda_fp8.h>

#include "../support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("narrow_types");

namespace {

using e4m3 = __nv_fp8_e4m3;
using e5m2 = __nv_fp8_e5m2;
using bf16 = __nv_bfloat16;

/// Each plan, with each layout of the operands, and then in random layouts with ragged edges.
template <class A, class B, class Out, class Multiply, class... Finish>
std::set<std::string> check_types(const std::vector<coords<4>>& sizes, Multiply multiply,
                                  Finish... finish) {
  std::set<std::string> words;
  for (const coords<4>& size : sizes) {
    for (int layouts = 0; layouts < 4; ++layouts) {
      operands<A, Out, B> f(size);
      if (layouts % 2 != 0) f.a.read_by_columns();
      if (layouts / 2 != 0) f.b.read_by_columns();
      words.merge(check_every_plan(f, multiply, finish...));
      dice die(size.product() + layouts);
      const operands<A, Out, B> untidy(die, {size[0], size[1] - 1, size[2] - 3, size[3] - 5});
      INFO(untidy.text());
      multiply(untidy.a.device, untidy.b.device, untidy.c.device);
      REQUIRE(untidy.holds_product(finish...));
    }
  }
  return words;
}

const auto plainly = [](auto a, auto b, auto c) { cb::matmul(a, b, c); };

/// Whether each pair of bytes widens to the values that it has as floats.
template <class Wide, class Narrow>
struct widens_exactly {
  __device__ bool operator()(index_t pair) const {
    Narrow narrow[2];
    Wide wide[2];
    const unsigned bits = cb::detail::ptx::widen_pair<Wide, Narrow>(static_cast<unsigned>(pair));
    bool exact = bits == cb::detail::ptx::widen_pair<Wide, Narrow>(pair % 256, pair / 256);
    memcpy(static_cast<void*>(narrow), &pair, sizeof(narrow));
    memcpy(static_cast<void*>(wide), &bits, sizeof(wide));
    for (int e = 0; e < 2; ++e) {
      const auto x = convert<float>(narrow[e]), y = convert<float>(wide[e]);
      exact = exact && (x == y || (isnan(x) && isnan(y)));
    }
    return exact;
  }
};

struct scaled {
  __host__ __device__ float operator()(double sum, index_t /*batch*/, index_t i,
                                       index_t /*j*/) const {
    return static_cast<float>(sum) * (i % 2 == 0 ? 0.25F : 64.0F);
  }
};

}  // namespace

TEST_CASE("e4m3 products are exact in each plan and layout") {
  const auto words =
      check_types<e4m3, e4m3, bf16>({{1, 336, 2000, 272}, {3, 32, 80, 1040}}, plainly);
  if (cb::detail::tensor_generation() == cb::detail::generation::hopper)
    check_that_all_ran(
        words, {"128x256", "128x160", "128x96", "64x128", "64x32", "swapped", "down", "split-K"});
}

TEST_CASE("the two kinds mix, scales go in the epilogue, and stores saturate") {
  CHECK(float(convert<e4m3>(1e9)) == 448);
  check_types<e5m2, e4m3, e4m3>(
      {{2, 144, 272, 144}},
      [](auto a, auto b, auto c) { cb::matmul(a, b, c, cb::epilogue(scaled{})); }, scaled{});
}

TEST_CASE("sums of 8-bit floats keep small terms beside a large one") {
  constexpr index_t k = 8192;
  const mirrored<e4m3, 3> a(dense(1, 128, k), [e = 0]() mutable {
    const int l = e++ % k;
    return l == 0 ? 448 : l < 128 ? 0 : 1;
  });
  mirrored<bf16, 3> c(dense(1, 128, 128));
  for_each_plan([&](std::size_t /*number*/) {
    cb::matmul(a.device, cb::transposed(a.device), c.device);
    REQUIRE(float(c.values().back()) == float(bf16(448.0F * 448 + (k - 128))));
  });
}

TEST_CASE("int8 weights are widened on the way in") {
  const auto words = check_types<bf16, std::int8_t, float>(
      {{1, 16, 400, 336}, {2, 72, 144, 1104}, {1, 264, 64, 64}}, plainly);
  if (has_tensor_cores_for<bf16>()) check_that_all_ran(words, {"16x128", "64x128", "split-K"});

  const operands<bf16, float, std::int8_t> f({1, 16, 512, 512});
  CHECK(
      !hints_at(cb::explain([&] { plainly(f.a.device, f.b.device, f.c.device); }), "copied first"));
}

TEST_CASE_TEMPLATE("every weight widens exactly", Narrow, std::int8_t, e4m3, e5m2) {
  CHECK(cb::min(cb::via::warp_shuffle, cb::generate(widens_exactly<bf16, Narrow>{}, 1 << 16)));
  CHECK(cb::min(cb::via::warp_shuffle, cb::generate(widens_exactly<__half, Narrow>{}, 1 << 16)));
}

TEST_CASE("weights may be on the left") {
  check_types<e4m3, __half, float>(
      {{2, 144, 8, 208}, {1, 48, 264, 64}},
      [](auto a, auto b, auto c) { cb::matmul(a, b, c, cb::epilogue(stamp{})); }, stamp{});
}

TEST_CASE("8-bit floats are elements of transforms and reductions") {
  const mirrored<e4m3> x(dense(5003), [e = 0]() mutable { return ++e == 4002 ? 96 : e % 5 - 2; });
  CHECK(cb::sum(x.device) == 96);
  CHECK(float(cb::min(cb::via::warp_shuffle, x.device)) == -2);
  CHECK(cb::argmax(x.device).index == 4001);

  mirrored<e5m2> y(dense(5003));
  cb::copy(cb::map(cb::absolute{}, -x.device) * x.device * 1024.0F, y.device);
  for (index_t i = 0; i < 5003; ++i) {
    const auto value = float(x.host(i));
    y.host(i) = e5m2(std::min(std::abs(value) * value * 1024, 57344.0F));
  }
  CHECK(y.matches());

  CHECK(cb::plus{}(e4m3(448), e4m3(448)) == 896);
  CHECK(cb::square{}(e4m3(448)) == 448 * 448);
  CHECK(cb::sqrt{}(e5m2(16)) == 4);
  CHECK(float(cb::relu{}(e5m2(-3))) == 0);
}

// For `compute-sanitizer`, which sees any byte that a copy names past the allocation.
TEST_CASE("operands whose memory ends with their last row") {
  dice die(4);
  const auto any = [&] { return static_cast<int>(die.roll(-3, 3)); };
  for (const index_t k : {40, 37}) {
    operands<bf16, float, std::int8_t> f({1, 1, 24, k});
    f.a = mirrored<bf16, 3>({.shape = {1, 1, k}, .strides = {0, 40, 1}, .guard = 0}, any);
    f.b = mirrored<std::int8_t, 3>({.shape = {1, k, 24}, .strides = {0, 32, 1}, .guard = 0}, any);
    plainly(f.a.device, f.b.device, f.c.device);
    CHECK(f.holds_product());
  }
}
