// Each distributed call against the local one on the whole data.
#pragma once

#include "ranks.cuh"

namespace testing {

inline constexpr int trials = 12;

/// Of each element times its index, so that a wrong index anywhere shows.
struct weighted_sum {
  static constexpr bool commutes = true;

  __host__ __device__ static index_t lift(int x, index_t index) { return x * index; }
  __host__ __device__ static index_t combine(index_t a, index_t b) { return a + b; }
  __host__ __device__ static index_t finish(index_t total) { return total + 1; }
};

struct bitwise_xor {
  static constexpr bool commutes = true;

  __host__ __device__ int operator()(int a, int b) const { return a ^ b; }
};

struct plus_place {
  template <class Sum>
  __host__ __device__ Sum operator()(Sum sum, index_t i, index_t j) const {
    return sum + static_cast<Sum>(3 * i + j);
  }
  __host__ __device__ int operator()(int sum, index_t outer, index_t inner, index_t i,
                                     index_t j) const {
    return sum + static_cast<int>(1000 * outer + 100 * inner + 10 * i + j);
  }
};

TEST_CASE("reductions keep order, and count indices from the first share") {
  for (int trial = 0; trial < trials; ++trial) {
    dice die(trial);
    const index_t n = die.pick({1, 3, 700, 9001});
    const mirrored<int, 2> x(layout<2>::random(die, {n, 3}), [&] { return die.roll(0, 999); });
    const mirrored<affine> maps(dense(n), [&] { return affine::random(die); });
    const cut mine(die, n);
    const auto across = [&](const auto& whole, const auto&... how) {
      return cb::distributed::reduce(group(), mine(whole), how...);
    };
    CHECK(across(x.device, cb::sum) == cb::sum(x.device));
    CHECK(across(x.device, cb::argmax).index == cb::argmax(x.device).index);
    CHECK(across(x.device, weighted_sum{}) == cb::reduce(x.device, weighted_sum{}));
    CHECK(across(maps.device, affine{3, 5}, compose{}) ==
          cb::reduce(maps.device, affine{3, 5}, compose{}));
    CHECK(cb::distributed::reduce(group(), cb::via::thrust, mine(x.device), cb::sum) ==
          cb::sum(x.device));
  }
}

TEST_CASE("a float sum has the same bits on every rank, and in every run") {
  dice die(1);
  const mirrored<float> x(dense(50'000), [&] { return die.real(); });
  const cut mine(die, 50'000);
  const float total = cb::distributed::reduce(group(), mine(x.device), cb::sum);
  CHECK(total == doctest::Approx(cb::sum(x.device)));
  CHECK(total == cb::distributed::reduce(group(), mine(x.device), cb::sum));
  const mirrored<float> one{total};
  CHECK(total == cb::distributed::reduce(group(), one.device, cb::max));
}

TEST_CASE("no elements on any rank") {
  const mirrored<float> none(dense(0));
  CHECK(cb::distributed::reduce(group(), none.device, cb::sum) == 0);
  CHECK_THROWS_AS(cb::distributed::reduce(group(), none.device, cb::max), cb::argument_error);
}

TEST_CASE("shares of over 2^31 elements") {
  if (!cb::on_gpu) return;  // under the sanitizers, this would take minutes
  constexpr index_t each = (index_t{1} << 31) + 5;
  const auto found =
      cb::distributed::reduce(group(), cb::iota(each) + each * group().rank(), cb::argmax);
  CHECK(found.index == each * group().size() - 1);

  cb::uninitialized_vector<std::uint8_t> in(each), out(each);
  cb::fill(in, 1);
  cb::distributed::scan(group(), in, out, cb::sum);
  CHECK(out[each - 1] == static_cast<std::uint8_t>(each * (group().rank() + 1)));
}

TEST_CASE("scans go on from the shares before") {
  for (int trial = 0; trial < trials; ++trial) {
    dice die(trial);
    const index_t n = die.pick({0, 2, 700, 9001});
    const cut mine(die, n);
    const auto agrees = [&]<class T>(auto via, const mirrored<T>& x, const auto& scanner) {
      const mirrored<T> out(layout<1>::random(die, {n}));
      mirrored<T> expected(dense(n));
      cb::scan(via, x.device, expected.device, scanner);
      cb::distributed::scan(group(), via, mine(x.device), mine(out.device), scanner);
      return mine.holds(out, expected);
    };
    const mirrored<int> x(dense(n), [&] { return die.roll(0, 9); });
    const mirrored<affine> maps(dense(n), [&] { return affine::random(die); });
    CHECK(agrees(cb::via::thrust, x, cb::sum));
    CHECK(agrees(kernels_best, x, weighted_sum{}));
    CHECK(agrees(cb::via::best, maps, cb::exclusive(cb::fold(affine{3, 5}, compose{}))));

    mirrored<int> expected(dense(n));
    cb::scan(x.device, expected.device, cb::exclusive(cb::sum));
    cb::distributed::scan(group(), mine(x.device), mine(x.device), cb::exclusive(cb::sum));
    CHECK(mine.holds(x, expected));
  }
}

TEST_CASE("every rank gets all the bins") {
  for (int trial = 0; trial < trials; ++trial) {
    dice die(trial);
    const index_t n = die.pick({0, 2, 3000}), bins = die.pick({0, 1, 7, 500});
    const mirrored<int> keys(dense(n), [&] { return die.roll(-1, bins - 1); });
    const mirrored<int, 2> values(dense(n, 2), [&] { return die.roll(-99, 99); });
    const cut mine(die, n);

    mirrored<int> counts(layout<1>::random(die, {bins})), expected(dense(bins));
    cb::histogram(keys.device, expected.device, 0, 9);
    cb::distributed::histogram(group(), mine(keys.device), counts.device, 0, 9);
    CHECK(counts.values() == expected.values());

    const auto agrees = [&](const auto& op) {
      const auto start = [next = 0]() mutable { return next++ % 50; };
      mirrored<int, 2> out(layout<2>::random(die, {bins, 2}), start), all(dense(bins, 2), start);
      cb::scatter_reduce(values.device, keys.device, all.device, op);
      cb::distributed::scatter_reduce(group(), mine(values.device), mine(keys.device), out.device,
                                      op);
      return out.values() == all.values();
    };
    CHECK(agrees(cb::plus{}));
    CHECK(agrees(cb::minimum{}));
    CHECK(agrees(bitwise_xor{}));
    CHECK(agrees(cb::sum));
    CHECK(agrees(weighted_sum{}));
  }
}

TEST_CASE("a table that takes several messages") {
  constexpr index_t bins = 2'200'000;
  thrust::device_vector<int> counts(bins);
  cb::distributed::histogram(group(), cb::iota(2) * (bins - 1), counts, 0, bins);
  CHECK(counts.front() == group().size());
  CHECK(counts.back() == group().size());
  CHECK(cb::sum(counts) == 2 * group().size());
}

TEST_CASE("transposes, whose output is cut in its own way") {
  for (int trial = 0; trial < trials; ++trial) {
    dice die(trial);
    const index_t m = die.pick({0, 1, 33, 301}), n = die.pick({1, 2, 64, 450});
    const mirrored<float, 2> in(layout<2>::random(die, {m, n}), [&] { return die.real(); }),
        out(layout<2>::random(die, {n, m}));
    mirrored<float, 2> expected(dense(n, m));
    const cut rows(die, m), columns(die, n);
    cb::transpose(in.device, expected.device);
    cb::distributed::transpose(group(), rows(in.device), columns(out.device));
    CHECK(columns.holds(out, expected));
  }

  dice die(1);
  const mirrored<float, 3> in(dense(5, 3, 4), [&] { return die.real(); }), out(dense(5, 4, 3));
  mirrored<float, 3> expected(dense(5, 4, 3));
  const cut mine(die, 5);
  cb::transpose(in.device, expected.device);
  cb::distributed::transpose(group(), mine(in.device), mine(out.device));
  CHECK(mine.holds(out, expected));
}

/// Small multiples of a quarter add up exactly, in any order.
template <class T, class Out = T, int A, int B, int C>
bool product_agrees(dice& die, auto via, const coords<A>& of_a, const coords<B>& of_b,
                    const coords<C>& of_c, const auto&... how) {
  const auto digit = [&] { return static_cast<float>(die.roll(-16, 36)) / 4; };
  const mirrored<T, A> a(layout<A>::random(die, of_a), digit);
  const mirrored<T, B> b(layout<B>::random(die, of_b), digit);
  const mirrored<Out, C> c(layout<C>::random(die, of_c));
  mirrored<Out, C> expected(layout<C>{of_c});
  const cut rows(die, of_a[0]), rows_of_b = B > 2 ? rows : cut(die, of_b[0]);
  cb::matmul(cb::via::naive, a.device, b.device, expected.device, how...);
  cb::distributed::matmul(group(), via, rows(a.device), rows_of_b(b.device), rows(c.device),
                          how...);
  return rows.holds(c, expected);
}

TEST_CASE("an epilogue's operands broadcast to each share of c") {
  for (int trial = 0; trial < trials; ++trial) {
    dice die(trial);
    const index_t n = die.pick({3, 270});
    const mirrored<float> bias(dense(n), [&] { return die.roll(-9, 9); });
    CHECK(product_agrees<float>(die, cb::via::naive, coords<2>{9, 37}, coords<2>{37, n},
                                coords<2>{9, n}, cb::epilogue(cb::minus{}, bias.device)));
  }
}

TEST_CASE("products pass b round a ring") {
  for (int trial = 0; trial < trials; ++trial) {
    dice die(trial);
    const index_t m = die.pick({1, 9, 20}), n = die.pick({1, 3, 13, 270}), k = die.pick({0, 2, 37});
    const coords<2> a{m, k}, b{k, n}, c{m, n};
    const auto naive = cb::via::naive;
    const auto placed = cb::epilogue(plus_place{});
    CHECK(product_agrees<float>(die, cb::via::best, a, b, c));
    CHECK(product_agrees<int>(die, naive, a, b, c, cb::min_plus{}));
    CHECK(product_agrees<int>(die, naive, a, b, c,
                              cb::semiring(last_nonzero{}, cb::multiplies{}, 0)));
    // Sums that were rounded to the output's type at each step would lose their fractions.
    CHECK(product_agrees<float, int>(die, naive, a, b, c, placed));
    CHECK(product_agrees<int>(die, naive, a, coords<1>{k}, coords<1>{m}, placed));
    CHECK(product_agrees<int>(die, naive, coords<4>{m, 2, 3, k}, coords<2>{k, 5},
                              coords<4>{m, 2, 3, 5}, placed));
    CHECK(product_agrees<int>(die, naive, coords<4>{m, 2, 3, k}, coords<4>{m, 1, k, 5},
                              coords<4>{m, 2, 3, 5}, placed));
  }
}

TEST_CASE("calls on a stream follow the work that is already there") {
  constexpr index_t n = 512;
  const cb::stream stream;
  const auto via = cb::on(stream);
  const index_t size = group().size();
  thrust::device_vector<float> x(n * n * size), y(n * n * size);
  cb::fill(via, x, group().rank() + 1);
  cb::distributed::transpose(group(), via, cb::view(x, n, n * size), cb::view(y, n, n * size));
  CHECK(cb::distributed::reduce(group(), via, y, cb::sum) == n * n * size * size * (size + 1) / 2);
}

TEST_CASE("no rank's scratch comes near a whole operand") {
  constexpr index_t rows = 136;  // so many that a transfer goes in pieces
  const index_t n = rows * group().size();
  thrust::device_vector<float> x(rows * n, 1), y(rows * n);
  const auto in = cb::view(x, rows, n), out = cb::view(y, rows, n);
  cb::arena arena(8 << 20);
  cb::distributed::transpose(group(), cb::via::best.scratch_from(arena), in, out);
  cb::distributed::matmul(group(), cb::via::naive.scratch_from(arena), in, in, out);
  CHECK(y.back() == n);
  CHECK(arena.peak() <= 0.6 * rows * n * sizeof(float));
}

}  // namespace testing
