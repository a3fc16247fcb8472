// `padded` and `windows`, as operands of any call, and their reductions.
#include <cb/matmul.cuh>
#include <cb/reduce.cuh>
#include <cb/scan.cuh>
#include <cb/transform.cuh>

#if __has_include(<cuda_bf16.h>)
#include <cuda_bf16.h>
#endif

#include "support/borders.cuh"

using namespace testing;
TEST_SUITE_BEGIN("windows");

namespace {

std::vector<int> copied_values(const auto& x) {
  mirrored<int, std::decay_t<decltype(x)>::rank> out({x.shape()});
  cb::copy(x, out.device);
  return out.values();
}

/// The windows over the middle two of four axes.
struct pooling {
  coords<2> size, step, margin;
  border_rule kind;

  static pooling random(dice& die) {
    const index_t height = die.pick({1, 2, 3, 3, 5, 7}),
                  width = die.one_in(2) ? height : die.roll(1, 4);
    return {{height, width},
            {die.roll(1, std::min<index_t>(height, 2)), die.roll(1, 2)},
            {die.roll(0, 3), die.roll(0, 3)},
            any_border(die)};
  }

  /// The two axes are padded and cut in turn, so that each call meets what the others make.
  template <class X>
  auto of(const X& x) const {
    return with_border(kind, [&](auto border) {
      const auto down =
          cb::windows(cb::padded(x, 1, margin[0], margin[0] + 1, border), 1, size[0], step[0]);
      return cb::windows(cb::padded(down, 2, margin[1], margin[1], border), 2, size[1], step[1]);
    });
  }

  /// Reduces `term(element, tap)` in order, on the host.
  template <class T, class Reducer, class Term>
  auto reduce(const cb::tensor_view<T, 4>& x, const coords<4>& at, const Reducer& reducer,
              const Term& term) const {
    const auto lifted = [&](index_t tap) {
      const coords<4> place{at[0], at[1] * step[0] + tap / size[1] - margin[0],
                            at[2] * step[1] + tap % size[1] - margin[1], at[3]};
      return reducer.lift(term(value_at(x, kind, place), tap), tap);
    };
    auto total = lifted(0);
    for (index_t tap = 1; tap < size.product(); ++tap) total = reducer.combine(total, lifted(tap));
    return reducer.finish(total);
  }
};

/// Pictures of a few colours, or feature maps.
coords<4> any_images(trial& t) {
  if (t.one_in(2)) return {t.roll(1, 2), t.roll(7, 20), 6 + t.extent(150), t.pick({1, 3})};
  return {t.roll(1, 3), t.roll(7, 12), t.roll(7, 12), t.pick({16, 64, 67})};
}

template <class T, class Out, class Reducer>
bool pools_right(auto via, const pooling& p, const mirrored<T, 4>& x, mirrored<Out, 4>& out,
                 const Reducer& reducer) {
  cb::reduce_axis(via, p.of(x.device), {4, 5}, out.device, reducer);
  for_each_point(out.host.shape(), [&](const auto& at) {
    out.host[at] =
        convert<Out>(p.reduce(x.host, at, reducer, [](T value, index_t /*tap*/) { return value; }));
  });
  return out.matches();
}

coords<4> pooled_shape(const pooling& p, const auto& x) {
  return x.shape().with(1, p.of(x).extent(1)).with(2, p.of(x).extent(2));
}

template <class T, class Out = T, class Reducer>
void check_pooling(const Reducer& reducer) {
  for_each_trial("reduce_axis", only_best, [&](auto via, trial& t) {
    const pooling p = pooling::random(t);
    const auto x = t.input<T>(any_images(t), [&] {
      return static_cast<float>(
          t.roll(std::is_unsigned_v<T> ? 0 : -128, std::is_unsigned_v<T> ? 255 : 127));
    });
    auto out = t.output<Out>(pooled_shape(p, x.device));
    return pools_right(via, p, x, out, reducer);
  });
}

/// Where in its window the first of the greatest is.
struct place_of_greatest : cb::detail::position_reducer<true> {
  __host__ __device__ static int finish(const cb::indexed<int>& found) {
    return static_cast<int>(found.index);
  }
};

}  // namespace

TEST_CASE("the borders are NumPy's, however wide") {
  const auto x = cb::iota(3) + 1;
  CHECK(copied_values(cb::padded(x, 0, 2, 1, cb::border::constant(7))) ==
        std::vector{7, 7, 1, 2, 3, 7});
  CHECK(copied_values(cb::padded(x, 0, 2, 1, cb::border::clamp)) == std::vector{1, 1, 1, 2, 3, 3});
  CHECK(copied_values(cb::padded(x, 0, 4, 4, cb::border::wrap)) ==
        std::vector{3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1});
  CHECK(copied_values(cb::padded(x, -1, 5, 5, cb::border::reflect)) ==
        std::vector{2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3, 2});
  CHECK(copied_values(cb::padded(cb::slice(x, 0, 1, 2), 0, 2, 1, cb::border::reflect)) ==
        std::vector{2, 2, 2, 2});
  CHECK(copied_values(cb::padded(cb::slice(x, 0, 0, 0), 0, 1, 1, cb::border::constant(7))) ==
        std::vector{7, 7});
}

TEST_CASE("an axis counts the windows, and a new one runs within each") {
  CHECK(copied_values(cb::windows(cb::iota(6), 0, 3, 2)) == std::vector{0, 1, 2, 2, 3, 4});
  CHECK(copied_values(cb::windows(cb::iota(6), 0, 1, 4)) == std::vector{0, 4});
  CHECK(copied_values(cb::windows(cb::reshaped(cb::iota(6), 3, 2), 0, 2)) ==
        std::vector{0, 2, 1, 3, 2, 4, 3, 5});
  CHECK(cb::windows(cb::iota(6), 0, 6, INT64_MAX).shape() == coords<2>{1, 6});
  CHECK(cb::windows(cb::iota(6), 0, 0).shape() == coords<2>{7, 0});
}

TEST_CASE("mistakes are argument errors") {
  const mirrored<int> x{1, 2, 3, 4};
  CHECK_THROWS_WITH_AS(cb::windows(x.device, 0, 5),
                       "cb::windows: a window of 5 doesn't fit in axis 0 of 4", cb::argument_error);
  CHECK_THROWS_AS(cb::windows(x.device, 0, -1), cb::argument_error);
  CHECK_THROWS_AS(cb::windows(x.device, 0, 2, 0), cb::argument_error);
  CHECK_THROWS_AS(cb::windows(x.device, 1, 2), cb::argument_error);
  CHECK_THROWS_AS(cb::padded(x.device, 0, -1, 0, cb::border::wrap), cb::argument_error);
  CHECK_THROWS_AS(cb::padded(x.device, 0, 0, INT64_MAX, cb::border::wrap), cb::argument_error);
  CHECK_THROWS_AS(cb::padded(cb::slice(x.device, 0, 0, 0), 0, 1, 0, cb::border::clamp),
                  cb::argument_error);
  const auto around = cb::windows(cb::padded(x.device, 0, 1, 1, cb::border::wrap), 0, 3);
  CHECK_THROWS_WITH_AS(cb::reduce_axis(around, 1, x.device, cb::sum), doctest::Contains("overlaps"),
                       cb::argument_error);
  CHECK_THROWS_WITH_AS(
      cb::sum(cb::padded(cb::take(x.device, 0, x.device), 0, 1, 1, cb::border::clamp)),
      doctest::Contains("take has the index 4"), cb::argument_error);
}

TEST_CASE("sums, scans and products take them") {
  const mirrored<int> x{1, 2, 3, 4}, taps{1, 0, -1};
  const auto around = cb::windows(cb::padded(x.device, 0, 1, 1, cb::border::clamp), 0, 3);
  mirrored<int> out(dense(4));
  mirrored<int, 2> each(dense(4, 3));
  CHECK(cb::sum(around) == 30);
  cb::matmul(around, taps.device, out.device);
  CHECK(out.values() == std::vector{-1, -2, -2, -1});
  cb::scan_axis(around, 1, each.device, cb::sum);
  CHECK(each.values() == std::vector{1, 2, 4, 1, 3, 6, 2, 5, 9, 3, 7, 11});
  for_each_runnable(cb::reduce_axis_strategies, [&](auto via) {
    cb::reduce_axis(via, around, 1, out.device, cb::sum);
    CHECK(out.values() == std::vector{4, 6, 9, 11});
  });
}

TEST_CASE("pooling is right for any window, border and layout") {
  check_pooling<float>(cb::mean);
  check_pooling<std::uint8_t>(cb::max);
  check_pooling<std::uint8_t>(cb::mean);
#if __has_include(<cuda_bf16.h>)
  check_pooling<__nv_bfloat16>(cb::min);
#endif
}

TEST_CASE("a window's elements keep their order and their indices") {
  check_pooling<int>(place_of_greatest{});
  check_pooling<int>(cb::fold(0, last_nonzero{}));
}

TEST_CASE("the plan sees each usual window, with channels first or last") {
  dice die(2);
  for (const auto& [size, step] : {std::pair{3, 1}, {3, 2}, {5, 1}, {7, 1}, {2, 2}}) {
    for (const auto& where : {dense(2, 11, 10, 128), dense(1, 18, 45, 3),
                              layout<4>{{2, 19, 37, 2}, {1406, 37, 1, 703}}}) {
      INFO(where.shape.text(), " by windows of ", size, ", ", step, " apart");
      const pooling p{{size, size}, {step, step}, {size / 2, size / 2}, any_border(die)};
      const mirrored<std::uint8_t, 4> x(where, [&] { return die.roll(0, 255); });
      const bool is_planar = where.shape[3] == 2;
      mirrored<std::uint8_t, 4> out(
          in_order(pooled_shape(p, x.device),
                   is_planar ? coords<4, int>{0, 3, 1, 2} : coords<4, int>{0, 1, 2, 3}));
      const auto seen = cb::explain([&] { CHECK(pools_right(kernels_best, p, x, out, cb::max)); });

      CHECK(ran(seen, size > 2 ? "slide_windows" : "reduce_windows"));
    }
  }
}

TEST_CASE("windows may have weights, on either side") {
  for_each_trial("reduce_axis", only_best, [&](auto via, trial& t) {
    const pooling p = pooling::random(t);
    const auto x = t.input<std::int16_t>(any_images(t));
    const auto weights = t.input<int>(p.size);
    auto out = t.output<int>(pooled_shape(p, x.device));
    cb::reduce_axis(via, weights.device - p.of(x.device), {4, 5}, out.device, cb::max);
    for_each_point(out.host.shape(), [&](const auto& at) {
      out.host[at] = p.reduce(x.host, at, cb::max, [&](int value, index_t tap) {
        return weights.host(tap / p.size[1], tap % p.size[1]) - value;
      });
    });
    return out.matches();
  });
}

TEST_CASE("bytes are filtered along rows and down columns, with any number of taps") {
  dice die(4);
  for (index_t taps = 2; taps <= 10; ++taps) {
    const coords<2> size = taps % 4 == 3 ? coords<2>{taps, 1} : coords<2>{1, taps};
    const pooling p{size, {1, 1}, {size[0] / 2, size[1] / 2}, any_border(die)};
    const mirrored<std::uint8_t, 4> x(dense(2, 13, die.pick({21, 64, 150, 301}), 1),
                                      [&] { return die.roll(0, 255); });
    const mirrored<float, 2> weights(dense(size[0], size[1]),
                                     [&] { return die.roll(0, 6) / 64.0F; });
    INFO(x.host.shape().text(), " by ", size.text());
    mirrored<std::uint8_t, 4> out({pooled_shape(p, x.device)});
    cb::reduce_axis(kernels_best, p.of(x.device) * weights.device, {4, 5}, out.device, cb::sum);
    for_each_point(out.host.shape(), [&](const auto& at) {
      out.host[at] =
          convert<std::uint8_t>(p.reduce(x.host, at, cb::sum, [&](float value, index_t tap) {
            return value * weights.host(tap / size[1], tap % size[1]);
          }));
    });
    CHECK(out.matches());
  }
}

TEST_CASE("a moving sum of a vector is one kernel, of a view or an expression") {
  for_each_trial("reduce_axis", only_best, [&](auto via, trial& t) {
    const index_t size = t.roll(2, 30), step = t.roll(1, 2), count = 150 + t.extent(6000);
    const auto x = t.input<std::uint8_t>(coords<1>{(count - 1) * step + size});
    auto plain = t.output<int>(coords<1>{count}), squares = t.output<int>(coords<1>{count});
    const auto seen = cb::explain([&] {
      cb::reduce_axis(via, cb::windows(x.device, 0, size, step), -1, plain.device, cb::sum);
      cb::reduce_axis(via, cb::map(cb::square{}, cb::windows(x.device, 0, size, step)), -1,
                      squares.device, cb::sum);
    });
    for (index_t i = 0; i < count; ++i) {
      plain.host(i) = squares.host(i) = 0;
      for (index_t k = i * step; k < i * step + size; ++k) {
        plain.host(i) += x.host(k);
        squares.host(i) += x.host(k) * x.host(k);
      }
    }
    const bool has_strides = x.device.stride(0) != 0;
    return plain.matches() && squares.matches() &&
           (!picks_kernels(via) || !has_strides || ran(seen, "reduce_windows"));
  });
}

TEST_CASE("windows may be reduced along with an axis that doesn't slide") {
  constexpr index_t rows = 3, size = 64, count = 400;
  dice die(5);
  const mirrored<int, 2> x(dense(rows, count + size + 6), random_digits(die));
  const auto windows = cb::windows(cb::slice(x.device, 1, 0, count + size - 1), 1, size);
  mirrored<double> means(dense(count));
  mirrored<int> sums(dense(count));
  for_each_runnable(only_best, [&](auto via) {
    cb::reduce_axis(via, windows, {0, 2}, means.device, cb::mean);
    cb::reduce_axis(via, windows, {0, 2}, sums.device, cb::sum);
    for (index_t i = 0; i < count; ++i) {
      sums.host(i) = 0;
      for (index_t k = 0; k < rows * size; ++k) sums.host(i) += x.host(k / size, i + k % size);
      means.host(i) = sums.host(i) / double{rows * size};
    }
    CHECK(sums.matches());
    CHECK(means.matches());
  });
}

TEST_CASE("borders that a tile can't keep apart are still right") {
  dice die(3);
  const mirrored<int, 2> x(dense(20, 30), random_digits(die));
  const auto check = [&](const auto& padded) {
    const auto windows = cb::windows(cb::windows(padded, 0, 3), 1, 3);
    mirrored<int, 2> expected(dense(windows.extent(0), windows.extent(1))),
        out(dense(windows.extent(0), windows.extent(1)));
    cb::reduce_axis(cb::via::naive, windows, {2, 3}, expected.device, cb::sum);
    for_each_runnable(only_best, [&](auto via) {
      cb::reduce_axis(via, windows, {2, 3}, out.device, cb::sum);
      CHECK(out.values() == expected.values());
    });
  };
  const auto inner = cb::padded(x.device, 0, 1, 2, cb::border::constant(10));
  check(cb::padded(inner, 1, 2, 1, cb::border::constant(20)));
  check(cb::padded(inner, 0, 2, 4, cb::border::wrap));
  check(cb::reversed(cb::padded(inner, 1, 2, 1, cb::border::wrap), 1));
  check(cb::slice(cb::slice(cb::padded(inner, 1, 2, 1, cb::border::wrap), 1, 0, 9), 0, 3, -1));
}

TEST_SUITE_END();
