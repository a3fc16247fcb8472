// The survey's permutations, transposes and broadcasts.
#include <cb/transform.cuh>
#include <cb/transpose.cuh>

#include "survey.cuh"

namespace bench {
namespace {

/// Four short axes and a long one, into any order.
template <class T>
void race_permutes(family_races& races) {
  const array<T> x(survey_size<T>, random_values<T>{1});
  for (int i = 0; i < 40; ++i) {
    cb::coords<5> from{}, order{};
    for (int axis = 0; axis < 5; ++axis) {
      from[axis] = races.draw.between(2, 64);
      order[axis] = axis;
      std::swap(order[axis], order[races.draw.one_of(axis + 1)]);
    }
    const int longest = races.draw.one_of(5);
    from[longest] = survey_size<T> / from.with(longest, 1).product();
    const auto to = [&](int axis) { return from[static_cast<int>(order[axis])]; };
    races.beside_copy<T>(from.text() + " in the order " + order.text(),
                         2.0 * double(from.product() * sizeof(T)), from.product(), cb::via::naive,
                         [&](auto via, const auto& out) {
                           cb::permute(via, x.as(from[0], from[1], from[2], from[3], from[4]),
                                       cb::view(out, to(0), to(1), to(2), to(3), to(4)),
                                       {order[0], order[1], order[2], order[3], order[4]});
                         });
  }
}

template <class T, class F>
void for_each_matrix(family_races& races, const F& f) {
  for (int i = 0; i < 14; ++i) {
    const index_t columns = races.draw.between(3, 100000);
    f(survey_size<T> / columns, columns);
  }
}

template <class T>
void race_transposes(family_races& races) {
  const array<T> x(survey_size<T>, random_values<T>{1});
  const auto race = [&](index_t rows, index_t columns) {
    races.beside_copy<T>(text_of({rows, columns}), 2.0 * double(rows * columns * sizeof(T)),
                         rows * columns, cb::via::naive, [&](auto via, const auto& out) {
                           cb::transpose(via, x.as(rows, columns), cb::view(out, columns, rows));
                         });
  };
  for_each_matrix<T>(races, [&](index_t height, index_t width) {
    race(height, width);
    race(width, height);
  });
}

/// A matrix plus a row, plus a column, and plus itself one column on.
template <class T>
void race_broadcasts(family_races& races) {
  const array<T> x(2 * survey_size<T>, random_values<T>{1}), y(survey_size<T>, random_values<T>{2});
  for_each_matrix<T>(races, [&](index_t rows, index_t columns) {
    const auto race = [&](const char* what, index_t more_elements, const auto& a, const auto& b) {
      races.beside_copy<T>(
          text_of({rows, columns}) + what, double((2 * rows * columns + more_elements) * sizeof(T)),
          rows * columns, cb::via::naive,
          [&](auto via, const auto& out) { cb::add(via, a, b, cb::view(out, rows, columns)); });
    };
    const auto wide = x.as(rows, columns + 1);
    race(" and a row", columns, x.as(rows, columns), y.as(1, columns));
    race(" and a column", rows, x.as(rows, columns), y.as(rows, 1));
    race(" and its neighbours", 0, cb::slice(wide, 1, 0, columns),
         cb::slice(wide, 1, 1, columns + 1));
  });
}

}  // namespace

void survey_layouts(const request& s) {
  run_family(s, "f32-permutes", race_permutes<float>);
  run_family(s, "bf16-permutes", race_permutes<__nv_bfloat16>);
  run_family(s, "f32-transposes", race_transposes<float>);
  run_family(s, "bf16-transposes", race_transposes<__nv_bfloat16>);
  run_family(s, "u8-transposes", race_transposes<std::uint8_t>);
  run_family(s, "f32-broadcasts", race_broadcasts<float>);
  run_family(s, "bf16-broadcasts", race_broadcasts<__nv_bfloat16>);
  run_family(s, "u8-broadcasts", race_broadcasts<std::uint8_t>);
}

}  // namespace bench
