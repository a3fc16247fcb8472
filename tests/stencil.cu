#include <cb/graph.cuh>
#include <cb/stencil.cuh>

#include "support/borders.cuh"

using namespace testing;
TEST_SUITE_BEGIN("stencil");

namespace {

/// Gives each neighbour a weight of its own, so that no two can change places unseen.
template <int... Radius>
struct weigh_all {
  static constexpr int rank = sizeof...(Radius);

  template <class At>
  __host__ __device__ int operator()(const At& at) const {
    return add_up(at, std::make_integer_sequence<int, rank>{});
  }

  template <class At, int... Axis>
  __host__ __device__ static int add_up(const At& at, std::integer_sequence<int, Axis...> /*all*/) {
    int sum = 0;
    for (int place = 0; place < ((2 * Radius + 1) * ...); ++place) {
      int offsets[] = {Radius...};
      for (int axis = rank - 1, rest = place; axis >= 0; --axis) {
        const int side = 2 * offsets[axis] + 1;
        offsets[axis] = rest % side - offsets[axis];
        rest /= side;
      }
      sum += (2 * place + 1) * static_cast<int>(at(offsets[Axis]...));
    }
    return sum;
  }
};

template <class T, class Out, int... Radius>
bool is_right(auto via, const mirrored<T, sizeof...(Radius)>& x,
              mirrored<Out, sizeof...(Radius)>& out, border_rule kind) {
  const weigh_all<Radius...> f;
  with_border(kind, [&](auto border) {
    cb::stencil(via, x.device, cb::radius<Radius...>, border, out.device, f);
  });
  constexpr int rank = sizeof...(Radius);
  for_each_point(x.host.shape(), [&](const coords<rank>& at) {
    int sum = 0, weight = 1;
    for_each_point(coords<rank>{2 * Radius + 1 ...}, [&](coords<rank> place) {
      const int radii[] = {Radius...};
      for (int axis = 0; axis < rank; ++axis) place[axis] += at[axis] - radii[axis];
      sum += weight * static_cast<int>(value_at(x.host, kind, place));
      weight += 2;
    });
    out.host[at] = static_cast<Out>(sum);
  });
  return out.matches();
}

template <class T, int... Radius>
void check_any_layout(const auto& strategies, const auto& draw_shape) {
  for_each_trial("stencil", strategies, [&](auto via, trial& t) {
    const coords<sizeof...(Radius)> shape = draw_shape(t);
    const auto x = t.input<T>(shape);
    auto out = t.output<T>(shape);
    return is_right<T, T, Radius...>(via, x, out, any_border(t));
  });
}

/// With each border, by the kernel that is named.
template <class T, int... Radius>
void check_kernel(const char* kernel, layout<sizeof...(Radius)> where) {
  dice die(1);
  mirrored<T, sizeof...(Radius)> out(where);
  where.guard = 0;
  const mirrored<T, sizeof...(Radius)> x(where, random_digits(die));
  for (const border_rule kind :
       {border_rule::constant, border_rule::clamp, border_rule::wrap, border_rule::reflect}) {
    INFO(where.shape.text(), " with border ", static_cast<int>(kind));
    CHECK(ran(cb::explain([&] { CHECK(is_right<T, T, Radius...>(kernels_best, x, out, kind)); }),
              kernel));
  }
}

/// The next step of a wave, and how far it moved.
struct wave {
  __host__ __device__ auto operator()(auto at, int before, int speed, int damping) const {
    const int next = 2 * at(0, 0) - before + speed * (at(-1, 0) + at(0, 1)) - damping;
    return cuda::std::tuple(next, next - at(0, 0));
  }
};

struct shifted_by {
  int offset;
  __host__ __device__ auto operator()(auto at) const { return at(offset); }
};

struct add_records {
  __host__ __device__ auto operator()(auto at) const { return at(-1, 1) + at(1, 0); }
};

}  // namespace

TEST_CASE("each strategy takes one to three axes, in any layout and with any border") {
  check_any_layout<int, 2>(cb::stencil_strategies,
                           [](trial& t) { return coords<1>{t.extent(9000)}; });
  check_any_layout<int, 2, 1>(cb::stencil_strategies, [](trial& t) { return t.matrix(9000); });
  check_any_layout<int, 1, 1, 1>(cb::stencil_strategies, [](trial& t) {
    return coords<3>{t.extent(20), t.extent(12), t.extent(40)};
  });
}

TEST_CASE("best takes narrow and wide elements in any layout") {
  check_any_layout<std::uint8_t, 1, 2>(only_best, [](trial& t) { return t.matrix(30000); });
  check_any_layout<std::int16_t, 0, 1, 1>(
      only_best, [](trial& t) { return coords<3>{t.extent(9), t.extent(30), t.extent(50)}; });
  check_any_layout<double, 1, 1, 0>(
      only_best, [](trial& t) { return coords<3>{t.extent(40), t.extent(50), t.roll(1, 4)}; });
}

TEST_CASE("blocks march through row-major and column-major arrays, aligned or not") {
  for (const index_t more : {0, 3}) {
    check_kernel<int, 2, 1>("stencil_planes", dense(43, 528 + more));
    check_kernel<int, 2, 1>("stencil_planes", {{272 + more, 37}, {1, 272 + more}});
    check_kernel<int, 1, 1, 1>("stencil_planes", dense(18, 19, 36 + more));
    check_kernel<std::uint8_t, 1, 2>("stencil_planes", dense(21, 1040 + more));
    check_kernel<std::int16_t, 0, 1, 1>("stencil_planes", dense(11, 20, 32 + more));
  }
}

TEST_CASE("vectors, narrow matrices and interleaved colours go in boxes") {
  check_kernel<int, 2>("stencil_boxes", dense(5003));
  check_kernel<int, 2, 1>("stencil_boxes", dense(700, 3));
  check_kernel<double, 1, 1, 0>("stencil_boxes", dense(20, 70, 3));
}

TEST_CASE("a radius may exceed its axis") {
  check_kernel<int, 2>("stencil_boxes", dense(1));
  check_kernel<int, 2, 1>("stencil_boxes", dense(2, 1));
  dice die(2);
  const mirrored<int> x(dense(5), random_digits(die));
  mirrored<int> out(dense(5));
  for_each_runnable(only_best, [&](auto via) {
    for (const int offset : {-3'000'000, 17}) {  // too far for any tile
      cb::stencil(via, x.device, cb::radius<3'000'000>, cb::border::wrap, out.device,
                  shifted_by{offset});
      for (index_t i = 0; i < 5; ++i) out.host(i) = x.host((i + offset % 5 + 5) % 5);
      CHECK(out.matches());
    }
  });
}

TEST_CASE("others broadcast, one may be an output, and x may be an expression") {
  for_each_runnable(cb::stencil_strategies, [&](auto via) {
    dice die(3);
    const auto where = dense(19, 140);
    const mirrored<int, 2> x(where, random_digits(die));
    const mirrored<int> speeds(dense(140), random_digits(die));
    mirrored<int, 2> before(where, random_digits(die)), moved(where);
    cb::stencil(via, x.device + 1, cb::radius<1, 1>, cb::border::reflect, before.device,
                speeds.device, 2, cb::zip(before.device, moved.device), wave{});
    for_each_point(where.shape, [&](const auto& at) {
      const auto neighbour = [&](int i, int j) {
        return value_at(x.host, border_rule::reflect, {at[0] + i, at[1] + j}) + 1;
      };
      before.host[at] = 2 * neighbour(0, 0) - before.host[at] +
                        speeds.host(at[1]) * (neighbour(-1, 0) + neighbour(0, 1)) - 2;
      moved.host[at] = before.host[at] - neighbour(0, 0);
    });
    CHECK(before.matches());
    CHECK(moved.matches());
  });
}

TEST_CASE("an element may be a record with no default constructor") {
  using element = record<3>;
  index_t next = 0;
  const mirrored<element, 2> x(dense(17, 130), [&] { return element(next++); });
  for_each_runnable(only_best, [&](auto via) {
    mirrored<element, 2> out(dense(17, 130));
    cb::stencil(via, x.device, cb::radius<1, 1>, cb::border::constant(element(outside)), out.device,
                add_records{});
    for_each_point(x.host.shape(), [&](const auto& at) {
      out.host[at] = value_at(x.host, border_rule::constant, {at[0] - 1, at[1] + 1}) +
                     value_at(x.host, border_rule::constant, {at[0] + 1, at[1]});
    });
    CHECK(out.matches());
  });
}

TEST_CASE("a graph can capture it, and an empty one does nothing") {
  const mirrored<int> x{1, 2, 3};
  mirrored<int> out(dense(3));
  cb::graph shift([&](cb::graph::strategy on) {
    cb::stencil(on, x.device, cb::radius<1>, cb::border::wrap, out.device, shifted_by{1});
    cb::stencil(on, cb::slice(x.device, 0, 0, 0), cb::radius<1>, cb::border::wrap,
                cb::slice(out.device, 0, 0, 0), shifted_by{1});
  });
  shift.launch();
  CHECK(out.values() == std::vector{2, 3, 1});
}

TEST_CASE("mistakes are argument errors") {
  const mirrored<int> x{1, 2, 3}, out(dense(3)), longer(dense(4));
  const auto shift = [&](auto via, const auto& to, int offset) {
    cb::stencil(via, x.device, cb::radius<1>, cb::border::wrap, to, shifted_by{offset});
  };
  CHECK_THROWS_WITH_AS(shift(cb::via::best, longer.device, 1), "cb::stencil: x is 3 but out is 4",
                       cb::argument_error);
  CHECK_THROWS_WITH_AS(shift(cb::via::best, x.device, 1), doctest::Contains("overlaps an input"),
                       cb::argument_error);
  for_each_runnable(cb::stencil_strategies, [&](auto via) {
    CHECK_THROWS_WITH_AS(
        shift(via, out.device, -2),
        "cb::stencil: f asks for the neighbour at -2, but that axis has the radius 1",
        cb::argument_error);
  });
  CHECK_THROWS_WITH_AS(cb::stencil(cb::take(x.device, 0, x.device), cb::radius<1>, cb::border::wrap,
                                   out.device, shifted_by{1}),
                       doctest::Contains("take has the index 3"), cb::argument_error);
}

TEST_SUITE_END();
