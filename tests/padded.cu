// Calls read the inside of a padded operand as a plain one, and must still find its border.
#include <cb/filter.cuh>
#include <cb/normalize.cuh>
#include <cb/quantile.cuh>
#include <cb/reduce.cuh>
#include <cb/scan.cuh>
#include <cb/sort.cuh>
#include <cb/top_k.cuh>
#include <cb/transform.cuh>
#include <cb/transpose.cuh>

#include "support/borders.cuh"

using namespace testing;
TEST_SUITE_BEGIN("padded");

namespace {

/// Of a square whose interior is large enough to be cut out.
constexpr index_t side = cb::on_gpu ? 2100 : 70;

/// A matrix with a border round it, and the same values in memory.
template <class T>
struct framed {
  mirrored<T, 2> x;
  coords<2> before, after;
  border_rule kind;

  auto lazy() const {
    return with_border(kind, [&](auto border) {
      return cb::padded(cb::padded(x.device, 0, before[0], after[0], border), 1, before[1],
                        after[1], border);
    });
  }

  mirrored<T, 2> stored() const {
    const coords<2> shape = lazy().shape();
    std::vector<T> values;
    for_each_point(shape, [&](const auto& at) {
      values.push_back(value_at(x.host, kind, {at[0] - before[0], at[1] - before[1]}));
    });
    return {layout<2>{shape}, [&values, i = std::size_t{0}]() mutable { return values[i++]; }};
  }
};

/// Whether `call(operand, out)` stores the same for both operands.
template <class T, int Rank>
bool agree(const auto& lazy, const auto& stored, const coords<Rank>& shape, const auto& call) {
  mirrored<T, Rank> out({shape}), expected({shape});
  call(lazy, out.device);
  call(stored, expected.device);
  return out.values() == expected.values();
}

}  // namespace

TEST_CASE("a large copy reads its interior with no border, however that is indexed") {
  dice die(1);
  const index_t side = cb::on_gpu ? 2100 : 70;
  const mirrored<int, 2> x(dense(side, side), random_digits(die));
  const auto padded =
      cb::padded(cb::padded(x.device, 0, 2, 3, cb::border::reflect), 1, 4, 0, cb::border::reflect);
  const auto pairs = cb::reversed(cb::windows(padded, 1, 2), 0);
  for_each_runnable(only_best, [&](auto via) {
    mirrored<int, 3> out({pairs.shape()});
    const auto seen = cb::explain([&] { cb::copy(via, pairs + 1, out.device); });
    for_each_point(pairs.shape(), [&](const auto& at) {
      out.host[at] =
          value_at(x.host, testing::border_rule::reflect, {side + 2 - at[0], at[1] + at[2] - 4}) +
          1;
    });
    CHECK(out.matches());
    if (picks_kernels(via)) CHECK(seen.kernels.size() == 4);
  });
}

TEST_CASE("a row of the border has no interior") {
  const mirrored<int, 2> x(dense(2, side * side), [] { return 1; });
  const auto padded = cb::padded(x.device, 0, 2, 2, cb::border::constant(outside));
  mirrored<int> out(dense(side * side));
  for_each_runnable(only_best, [&](auto via) {
    for (const auto& [row, value] : {std::pair{0, outside}, {2, 1}, {5, outside}}) {
      cb::copy(via, cb::select(padded, 0, row), out.device);
      CHECK(out.values() == std::vector<int>(side * side, value));
    }
  });
}

TEST_CASE("tiles find the borders along their lines, in any layout") {
  for_each_trial("padded", only_best, [&](auto via, trial& t) {
    const index_t widest = t.pick({3, 40, 700});
    const framed<std::int16_t> f{t.input<std::int16_t>(coords<2>{t.roll(1, 6), t.extent(3000)}),
                                 {t.roll(0, 2), t.roll(0, widest)},
                                 {t.roll(0, 2), t.roll(0, widest)},
                                 any_border(t)};
    const auto stored = f.stored();
    const auto turned = [backwards = t.one_in(4)](const auto& x) {
      return backwards ? cb::reversed(x, 1) : x;
    };
    const auto lazy = turned(f.lazy());
    const auto plain = turned(stored.device);
    const coords<2> shape = lazy.shape();
    CHECK(cb::sum(via, lazy) == cb::sum(via, plain));
    for (const int axis : {0, 1})
      CHECK(agree<int>(lazy, plain, shape.with(axis, 1), [&](const auto& x, const auto& out) {
        cb::reduce_axis(via, x, axis, out, cb::sum);
      }));
    CHECK(agree<int>(lazy, plain, shape, [&](const auto& x, const auto& out) {
      cb::scan_axis(via, x, 1, out, cb::sum);
    }));
    CHECK(agree<int>(lazy, plain, shape, [&](const auto& x, const auto& out) {
      cb::reduce_transform(via, x, 1, cb::sum, out, cb::minus{});
    }));
    return agree<int>(lazy, plain, coords<1>{shape[1]}, [&](const auto& x, const auto& out) {
      const auto row = cb::select(x, 0, -1);
      cb::copy_if(via, row, row > 3, out);
    });
  });
}

TEST_CASE("calls on lines take those inside the border apart from the others") {
  dice die(2);
  const framed<int> f{
      {dense(side, side / 2), random_digits(die)}, {1, 2}, {3, 1}, border_rule::reflect};
  const auto stored = f.stored();
  const auto lazy = cb::windows(f.lazy(), 1, 3);
  const auto plain = cb::windows(stored.device, 1, 3);
  const coords<3> shape = lazy.shape();
  for_each_runnable(only_best, [&](auto via) {
    const auto check = [&](index_t results, const auto& call) {
      CHECK(agree<int>(lazy, plain, shape.with(2, results), call));
      if (!picks_kernels(via)) return;
      const mirrored<int, 3> out({shape.with(2, results)});
      CHECK(cb::explain([&] { call(lazy, out.device); }).kernels.size() >= 5);
    };
    check(3, [&](const auto& x, const auto& out) { cb::sort(via, x, 2, out, cb::discard); });
    check(2, [&](const auto& x, const auto& out) { cb::top_k(via, x, 2, cb::discard, out); });
    check(1, [&](const auto& x, const auto& out) { cb::quantile(via, x, 2, 0.5, out); });
    check(3, [&](const auto& x, const auto& out) { cb::scan_axis(via, x, 2, out, cb::sum); });
    check(3, [&](const auto& x, const auto& out) {
      cb::reduce_transform(via, x, 2, cb::max, out, cb::minus{});
    });
    check(1, [&](const auto& x, const auto& out) {
      cb::reduce_axis(via, x * cb::slice(plain, 2, 1, 2) - x, 2, out, cb::max);
    });
  });
}

TEST_CASE("reductions cut their lines at the border, if order is free") {
  dice die(4);
  const framed<double> f{
      {dense(cb::on_gpu ? 6000 : 450, cb::on_gpu ? 5600 : 400), random_digits(die)},
      {1, 0},
      {2, 3},
      border_rule::clamp};
  const auto stored = f.stored();
  const auto lazy = f.lazy();
  for_each_runnable(only_best, [&](auto via) {
    const auto seen =
        cb::explain([&] { CHECK(cb::mean(via, lazy) == cb::mean(via, stored.device)); });
    if (picks_kernels(via)) CHECK(seen.kernels.size() == 6);
    for (const int axis : {0, 1})
      CHECK(agree<double>(
          lazy, stored.device, lazy.shape().with(axis, 1),
          [&](const auto& x, const auto& out) { cb::reduce_axis(via, x, axis, out, cb::mean); }));
    CHECK(agree<double>(lazy, stored.device, coords<2>{1, 1}, [&](const auto& x, const auto& out) {
      cb::reduce_axis(via, x, {0, 1}, out, cb::mean);
    }));
  });
}

TEST_CASE("transposes and reductions of several axes take the interior apart too") {
  dice die(3);
  const framed<int> f{
      {dense(side, side), random_digits(die)}, {1, 0}, {1, 2}, border_rule::constant};
  const auto stored = f.stored();
  const auto lazy = f.lazy();
  for_each_runnable(only_best, [&](auto via) {
    CHECK(agree<int>(lazy, stored.device, cb::transposed(lazy).shape(),
                     [&](const auto& x, const auto& out) { cb::transpose(via, x, out); }));
    CHECK(agree<int>(
        lazy, stored.device, coords<2>{side + 1, side + 1}, [&](const auto& x, const auto& out) {
          const auto squares = cb::windows(cb::windows(x, 0, 2), 1, 2);
          cb::reduce_axis(via, squares - cb::reversed(squares, 3) * 2, {2, 3}, out, cb::max);
        }));
  });
}

TEST_SUITE_END();
