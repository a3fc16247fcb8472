// Where scratch comes from, what happens without it, and the limits on sizes.
#include <cb/cb.cuh>

#include "support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("scratch");

namespace {

/// A user's resource. It checks that each block comes back as it was given.
struct ledger {
  cb::arena memory{1 << 24};
  std::map<void*, std::size_t> lent{};
  int requests = 0;

  void* allocate(cb::native_stream stream, std::size_t bytes, std::size_t alignment) {
    ++requests;
    void* const data = memory.allocate(stream, bytes, alignment);
    lent[data] = bytes;
    return data;
  }
  void deallocate(cb::native_stream stream, void* data, std::size_t bytes, std::size_t alignment) {
    CHECK(lent.extract(data).mapped() == bytes);
    memory.deallocate(stream, data, bytes, alignment);
  }
};

struct exhausted {
  static void* allocate(cb::stream_view /*stream*/, std::size_t /*bytes*/,
                        std::size_t /*alignment*/) {
    throw std::bad_alloc();
  }
  static void deallocate(cb::stream_view /*stream*/, void* /*data*/, std::size_t /*bytes*/,
                         std::size_t /*alignment*/) {}
};

/// Calls that each use scratch if they can.
void check_calls(auto via) {
  constexpr index_t rows = 40000;
  const mirrored<float, 2> x(dense(rows, 4), [] { return 2; });
  mirrored<float> sums(dense(4));
  CHECK(cb::sum(via, x.device) == 8 * rows);
  cb::reduce_axis(via, x.device, 0, sums.device, cb::sum);
  CHECK(sums.values() == std::vector<float>(4, 2 * rows));
  cb::reduce_axis(via, cb::view(x.device, 4, rows), 1, sums.device, cb::sum);
  CHECK(sums.values() == std::vector<float>(4, 2 * rows));

  dice die(1);
  const mirrored<affine> maps(dense(rows), [&] { return affine::random(die); });
  CHECK(cb::reduce(via, maps.device, affine{3, 4}, compose{}) ==
        std::accumulate(&maps.host(0), &maps.host(rows), affine{3, 4}, compose{}));

  const operands<float> f(die, {1, 3, 5, 600});
  cb::matmul(via, f.a.device, f.b.device, f.c.device, cb::epilogue(stamp{}));
  CHECK(f.holds_product(stamp{}));
}

struct do_nothing {
  __host__ __device__ void operator()(index_t /*i*/) const {}
};

}  // namespace

TEST_CASE("scratch comes from the resource that a call names, and goes back to it") {
  for_each_runnable(only_best, [](auto via) {
    ledger resource;
    check_calls(via.scratch_from(resource));
    CHECK((resource.requests > 0 && resource.lent.empty()));

    cb::arena just_enough(resource.memory.peak());
    check_calls(via.scratch_from(just_enough));
    CHECK(just_enough.peak() == resource.memory.peak());
  });
}

TEST_CASE("best does without scratch that it can't have") {
  exhausted nothing;
  cb::arena empty(0);
  for_each_runnable(only_best, [&](auto via) {
    check_calls(via.scratch_from(nothing));
    const cb::explanation seen = cb::explain([&] { check_calls(via.scratch_from(empty)); });
    if (!picks_kernels(via)) return;
    CHECK(hints_at(seen, "scratch ran out"));
    for (const auto& kernel : seen.kernels)
      CHECK((kernel.slices == 1 && kernel.scratch_bytes == 0));
  });
}

TEST_CASE("a strategy that needs scratch says so, and writes nothing") {
  const mirrored<float> x(dense(100000), [] { return 1; }), out(dense(1));
  cb::arena small(2);
  CHECK_THROWS_WITH_AS(
      cb::reduce_into(cb::via::warp_shuffle.scratch_from(small), x.device, out.device, cb::sum),
      doctest::Contains("cb::arena: out of memory: it has 2 bytes"), cb::cuda_error);
  CHECK(out.matches());
}

TEST_CASE("an arena aligns, reuses and stays within a user's buffer") {
  cb::uninitialized_vector<char> buffer(1025);
  char* const first = buffer.data().get();
  cb::arena arena(cb::slice(buffer, 0, 1, 1025));
  void* const a = arena.allocate({}, 100, 256);
  void* const b = arena.allocate({}, 300, 256);
  CHECK((a == first + 256 && b == first + 512 && arena.peak() == 811));
  CHECK_THROWS_AS(arena.allocate({}, 300, 256), cb::cuda_error);
  arena.deallocate({}, a, 100, 256);
  CHECK(arena.allocate({}, 256, 256) == a);
  CHECK_THROWS_AS(arena.allocate(reinterpret_cast<cb::native_stream>(first), 1, 1),
                  cb::argument_error);
  CHECK_THROWS_AS(cb::arena(nullptr, 8), cb::argument_error);
  CHECK_THROWS_AS(cb::arena(cb::strided(buffer, {4}, {2})), cb::argument_error);
}

TEST_CASE("sizes past 2^56 are refused") {
  const cb::context ctx{.call = "test", .stream = {}};
  constexpr index_t limit = index_t{1} << 56;
  CHECK(cb::iota(limit).size() == limit);
  CHECK_THROWS_WITH_AS(cb::iota(limit + 1), doctest::Contains("limit of 2^56"), cb::argument_error);
  CHECK_THROWS_AS(cb::for_each_index(do_nothing{}, INT64_MAX), cb::argument_error);
  CHECK_THROWS_AS(cb::for_each_index(cb::via::naive, do_nothing{}, INT64_MAX), cb::argument_error);
  CHECK_THROWS_AS(cb::scratch<float>(ctx, (index_t{1} << 62) + 1), cb::argument_error);
  CHECK_THROWS_AS(cb::scratch<float>(ctx, -1), cb::argument_error);
  CHECK_THROWS_AS(cb::arena(SIZE_MAX), cb::argument_error);
  CHECK_THROWS_AS(cb::pinned_vector<float>(limit / 2), cb::argument_error);
}
