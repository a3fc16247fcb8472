// The survey's softmaxes and norms, moments of channels, and random numbers.
#include <cb/normalize.cuh>
#include <cb/reduce.cuh>
#include <cb/transform.cuh>

#include <curand.h>

#include "survey.cuh"

namespace bench {
namespace {

template <class T>
class norm_races {
 public:
  explicit norm_races(family_races& races) : races_(races) {}

  /// Half the widths are multiples of 8, as most models' are.
  void of_rows() const {
    for (int i = 0; i < 36; ++i) {
      const index_t width = races_.draw.between(8, 131072, i % 2 == 0 ? 8 : 1);
      if (i % 3 == 0) softmax(width, 1);
      if (i % 3 == 1) layer_norm(width);
      if (i % 3 == 2) rms_norm(width);
    }
  }

  void of_sums() const {
    for (int i = 0; i < 18; ++i) {
      const index_t width = races_.draw.between(8, 131072, i % 2 == 0 ? 8 : 1), rows = size / width;
      race("layer_norm of a sum", {rows, width, 1}, 2, 1, [&](auto via, const auto& out) {
        cb::layer_norm(via, x_.as(rows, width) + y_.as(rows, width), scale_.as(width),
                       shift_.as(width), cb::view(out, rows, width), 1e-5);
      });
    }
  }

  void of_long_lines() const {
    for (int i = 0; i < 3; ++i) {
      softmax(races_.draw.between(131072, longest), 1);
      layer_norm(races_.draw.between(131072, longest));
    }
    for (int i = 0; i < 16; ++i) {
      const index_t length = races_.draw.between(8, 131072);
      softmax(length,
              races_.draw.between(2, double(size) / double(length) - 8, i % 2 == 0 ? 8 : 1));
    }
  }

 private:
  static constexpr index_t size = survey_size<T>, longest = 1 << 21;

  void softmax(index_t length, index_t inner) const {
    const index_t outer = size / length / inner;
    race("softmax", {outer, length, inner}, 1, 1 / double(length), [&](auto via, const auto& out) {
      cb::softmax(via, x_.as(outer, length, inner), 1, cb::view(out, outer, length, inner));
    });
  }

  void layer_norm(index_t width) const {
    const index_t rows = size / width;
    race("layer_norm", {rows, width, 1}, 1, 1, [&](auto via, const auto& out) {
      cb::layer_norm(via, x_.as(rows, width), scale_.as(width), shift_.as(width),
                     cb::view(out, rows, width), 1e-5);
    });
  }

  void rms_norm(index_t width) const {
    const index_t rows = size / width;
    race("rms_norm", {rows, width, 1}, 1, 1, [&](auto via, const auto& out) {
      cb::rms_norm(via, x_.as(rows, width), scale_.as(width), cb::view(out, rows, width), 1e-5);
    });
  }

  /// Errors are measured against the size of a `typical` result.
  template <class Call>
  void race(const std::string& name, const cb::coords<3>& shape, int inputs, double typical,
            const Call& call) const {
    const index_t count = shape.product();
    call(cb::via::naive, expected_.as(count));
    heat race =
        races_.start(name + ' ' + shape.text(), double(inputs + 1) * double(count * sizeof(T)));
    // The naive rung's running sums are the less exact.
    race.expect(out_.as(count), expected_.as(count),
                sizeof(T) == 2 || shape[1] > 131072 ? 2e-2 : 1e-3, typical);
    race.add(std::tuple{cb::via::best}, [&](auto via) { call(via, out_.as(count)); });
    races_.finish_beside_copy(race);
  }

  family_races& races_;
  array<T> x_{size, random_values<T>{1}}, y_{size, random_values<T>{2}}, out_{size},
      expected_{size};
  array<T> scale_{longest, random_values<T>{3}}, shift_{longest, random_values<T>{4}};
};

template <class T>
void race_norms(const request& s, const std::string& type) {
  run_family(s, type + "-norms", [](family_races& races) { norm_races<T>(races).of_rows(); });
  run_family(s, type + "-norms-of-sums",
             [](family_races& races) { norm_races<T>(races).of_sums(); });
  run_family(s, type + "-long-lines",
             [](family_races& races) { norm_races<T>(races).of_long_lines(); });
}

/// As batch normalization needs them, with the channels second and last in turn.
void race_channel_moments(family_races& races) {
  const array<float> x(survey_size<float>, random_values<float>{1, 0});
  races.tolerance = 1e-2;
  for (int i = 0; i < 24; ++i) {
    const index_t side = races.draw.between(7, 224), pixels = side * side;
    const index_t channels =
        races.draw.between(3, double(std::min<index_t>(2048, survey_size<float> / 8 / pixels)));
    const index_t images = survey_size<float> / pixels / channels;
    const bool channels_last = i % 2 == 1;
    const auto in =
        channels_last ? x.as(images, side, side, channels) : x.as(images, channels, side, side);
    races.beside_copy<float>(
        (channels_last ? "NHWC " : "NCHW ") + in.shape().text(), 4.0 * double(in.size()),
        2 * channels, cb::via::warp_shuffle, [&](auto via, const auto& out) {
          cb::reduce_axis(
              via, in, {0, 2, channels_last ? 1 : 3},
              cb::zip(cb::slice(out, 0, 0, channels), cb::slice(out, 0, channels, 2 * channels)),
              cb::together(cb::mean, cb::variance));
        });
  }
}

class curand_philox {
 public:
  curand_philox() { check(curandCreateGenerator(&generator_, CURAND_RNG_PSEUDO_PHILOX4_32_10)); }
  curand_philox(const curand_philox&) = delete;
  curand_philox& operator=(const curand_philox&) = delete;
  ~curand_philox() { curandDestroyGenerator(generator_); }

  void fill(cb::stream_view stream, cb::tensor_view<float, 1> out) const {
    check(curandSetStream(generator_, stream));
    check(curandGenerateUniform(generator_, out.data(), out.size()));
  }

 private:
  static void check(curandStatus_t status) {
    if (status != CURAND_STATUS_SUCCESS)
      throw std::runtime_error("cuRAND failed with status " + std::to_string(status));
  }

  curandGenerator_t generator_ = nullptr;
};

/// The two make different numbers, so each is judged by its mean.
void race_random_fills(family_races& races) {
  const curand_philox vendor;
  for (int i = 0; i < 6; ++i) {
    const index_t n = races.draw.between(1 << 20, 4 * survey_size<float>);
    const array<float> out(n);
    heat race = races.start(std::to_string(n), 4.0 * double(n));
    race.expect_error(out.all, [&] { return std::abs(cb::sum(out.all) / double(n) - 0.5); }, 2e-3);
    race.add("curand", [&](cb::stream_view stream) { vendor.fill(stream, out.all); });
    race.add("best", [&](cb::stream_view stream) {
      cb::copy(cb::on(stream), cb::random_uniform<float>(1, n), out.all);
    });
    race.finish({"curand"});
  }
}

}  // namespace

void survey_norms(const request& s) {
  race_norms<float>(s, "f32");
  race_norms<__nv_bfloat16>(s, "bf16");
  run_family(s, "f32-channel-moments", race_channel_moments);
  run_family(s, "f32-uniform-fills", race_random_fills);
}

}  // namespace bench
