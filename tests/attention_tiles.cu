// Attention on tensor cores. With no GPU it runs on the emulator, as each architecture.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cb/memory.cuh>
#include <cb/tensor.cuh>

#include "support/attention.cuh"

using namespace testing;
TEST_SUITE_BEGIN("attention_tiles");

namespace {

constexpr auto on_tensor_cores = cb::via::tensor_core;

bool is_hopper() { return cb::detail::tensor_generation() == cb::detail::generation::hopper; }

/// Calls `test()` on a GPU, or on the emulator as Hopper.
void on_one_architecture(const auto& test) {
#if !CB_CUDA
  const emulating hopper(90);
#endif
  test();
}

}  // namespace

TEST_CASE("any shape, layout and options, in f16") {
  int seed = 0;
  for_each_architecture([&] {
    for (int trial = 0; trial < (cb::on_gpu ? 40 : 3); ++trial)
      check_random_attention<__half>(on_tensor_cores, seed++, cb::on_gpu ? 300 : 30,
                                     cb::on_gpu ? 600 : 150, 256 >> trial % 3);
  });
}

TEST_CASE("each width, for many queries and for few") {
  on_one_architecture([] {
    // Enough tasks that each block takes several.
    const index_t heads = 2 * cb::device_info().multiprocessors;
    for (index_t width = 64; width <= 256; width *= 2) {
      const index_t rows = width == 64 ? 192 : 128;
      for (const index_t m : {rows - 3, index_t{2}}) {
        dice die(width + m);
        attention_case<__half> c(die, {{heads, 1}, m, 200, width / 2 + 8, 24});
        c.after = 0;
        const std::string tile = m == 2 || !is_hopper() ? "64x" : std::to_string(rows) + 'x';
        c.shorten(die);
        c.mask = {5, 0};
        const auto seen = cb::explain([&] { c.run_with_all(kernels_best); });
        CHECK_MESSAGE(ran(seen, "attention_tensor_core", tile.c_str()), seen.text());
        c.check();
      }
    }
  });
}

TEST_CASE("heads that share their keys are stacked, in any layout") {
  on_one_architecture([] {
    dice die(1);
    attention_case<__half> c(die, {{1, 6}, 3, 4000, 16, 16, {1, 1}});
    c.after = 0;
    auto seen = cb::explain([&] { c.run_plain(on_tensor_cores); });
    CHECK(ran_in_slices(seen, "attention_tensor_core"));
    CHECK(!hints_at(seen, "copied"));
    CHECK(seen.kernels.front().grid.x == seen.kernels.front().slices);
    c.check();

    // Now the heads lie between the queries.
    for (auto* x : {&c.q.host, &c.q.device, &c.out.host, &c.out.device})
      *x = {x->data(), x->shape(), {0, 16, 96, 1}};
    seen = cb::explain([&] { c.run_plain(on_tensor_cores); });
    CHECK(hints_at(seen, "copied"));
    c.check();
  });
}

TEST_CASE("the faults that other libraries have had, in f16") {
  on_one_architecture([] {
    check_causal_alignment<__half>(on_tensor_cores);
    check_extreme_scores<__half>(on_tensor_cores);
    check_rising_scores<__half>(on_tensor_cores);
    check_that_hidden_keys_are_skipped<__half>(on_tensor_cores);
    check_repeats_and_capture<__half>(on_tensor_cores);
    check_bad_lengths<__half>(on_tensor_cores);
  });
}

TEST_CASE("a lone query is a reduction, in f16") { check_lone_queries<__half>(); }

TEST_CASE("best takes what tensor cores can't") {
  dice die(1);
  attention_case<__half> wide(die, {{1, 1}, 3, 20, 257, 8}), odd(die, {{1, 1}, 3, 20, 5, 5});
  CHECK_THROWS_WITH_AS(wide.run_plain(on_tensor_cores), doctest::Contains("width 1 to 256"),
                       cb::unsupported_error);
  CHECK(hints_at(cb::explain([&] { wide.run_plain(kernels_best); }), "width 1 to 256"));
  wide.check();

  cb::arena empty(0);
  CHECK(ran(cb::explain([&] { odd.run_plain(kernels_best.scratch_from(empty)); }),
            "attention_tiled"));
  odd.check();
  odd.scale = -1;
  odd.run_plain(kernels_best);
  odd.check();
}

TEST_CASE("bf16, with float results") {
  on_one_architecture([] {
    dice die(1);
    attention_case<__nv_bfloat16, float> c(die, {{2, 2}, 140, 170, 24, 40, {2, 1}});
    c.before = 50;
    c.run_plain(kernels_best);
    c.check();
  });
}

TEST_CASE("four batch axes, and a paged cache") {
  on_one_architecture([] {
    const auto random = [](int seed, auto... extents) {
      return cb::evaluate(cb::map(cb::cast<__half>{}, cb::random_normal<float>(seed, extents...)));
    };
    const auto q = random(1, 2, 2, 3, 2, 3, 16), pool = random(2, 2, 1, 1, 2, 9, 16);
    const cb::tensor slots(std::vector{8, 1, 4, 0, 6, -1}, 6), lengths(std::vector{5, 2}, 2);
    const auto cache = cb::take(pool, -2, slots);
    cb::tensor<float, 6> expected(q.shape()), found(q.shape());
    cb::attention(cb::via::naive, q, cache, cache, expected, cb::key_lengths(lengths), cb::causal);
    cb::attention(on_tensor_cores, q, cache, cache, found, cb::key_lengths(lengths), cb::causal);
    CHECK(std::ranges::equal(found.to_host(), expected.to_host(),
                             [](float x, float y) { return std::abs(x - y) < 0.01F; }));
  });
}
