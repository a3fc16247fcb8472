// The survey's convolutions with no GPU, each beside a product of as many rows, terms and columns.
#include <cb/conv.cuh>
#include <cb/matmul.cuh>
#include <cb/transform.cuh>

#include "survey.cuh"

namespace bench {
namespace {

/// The product is of the stored im2col matrix, so it also gives the right answer.
void race_convolution(family_races& races, bool is_first_layer) {
  const index_t side = is_first_layer ? races.draw.between(64, 224) : races.draw.between(7, 56),
                channels = is_first_layer ? 3 : races.draw.between(16, 256, 16),
                outputs = races.draw.between(32, 256, 16),
                size = std::array{1, 3, 3, 5}[races.draw.one_of(4)] + (is_first_layer ? 2 : 0),
                stride = 1 + races.draw.one_of(3) / 2;
  const index_t out_side = (side - 1) / stride + 1, terms = size * size * channels,
                count = cb::detail::clamped<index_t>(
                    (index_t{1} << 29) / (out_side * out_side * terms * outputs), 1, 32),
                pixels = count * out_side * out_side;
  const array<float> x(count * side * side * channels, random_values<float>{1}),
      w(terms * outputs, random_values<float>{2}), patches(pixels * terms), out(pixels * outputs),
      expected(pixels * outputs);
  const auto images = x.as(count, side, side, channels);
  const auto slide = [&](const auto& over, int axis) {
    return cb::windows(cb::padded(over, axis, size / 2, size / 2, cb::border::constant(0)), axis,
                       size, stride);
  };
  cb::copy(cb::permuted(slide(slide(images, 1), 2), {0, 1, 2, 4, 5, 3}),
           patches.as(count, out_side, out_side, size, size, channels));
  const auto multiply = [&](const array<float>& to) {
    cb::matmul(patches.as(pixels, terms), w.as(terms, outputs), to.as(pixels, outputs));
  };
  multiply(expected);

  heat race = races.start(
      cb::detail::concatenate(images.shape(), " to ", outputs, ", ", size, " by ", stride),
      double(x.bytes() + w.bytes() + out.bytes()));
  race.expect(out.all, expected.all, 1e-5, std::sqrt(double(terms)));
  race.add("product", [&](cb::stream_view /*stream*/) { multiply(out); });
  race.add("best", [&](cb::stream_view /*stream*/) {
    cb::conv(images, w.as(size, size, channels, outputs),
             out.as(count, out_side, out_side, outputs), {.stride = stride, .padding = size / 2});
  });
  race.finish({"product"});
}

}  // namespace

void survey_host_convolutions(const request& s) {
  run_family(s, "f32-cpu-convolutions", [](family_races& races) {
    for (int number = 0; number < 24; ++number) race_convolution(races, number % 8 == 0);
  });
}

}  // namespace bench
