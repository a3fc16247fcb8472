// Convolutions on tensor cores. With no GPU, the emulator runs them as Ampere and as Hopper.
#if __has_include(<cuda_bf16.h>)
#include <cuda_bf16.h>

#include "support/convolutions.cuh"
#include "support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("conv_tiles");

namespace {

using bf16 = __nv_bfloat16;

/// Calls `test(has_tma)`.
template <class Test>
void for_each_generation_with_copies(Test test) {
  using cb::detail::generation;
  for_each_architecture([&] {
    if (cb::detail::tensor_generation() >= generation::ampere)
      test(cb::detail::tensor_generation() == generation::hopper);
  });
}

/// On the emulator only one plan of each sort runs, since all would take too long.
struct CB_LOCAL sampled_plans : forced_plan {
  std::set<std::string> words;
  bool found_new = true;

  cb::detail::product_plan pick(const cb::detail::product_traits& /*traits*/,
                                const std::vector<cb::detail::product_plan>& plans) override {
    for (; number < plans.size(); ++number) {
      const std::size_t before = words.size();
      const cb::detail::product_plan& plan = plans[number];
      words.insert({"tuning " + std::to_string(plan.tuning), plan.slices > 1 ? "split-K" : "whole",
                    std::string(plan.swapped ? "swapped " : "") +
                        std::array{"alone", "down", "across"}[static_cast<int>(plan.pair)]});
      if (cb::on_gpu || words.size() > before) return plans[number++];
    }
    found_new = false;
    return plans.front();
  }
};

/// Returns words for the plans that ran.
template <int Axes>
std::set<std::string> check_plans(const conv_case<Axes>& c, const char* kernel,
                                  bool outputs_first = false) {
  dice die(1);
  auto order = cb::detail::row_major_order<Axes + 2>();
  if (outputs_first) std::ranges::rotate(order.values, order.values + Axes + 1);
  const mirrored<bf16, Axes + 2> x({c.x_shape()}, random_digits(die, -7)),
      w(in_order(c.w_shape(), order), random_digits(die, -7));
  mirrored<bf16, Axes + 2> out({c.out_shape()});
  c.template expect<float>(x, w, out);
  sampled_plans forced;
  while (forced.found_new) {
    INFO(c.x_shape().text(), " by ", c.w_shape().text(), ", after plan ", forced.number);
    out.wipe_device();
    const auto seen = cb::explain(
        [&] { cb::conv(cb::via::tensor_core, x.device, w.device, out.device, c.options()); });
    REQUIRE(out.matches());
    REQUIRE(ran(seen, kernel));
  }
  return forced.words;
}

struct add_both {
  __host__ __device__ float operator()(float sum, bf16 bias, bf16 old) const {
    return sum + convert<float>(bias) + convert<float>(old);
  }
};

}  // namespace

TEST_CASE("each plan is right, whichever way the weights lie") {
  for_each_generation_with_copies([](bool has_tma) {
    const char* const kernel = has_tma ? "matmul_hopper" : "matmul_ampere";
    const auto words = check_plans<2>({2, 1, 64, 136, {9, 10}, {3, 2}, {1, 1}, {1, 1}}, kernel);
    CHECK(words.contains("tuning 1"));
    for (const char* word : {"down", "across", "swapped down"})
      CHECK(words.contains(word) == has_tma);
    CHECK(check_plans<2>({1, 1, 128, 8, {5, 5}, {3, 3}}, kernel).contains("split-K"));
    check_plans<2>({3, 1, 40, 24, {13, 9}, {2, 3}, {2, 1}, {2, 0}, {1, 2}}, kernel,
                   /*outputs_first=*/true);
  });
}

TEST_CASE("one spatial axis and three have loads of their own") {
  for_each_generation_with_copies([](bool has_tma) {
    const char* const kernel = has_tma ? "matmul_hopper" : "matmul_ampere";
    check_plans<1>({3, 2, 64, 8, {100}, {3}, {2}, {4}, {3}}, kernel);
    check_plans<3>({2, 1, 64, 16, {4, 7, 5}, {2, 1, 2}, {1, 2, 1}, {1, 0, 2}, {2, 1, 1}}, kernel,
                   /*outputs_first=*/true);
  });
}

TEST_CASE("what TMA can't walk is gathered") {
  for_each_generation_with_copies([](bool /*has_tma*/) {
    check_plans<2>({1, 3, 12, 20, {8, 9}, {3, 3}, {1, 1}, {1, 1}}, "matmul_ampere");
    check_plans<2>({2, 1, 64, 8, {30, 5}, {2, 1}, {9, 1}}, "matmul_ampere");
    check_plans<3>({1, 1, 64, 8, {2, 2, 2}, {1, 1, 2}, {1, 1, 8}, {0, 0, 16}}, "matmul_ampere");
  });
}

TEST_CASE("any options and layouts are right, with an epilogue's operands") {
  for_each_generation_with_copies([](bool /*has_tma*/) {
    const index_t first = from_environment("CB_SEED", 0);
    for (index_t seed = first; seed < first + from_environment("CB_TRIALS", cb::on_gpu ? 200 : 8);
         ++seed) {
      trial t(seed);
      const auto c = conv_case<2>::random(t, cb::on_gpu ? 24 : 7, t.pick({1, 1, 1, 2}),
                                          t.pick({1, 3, 4, 16, 64, 72}), t.pick({5, 16, 40, 64}));
      const auto x = t.input<bf16>(c.x_shape()), w = t.input<bf16>(c.w_shape());
      const auto bias = t.input<bf16>(coords<1>{c.out_shape()[3]});
      auto out = t.output<bf16>(c.out_shape());
      cb::conv(cb::via::tensor_core, x.device, w.device, out.device, c.options(),
               cb::epilogue(add_both{}, bias.device, out.device));
      for_each_point(c.out_shape(), [&](const auto& at) {
        out.host[at] = convert<bf16>(
            add_both{}(c.sum_at<float>(x.host, w.host, at), bias.host(at[3]), out.host[at]));
      });
      CHECK_MESSAGE(out.matches(), "seed ", seed, t.story());
    }
  });
}

TEST_CASE("an infinity reaches only the results whose windows hold it") {
  for_each_generation_with_copies([](bool /*has_tma*/) {
    for (const auto& [groups, channels] : {std::pair{1, 3}, {1, 40}, {2, 40}}) {
      dice die(2);
      const conv_case<2> c{1, groups, channels, 8, {8, 8}, {3, 3}, {2, 2}, {1, 1}};
      mirrored<bf16, 4> x({c.x_shape()}, random_digits(die, 1)), out({c.out_shape()});
      const mirrored<bf16, 4> w({c.w_shape()}, random_digits(die, 1));
      x.host(0, 4, 4, (groups - 1) * channels) = convert<bf16>(infinity);
      x.upload();
      cb::conv(cb::via::tensor_core, x.device, w.device, out.device, c.options());
      c.expect<float>(x, w, out);
      CHECK(out.matches());
    }
  });
}

TEST_CASE("best takes 16-bit floats to tensor cores, or to windows if they are depthwise") {
  dice die(3);
  for (const conv_case<2>& c : {conv_case<2>{2, 1, 64, 16, {6, 6}, {3, 3}},
                                {2, 70, 1, 1, {12, 9}, {3, 3}, {1, 1}, {1, 1}},
                                {3, 72, 1, 1, {9, 7}, {5, 5}, {2, 2}, {2, 2}},
                                {1, 69, 1, 1, {17, 4}, {7, 3}, {1, 1}, {3, 1}}}) {
    const mirrored<bf16, 4> x({c.x_shape()}, random_digits(die)),
        w({c.w_shape()}, random_digits(die));
    mirrored<bf16, 4> out({c.out_shape()});
    const auto seen =
        cb::explain([&] { cb::conv(kernels_best, x.device, w.device, out.device, c.options()); });
    c.expect<float>(x, w, out);
    CHECK(out.matches());
    if (c.groups > 1) CHECK(ran(seen, "slide_windows"));
    if (c.groups == 1 && cb::on_gpu &&
        cb::detail::tensor_generation() >= cb::detail::generation::ampere)
      CHECK((ran(seen, "matmul_hopper") || ran(seen, "matmul_ampere")));
  }
}

TEST_SUITE_END();
#endif
