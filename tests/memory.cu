#include <cb/memory.cuh>
#include <cb/pipeline.cuh>

#include <span>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("memory");

namespace {

constexpr int n = 1000;
__managed__ int managed_values[n];

const cb::pipeline_options small_chunks{.chunk_bytes = 4000, .lanes = 3};

}  // namespace

TEST_CASE("unified, managed, pinned and device memory mix freely") {
  thrust::universal_vector<int> unified(n, 1);
  cb::pinned_vector<int> pinned(n, 20);
  cb::uninitialized_vector<int> device(n);
  std::fill_n(managed_values, n, 300);
  const auto managed = cb::view(managed_values, n);

  for (const auto hint : {cb::advice::read_mostly, cb::advice::preferred_location,
                          cb::advice::accessed_by, cb::advice::none})
    cb::advise(unified, hint);
  cb::advise(device, cb::advice::read_mostly);
  cb::prefetch(cb::view(unified) + pinned + device);  // only the first of them moves
  cb::add(unified, pinned, device);
  cb::add(device, managed, unified);
  cb::prefetch(unified, cb::location::host);
  CHECK(std::count(unified.data().get(), unified.data().get() + n, 321) == n);

  thrust::universal_vector<std::int64_t> total(1);
  cb::reduce_into(cb::via::system_atomic, unified, total, cb::sum);
  CHECK(*total.data().get() == 321 * n);
  cb::reduce_into(cb::via::system_atomic, unified, cb::view(pinned, 1), cb::sum);
  CHECK(*pinned.data().get() == 321 * n);
}

TEST_CASE("uninitialized_vector copies, moves and resizes") {
  cb::uninitialized_vector<int> x(3);
  cb::copy(cb::iota(3), x);
  cb::uninitialized_vector<int> y = x;
  y.resize(5);
  y[4] = 9;
  const cb::uninitialized_vector<int> z = std::move(y);
  CHECK((z.size() == 5 && z[2] == 2 && z[4] == 9 && x.size() == 3));
  CHECK_THROWS_AS(cb::uninitialized_vector<int>(SIZE_MAX), cb::argument_error);
}

TEST_CASE("pipelined_transform takes pageable and pinned memory of any size") {
  for (const int size : {0, 1, 500, 501, 20011}) {
    std::vector<int> in(size), squares(size);
    std::iota(in.begin(), in.end(), 0);
    std::ranges::transform(in, squares.begin(), cb::square{});
    cb::pinned_vector<double> pinned(size);
    cb::pipelined_transform(std::span(in), pinned, cb::square{}, small_chunks);
    CHECK(std::equal(squares.begin(), squares.end(), pinned.data().get()));
    cb::pipelined_transform(in, in, cb::square{});
    CHECK(in == squares);
  }
  std::vector<int> x(10);
  CHECK_THROWS_AS(cb::pipelined_transform(x, std::span(x).first(9), cb::square{}),
                  cb::argument_error);
  CHECK_THROWS_AS(
      cb::pipelined_transform(std::span(x).last(9), std::span(x).first(9), cb::square{}),
      cb::argument_error);
  CHECK_THROWS_AS(cb::pipelined_transform(x, x, cb::square{}, {.chunk_bytes = 0}),
                  cb::argument_error);
}

TEST_CASE("pipelined_reduce combines chunks in order, with global indices") {
  dice die(20);
  std::vector<affine> maps(20011);
  std::ranges::generate(maps, [&] { return affine::random(die); });
  CHECK(cb::pipelined_reduce(maps, cb::fold(affine{3, 4}, compose{}), small_chunks) ==
        std::accumulate(maps.begin(), maps.end(), affine{3, 4}, compose{}));

  std::vector<float> x(20011, 1);
  x[7777] = x[15000] = 2;
  CHECK(cb::pipelined_reduce(x, cb::argmax, small_chunks) == cb::indexed<float>{2, 7777});
  CHECK_THROWS_AS(cb::pipelined_reduce(std::vector<float>{}, cb::argmax), cb::argument_error);
}

TEST_CASE("a pipeline reports progress, and an error midway leaves it usable") {
  const std::vector<float> x(200000, 1);
  cb::pipeline_options options = small_chunks;
  std::vector<index_t> reports;
  options.progress = [&](index_t done, index_t total) {
    reports.push_back(total == std::ssize(x) ? done : -1);
  };
  CHECK(cb::pipelined_reduce(x, cb::argmax, options).index == 0);
  CHECK(
      (std::ranges::is_sorted(reports) && reports.front() > 0 && reports.back() == std::ssize(x)));

  options.progress = [](index_t /*done*/, index_t /*total*/) {
    throw std::logic_error("cancelled");
  };
  CHECK_THROWS_AS(cb::pipelined_reduce(x, cb::argmax, options), std::logic_error);
  CHECK(cb::pipelined_reduce(x, cb::argmax, small_chunks).value == 1);
}
