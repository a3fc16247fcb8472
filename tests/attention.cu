#include "support/attention.cuh"

#include <cb/memory.cuh>
#include <cb/tensor.cuh>

using namespace testing;
TEST_SUITE_BEGIN("attention");

namespace {

constexpr std::tuple for_floats{cb::via::naive, cb::via::online_softmax, cb::via::tiled,
                                cb::via::best};
constexpr std::tuple tuned{cb::via::tiled, cb::via::best};

struct skips_key {
  index_t key;
  __host__ __device__ bool operator()(index_t /*i*/, index_t j) const { return j != key; }
};

}  // namespace

TEST_CASE("any shape, layout and options") {
  for_each_runnable(for_floats, [](auto via) {
    for (int seed = 0; seed < (cb::emulated(via) ? 4 : 24); ++seed)
      check_random_attention<float>(via, seed, 12, 90, 40);
  });
}

TEST_CASE("several tiles of queries, keys and columns") {
  for_each_runnable(tuned, [](auto via) {
    dice die(1);
    const index_t m = cb::emulated(via) ? 70 : 500;
    attention_case<float> c(die, {{1, 2}, m, m + 30, 35, cb::emulated(via) ? 130 : 260});
    c.after = 0;
    c.run_plain(via);
    c.check();
  });
}

TEST_CASE("doubles stay as exact as doubles") {
  for_each_runnable(only_best, [](auto via) {
    for (int seed = 0; seed < 3; ++seed) check_random_attention<double>(via, seed, 40, 90, 40);
  });
}

TEST_CASE("a causal mask lines the last query up with the last key") {
  for_each_runnable(for_floats, [](auto via) { check_causal_alignment<float>(via); });
}

TEST_CASE("extreme and rising scores") {
  for_each_runnable(for_floats, [](auto via) {
    check_extreme_scores<float>(via);
    check_rising_scores<float>(via);
  });
}

TEST_CASE("hidden keys are skipped") {
  for_each_runnable(tuned, [](auto via) { check_that_hidden_keys_are_skipped<float>(via); });
}

TEST_CASE("bits repeat, and a call can be captured") {
  for_each_runnable(tuned, [](auto via) { check_repeats_and_capture<float>(via); });
}

TEST_CASE("a lone query is a reduction") { check_lone_queries<float>(); }

TEST_CASE("a few queries of floats are taken apart") {
  dice die(1);
  attention_case<float> c(die, {{3, 2}, 2, 90, 8, 12, {3, 1}});
  c.shorten(die);
  c.after = 0;
  CHECK(ran(cb::explain([&] { c.run_unmasked(kernels_best); }), "attention_lone_query"));
  c.check();
}

TEST_CASE("a bad length is reported") {
  for_each_runnable(for_floats, [](auto via) { check_bad_lengths<float>(via); });
}

TEST_CASE("no keys, no depth, no queries, and a scale that isn't positive") {
  for_each_runnable(for_floats, [](auto via) {
    dice die(1);
    for (const attention_size& size : {attention_size{{1, 2}, 3, 0, 4, 4},
                                       {{1, 2}, 3, 5, 0, 4},
                                       {{1, 2}, 0, 5, 4, 4},
                                       {{1, 2}, 3, 5, 4, 4}}) {
      attention_case<float> c(die, size);
      c.after = 0;
      for (const double scale : {0.0, -0.5}) {
        c.scale = scale;
        c.run_plain(via);
        c.check();
      }
    }
  });
}

TEST_CASE("few queries share their keys among blocks, unless there is no scratch") {
  dice die(1);
  attention_case<float> c(die, {{1, 3}, 2, 3000, 8, 8, {1, 1}});
  CHECK(ran_in_slices(cb::explain([&] { c.run_plain(kernels_best); }), "attention_tiled"));
  c.check();
  cb::arena empty(0);
  c.run_plain(kernels_best.scratch_from(empty));
  c.check();
}

TEST_CASE("options of one kind combine, and the default scale follows d") {
  // The scores are 0 for even keys and 4 / sqrt(4) for odd ones. Key j has the value j.
  const cb::tensor q(std::vector{1.0F, 1.0F, 1.0F, 1.0F}, 1, 4);
  const auto j = cb::map(cb::cast<float>{}, cb::reshaped(cb::iota(9), 9, 1));
  const auto keys = cb::reshaped(cb::iota(9) % 2, 9, 1) * q;
  cb::tensor<double, 2> out(1, 1);
  const cb::tensor length(std::vector<std::uint8_t>{7}, 1);
  cb::attention(q, keys, j, out, cb::mask(skips_key{3}), cb::key_lengths(length), cb::band(5, 9),
                cb::key_lengths(8), cb::mask(skips_key{4}), cb::band(4, 0));
  const double odd = std::exp(2.0);
  CHECK(out.to_host()[0] == doctest::Approx((2 + 5 * odd + 6) / (2 + odd)));
}

TEST_CASE("a paged cache's indices matter only within the length") {
  const cb::tensor pool(std::vector{1.0F, 2.0F, 4.0F}, 3, 1);
  const cb::tensor slots(std::vector{2, 0, -1}, 3);
  const cb::tensor<float, 2> q(1, 1);
  cb::tensor<float, 2> out(1, 1);
  const auto cache = cb::take(pool, 0, slots);
  for_each_runnable(only_best, [&](auto via) {
    cb::attention(via, q, cache, cache, out, cb::key_lengths(2));
    CHECK(out.to_host()[0] == 2.5F);
    CHECK_THROWS_WITH_AS(cb::attention(via, q, cache, cache, out, cb::key_lengths(3)),
                         doctest::Contains("take has the index -1"), cb::argument_error);
  });
}

TEST_CASE("bad arguments are refused before any write") {
  dice die(1);
  attention_case<float> c(die, {{2, 3}, 4, 5, 6, 6});
  const auto q = c.q.device, k = c.k.device, v = c.v.device, out = c.out.device;
  const auto refuses = [&](const char* words, const auto& call) {
    CHECK_THROWS_WITH_AS(call(), doctest::Contains(words), cb::argument_error);
  };
  refuses("k is 2x3x5x5", [&] { cb::attention(q, cb::slice(k, 3, 0, 5), v, out); });
  refuses("v is 2x3x4x6", [&] { cb::attention(q, k, cb::slice(v, 2, 0, 4), out); });
  refuses("k is 2x2x5x6", [&] { cb::attention(q, cb::slice(k, 1, 0, 2), v, out); });
  refuses("out is 2x3x3x6", [&] { cb::attention(q, k, v, cb::slice(out, 2, 0, 3)); });
  refuses("overlaps an input", [&] { cb::attention(out, k, v, out); });
  refuses("-1 and 0", [] { cb::band(-1, 0); });
  refuses("must be finite", [] { cb::scaled(infinity); });
  c.lengths.device = cb::slice(c.lengths.device, 1, 0, 2);
  refuses("2x2 doesn't broadcast to 2x3", [&] { c.run_with_all(cb::via::best); });
  CHECK_THROWS_WITH_AS(cb::attention(cb::via::tensor_core, q, k, v, out),
                       doctest::Contains("all __half"), cb::unsupported_error);
  CHECK(c.out.matches());
}
