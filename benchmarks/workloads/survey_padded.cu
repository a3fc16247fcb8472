// The survey's calls on a padded matrix, each beside the same call on a stored copy of it.
#include <cb/normalize.cuh>
#include <cb/quantile.cuh>
#include <cb/reduce.cuh>
#include <cb/scan.cuh>
#include <cb/transform.cuh>
#include <cb/transpose.cuh>

#include "survey.cuh"

namespace bench {
namespace {

template <class T>
void race_one_matrix(family_races& races, const array<T>& values) {
  const index_t columns = races.draw.between(500, 50000, 1), rows = survey_size<T> / columns,
                margin = races.draw.between(1, 8, 1);
  const auto pad = [&](const auto& border) {
    return cb::padded(cb::padded(values.as(rows, columns), 0, margin, margin, border), 1, margin,
                      margin, border);
  };
  const auto lazy =
      races.draw.one_of(2) == 0 ? pad(cb::border::reflect) : pad(cb::border::constant(0));
  const index_t m = lazy.extent(0), n = lazy.extent(1);
  const array<T> stored(m * n);
  cb::copy(lazy, stored.as(m, n));

  const auto race = [&](const char* what, index_t results, const auto& call) {
    const array<T> out(results), expected(results);
    call(cb::via::best, stored.as(m, n), expected);
    heat both = races.start(cb::detail::concatenate(what, " of ", lazy.shape()),
                            double(m * n + results) * sizeof(T));
    both.expect(out.all, expected.all, races.tolerance);
    both.add(std::tuple{cb::via::best}, [&](auto via) { call(via, lazy, out); });
    both.add("stored", [&](cb::stream_view stream) { call(cb::on(stream), stored.as(m, n), out); });
    both.finish({"stored"});
  };
  race("the sum", 1, [&](auto via, const auto& x, const array<T>& out) {
    cb::reduce_into(via, x, out.all, cb::sum);
  });
  for (const int axis : {0, 1})
    race(axis == 0 ? "column sums" : "row sums", axis == 0 ? n : m,
         [&](auto via, const auto& x, const array<T>& out) {
           cb::reduce_axis(via, x, axis, out.all, cb::sum);
         });
  race("row scans", m * n, [&](auto via, const auto& x, const array<T>& out) {
    cb::scan_axis(via, x, 1, out.as(m, n), cb::sum);
  });
  race("a softmax", m * n,
       [&](auto via, const auto& x, const array<T>& out) { cb::softmax(via, x, 1, out.as(m, n)); });
  race("a transpose", m * n,
       [&](auto via, const auto& x, const array<T>& out) { cb::transpose(via, x, out.as(n, m)); });
  race("moving medians", m * (n - 4), [&](auto via, const auto& x, const array<T>& out) {
    cb::quantile(via, cb::windows(x, 1, 5), 2, 0.5, out.as(m, n - 4));
  });
}

template <class T>
void race_padded(family_races& races) {
  const array<T> values(survey_size<T>, random_values<T>{1, 0});
  races.tolerance = std::same_as<T, float> ? 1e-4 : 1e-2;
  for (int number = 0; number < 5; ++number) race_one_matrix(races, values);
}

}  // namespace

void survey_padded(const request& s) {
  run_family(s, "f32-padded", race_padded<float>);
  run_family(s, "bf16-padded", race_padded<__nv_bfloat16>);
}

}  // namespace bench
