#include <cb/reduce.cuh>
#include <cb/transform.cuh>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("staging");

namespace {

/// Random elements in an allocation with no guard bands, so that the sanitizers see a word that is
/// read past its end.
template <class T, int Rank>
class tight_input {
 public:
  tight_input(const layout<Rank>& where, dice& die)
      : storage_(static_cast<std::size_t>(where.reach())),
        device(storage_.data().get() + where.offset, where.shape, where.strides) {
    for (index_t i = 0; i < where.reach(); ++i) values_.push_back(convert<T>(die.roll(0, 250)));
    host = {values_.data() + where.offset, where.shape, where.strides};
    const cb::context ctx{.call = "test", .stream = {}};
    cb::detail::copy_bytes(ctx, storage_.data().get(), values_.data(), values_.size() * sizeof(T));
    cb::detail::wait(ctx);
  }

 private:
  std::vector<T> values_;
  cb::uninitialized_vector<T> storage_;

 public:
  cb::tensor_view<T, Rank> device, host;
};

template <class T, int Rank>
bool copies(auto via, const layout<Rank>& from, const layout<Rank>& to) {
  dice die(from.reach());
  const tight_input<T, Rank> in(from, die);
  const mirrored<T, Rank> out(to);
  cb::copy(via, in.device, out.device);
  for_each_point(to.shape, [&](const auto& at) { out.host[at] = in.host[at]; });
  return out.matches();
}

struct weighted_sum {
  template <class T>
  CB_HOST_DEVICE T operator()(T a, T b, T c) const {
    return static_cast<T>(a + 3 * b + 5 * c);
  }
};

}  // namespace

TEST_CASE_TEMPLATE("boxes are copied between any two layouts", T, std::uint8_t, std::uint16_t,
                   record<3>) {
  for_each_runnable(only_best, [](auto via) {
    const cb::explanation seen = cb::explain([&] {
      for (int seed = 0; seed < 40; ++seed) {
        CAPTURE(seed);
        dice die(seed);
        const coords<3> shape{die.roll(1, 3), die.pick({2, 19, 64}), die.pick({3, 32, 131, 301})};
        REQUIRE(copies<T>(via, layout<3>::random(die, shape), layout<3>::random(die, shape)));
      }
    });
    if (picks_kernels(via)) CHECK(ran(seen, "copy_boxes"));
  });
}

TEST_CASE_TEMPLATE("boxes that overlap store each byte", T, std::uint8_t, std::uint16_t, float) {
  for_each_runnable(only_best, [](auto via) {
    for (const auto& [rows, columns] : {std::pair{5, 9001}, {131, 1203}, {48, 1203}, {150, 347}}) {
      const coords<2> shape{rows, columns};
      for (const index_t offset : {0, 7, 31})
        CHECK(copies<T>(via, layout<2>{shape, {1, rows}}, layout<2>{shape, {columns, 1}, offset}));
    }
  });
}

TEST_CASE_TEMPLATE("a transpose leaves the gaps in its output alone", T, std::uint8_t, float) {
  for_each_runnable(only_best, [](auto via) {
    const coords<2> shape{203, 347};
    CHECK(copies<T>(via, layout<2>{shape, {1, 203}}, layout<2>{shape, {3 * 347, 3}, 1}));
  });
}

TEST_CASE_TEMPLATE("narrow elements are broadcast and shifted, in place too", T, std::uint8_t,
                   std::uint16_t) {
  for_each_runnable(only_best, [](auto via) {
    dice die(5);
    for (const auto& [rows, columns] : {std::pair{1500, 3}, {70, 101}, {3, 5001}}) {
      CAPTURE(columns);
      const tight_input<T, 2> row(dense(1, columns), die), column(dense(rows, 1), die),
          wide(dense(rows, columns + 1), die);
      const mirrored<T, 2> total({{rows, columns}, {columns, 1}, 5},
                                 [&] { return die.roll(0, 250); });
      const auto shifted = cb::slice(wide.device, 1, 1, columns + 1);
      const auto seen = cb::explain([&] {
        cb::copy(via, total.device + row.device + column.device + shifted, total.device);
      });
      if (picks_kernels(via)) CHECK(ran(seen, "copy_boxes"));
      for_each_point(total.host.shape(), [&](const auto& at) {
        total.host[at] = static_cast<T>(total.host[at] + row.host(0, at[1]) +
                                        column.host(at[0], 0) + wide.host(at[0], at[1] + 1));
      });
      CHECK(total.matches());
    }
  });
}

TEST_CASE_TEMPLATE("shifts of one array share a box", T, std::uint8_t, std::uint16_t) {
  for_each_runnable(only_best, [](auto via) {
    dice die(7);
    // Near each other, linked only through the third, the same, and too far apart.
    for (const coords<3>& shift : {coords<3>{1, 0, 2}, {0, 30, 15}, {3, 3, 0}, {0, 70, 71}}) {
      for (const auto& [rows, columns] : {std::pair{900, 3}, {70, 101}, {3, 5001}}) {
        INFO(shift.text(), " on rows of ", columns);
        const tight_input<T, 2> x(dense(rows, columns + std::ranges::max(shift.values)), die);
        const mirrored<T, 2> out(dense(rows, columns));
        const mirrored<int, 1> sums(dense(rows));
        const auto stencil = [&, n = columns](const auto& of) {
          const auto from = [&](int k) { return cb::slice(of, 1, shift[k], shift[k] + n); };
          return cb::map(weighted_sum{}, from(0), from(1), from(2));
        };
        cb::copy(via, stencil(x.device), out.device);
        cb::reduce_axis(via, stencil(x.device), 1, sums.device, cb::sum);
        for_each_point(out.host.shape(), [&](const auto& at) {
          out.host[at] = stencil(x.host)[at];
          sums.host(at[0]) = (at[1] == 0 ? 0 : sums.host(at[0])) + out.host[at];
        });
        CHECK((out.matches() && sums.matches()));
      }
    }
  });
}

TEST_CASE_TEMPLATE("narrow elements are reduced along any axis", T, std::uint8_t, std::int16_t) {
  for_each_runnable(only_best, [](auto via) {
    dice die(6);
    const auto check = [&](const layout<3>& from, const layout<3>& to) {
      INFO(from.shape.text(), " with strides ", from.strides.text());
      const tight_input<T, 3> x(from, die);
      const mirrored<T, 3> greatest(to);
      const mirrored<int, 3> sums(to);
      cb::reduce_axis(via, x.device, 1, greatest.device, cb::max);
      cb::reduce_axis(via, x.device, 1, sums.device, cb::sum);
      for_each_point(from.shape, [&](const auto& at) {
        const bool first = at[1] == 0;
        const auto result = at.with(1, 0);
        greatest.host[result] = first ? x.host[at] : std::max(greatest.host[result], x.host[at]);
        sums.host[result] = (first ? 0 : sums.host[result]) + x.host[at];
      });
      REQUIRE((greatest.matches() && sums.matches()));
    };
    const cb::explanation seen = cb::explain([&] {
      for (const coords<3>& shape : {coords<3>{9001, 3, 1},
                                     {300, 7, 5},
                                     {1, 2, 9001},
                                     {1, 5, 1700},
                                     {90, 16, 1},
                                     {90, 80, 1},
                                     {7, 301, 1},
                                     {1, 40001, 1},
                                     {2, 9001, 3},
                                     {1, 150, 301}}) {
        check({shape}, {shape.with(1, 1)});
        check(layout<3>::random(die, shape), layout<3>::random(die, shape.with(1, 1)));
      }
    });
    if (!picks_kernels(via)) return;
    CHECK(ran(seen, "reduce_short_axis"));
    CHECK(ran_in_slices(seen, "reduce_boxes"));
  });
}
