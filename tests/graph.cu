#include <cb/graph.cuh>
#include <cb/kernel.cuh>
#include <cb/memory.cuh>
#include <cb/reduce.cuh>
#include <cb/scan.cuh>
#include <cb/tensor.cuh>
#include <cb/transpose.cuh>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("graph");

namespace {

__global__ void add_to_first(cb::tensor_view<int, 1> x, int amount) { x(0) += amount; }

/// A free function, since nvcc allows no device lambda in doctest's classes.
cb::graph adding_by_lambda(cb::tensor<int, 1>& x, const int& amount) {
  return cb::graph([&](cb::graph::strategy on) {
    cb::transform(on, x, x, [amount] __device__(int value) { return value + amount; });
  });
}

}  // namespace

TEST_CASE("a graph is captured once, and repeats the arguments of that time") {
  cb::tensor<int, 1> x(2), other(2);
  int amount = 1, captures = 0;
  cb::graph g([&](auto on) {
    ++captures;
    cb::add(on, x, amount, x);
    cb::add(cb::via::naive.threads(32).on(on), x, 10 * amount, x);
    cb::launch(on, {1, 1}, add_to_first, x, 100 * amount);
  });
  const cb::graph by_lambda = adding_by_lambda(x, amount);
  CHECK(x.to_host() == std::vector{0, 0});

  amount = 5;
  x.swap(other);
  g.launch();
  const cb::graph moved = std::move(g);
  const cb::stream stream;
  moved.launch(stream);
  by_lambda.launch(stream);
  stream.synchronize();
  CHECK(other.to_host() == std::vector{223, 23});
  CHECK(x.to_host() == std::vector{0, 0});
  CHECK(captures == 1);
  CHECK_THROWS_AS(g.launch(), cb::argument_error);  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("a graph has scratch of its own, and reads what its arrays hold at each launch") {
  constexpr index_t n = cb::on_gpu ? 3000000 : 30000;
  cb::tensor<int, 1> x(n), sums(n), total(1);
  const cb::graph g([&](cb::graph::strategy on) {
    cb::scan(cb::via::lookback.on(on), cb::slice(x, 0, 0, n / 10), cb::slice(sums, 0, 0, n / 10),
             cb::sum);
    cb::scan(on, x, sums, cb::sum);
    cb::reduce_into(on, sums, total, cb::max);
  });
  for (const int value : {1, 3}) {
    cb::release_scratch();
    cb::fill(x, value);
    g.launch();
    CHECK(std::as_const(total)(0) == value * n);
  }
}

TEST_CASE("calls with lists of axes are captured too") {
  const cb::tensor x({1, 2, 3, 4, 5, 6}, 2, 3);
  cb::tensor<int, 2> turned(3, 2), total(1, 1);
  const cb::graph g([&](cb::graph::strategy on) {
    cb::prefetch(on, x);
    cb::permute(on, x, turned, {1, 0});
    cb::reduce_axis(on, turned, {0, 1}, total, cb::sum);
  });
  CHECK(total.to_host()[0] == 0);
  g.launch();
  CHECK(turned.to_host() == std::vector{1, 4, 2, 5, 3, 6});
  CHECK(total.to_host()[0] == 21);
}

TEST_CASE("what a graph can't capture is refused at once, and leaves nothing behind") {
  using on_graph = cb::graph::strategy;
  cb::tensor<int, 1> x(3), shorter(2);
  CHECK_THROWS_AS(cb::graph([&](on_graph on) { cb::copy(on, x, shorter); }), cb::argument_error);
  CHECK_THROWS_AS(cb::graph([&](on_graph on) { cb::sum(on, x); }), cb::unsupported_error);
  CHECK_THROWS_AS(cb::graph([&](on_graph on) { cb::reduce(on, x, cb::sum); }),
                  cb::unsupported_error);
  CHECK_THROWS_AS(cb::graph([&](on_graph on) { cb::evaluate(on, x); }), cb::unsupported_error);
  CHECK_THROWS_AS(cb::graph([&](on_graph /*forgotten*/) { cb::fill(x, 1); }),
                  cb::unsupported_error);
  CHECK_THROWS_AS(cb::graph([](on_graph /*on*/) { const cb::tensor<int, 1> local(1); }),
                  cb::unsupported_error);
  CHECK_THROWS_AS(cb::graph([&](on_graph /*on*/) { x(0) = 1; }), cb::unsupported_error);

  std::vector<on_graph> escaped;
  const cb::graph empty([&](on_graph on) { escaped.push_back(on); });
  CHECK_THROWS_AS(cb::fill(escaped[0], x, 1), cb::argument_error);
  empty.launch();
  CHECK(cb::sum(x) == 0);
}

TEST_CASE("a bad index is thrown by the launch that meets it") {
  cb::tensor<int, 1> x({4, 5}, 2), index({2}, 1), out(1);
  const cb::graph g([&](auto on) { cb::copy(on, cb::take(x, 0, index), out); });
  CHECK_THROWS_AS(g.launch(), cb::argument_error);
  const cb::stream stream;
  g.launch(stream);
  CHECK_THROWS_AS(stream.synchronize(), cb::argument_error);
  cb::copy(cb::on(cb::stream_view{}), cb::take(x, 0, index), out);
  CHECK_THROWS_AS(out(0), cb::argument_error);
  cb::fill(index, 1);
  g.launch();
  CHECK(out.to_host()[0] == 5);
}
