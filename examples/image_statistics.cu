// From interleaved 8-bit RGB to planes of float, with each channel's mean and variance, and a
// histogram of one.
#include <cb/histogram.cuh>
#include <cb/reduce.cuh>
#include <cb/tensor.cuh>
#include <cb/transpose.cuh>

#include "example.cuh"

constexpr int height = 90, width = 256;

/// Red rises from left to right, green is constant, and blue is striped.
struct test_card {
  __device__ int operator()(cb::index_t y, cb::index_t x, cb::index_t channel) const {
    return int(channel == 0 ? x : channel == 1 ? 51 : y % 2 * 255);
  }
};

bool image_statistics() {
  cb::tensor<std::uint8_t, 3> image(height, width, 3);
  cb::tensor<float, 3> planes(3, height, width);
  cb::tensor<float, 1> means(3), variances(3);
  cb::tensor<int, 1> reds(16);
  cb::copy(cb::generate(test_card{}, height, width, 3), image);

  cb::permute(image / 255.0F, planes, {2, 0, 1});
  cb::reduce_axis(cb::reshaped(planes, 3, -1), 1, cb::zip(means, variances),
                  cb::together(cb::mean, cb::variance));
  cb::histogram(cb::select(image, 2, 0), reds, 0, 256);

  const auto near = [](float found, float expected) { return std::abs(found - expected) < 1e-5F; };
  return near(means(0), 0.5F) && near(means(1), 0.2F) && near(variances(1), 0) &&
         near(variances(2), 0.25F) && reds(7) == height * 16;
}

int main() { return run(image_statistics); }
