#include <cb/core/operand/overlap.cuh>
#include <cb/transform.cuh>

#include <thrust/device_vector.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/scan.h>

#include <set>
#include <span>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("operands");

namespace {

using ints = std::vector<int>;

template <class Operand>
ints values_of(const Operand& x) {
  mirrored<int, Operand::rank> out(layout<Operand::rank>{x.shape()});
  cb::copy(cb::via::grid_stride, x, out.device);
  return out.values();
}

/// `f` of each of `inputs`, worked out on the device, is near what `expected` gives.
template <class F, class Expected>
void check_function(F f, std::initializer_list<float> inputs, Expected expected) {
  mirrored<float> x(inputs);
  cb::transform(cb::via::naive, x.device, x.device, f);
  CHECK(std::ranges::equal(x.values(), inputs, [&](float found, double input) {
    return std::abs(found - expected(input)) <= 3e-6 * std::abs(expected(input));
  }));
}

template <class T>
std::vector<T> drawn(const auto& numbers, auto via) {
  mirrored<T, std::decay_t<decltype(numbers)>::rank> out({numbers.shape()});
  cb::copy(via, numbers, out.device);
  return out.values();
}

struct digits {
  __host__ __device__ index_t operator()(index_t i, index_t j) const { return 10 * i + j; }
};

struct three_digits {
  __host__ __device__ int operator()(int a, int b, int c) const { return 100 * a + 10 * b + c; }
};

struct identity_matrix {
  static constexpr int rank = 2;
  index_t side;
  index_t extent(int /*axis*/) const { return side; }
  __host__ __device__ int operator()(index_t i, index_t j) const { return i == j ? 1 : 0; }
};

}  // namespace

static_assert(cb::operand_like<thrust::device_vector<float>> &&
              cb::operand_like<cuda::std::span<const int>> && cb::operand_like<identity_matrix>);
static_assert(!cb::operand_like<std::vector<float>> && !cb::operand_like<float*>);
static_assert(cb::output_like<thrust::device_vector<float>&> &&
              !cb::output_like<const thrust::device_vector<float>&>);
static_assert(!cb::output_like<decltype(cb::iota(3))> &&
              std::is_trivially_copyable_v<cb::tensor_view<float, 3>>);
static_assert(std::random_access_iterator<decltype(cb::iota(3).begin())>);

TEST_CASE("a negative position counts from the end, and one extent may be -1") {
  const auto x = cb::reshaped(cb::iota(6), -1, 3);
  CHECK(x.shape() == coords<2>{2, 3});
  CHECK(values_of(cb::slice(x, 1, -2, 3)) == ints{1, 2, 4, 5});
  CHECK(values_of(cb::slice(x, -1, -3, -2)) == ints{0, 3});
  CHECK(values_of(cb::select(x, 0, -1)) == ints{3, 4, 5});
  CHECK(cb::reshaped(cb::iota(0), 4, -1).shape() == coords<2>{4, 0});
  CHECK_THROWS_WITH_AS(cb::slice(x, 1, -4, 3), "cb::slice: [-4, 3) isn't within axis 1 of 2x3",
                       cb::argument_error);
  CHECK_THROWS_AS(cb::slice(x, 1, -1, 0), cb::argument_error);
  CHECK_THROWS_AS(cb::select(x, 0, -3), cb::argument_error);
  CHECK_THROWS_AS(cb::reshaped(x, -1, -1), cb::argument_error);
  CHECK_THROWS_AS(cb::reshaped(x, 4, -1), cb::argument_error);
  CHECK_THROWS_AS(cb::reshaped(cb::iota(0), 0, -1), cb::argument_error);
}

TEST_CASE("views and slices show the values that they should") {
  const thrust::device_vector<int> x(ints{0, 1, 2, 3, 4, 5});
  const auto m = cb::view(x, 2, std::size_t{3});
  CHECK(values_of(cb::transposed(m)) == ints{0, 3, 1, 4, 2, 5});
  CHECK(values_of(cb::column_major(x, 2, 2, 3)) == ints{0, 3, 1, 4});
  CHECK(values_of(cb::strided(x.data() + 1, {2, 2}, {0, 2})) == ints{1, 3, 1, 3});
  CHECK(values_of(cb::slice(m, -1, 1, 3)) == ints{1, 2, 4, 5});
  CHECK(values_of(cb::select(m, 1, 2)) == ints{2, 5});
  CHECK(values_of(cb::permuted(cb::view(x, 1, 2, 3), {2, 0, 1})) == ints{0, 3, 1, 4, 2, 5});
  CHECK(values_of(cb::view(cb::transposed(m).mdspan())) == ints{0, 3, 1, 4, 2, 5});
  CHECK(values_of(cb::view(cuda::std::span(x.data().get(), 2))) == ints{0, 1});
  CHECK(values_of(cb::range(x.begin() + 4, x.end())) == ints{4, 5});
  CHECK(values_of(cb::slice(cb::range(x.rbegin(), x.rend()), 0, 1, 3)) == ints{4, 3});
}

TEST_CASE("expressions broadcast, and are sliced as views are") {
  const thrust::device_vector<int> x(ints{100, 200, 300});
  const auto grid = cb::generate(digits{}, 2, 3);
  CHECK(values_of(grid + x) == ints{100, 201, 302, 110, 211, 312});
  CHECK(values_of(cb::select(cb::transposed(-grid * 2), 0, 1)) == ints{-2, -22});
  CHECK(values_of(cb::view(x, 3, 1) / 100 - cb::iota(2)) == ints{1, 0, 2, 1, 3, 2});
  CHECK(values_of(cb::map(cb::maximum{}, identity_matrix{2}, 0)) == ints{1, 0, 0, 1});
  CHECK_THROWS_WITH_AS(grid + cb::iota(2),
                       "cb::map: an operand of shape 2 doesn't broadcast to 2x3",
                       cb::argument_error);
}

TEST_CASE("Thrust reads and writes through an operand's iterators") {
  thrust::device_vector<int> x(6);
  const auto doubled = cb::map(cb::cast<int>{}, cb::iota(6) * 2);
  thrust::inclusive_scan(doubled.begin(), doubled.end(), cb::transposed(cb::view(x, 3, 2)).begin());
  CHECK(values_of(cb::view(x)) == ints{0, 12, 2, 20, 6, 30});
}

TEST_CASE("bad shapes and axes are refused") {
  thrust::device_vector<int> x(6);
  const auto m = cb::view(x, 2, 3);
  CHECK_THROWS_WITH_AS(cb::view(x, 2, 4),
                       "cb::view: the shape 2x4 with strides 4x1 doesn't fit in 6 elements",
                       cb::argument_error);
  CHECK_THROWS_AS(cb::view(x, -2, -3), cb::argument_error);
  CHECK_THROWS_AS(cb::view(x.data(), index_t{1} << 32, index_t{1} << 32), cb::argument_error);
  CHECK_THROWS_AS(cb::view(cb::transposed(m), 6), cb::argument_error);
  CHECK_THROWS_AS(cb::view(static_cast<int*>(nullptr), 1), cb::argument_error);
  CHECK_THROWS_AS(cb::strided(x, {2}, {-1}), cb::argument_error);
  CHECK_THROWS_AS(cb::column_major(x, 3, 2, 2), cb::argument_error);
  CHECK_THROWS_AS(cb::slice(m, 2, 0, 1), cb::argument_error);
  CHECK_THROWS_AS(cb::slice(m, 1, 2, 4), cb::argument_error);
  CHECK_THROWS_AS(cb::select(m, 0, 2), cb::argument_error);
  CHECK_THROWS_AS(cb::permuted(m, {1, 1}), cb::argument_error);
  CHECK_THROWS_AS(cb::iota(-1), cb::argument_error);
  CHECK_THROWS_AS(cb::range(x.end(), x.begin()), cb::argument_error);
  CHECK_THROWS_AS(cb::zip(x, cb::iota(0).size() == 0 ? cb::view(x, 5) : cb::view(x)),
                  cb::argument_error);
}

TEST_CASE("the overlap test agrees with brute force") {
  dice die(1);
  alignas(4) static std::uint8_t memory[4096];
  const auto random_view = [&]<class T>(T* first) {
    return cb::strided(first + (std::same_as<T, std::uint8_t> ? 400 : 100) + die.roll(0, 24),
                       {die.roll(0, 4), die.roll(1, 4), die.roll(1, 3)},
                       {die.roll(-9, 30), die.roll(-3, 9), die.roll(-2, 4)});
  };
  const auto bytes_of = [](const auto& v) {
    std::multiset<const void*> bytes;
    for_each_point(v.shape(), [&](const auto& at) {
      for (std::size_t b = 0; b < sizeof(v[at]); ++b)
        bytes.insert(reinterpret_cast<const char*>(&v[at]) + b);
    });
    return bytes;
  };
  int overlaps = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const auto a = random_view(memory);
    const auto b = random_view(reinterpret_cast<std::uint32_t*>(memory));
    const auto of_a = bytes_of(a), of_b = bytes_of(b);
    const bool shared =
        std::ranges::any_of(of_a, [&](const void* byte) { return of_b.contains(byte); });
    overlaps += shared ? 1 : 0;
    REQUIRE(cb::detail::footprint(a).overlaps(cb::detail::footprint(b)) == shared);
    REQUIRE(cb::detail::footprint(b).overlaps_itself() ==
            (std::ranges::adjacent_find(of_b) != of_b.end()));
  }
  CHECK(overlaps > 400);
}

TEST_CASE_TEMPLATE("division by multiplication is exact", I, int, index_t) {
  dice die(2);
  constexpr I most = std::numeric_limits<I>::max();
  for (int trial = 0; trial < 20000; ++trial) {
    const auto d = static_cast<I>(die.roll(1, most >> die.roll(0, 8 * sizeof(I) - 2)));
    for (const I n : {static_cast<I>(die.roll(1, most)), most, d, d - 1, most / d * d - 1})
      REQUIRE(cb::detail::divisor<I>(d).divide(n) == n / d);
  }
}

TEST_CASE("functors and combinators") {
  CHECK(cb::pipe(cb::minus{}, cb::absolute{}, cb::sqrt{})(1, 10) == 3.0);
  CHECK(cb::bind_front(cb::minus{}, 10)(3) == 7);
  CHECK(cb::bind_back(cb::minus{}, 10)(3) == -7);
  const three_digits number;
  CHECK(cb::bind_front(number, 1, 2)(3) == 123);
  CHECK(cb::bind_back(number, 1, 2)(3) == 312);
  CHECK(cb::exp{}(0.0F) == 1.0F);
  CHECK(cb::relu{}(-2) == 0);
  CHECK(cb::maximum{}(1, 2.5) == 2.5);
  for (const float result : {cb::minimum{}(not_a_number, 1.0F), cb::minimum{}(1.0F, not_a_number),
                             cb::maximum{}(not_a_number, 1.0F), cb::maximum{}(1.0F, not_a_number)})
    CHECK(std::isnan(result));
}

TEST_CASE("functions of real numbers") {
  check_function(cb::log{}, {1e-30F, 1, 7}, [](double x) { return std::log(x); });
  check_function(cb::tanh{}, {-100, 1e-9F, 0.7F}, [](double x) { return std::tanh(x); });
  check_function(cb::rsqrt{}, {0.25F, 3}, [](double x) { return 1 / std::sqrt(x); });
  check_function(cb::sigmoid{}, {-50, 0, 2, 200}, [](double x) { return 1 / (1 + std::exp(-x)); });
  check_function(cb::bind_back(cb::pow{}, 3), {-2, 1.5F}, [](double x) { return x * x * x; });
  check_function(cb::gelu{}, {-1e20F, -30, -4, -0.1F, 0, 1, 1e20F}, [](double x) {
    return x / 2 * (1 + std::tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
  });
  static_assert(std::same_as<decltype(cb::pow{}(2, 3)), std::int64_t> &&
                std::same_as<decltype(cb::pow{}(2.0F, 3)), float>);
}

TEST_CASE("reversed and reshaped reindex views and expressions") {
  const mirrored<int, 2> x(dense(2, 4), [i = 0]() mutable { return i++; });
  CHECK(values_of(cb::reversed(x.device, -1)) == ints{3, 2, 1, 0, 7, 6, 5, 4});
  CHECK(values_of(cb::reversed(cb::generate(digits{}, 2, 2), 0)) == ints{10, 11, 0, 1});
  CHECK(cb::reversed(cb::slice(x.device, 0, 0, 0), 0).size() == 0);
  CHECK(values_of(cb::transposed(cb::reshaped(x.device * 2, 4, 2))) ==
        ints{0, 4, 8, 12, 2, 6, 10, 14});
  CHECK(values_of(cb::reshaped(cb::reversed(cb::reversed(x.device, 0), 1), 8)) ==
        ints{7, 6, 5, 4, 3, 2, 1, 0});
  CHECK(values_of(cb::select(cb::reshaped(cb::transposed(x.device), 2, 1, 2, 2), 1, 0)) ==
        ints{0, 4, 1, 5, 2, 6, 3, 7});
  CHECK(cb::reshaped(cb::slice(x.device, 0, 0, 0), 7, 0).extent(0) == 7);
  CHECK_THROWS_WITH_AS(cb::reshaped(x.device, 3, 3), "cb::reshaped: x is 2x4, so it can't be 3x3",
                       cb::argument_error);
  CHECK_THROWS_WITH_AS(
      cb::reshaped(cb::transposed(x.device), 2, 4),
      "cb::reshaped: the strides of x, which is 4x2, don't allow 2x4: copy it first",
      cb::argument_error);
  CHECK_THROWS_AS(cb::reshaped(x.device, -2, -4), cb::argument_error);
  CHECK_THROWS_AS(cb::copy(cb::reversed(x.device, 1), x.device), cb::argument_error);
}

// The known answers that its authors publish with their Random123 library.
TEST_CASE("Philox gives the published answers") {
  const auto gives = [](cb::detail::philox_block counter, std::uint64_t key,
                        std::array<std::uint32_t, 4> answer) {
    return std::ranges::equal(cb::detail::philox(counter, key).words, answer);
  };
  CHECK(gives({}, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  CHECK(gives({{~0U, ~0U, ~0U, ~0U}}, ~0ULL, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  CHECK(gives({{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}, 0x299f31d0a4093822,
              {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
  CHECK(drawn<float>(cb::random_uniform<float>(0, 2), cb::via::best) ==
        std::vector{0x6627e8p-24F, 0xe169c5p-24F});
}

TEST_CASE_TEMPLATE("a random number depends on its seed and its index alone", T, float, double) {
  constexpr index_t n = 40000;
  const auto uniform = drawn<T>(cb::random_uniform<T>(7, n), cb::via::best);
  const auto normal = drawn<T>(cb::random_normal<T>(7, n), cb::via::best);
  CHECK(uniform == drawn<T>(cb::random_uniform<T>(7, n / 5, 5), cb::via::grid_stride));
  CHECK(uniform != drawn<T>(cb::random_uniform<T>(7 + (1ULL << 40), n), cb::via::best));
  CHECK(std::ranges::equal(
      drawn<T>(cb::slice(cb::random_normal<T>(7, 2 * n), 0, 3, n), cb::via::best),
      std::span(normal).subspan(3)));
  CHECK(std::equal(
      uniform.begin(), uniform.end(),
      drawn<T>(cb::reversed(cb::random_uniform<T>(7, n + 1), 0), cb::via::best).rbegin()));

  const auto mean = [](const std::vector<T>& all, auto f) {
    return std::transform_reduce(all.begin(), all.end(), 0.0, std::plus{}, f) / double(all.size());
  };
  CHECK((std::ranges::min(uniform) >= 0 && std::ranges::max(uniform) < 1));
  CHECK(std::abs(mean(uniform, [](T x) { return x < T(0.3); }) - 0.3) < 0.01);
  CHECK(std::abs(mean(normal, [](T x) { return x; })) < 0.02);
  CHECK(std::abs(mean(normal, [](T x) { return x * x; }) - 1) < 0.03);
  CHECK(std::abs(mean(normal, [](T x) { return x > 1; }) - 0.1587) < 0.008);
  CHECK(std::abs(std::inner_product(normal.begin() + 1, normal.end(), normal.begin(), 0.0) / n) <
        0.02);
}

TEST_CASE("comparisons and logic are lazy, broadcast, and go by value") {
  const mirrored<int> x{-1, 0, 2};
  const mirrored<unsigned, 2> y(dense(2, 1), [next = 0]() mutable { return 2 * next++; });
  mirrored<int, 2> out(dense(2, 3));
  const auto a = x.device;
  const auto b = y.device;
  cb::copy(cb::via::naive,
           (a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a == b) + 32 * (a != b),
           out.device);
  CHECK(out.values() == std::vector{35, 26, 44, 35, 35, 26});
  cb::copy(cb::via::naive, cb::where((0 < a && !b) || a == -1, a, 0.5) * 2, out.device);
  CHECK(out.values() == std::vector{-2, 1, 4, -2, 1, 1});
  CHECK_THROWS_AS(cb::where(a, cb::iota(2), 0), cb::argument_error);
}

TEST_CASE("take gathers along any axis, and fills where an index is out of range") {
  const mirrored<int, 2> table(dense(3, 4), [next = 1]() mutable { return next++; });
  const mirrored<std::int8_t> indices{2, -1, 0, 3};
  mirrored<int, 2> rows(dense(4, 4));
  cb::copy(cb::take(table.device, 0, indices.device, 0), rows.device);
  CHECK(rows.values() == std::vector{9, 10, 11, 12, 0, 0, 0, 0, 1, 2, 3, 4, 0, 0, 0, 0});

  mirrored<int, 3> squares(dense(3, 2, 2));
  const auto columns = cb::take(table.device * 10, -1, cb::view(indices.device, 2, 2), -7);
  cb::copy(cb::via::naive, cb::transposed(columns), squares.device);
  CHECK(squares.values() == std::vector{30, 10, -7, 40, 70, 50, -7, 80, 110, 90, -7, 120});
  CHECK_THROWS_AS(cb::take(table.device, 2, indices.device), cb::argument_error);
}

TEST_CASE("what take reads is never an output, though its indices may be") {
  const mirrored<int> table{5, 6, 7};
  mirrored<int> x{2, 0, 1};
  const auto gather = [](const auto& from, const auto& indices, const auto& out) {
    cb::copy(cb::via::naive, -cb::take(from, 0, indices), out);
  };
  CHECK_THROWS_WITH_AS(gather(table.device, x.device, table.device),
                       "cb::copy: the output, of shape 3, overlaps what a take reads",
                       cb::argument_error);
  CHECK(table.matches());
  gather(table.device, x.device, x.device);
  CHECK(x.values() == std::vector{-7, -5, -6});
}
