// The survey's adds and sums, from the smallest that are worth a launch to the largest.
#include <cb/reduce.cuh>
#include <cb/transform.cuh>

#include <cub/device/device_reduce.cuh>

#include "survey.cuh"

namespace bench {
namespace {

/// As with products, a contender makes several calls back to back, each on operands of its own.
constexpr index_t calls = 6, cases = 60;

/// A row for each call. Each starts on a cache line, as an allocation would.
cb::tensor_view<float, 2> rows_of(const array<float>& storage, index_t n) {
  return cb::slice(storage.as(calls, cb::detail::round_up(n, 256)), 1, 0, n);
}

cb::tensor_view<float, 1> row(const cb::tensor_view<float, 2>& rows, index_t call) {
  return cb::view(rows.data() + call * rows.stride(0), rows.extent(1));
}

void race_adds(family_races& races) {
  constexpr index_t room = calls * survey_size<float>;
  const array<float> a(room, random_values<float>{1}), b(room, random_values<float>{2}), c(room);
  for (index_t i = 0; i < cases; ++i) {
    const index_t n = races.draw.between(1024, survey_size<float>);
    const auto x = rows_of(a, n), y = rows_of(b, n), z = rows_of(c, n);
    heat race = races.start(text_of({n}), 12.0 * double(x.size()));
    race.expect(z, x + y);
    race.add(std::tuple{cb::via::cub, cb::via::best}, [&](auto via) {
      for (index_t call = 0; call < calls; ++call)
        cb::add(via, row(x, call), row(y, call), row(z, call));
    });
    race.finish({"cub"});
  }
}

void race_sums(family_races& races) {
  const array<float> a(calls * survey_size<float>, random_values<float>{1, 0}), sums(calls),
      expected(calls);
  const array<char> storage(index_t{1} << 20);  // CUB's, so that it allocates nothing while timed
  for (index_t i = 0; i < cases; ++i) {
    const index_t n = races.draw.between(1024, survey_size<float>);
    const auto x = rows_of(a, n);
    cb::reduce_axis(cb::via::cub, cb::map(cb::cast<double>{}, x), 1, expected.all, cb::sum);
    heat race = races.start(text_of({n}), 4.0 * double(x.size()));
    race.expect(sums.all, expected.all, 1e-5);
    race.add("cub", [&](cb::stream_view stream) {
      std::size_t bytes = storage.bytes();
      for (index_t call = 0; call < calls; ++call)
        cub::DeviceReduce::Sum(storage.all.data(), bytes, row(x, call).data(),
                               sums.all.data() + call, static_cast<int>(n), stream);
    });
    race.add("best", [&](cb::stream_view stream) {
      for (index_t call = 0; call < calls; ++call)
        cb::reduce_into(cb::on(stream), row(x, call), cb::slice(sums.all, 0, call, call + 1),
                        cb::sum);
    });
    race.finish({"cub"});
  }
}

}  // namespace

void survey_sizes(const request& s) {
  run_family(s, "f32-add", race_adds);
  run_family(s, "f32-sum", race_sums);
}

}  // namespace bench
