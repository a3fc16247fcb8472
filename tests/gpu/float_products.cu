#include <cb/cublas.cuh>
#include <cb/memory.cuh>
#include <cb/reduce.cuh>

#include "../support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("float_products");

namespace {

using matrix = cb::tensor_view<float, 2>;

enum class inputs : std::uint8_t { normal, positive, wide, cancelling };

struct random_matrix {
  inputs kind;
  int k_axis;

  __device__ static float uniform(index_t i, index_t j, int stream) {
    std::uint64_t bits =
        static_cast<std::uint64_t>((i << 24 | j) * 16 + stream + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    return 0x1p-24F * static_cast<float>((bits ^ bits >> 32) * 0xd6e8feb86659fd93U >> 40);
  }
  __device__ float normal(index_t i, index_t j, int stream = 0) const {
    return sqrtf(-2 * logf(1 - uniform(i, j, stream + 8 * k_axis))) *
           cospif(2 * uniform(i, j, stream + 8 * k_axis + 1));
  }

  __device__ float operator()(index_t i, index_t j) const {
    if (kind == inputs::normal) return normal(i, j);
    if (kind == inputs::positive) return uniform(i, j, 8 * k_axis);
    if (kind == inputs::wide)
      return (1 + uniform(i, j, 8 * k_axis + 2)) *
             exp2f(floorf(40 * uniform(i, j, 8 * k_axis + 3)) - 20) *
             (normal(i, j) < 0 ? -1.0F : 1.0F);
    // Neighbours along k nearly cancel: x * y + (x + a little) * -y.
    if (k_axis == 1) return normal(i, j / 2) + 1e-3F * normal(i, j, 4);
    return i % 2 == 0 ? normal(i / 2, j) : -normal(i / 2, j);
  }
};

struct problem {
  cb::uninitialized_vector<float> a_storage, b_storage, c_storage, other_storage;
  matrix a, b, c, other;

  problem(index_t m, index_t n, index_t k, inputs kind)
      : a_storage(m * k),
        b_storage(k * n),
        c_storage(m * n),
        other_storage(m * n),
        a(cb::view(a_storage, m, k)),
        b(cb::view(b_storage, k, n)),
        c(cb::view(c_storage, m, n)),
        other(cb::view(other_storage, m, n)) {
    cb::copy(cb::via::naive, cb::generate(random_matrix{kind, 1}, m, k), a);
    cb::copy(cb::via::naive, cb::generate(random_matrix{kind, 0}, k, n), b);
    cb::fill(cb::via::naive, c, not_a_number);
  }

  /// The Frobenius norms of the errors of `c` and of `other`, relative to that of the product in
  /// `double`.
  std::pair<double, double> errors() const {
    cb::uninitialized_vector<double> storage(c.size());
    const auto exact = cb::view(storage, c.extent(0), c.extent(1));
    cb::matmul(cb::via::tiled, cb::map(cb::cast<double>{}, a), b, exact);
    const auto distance = [&](matrix x, double weight) {
      return std::sqrt(cb::sum(cb::via::warp_shuffle, cb::map(cb::square{}, x * weight - exact)));
    };
    return {distance(c, 1) / distance(c, 0), distance(other, 1) / distance(c, 0)};
  }
};

struct differ {
  __device__ int operator()(float x, float y) const { return x == y || (x != x && y != y) ? 0 : 1; }
};
bool same(matrix x, matrix y) {
  return cb::max(cb::via::warp_shuffle, cb::map(differ{}, x, y)) == 0;
}

struct one_on_diagonal {
  __device__ float operator()(index_t i, index_t j) const { return i == j ? 1.0F : 0.0F; }
};

bool lacks_tensor_cores() {
  try {
    return !cb::available(cb::via::split_precision);
  } catch (const cb::cuda_error&) {
    return true;
  }
}

}  // namespace

TEST_CASE("split_precision is at least as exact as SGEMM" * doctest::test_suite("large") *
          doctest::skip(lacks_tensor_cores())) {
  for (const auto& [m, n, k] : {std::tuple{2048, 2048, 128},
                                {200, 300, 131},
                                {2048, 2048, 256},
                                {1024, 1024, 1024},
                                {1000, 1500, 4099},
                                {384, 384, 8192},
                                {512, 512, 65536},
                                {1536, 1536, 65536},
                                {4096, 4096, 16384}}) {
    for (const inputs kind : {inputs::normal, inputs::positive, inputs::wide, inputs::cancelling}) {
      const problem p(m, n, k, kind);
      cb::matmul(cb::via::split_precision, p.a, p.b, p.c);
      cb::matmul(cb::via::cublas, p.a, p.b, p.other);
      const auto [ours, theirs] = p.errors();
      INFO(p.a.shape().text(), " by ", p.b.shape().text(), ", inputs ", static_cast<int>(kind));
      // Where one term outweighs a short sum, SGEMM's error is little more than that term's
      // rounding.
      CHECK(ours <= theirs * (kind == inputs::wide && k < 256 ? 1.1 : 1));
    }
  }
}

TEST_CASE("split_precision times the identity is exact to the bit" *
          doctest::skip(lacks_tensor_cores())) {
  for (const inputs kind : {inputs::normal, inputs::wide}) {
    const problem p(300, 333, 333, kind);
    cb::copy(cb::via::naive, cb::generate(one_on_diagonal{}, 333, 333), p.b);
    cb::matmul(cb::via::split_precision, p.a, p.b, p.c);
    CHECK(same(p.c, p.a));
  }
}

TEST_CASE("split_precision hands what it can't split to FMA" *
          doctest::skip(lacks_tensor_cores())) {
  for (const float special : {infinity, -infinity, not_a_number, 3e38F, 0x1p44F}) {
    for (const bool in_a : {true, false}) {
      const problem p(256, 256, 64, inputs::normal);
      cb::fill(cb::via::naive, cb::slice(cb::slice(in_a ? p.a : p.b, 0, 63, 64), 1, 5, 6), special);
      cb::matmul(cb::via::split_precision, p.a, p.b, p.c);
      cb::matmul(cb::via::naive, p.a, p.b, p.other);
      CHECK(same(p.c, p.other));
    }
  }
}

TEST_CASE("split_precision keeps every bit of tiny and huge elements" *
          doctest::skip(lacks_tensor_cores())) {
  for (const float scale : {1e-20F, 1e-36F, 1e-42F, 1e12F}) {
    const problem p(256, 256, 256, inputs::normal);
    cb::copy(cb::via::naive, p.a * scale, p.a);
    cb::copy(cb::via::naive, cb::generate(one_on_diagonal{}, 256, 256), p.b);
    cb::matmul(cb::via::split_precision, p.a, p.b, p.c);
    CHECK(same(p.c, p.a));
  }
}

TEST_CASE("tiny elements don't send split_precision to FMA" * doctest::skip(lacks_tensor_cores())) {
  const problem p(256, 256, 4096, inputs::positive);
  cb::copy(cb::via::naive, cb::map(cb::exp{}, p.a * -110.0F),
           p.a);  // down to subnormals, as a softmax's
  cb::matmul(cb::via::split_precision, p.a, p.b, p.c);
  cb::matmul(cb::via::naive, p.a, p.b, p.other);
  const auto [ours, of_fma] = p.errors();
  CHECK(ours < of_fma / 2);
}

TEST_CASE("each plan of split_precision is exact" * doctest::skip(lacks_tensor_cores())) {
  std::set<std::string> words;
  for (const coords<4>& size : {coords<4>{1, 328, 1000, 144}, {3, 25, 71, 1041}}) {
    operands<float> f(size);
    words.merge(check_every_plan(
        f,
        [](auto a, auto b, auto c) {
          cb::matmul(cb::via::split_precision, a, b, c, cb::epilogue(stamp{}));
        },
        stamp{}));
  }
  check_that_all_ran(words, {"128x128", "split-K"});
}

TEST_CASE("split_precision works in pieces, with the epilogue's indices intact" *
          doctest::skip(lacks_tensor_cores())) {
  // Planes have k rounded up to 64, so with a short one they outgrow their budget.
  for (const coords<4>& size : {coords<4>{1, 30000, 40, 3}, {1, 50, 30000, 5}, {5, 6000, 21, 2}}) {
    for (int seed = 0; seed < 4; ++seed) {
      dice die(seed);
      const operands<float> f(die, size);
      INFO(f.text());
      const auto seen = cb::explain([&] {
        cb::matmul(cb::via::split_precision, f.a.device, f.b.device, f.c.device,
                   cb::epilogue(stamp{}));
      });
      REQUIRE(f.holds_product(stamp{}));
      if (size[0] == 1)
        CHECK(std::ranges::count(seen.kernels, "split_into_planes",
                                 &cb::explanation::kernel::name) > 1);
    }
  }
}

TEST_CASE("tf32 rounds to nearest" * doctest::skip(lacks_tensor_cores())) {
  const problem p(384, 520, 1000, inputs::positive);  // truncation would show as a bias of 7e-4
  cb::matmul(cb::via::tf32, p.a, p.b, p.c);
  cb::matmul(cb::via::naive, p.a, p.b, p.other);
  const auto [of_tf32, of_naive] = p.errors();
  CHECK(of_tf32 < 5e-5);
  CHECK(of_naive < 2e-6);
  CHECK(of_naive < of_tf32);
}

TEST_CASE("split_precision keeps to its scratch, even for thin operands" *
          doctest::test_suite("large") * doctest::skip(lacks_tensor_cores())) {
  constexpr index_t k = 4194304;
  for (const index_t n : {1, 2, 9}) {
    const mirrored<float, 2> a(dense(k, n), [] { return 1; });
    mirrored<float, 2> c(dense(n, n));
    cb::arena arena(1 << 30);
    cb::matmul(cb::via::split_precision.scratch_from(arena), cb::transposed(a.device), a.device,
               c.device);
    CHECK(c.values() == std::vector<float>(n * n, k));
    CHECK(arena.peak() <= 2 * k * n * sizeof(float) * 3 / 2 + (1 << 20));
  }
}

TEST_CASE("with no room for split_precision, best multiplies by FMA") {
  const problem p(1024, 1024, 1024, inputs::normal);
  cb::arena empty(0);
  const auto seen =
      cb::explain([&] { cb::matmul(cb::via::best.scratch_from(empty), p.a, p.b, p.c); });
  CHECK(seen.kernels.at(0).strategy == "register_tiled");
  cb::matmul(cb::via::naive, p.a, p.b, p.other);
  CHECK(same(p.c, p.other));
}
