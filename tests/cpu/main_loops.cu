// Each main loop of the products on tensor cores, on the emulator, as each architecture runs it.
// The suites in `gpu/` do the same at larger sizes.
#include <cb/reduce.cuh>

#include <cuda/std/complex>

#if __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#endif

#include "../support/epilogues.cuh"

using namespace testing;
TEST_SUITE_BEGIN("main_loops");

namespace {

/// Runs one plan of each sort, since all would take too long: each tuning whole and in slices, and
/// each way to pair blocks or to swap the operands. Returns words for those, as `for_each_plan`
/// does.
template <class T, class Out, class B, class Multiply, class... Finish>
std::set<std::string> check_some_plans(operands<T, Out, B>& f, Multiply multiply,
                                       Finish... finish) {
  struct picker : forced_plan {
    std::set<std::string> words;
    bool found_new = true;

    cb::detail::product_plan pick(const cb::detail::product_traits& /*traits*/,
                                  const std::vector<cb::detail::product_plan>& plans) override {
      for (; number < plans.size(); ++number) {
        const cb::detail::product_plan& plan = plans[number];
        const std::size_t before = words.size();
        words.insert({"tuning " + std::to_string(plan.tuning),
                      plan.slices > 1 ? "split-K" : "whole", plan.swapped ? "swapped" : "straight",
                      std::array{"alone", "down", "across"}[static_cast<int>(plan.pair)]});
        if (words.size() > before) return plan;
      }
      found_new = false;
      return plans.front();
    }
  } forced;
  INFO(f.text());
  while (forced.found_new) {
    f.c.wipe_device();
    multiply(f.a.device, f.b.device, f.c.device);
    REQUIRE_MESSAGE(f.holds_product(finish...), "plan ", forced.number);
  }
  return forced.words;
}

template <class S>
auto by(S via) {
  return [via](auto a, auto b, auto c) { cb::matmul(via, a, b, c); };
}

/// In each layout of the operands.
template <class T, class Out, class B = T>
void check_layouts(const coords<4>& size) {
  for (int layouts = 0; layouts < 4; ++layouts) {
    operands<T, Out, B> f(size);
    if (layouts % 2 != 0) f.a.read_by_columns();
    if (layouts / 2 != 0) f.b.read_by_columns();
    INFO(f.text());
    cb::matmul(cb::via::tensor_core, f.a.device, f.b.device, f.c.device);
    REQUIRE(f.holds_product());
  }
}

}  // namespace

#if __has_include(<cuda_fp16.h>)
TEST_CASE("f16 goes round the stages, in each layout") {
  for_each_architecture([] {
    check_layouts<__half, __half>({1, 24, 40, 72});
    operands<__half, __half> long_sums({1, 8, 16, 584});
    check_that_all_ran(check_some_plans(long_sums, by(cb::via::tensor_core)),
                       {"tuning 0", "tuning 1", "whole"});
  });
}

TEST_CASE("Hopper's blocks pair up, swap the operands, and take tile after tile") {
  if (!has_clusters()) return;
  const emulating hopper(90);
  operands<__half, __half> f({1, 264, 72, 72});
  check_that_all_ran(check_some_plans(f, by(cb::via::tensor_core)), {"down", "across", "swapped"});
}

TEST_CASE("Hopper's epilogues run once for each element, and their operands ride the ring") {
  const emulating hopper(90);
  dice die(3);
  fused_product<__half> ragged(die, {2, 24, 104, 8}, /*untidy=*/false, /*by_columns=*/true);
  ragged.check_all(cb::via::tensor_core, ragged.once());
  fused_product<__half> untidy(die, {1, 19, 75, 8}, /*untidy=*/true);
  untidy.check_all(cb::via::tensor_core, untidy.once());

  // A tile of one piece leaves half of its operands' last stage unused. A block has more such tiles
  // than stages, so it would stall if it kept those.
  fused_product<__half> narrow(die, {48, 16, 40, 8}, /*untidy=*/false);
  narrow.check_operands(cb::via::tensor_core, narrow.once());

  fused_product<__half> p(die, {1, 136, 72, 8}, /*untidy=*/false);
  p.check_operands(cb::via::tensor_core, [&](const auto& multiply, const auto& finish) {
    check_that_all_ran(check_some_plans(p.f, multiply, finish),
                       {"swapped", "tuning 0", "tuning 1"});
  });
}

TEST_CASE("8-bit floats are added up step by step") {
  const emulating hopper(90);
  operands<__nv_fp8_e4m3, float, __nv_fp8_e5m2> f({1, 16, 48, 272});
  check_some_plans(f, by(cb::via::tensor_core));
}

TEST_CASE("narrow weights are widened") {
  for_each_architecture([] { check_layouts<__half, float, std::int8_t>({1, 8, 48, 272}); });
}

TEST_CASE("mma is exact") {
  for_each_architecture([] {
    dice die(1);
    const operands<__half, float> f(die, {2, 17, 66, 35});
    cb::matmul(cb::via::mma, f.a.device, f.b.device, f.c.device);
    CHECK(f.holds_product());
  });
}
#endif

TEST_CASE("rows are reduced by consumers that take turns") {
  for_each_architecture([] {
    operands<std::int8_t, int> f({1, 72, 80, 272});
    mirrored<int, 3> largest(dense(1, 72, 1));
    const forced_plan first;
    cb::matmul_reduce(cb::via::tensor_core, f.a.device, f.b.device, largest.device, cb::max);
    f.holds_product();  // which works it out on the host
    for (index_t i = 0; i < 72; ++i)
      largest.host(0, i, 0) = *std::max_element(&f.c.host(0, i, 0), &f.c.host(0, i, 0) + 80);
    CHECK(largest.matches());
  });
}

TEST_CASE("doubles come in pairs or singly") {
  const emulating ampere(80);
  check_layouts<double, double>({1, 18, 34, 50});
  operands<double> odd({2, 9, 11, 83});
  check_that_all_ran(check_some_plans(odd, by(cb::via::tensor_core)), {"tuning 3", "split-K"});

  const emulating turing(75);
  CHECK_THROWS_WITH_AS(by(cb::via::tensor_core)(odd.a.device, odd.b.device, odd.c.device),
                       doctest::Contains("from sm_80 on"), cb::unsupported_error);
}

TEST_CASE("complex doubles are added up in chains") {
  using complex = cuda::std::complex<double>;
  const emulating ampere(80);
  dice die(5);
  operands<complex> f({1, 9, 11, 75});
  const auto any = [&] { return complex(double(die.roll(-3, 3)), double(die.roll(1, 3))); };
  f.a = mirrored<complex, 3>(dense(1, 9, 75), any);
  f.b = mirrored<complex, 3>(dense(1, 75, 11), any);
  for (forced_plan forced; forced.number < forced.count; ++forced.number) {
    f.c.wipe_device();
    cb::matmul(cb::via::tensor_core, f.a.device, f.b.device, f.c.device);
    REQUIRE(f.holds(
        complex{}, [](complex sum, complex x, complex y) { return sum + x * y; },
        cb::detail::no_epilogue{}));
  }
}

TEST_CASE("split precision keeps every bit") {
  for (const int architecture : {80, 90}) {
    const emulating device(architecture);
    dice die(7);
    operands<float> f({1, 9, 70, 70});
    f.a = mirrored<float, 3>(dense(1, 9, 70), [&] { return die.real(); });
    f.b = mirrored<float, 3>(dense(1, 70, 70), [e = 0]() mutable { return e++ % 71 == 0; });
    check_some_plans(f, by(cb::via::split_precision));
  }
}
