#include <cb/compare/race.cuh>
#include <cb/kernel.cuh>
#include <cb/reduce.cuh>
#include <cb/tensor.cuh>

#include <list>
#include <sstream>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("tensor");

namespace {

__global__ void double_row(cb::tensor_view<const int, 1> from, cb::tensor_view<int, 1> to) {
  to(threadIdx.x) = 2 * from(threadIdx.x);
}

__global__ void set_first(cb::tensor_view<int, 1> to, int value) { to(0) = value; }

}  // namespace

TEST_CASE("a tensor starts as zeros, and knows its shape") {
  for (int round = 0; round < 2; ++round) {  // the second is likely to get the first's memory
    cb::tensor<int, 2> t(2, std::size_t{3});
    CHECK(t.to_host() == std::vector<int>(6));
    CHECK((t.shape() == coords<2>{2, 3} && t.extent(1) == 3 && t.stride(0) == 3 && t.size() == 6));
    CHECK((t.end() - t.begin() == 6 && t.mdspan().data_handle() == t.data()));
    cb::fill(t, 7);
  }
  CHECK(cb::tensor<int, 2>(0, 5).to_host().empty());
  CHECK(cb::tensor<int, 2>().size() == 0);
  CHECK_THROWS_AS((cb::tensor<int, 2>(2, -3)), cb::argument_error);
  CHECK_THROWS_AS((cb::tensor<int, 2>(index_t{1} << 40, index_t{1} << 40)), cb::argument_error);
}

TEST_CASE("values go from the host and back") {
  const std::vector<int> values{1, 2, 3, 4, 5, 6};
  CHECK(cb::tensor(values, 3, 2).to_host() == values);
  CHECK(cb::tensor({1, 2, 3, 4, 5, 6}, 6).to_host() == values);
  CHECK(cb::tensor<int, 1>(std::list<double>{1.5, -2.5}, 2).to_host() == std::vector{1, -2});
  const std::vector<bool> mask{true, false, true};
  CHECK(cb::tensor(mask).to_host() == mask);
  const std::vector records{record<3>(1), record<3>(2)};
  CHECK((cb::tensor(records, 2).to_host() == records));
  CHECK_THROWS_WITH_AS(cb::tensor(values, 2, 2),
                       "cb::tensor: the shape 2x2 needs 4 values, but there are 6",
                       cb::argument_error);

  cb::tensor t(values, 2, 3);
  t(1, 0) = 9;
  CHECK(std::as_const(t)(1, 0) == 9);
  CHECK_THROWS_AS(t(0, 3), cb::argument_error);
  CHECK_THROWS_AS(t(-1, 0), cb::argument_error);
}

TEST_CASE("a tensor copies deeply, and moves") {
  cb::tensor first({1, 2}, 2);
  cb::tensor<int, 1> second = first, third(5);
  cb::fill(first, 0);
  third = second;
  CHECK((third.to_host() == std::vector{1, 2} && third.data() != second.data()));
  const int* const memory = second.data();
  const cb::tensor moved = std::move(second);
  CHECK(moved.data() == memory);
  CHECK(second.size() == 0);  // NOLINT(bugprone-use-after-move): that is promised
}

TEST_CASE("a tensor works where a view does") {
  using list = std::vector<int>;
  cb::tensor t({1, 2, 3, 4}, 2, 2);
  const cb::tensor row({10, 20}, 2);
  static_assert(cb::output_like<decltype(t)> && !cb::output_like<decltype(row)>);
  CHECK(cb::evaluate(-t + row + 1).to_host() == list{10, 19, 8, 17});
  CHECK(cb::evaluate(cb::transposed(t)).to_host() == list{1, 3, 2, 4});
  CHECK(cb::evaluate(cb::view(t, 3)).to_host() == list{1, 2, 3});
  CHECK(cb::sum(!t || t > 2) == 2);
  CHECK(cb::sum(cb::evaluate(t % 2)) == 2);
  CHECK_THROWS_AS(cb::copy(cb::transposed(t), t), cb::argument_error);
  std::ostringstream text;
  text << t << cb::evaluate(row);
  CHECK(text.str() == "[[1 2]\n [3 4]][10 20]");
}

TEST_CASE("a kernel is given a view of a tensor, and not a copy") {
  const cb::tensor from({1, 2}, 2);
  cb::tensor<int, 1> to(2);
  cb::launch({1, 2}, double_row, from, to);
  CHECK(to.to_host() == std::vector{2, 4});

  cb::race race({.name = "double"}, {.seconds = 0});
  race.expect(to, from * 2);
  race.add("mine", {1, 2}, double_row, from, to);
  CHECK(race.run().passed());
}

TEST_CASE("a bit-field is a kernel's argument like any other") {
  struct {
    int amount : 4;
  } fields{7};
  cb::tensor<int, 1> to(1);
  cb::launch({1, 1}, set_first, cb::view(to), fields.amount);
  CHECK(to(0) == 7);
}

TEST_CASE("evaluate has the values when it returns, on any stream") {
  const cb::stream stream;
  const cb::tensor<index_t, 1> values = cb::evaluate(cb::via::naive.on(stream), cb::iota(3));
  CHECK(values.to_host() == std::vector<index_t>{0, 1, 2});
  CHECK(cb::evaluate(cb::iota(0)).size() == 0);
  CHECK_THROWS_AS(cb::evaluate(cb::on(stream), cb::take(values, 0, cb::iota(4))),
                  cb::argument_error);
}
