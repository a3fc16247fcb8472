// What goes wrong on one rank must throw on all, and leave the group fit for the next call.
#pragma once

#include <cb/memory.cuh>

#include "ranks.cuh"

namespace testing {
struct refusing : cb::kind::textbook {
  static constexpr auto name = "refusing";
};
}  // namespace testing

template <>
struct cb::rung<cb::algorithm::matmul, testing::refusing> {
  static void run(const context& ctx, const auto& /*product*/) {
    ctx.supports(ctx.threads != 7, "not 7 threads");
  }
};

namespace testing {

TEST_CASE("a bad argument on one rank throws on all, before any write") {
  const index_t size = group().size();
  const mirrored<float, 2> x(dense(4, 4 * size), [] { return 1; }), out(dense(4, 4 * size));
  const mirrored<int> keys(dense(4), [] { return 0; }), counts(dense(3));
  for (int bad = 0; bad < size; ++bad) {
    const bool is_bad = group().rank() == bad;
    const auto short_out = cb::slice(out.device, 0, 0, is_bad ? 3 : 4);
    const auto aliased = is_bad ? x.device : out.device;
    const std::string place = size > 1 ? " (on rank " + std::to_string(bad) + ")" : "";
    const std::string message = cb::detail::concatenate("cb::distributed::scan: x is 4x", 4 * size,
                                                        " but out is 3x", 4 * size, place);
    CHECK_THROWS_WITH_AS(cb::distributed::scan(group(), x.device, short_out, cb::sum),
                         message.c_str(), cb::argument_error);
    CHECK_THROWS_AS(cb::distributed::matmul(group(), x.device, x.device, short_out),
                    cb::argument_error);
    CHECK_THROWS_AS(cb::distributed::matmul(group(), x.device, x.device, aliased),
                    cb::argument_error);
    CHECK_THROWS_AS(cb::distributed::matmul(group(), x.device,
                                            cb::slice(x.device, 0, 0, is_bad ? 3 : 4), out.device),
                    cb::argument_error);
    CHECK_THROWS_AS(cb::distributed::transpose(group(), x.device, short_out), cb::argument_error);
    CHECK_THROWS_AS(
        cb::distributed::histogram(group(), keys.device, counts.device, 0, is_bad ? -1 : 9),
        cb::argument_error);
    CHECK_THROWS_AS(cb::distributed::scatter_reduce(group(), keys.device,
                                                    cb::slice(keys.device, 0, 0, is_bad ? 3 : 4),
                                                    counts.device, cb::plus{}),
                    cb::argument_error);
  }
  CHECK(out.matches());
  CHECK(counts.matches());
  CHECK(cb::distributed::reduce(group(), keys.device, cb::sum) == 0);
}

TEST_CASE("a bad key on one rank throws on all") {
  const bool is_last = group().rank() == group().size() - 1;
  const mirrored<int> keys{0, is_last ? 9 : 1}, counts{0, 0, 0};
  CHECK_THROWS_WITH_AS(
      cb::distributed::scatter_reduce(group(), keys.device, keys.device, counts.device, cb::plus{}),
      doctest::Contains("the key 9"), cb::argument_error);
  CHECK(cb::distributed::reduce(group(), keys.device, cb::max) == 9);
}

TEST_CASE("ranks that disagree") {
  if (group().size() == 1) return;
  const bool is_odd = group().rank() == 1;
  const mirrored<int, 2> x(dense(2, is_odd ? 4 : 3), [] { return 1; });
  const mirrored<int> keys(dense(4), [] { return 0; }), counts(dense(3));
  CHECK_THROWS_WITH_AS(cb::distributed::reduce(group(), x.device, cb::sum),
                       doctest::Contains("x (?x4, 4 bytes each)"), cb::argument_error);
  CHECK_THROWS_WITH_AS(
      cb::distributed::histogram(group(), keys.device, counts.device, 0, is_odd ? 8 : 9),
      doctest::Contains("the ranks disagree"), cb::argument_error);
  CHECK_THROWS_AS(
      cb::distributed::scatter_reduce(group(), keys.device, keys.device,
                                      cb::slice(counts.device, 0, 0, is_odd ? 2 : 3), cb::plus{}),
      cb::argument_error);
  const auto different_calls = [&] {
    if (is_odd) return cb::distributed::histogram(group(), keys.device, counts.device, 0, 9);
    cb::distributed::reduce(group(), keys.device, cb::sum);
  };
  CHECK_THROWS_AS(different_calls(), cb::argument_error);
  CHECK(counts.matches());
}

TEST_CASE("one rank fails after the arguments are agreed") {
  if (group().size() == 1) return;
  const bool is_last = group().rank() == group().size() - 1;
  const index_t size = group().size();
  const mirrored<float, 2> x(dense(64, 64 * size), [] { return 1; }), out(dense(64, 64 * size));
  cb::arena arena(is_last ? 256 : 1 << 20);
  CHECK_THROWS_AS(
      cb::distributed::transpose(group(), cb::via::best.scratch_from(arena), x.device, out.device),
      cb::cuda_error);
  CHECK(out.matches());

  // This one comes in the middle of the ring.
  const auto via = cb::strategy<refusing>{}.threads(is_last ? 7 : 64);
  CHECK_THROWS_WITH_AS(cb::distributed::matmul(group(), via, x.device, x.device, out.device),
                       doctest::Contains("not 7 threads (on rank "), cb::unsupported_error);
  CHECK(cb::distributed::reduce(group(), x.device, cb::max) == 1);
}

}  // namespace testing
