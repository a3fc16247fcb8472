// The survey's scans and gathers.
#include <cb/reduce.cuh>
#include <cb/scan.cuh>
#include <cb/transform.cuh>

#include <cub/device/device_scan.cuh>

#include "survey.cuh"

namespace bench {
namespace {

/// As with sums, a contender makes several calls back to back, each on operands of its own.
void race_sizes(family_races& races) {
  constexpr index_t calls = 6, room = calls * survey_size<float>;
  const array<float> a(room, random_values<float>{1, 0}), b(room), expected(survey_size<float>);
  const array<char> storage(index_t{8} << 20);  // CUB's, so that it allocates nothing while timed
  for (int i = 0; i < 40; ++i) {
    const index_t n = races.draw.between(1024, survey_size<float>),
                  apart = cb::detail::round_up(n, 256);
    const auto part = [&](const array<float>& x, index_t call) {
      return cb::view(x.all.data() + call * apart, n);
    };
    cb::scan(cb::via::blelloch, part(a, calls - 1), part(expected, 0), cb::sum);
    heat race = races.start(text_of({n}), 8.0 * double(calls * n));
    race.expect(part(b, calls - 1), part(expected, 0), 1e-4);
    race.add("cub", [&](cb::stream_view stream) {
      std::size_t bytes = storage.bytes();
      for (index_t call = 0; call < calls; ++call)
        cub::DeviceScan::InclusiveSum(storage.all.data(), bytes, part(a, call).data(),
                                      part(b, call).data(), static_cast<int>(n), stream);
    });
    race.add("best", [&](cb::stream_view stream) {
      for (index_t call = 0; call < calls; ++call)
        cb::scan(cb::on(stream), part(a, call), part(b, call), cb::sum);
    });
    race.finish({"cub"});
  }
}

/// Of half a GiB to a whole one.
template <class T>
void race_long_scans(family_races& races) {
  const array<T> x(4 * survey_size<T>, random_values<T>{1, 0});
  races.tolerance = std::integral<T> ? 0 : 1e-4;
  for (int i = 0; i < 4; ++i) {
    const index_t n = races.draw.between(2 * survey_size<T>, 4 * survey_size<T>);
    races.beside_copy<T>(text_of({n}), 2.0 * double(n) * sizeof(T), n, cb::via::blelloch,
                         [&](auto via, const auto& out) { cb::scan(via, x.as(n), out, cb::sum); });
  }
}

/// How far a sum is from the one before it, plus its own element.
struct step_error {
  cb::tensor_view<float, 3> x, sums;
  __device__ float operator()(index_t outer, index_t i, index_t inner) const {
    return fabsf(sums(outer, i, inner) - (i > 0 ? sums(outer, i - 1, inner) : 0) -
                 x(outer, i, inner));
  }
};

/// Along rows, down columns, and along the middle of three axes.
void race_axis_scans(family_races& races) {
  constexpr index_t size = 4 * survey_size<float>;
  const array<float> x(size, random_values<float>{1}), out(size);
  for (int i = 0; i < 36; ++i) {
    const index_t width = races.draw.between(2, i % 3 < 2 ? 1e6 : 1e4);
    const index_t inner = i % 3 == 0 ? 1 : width;
    const index_t length = i % 3 == 0   ? width
                           : i % 3 == 1 ? size / width
                                        : races.draw.between(2, 1e4);
    const index_t outer = size / length / inner;
    const step_error step{x.as(outer, length, inner), out.as(outer, length, inner)};
    heat race = races.start(text_of({outer, length, inner}), 8.0 * double(step.x.size()));
    race.expect_error(
        step.sums, [&] { return cb::max(cb::generate(step, outer, length, inner)); }, 0.02);
    race.add(std::tuple{cb::via::best},
             [&](auto via) { cb::scan_axis(via, step.x, 1, step.sums, cb::sum); });
    races.finish_beside_copy(race);
  }
}

void race_takes(family_races& races) {
  const array<float> table(survey_size<float>, random_values<float>{1});
  for (int i = 0; i < 20; ++i) {
    const index_t width = races.draw.between(16, 4096), rows = survey_size<float> / width;
    const array<int> indices(rows);
    cb::copy(cb::via::naive, cb::generate(random_index{rows}, rows), indices.all);
    races.beside_copy<float>(text_of({rows, width}), double(rows) * (8.0 * double(width) + 4),
                             rows * width, cb::via::naive, [&](auto via, const auto& out) {
                               cb::copy(via, cb::take(table.as(rows, width), 0, indices.all),
                                        cb::view(out, rows, width));
                             });
  }
}

}  // namespace

void survey_scans(const request& s) {
  run_family(s, "f32-scan-sizes", race_sizes);
  run_family(s, "f32-scans", race_long_scans<float>);
  run_family(s, "i32-scans", race_long_scans<std::int32_t>);
  run_family(s, "i64-scans", race_long_scans<std::int64_t>);
  run_family(s, "u8-scans", race_long_scans<std::uint8_t>);
  run_family(s, "f32-axis-scans", race_axis_scans);
  run_family(s, "f32-take", race_takes);
}

}  // namespace bench
