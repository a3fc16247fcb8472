// `best` on the host, by each instruction set that this machine has. Only an optimised build uses
// them, so this is a program of its own.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <cb/filter.cuh>
#include <cb/normalize.cuh>
#include <cb/reduce.cuh>

#include "../support/products.cuh"

using namespace testing;

namespace {

void for_each_instruction_set(const auto& test) {
  using cb::detail::instruction_set;
  for (const auto set :
       {instruction_set::baseline, instruction_set::avx2, instruction_set::avx512}) {
    if (set > cb::detail::widest_instruction_set()) break;
    INFO("instruction set ", static_cast<int>(set));
    cb::detail::instruction_set_in_use() = set;
    test();
  }
}

const std::vector<index_t> run_lengths{1, 3, 4, 31, 32, 65, 127, 1000, 2048, 2049, 70001};

}  // namespace

TEST_CASE_TEMPLATE("products are exact in any shape and layout", T, float, double, int) {
  for_each_instruction_set([] {
    for (int seed = 0; seed < 40; ++seed) {
      dice die(seed);
      const operands<T> f(die, {die.roll(1, 2), die.pick({1, 5, 6, 50, 500}),
                                die.pick({1, 7, 17, 33, 49, 64, 300}), die.pick({1, 3, 40, 257})});
      INFO(f.text());
      cb::matmul(f.a.device, f.b.device, f.c.device);
      REQUIRE(f.holds_product());
    }
  });
}

TEST_CASE("shortest paths keep infinities, and pass NaN on") {
  for_each_instruction_set([] {
    for (const float rare : {1.0F, not_a_number, -infinity}) {
      dice die(1);
      operands<float> f(die, {1, 20, 70, 600}, [&] {
        return die.one_in(9000) ? rare
               : die.one_in(2)  ? infinity
                                : static_cast<float>(die.roll(0, 999));
      });
      cb::matmul(f.a.device, f.b.device, f.c.device, cb::min_plus{});
      f.c.download();
      for_each_point(f.c.host.shape(), [&](const auto& at) {
        float best = infinity;
        for (index_t l = 0; l < 600; ++l)
          best = cb::minimum{}(best, f.a.host(0, at[1], l) + f.b.host(0, l, at[2]));
        REQUIRE((std::isnan(best) ? std::isnan(f.c.host[at]) : f.c.host[at] == best));
      });
    }
  });
}

TEST_CASE_TEMPLATE("a sum pairs neighbours, at every length", T, float, double) {
  dice die(1);
  std::vector<T> x;
  while (x.size() < 4200) {
    x.push_back(T{die.real()} / 3);
    std::vector<T> tree = x;
    for (std::size_t gap = 1; gap < x.size(); gap *= 2)
      for (std::size_t i = 0; i + gap < x.size(); i += 2 * gap) tree[i] += tree[i + gap];
    for_each_instruction_set([&] { REQUIRE(cb::sum(cb::view(x.data(), x.size())) == tree[0]); });
  }
}

TEST_CASE_TEMPLATE("sums and extremes are exact, and ties go to the first", T, float, double,
                   std::uint8_t, std::int64_t) {
  for_each_instruction_set([] {
    for (const index_t n : run_lengths) {
      dice die(n);
      const mirrored<T> x(dense(n), [&] { return die.roll(-120, 120); });
      const T *const first = &x.host(0), *const last = first + n;
      CHECK(static_cast<double>(cb::sum(x.device)) == std::accumulate(first, last, 0.0));
      CHECK(cb::max(x.device) == *std::max_element(first, last));
      CHECK(cb::argmin(x.device).index == std::min_element(first, last) - first);
    }
  });
}

TEST_CASE("operands that are large enough to prefetch give exact sums along either axis") {
  for_each_instruction_set([] {
    for (const index_t columns : {45, 9001}) {
      dice die(columns);
      const index_t rows = 10'000'000 / columns;
      std::vector<float> x(rows * columns), sums(std::max(rows, columns));
      std::vector<float> of_row(rows), of_column(columns);
      for (index_t i = 0; i < rows * columns; ++i) {
        x[i] = static_cast<float>(die.roll(-9, 9));
        of_row[i / columns] += x[i];
        of_column[i % columns] += x[i];
      }
      cb::reduce_axis(cb::view(x.data(), rows, columns), 1, cb::view(sums.data(), rows), cb::sum);
      CHECK(std::equal(of_row.begin(), of_row.end(), sums.begin()));
      cb::reduce_axis(cb::view(x.data(), rows, columns), 0, cb::view(sums.data(), columns),
                      cb::sum);
      CHECK(std::equal(of_column.begin(), of_column.end(), sums.begin()));
    }
  });
}

TEST_CASE("the first NaN of either sign is the extreme, and the zeros are equal") {
  for_each_instruction_set([] {
    for (const float odd : {not_a_number, -not_a_number}) {
      std::vector<float> x(3000, -infinity);
      x[500] = -0.0F, x[900] = 0;
      CHECK(cb::argmax(cb::view(x.data(), 3000)).index == 500);
      x[1500] = odd, x[1700] = -odd;
      CHECK(std::isnan(cb::max(cb::view(x.data(), 1600))));
      CHECK(cb::argmax(cb::view(x.data(), 3000)).index == 1500);
      CHECK(cb::argmin(cb::view(x.data(), 3000)).index == 1500);
    }
  });
}

TEST_CASE_TEMPLATE("a filter keeps order", T, float, std::int64_t) {
  for_each_instruction_set([] {
    for (const index_t n : {7, 1000, 300001}) {
      dice die(n);
      const mirrored<T> x(dense(n), [&] { return die.roll(0, 999); }), out(dense(n));
      const auto is_small = [](T value) { return value < 500; };
      const T* const end = std::copy_if(&x.host(0), &x.host(0) + n, &out.host(0), is_small);
      CHECK(cb::copy_if(x.device, out.device, is_small) == end - &out.host(0));
      CHECK(out.matches());
    }
  });
}

TEST_CASE_TEMPLATE("softmax is as exact as its type", T, float, double) {
  for_each_instruction_set([] {
    constexpr index_t n = 5003;
    std::vector<T> x(n), y(n);
    long double total = 0;
    for (index_t i = 0; i < n; ++i)
      total += std::exp(static_cast<long double>(x[i] = i % 5 == 1 ? -infinity : T(-0.01) * T(i)));
    cb::softmax(cb::view(x.data(), n), 0, cb::view(y.data(), n));
    for (index_t i = 0; i < n; ++i) {
      const long double expected = std::exp(static_cast<long double>(x[i])) / total;
      REQUIRE(std::abs(y[i] - expected) <= 4 * std::numeric_limits<T>::epsilon() * expected);
    }
  });
}

TEST_CASE_TEMPLATE("the polynomial is within two units of exp, over its whole range", T, float,
                   double) {
  using cb::detail::polynomial_exp;
  using limits = std::numeric_limits<T>;
  for (int step = 0; step <= 20000; ++step) {
    const T x =
        std::lerp(std::log(2 * limits::min()), std::log(limits::max() / T(2.001)), T(step) / 20000);
    const long double expected = std::exp(static_cast<long double>(x));
    REQUIRE(std::abs(polynomial_exp(x) - expected) <= 2 * limits::epsilon() * expected);
  }
  CHECK(polynomial_exp(T{0}) == 1);
  for (const T huge : {T{1000}, limits::max(), limits::infinity()}) {
    CHECK(polynomial_exp(huge) == limits::infinity());
    CHECK(polynomial_exp(-huge) == 0);
  }
  CHECK(std::isnan(polynomial_exp(limits::quiet_NaN())));
}
