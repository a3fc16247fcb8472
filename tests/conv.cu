// Convolutions, but for those on tensor cores, which `conv_tiles.cu` has.
#include <cb/graph.cuh>

#include "support/convolutions.cuh"

using namespace testing;
TEST_SUITE_BEGIN("conv");

namespace {

inline constexpr std::tuple plain_strategies{cb::via::naive, cb::via::register_tiled,
                                             cb::via::best};

/// In turn: one group, depthwise, and a few groups.
template <int Axes>
conv_case<Axes> any_case(trial& t) {
  const index_t longest = Axes == 1 ? 150 : Axes == 2 ? 12 : 5, kind = t.roll(0, 2);
  if (kind == 1) return conv_case<Axes>::random(t, longest, t.pick({1, 3, 32, 45}), 1, 1);
  return conv_case<Axes>::random(t, longest, kind == 0 ? 1 : t.roll(2, 3), t.pick({1, 3, 8, 17}),
                                 t.pick({2, 8, 19}));
}

template <class T, int Axes, class Semiring = cb::plus_times>
void check_convolutions(const auto& strategies, const Semiring& semiring = {}) {
  for_each_trial("conv", strategies, [&](auto via, trial& t) {
    const conv_case<Axes> c = any_case<Axes>(t);
    const auto x = t.input<T>(c.x_shape()), w = t.input<T>(c.w_shape());
    auto out = t.output<T>(c.out_shape());
    cb::conv(via, x.device, w.device, out.device, c.options(), semiring);
    c.template expect<T>(x, w, out, semiring);
    return out.matches();
  });
}

struct marked_by_place {
  __host__ __device__ float operator()(float sum, index_t image, index_t i, index_t j,
                                       index_t output) const {
    return sum + static_cast<float>(((image * 20 + i) * 20 + j) * 200 + output);
  }
};

struct add_and_compare {
  __host__ __device__ auto operator()(float sum, float bias, float old) const {
    return cuda::std::tuple(sum + bias + old, sum > old);
  }
};

}  // namespace

TEST_CASE("each strategy takes any options and layouts") {
  check_convolutions<float, 2>(plain_strategies);
}

TEST_CASE("best takes one spatial axis, or three") {
  check_convolutions<std::int16_t, 1>(only_best);
  check_convolutions<double, 3>(only_best);
}

TEST_CASE("with max_plus it is a dilation, whose padding never wins") {
  check_convolutions<int, 2>(only_best, cb::max_plus{});
  const mirrored<float> x{-5, -3, -9, -7}, flat{0, 0, 0};
  mirrored<float> out(dense(4));
  cb::conv(cb::view(x.device, 1, 4, 1), cb::view(flat.device, 3, 1, 1),
           cb::view(out.device, 1, 4, 1), {.padding = 1}, cb::max_plus{});
  CHECK(out.values() == std::vector<float>{-3, -3, -3, -7});
}

TEST_CASE("depthwise kernels slide over windows, with channels first or last") {
  dice die(1);
  for (const auto& [size, stride] : {std::pair{3, 1}, {3, 2}, {5, 1}, {7, 1}, {5, 2}, {4, 1}}) {
    for (const auto& order : {coords<4, int>{0, 1, 2, 3}, {0, 3, 1, 2}}) {
      const conv_case<2> c{
          2, 37, 1, 1, {13, 10}, {size, size}, {stride, stride}, {size / 2, size / 2}};
      const mirrored<float, 4> x(in_order(c.x_shape(), order), random_digits(die)),
          w({c.w_shape()}, random_digits(die));
      mirrored<float, 4> out(in_order(c.out_shape(), order));
      const auto seen = cb::explain([&] {
        cb::conv(kernels_best, x.device, w.device, out.device, c.options(), cb::plus_times{});
      });
      c.expect<float>(x, w, out);
      CHECK(out.matches());
      CHECK(ran(seen, size == 4 ? "reduce_windows" : "slide_windows"));
    }
  }
}

TEST_CASE("an epilogue gets the indices of out") {
  for_each_trial("conv", only_best, [&](auto via, trial& t) {
    const conv_case<2> c = any_case<2>(t);
    const auto x = t.input<float>(c.x_shape()), w = t.input<float>(c.w_shape());
    auto out = t.output<float>(c.out_shape());
    cb::conv(via, x.device, w.device, out.device, c.options(), cb::epilogue(marked_by_place{}));
    for_each_point(c.out_shape(), [&](const auto& at) {
      out.host[at] =
          marked_by_place{}(c.sum_at<float>(x.host, w.host, at), at[0], at[1], at[2], at[3]);
    });
    return out.matches();
  });
}

TEST_CASE(
    "an epilogue's operands broadcast, may be the output, and may fill a zip; x and w may be "
    "expressions") {
  for_each_trial("conv", only_best, [&](auto via, trial& t) {
    const conv_case<1> c = any_case<1>(t);
    const auto x = t.input<float>(c.x_shape()), w = t.input<float>(c.w_shape());
    const auto bias = t.input<float>(coords<1>{c.out_shape()[2]});
    auto out = t.output<float>(c.out_shape());
    auto grew = t.output<bool>(c.out_shape());
    cb::conv(via, x.device * 2, -w.device, cb::zip(out.device, grew.device), c.options(),
             cb::epilogue(add_and_compare{}, bias.device, out.device));
    for_each_point(c.out_shape(), [&](const auto& at) {
      cuda::std::tie(out.host[at], grew.host[at]) = add_and_compare{}(
          -2 * c.sum_at<float>(x.host, w.host, at), bias.host(at[2]), out.host[at]);
    });
    return out.matches() && grew.matches();
  });
}

TEST_CASE("with no channels, or only padding, sums are zero; an empty output is left alone") {
  dice die(2);
  for (const conv_case<2>& c : {conv_case<2>{2, 1, 0, 9, {4, 4}, {3, 3}},
                                {2, 1, 1, 1, {0, 4}, {3, 3}, {1, 1}, {2, 1}},
                                {0, 1, 2, 9, {4, 4}, {3, 3}},
                                {2, 1, 2, 0, {4, 4}, {3, 3}}}) {
    const mirrored<float, 4> x({c.x_shape()}, random_digits(die)),
        w({c.w_shape()}, random_digits(die));
    for_each_runnable(only_best, [&](auto via) {
      mirrored<float, 4> out({c.out_shape()});
      cb::conv(via, x.device, w.device, out.device, c.options(), cb::plus_times{});
      c.expect<float>(x, w, out);
      CHECK(out.matches());
    });
  }
}

TEST_CASE("the options may be left out, and a graph can capture it") {
  dice die(3);
  const conv_case<2> c{1, 1, 4, 8, {6, 5}, {3, 2}};
  const mirrored<float, 4> x({c.x_shape()}, random_digits(die)),
      w(in_order(c.w_shape(), {3, 2, 0, 1}), random_digits(die));
  mirrored<float, 4> out({c.out_shape()});
  c.expect<float>(x, w, out);
  cb::conv(x.device, w.device, out.device);
  CHECK(out.matches());
  out.wipe_device();
  cb::graph([&](cb::graph::strategy on) {
    cb::conv(on, x.device, w.device, out.device, {.stride = {1, 1}});
  }).launch();
  CHECK(out.matches());
}

TEST_CASE("mistakes are argument errors") {
  const mirrored<float, 4> x(dense(1, 5, 5, 6)), w(dense(3, 3, 6, 4)), out(dense(1, 3, 3, 4));
  const auto refuses = [&](const cb::conv_options& options, const char* words) {
    CHECK_THROWS_WITH_AS(cb::conv(x.device, w.device, out.device, options),
                         doctest::Contains(words), cb::argument_error);
  };
  refuses({.stride = 0}, "the stride must be from 1");
  refuses({.padding = -1}, "the padding must be from 0");
  refuses({.dilation = {1, 0}}, "the dilation must be from 1");
  refuses({.stride = {1, 1, 1}}, "the stride has 3 numbers, but x has 2 spatial axes");
  refuses({.dilation = 3},
          "a kernel of 3 taps, 3 apart, doesn't fit in axis 1 of 1x5x5x6, padded by 0");
  refuses({.groups = 4}, "6 channels and 4 outputs don't divide into 4 groups");
  refuses({.groups = 0}, "don't divide into 0 groups");
  refuses({.groups = 2}, "each group has 3 channels, but w is 3x3x6x4");
  refuses({.padding = 1}, "out must be 1x5x5x4, but it is 1x3x3x4");
  CHECK_THROWS_WITH_AS(cb::conv(x.device, w.device, cb::view(x.device, 1, 3, 3, 4)),
                       doctest::Contains("overlaps"), cb::argument_error);
}

TEST_SUITE_END();
