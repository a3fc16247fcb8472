#include <cb/reduce.cuh>
#include <cb/transform.cuh>

#include "harness.cuh"

namespace bench {
namespace {

constexpr index_t elements = index_t{1} << 28;

/// Adds up a stretch of a row with a plain loop, in `double`.
template <class T>
struct stretch_sum {
  cb::tensor_view<T, 2> rows;
  index_t length;

  __host__ __device__ double operator()(index_t row, index_t stretch) const {
    double sum = 0;
    for (index_t j = stretch * length; j < (stretch + 1) * length && j < rows.extent(1); ++j)
      sum += rows(row, j);
    return sum;
  }
};

void race_axis(const request& s, const array<float>& x, const array<float>& spare, index_t width,
               int axis, double floor) {
  const auto matrix = x.as(elements / width, width);
  const auto rows = axis == 1 ? matrix : cb::transposed(matrix);
  const index_t count = rows.extent(0), length = std::min<index_t>(rows.extent(1), 8192),
                stretches = cb::detail::ceil_div(rows.extent(1), length);
  const array<double> partials(count * stretches), expected(count);
  cb::copy(cb::via::naive, cb::generate(stretch_sum<float>{rows, length}, count, stretches),
           partials.as(count, stretches));
  cb::copy(cb::via::naive,
           cb::generate(stretch_sum<double>{partials.as(count, stretches), stretches}, count, 1),
           expected.as(count, 1));

  const auto sums = spare.as(count);
  heat race(s,
            {axis == 1 ? "row sums" : "column sums", "f32", text_of({elements / width, width}),
             4.0 * double(matrix.size() + count)},
            {.noise = 0.005, .seconds = 0.02});
  race.expect(sums, expected.all, 1e-4);
  race.add_copy(x, spare);
  race.add(std::tuple{cb::via::cub, cb::via::best},
           [&](auto via) { cb::reduce_axis(via, matrix, axis, sums, cb::sum); });
  if (axis == 0) race["cub"].excuse = "CUB has no reduction of columns";
  race.hold("best", floor, "copy");
  race.finish({"copy"});
}

}  // namespace

void axes(const request& s) {
  const array<float> x(elements, random_values<float>{1, 0}), spare(elements);
  const std::vector<index_t> uneven{3,    5,    6,     7,     9,       12,      17,  20,  24,
                                    33,   36,   48,    65,    68,      96,      100, 127, 129,
                                    132,  160,  201,   257,   260,     513,     516, 777, 1025,
                                    2049, 4097, 10000, 50257, 1000003, 30000001};
  for (index_t width = 2; width <= 1 << 24; width *= 2) race_axis(s, x, spare, width, 1, 0.95);
  for (const index_t width : uneven) race_axis(s, x, spare, width, 1, 0.85);
  for (index_t width = 2; width <= elements / 2; width *= 4) race_axis(s, x, spare, width, 0, 0.85);
  for (const index_t width : uneven) race_axis(s, x, spare, width, 0, 0.85);
  for (const index_t width : {200003, 600000, 89478485}) race_axis(s, x, spare, width, 0, 0.85);
}

}  // namespace bench
