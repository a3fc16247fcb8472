#include <cb/graph.cuh>

#include "support/ragged_products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("matmul_segments");

TEST_CASE("each group meets its own matrix, and other rows are left alone") {
  for_each_trial("matmul_segments", cb::matmul_segments_strategies, [](auto via, trial& t) {
    const ragged_operands<float> p(t, any_lengths(t, 150), t.extent(cb::on_gpu ? 300 : 40),
                                   t.extent(cb::on_gpu ? 200 : 20));
    cb::matmul_segments(via, p.a.device, p.offsets.device, p.b.device, p.c.device);
    return p.holds();
  });
}

TEST_CASE("an epilogue gets the group and the row of c, or its operands' values") {
  for_each_trial("matmul_segments", only_best, [](auto via, trial& t) {
    const ragged_operands<int> p(t, any_lengths(t, 150), t.extent(40), t.extent(20));
    cb::matmul_segments(via, p.a.device, p.offsets.device, p.b.device, p.c.device,
                        cb::epilogue(stamp{}));
    CHECK(p.holds(stamp{}));
    cb::matmul_segments(via, p.a.device, p.offsets.device, p.b.device, p.c.device,
                        cb::epilogue(cb::minus{}, p.c.device));
    return p.holds(
        [&](double sum, index_t /*g*/, index_t i, index_t j) { return sum - p.c.host(i, j); });
  });
}

TEST_CASE("a may be a take of rows, and the semiring any") {
  const mirrored<float, 2> a(dense(3, 2), [x = 0]() mutable { return x++; });
  const mirrored<float, 3> b(dense(2, 2, 1), [x = 0]() mutable { return 10 * x++; });
  const mirrored<int> offsets{1, 2, 4}, picks{99, 2, 0, 1};  // the first row is in no group
  for_each_runnable(cb::matmul_segments_strategies, [&](auto via) {
    if (is_one_of(via, cb::via::tensor_core)) return;
    mirrored<float, 2> c(dense(4, 1), [] { return -1; });
    cb::matmul_segments(via, cb::take(a.device, 0, picks.device), offsets.device, b.device,
                        c.device, cb::max_plus{});
    CHECK(c.values() == std::vector<float>{-1, 15, 31, 33});
  });
}

TEST_CASE("there may be many groups, or none, or no terms") {
  dice die(1);
  for_each_runnable(only_best, [&](auto via) {
    const auto check = [&](const std::vector<index_t>& lengths, index_t k) {
      const ragged_operands<float> p(die, lengths, 3, k);
      cb::matmul_segments(via, p.a.device, p.offsets.device, p.b.device, p.c.device);
      CHECK(p.holds());
    };
    std::vector<index_t> sparse(700);
    for (index_t& length : sparse) length = die.one_in(40) ? 2 : 0;
    check(sparse, 2);
    check({}, 2);
    check({0, 0}, 2);
    check({2, 0, 1}, 0);
    check({1, 2}, 70000);
  });
}

TEST_CASE("a graph reads the offsets at each launch") {
  dice die(2);
  ragged_operands<float> p(die, {5, 30, 2}, 8, 8);
  cb::graph product([&](auto on) {
    cb::matmul_segments(on, p.a.device, p.offsets.device, p.b.device, p.c.device);
  });
  for (int launch = 0; launch < 2; ++launch) {
    p.offsets.host(1) += 7;
    p.offsets.upload();
    product.launch();
    CHECK(p.holds());
  }
}

TEST_CASE("a ragged product's mistakes are argument errors") {
  dice die(3);
  ragged_operands<float> p(die, {100, 30, 70}, 8, 8, /*is_dense=*/true);
  for_each_runnable(cb::matmul_segments_strategies, [&](auto via) {
    if (is_one_of(via, cb::via::tensor_core)) return;
    for (const auto& offsets :
         {mirrored<int>{0, 200, 5, 200}, mirrored<int>{-1, 4, 5, 6}, mirrored<int>{0, 4, 5, 999}}) {
      CHECK_THROWS_AS(cb::matmul_segments(via, p.a.device, offsets.device, p.b.device, p.c.device),
                      cb::argument_error);
      CHECK(p.c.guards_hold());
    }
  });
  const mirrored<int> few{0, 1};
  CHECK_THROWS_WITH_AS(cb::matmul_segments(p.a.device, few.device, p.b.device, p.c.device),
                       "cb::matmul_segments: 2 offsets make 1 groups, but b is 3x8x8",
                       cb::argument_error);
  CHECK_THROWS_AS(
      cb::matmul_segments(p.a.device, p.offsets.device, p.b.device, cb::slice(p.c.device, 0, 0, 9)),
      cb::argument_error);
  CHECK_THROWS_WITH_AS(cb::matmul_segments(p.a.device, p.offsets.device, p.b.device, p.a.device),
                       doctest::Contains("overlaps"), cb::argument_error);
}

TEST_SUITE_END();
