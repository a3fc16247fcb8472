// The survey's scatters: evenly spread keys race a copy, and skewed keys race even ones.
#include <cb/histogram.cuh>
#include <cb/transform.cuh>

#include "survey.cuh"

namespace bench {
namespace {

struct key_below {
  int count;
  __host__ __device__ int operator()(float share) const {
    return static_cast<int>(double{share} * count);
  }
};

void race_scatters(family_races& races) {
  constexpr index_t n = survey_size<float>;
  const array<float> x(n, random_values<float>{1, 0}), shares(n, random_values<float>{2, 0}),
      spare(n);
  const array<int> keys(n);
  for (const int count : {1, 10, 1000, 1000000}) {
    cb::copy(cb::via::naive, cb::map(key_below{count}, shares.all), keys.all);
    for (const index_t width : {1, 64}) {
      const index_t rows = n / width;
      const array<float> out(count * width);
      const array<double> expected(count * width);  // atomic sums of float would stall
      const auto scatter = [&](auto via, const auto& to) {
        cb::scatter_reduce(via, x.as(rows, width), keys.as(rows), to.as(count, width), cb::plus{});
      };
      cb::fill(expected.all, 0.0F);
      scatter(cb::via::atomic, expected);

      heat race = races.start(text_of({rows, width}) + " into " + text_of({count, width}),
                              4.0 * double(n + rows));
      race.expect(out.all, expected.all, 1e-3);
      race.before_each([&](cb::stream_view stream) { cb::fill(cb::on(stream), out.all, 0.0F); });
      race.add_copy(x, spare);
      race.add(std::tuple{cb::via::best}, [&](auto via) { scatter(via, out); });
      race.finish({"copy"});
    }
  }
}

enum class skew : std::uint8_t { one_key, half_in_16, zipf, sorted };

struct skewed_key {
  skew how;
  index_t values, count;

  __device__ int operator()(index_t i) const {
    const index_t even = random_index{count}(i);
    if (how == skew::one_key) return static_cast<int>(count / 2);
    if (how == skew::sorted) return static_cast<int>(i * count / values);
    const float share = random_values<float>{2, 0}(i);
    if (how == skew::half_in_16) return static_cast<int>(share < 0.5F ? even % 16 : even);
    return static_cast<int>(pow(double(count), double{share})) - 1;
  }
};

void race_skew(family_races& races, skew how) {
  constexpr const char* names[] = {"one key", "half in 16 keys", "Zipf's law", "sorted"};
  const index_t n = races.draw.between(1e4, 2e7), count = races.draw.between(16, 2e6);
  const array<float> x(n, random_values<float>{1, 0}), out(count), spare(count);
  const array<int> keys(n), even_keys(n), members(count);
  cb::copy(cb::via::naive, cb::generate(skewed_key{how, n, count}, n), keys.all);
  cb::copy(cb::via::naive, cb::generate(random_index{count}, n), even_keys.all);
  const array<double> sums(count);
  cb::scatter_reduce(cb::via::atomic, cb::map(cb::cast<double>{}, x.all), keys.all, sums.all,
                     cb::sum);
  cb::histogram(cb::via::atomic, keys.all, members.all, index_t{0}, count);

  const auto race_by = [&](const std::string& name, const auto& reducer, const auto& expected) {
    const double bytes = 8.0 * double(n);
    heat race = races.start(name + " of " + text_of({n}) + " into " + text_of({count}) + ", " +
                                names[static_cast<int>(how)],
                            bytes);
    // The mean of a key with no values is NaN, which a race takes for a fault.
    const auto of_used_keys = [&](const auto& all) { return cb::where(members.all > 0, all, 0); };
    race.expect_error(
        out.all, [&] { return cb::max_error(of_used_keys(out.all), of_used_keys(expected)); },
        1e-5);
    race.add("even",
             [&](cb::stream_view stream) {
               cb::scatter_reduce(cb::on(stream), x.all, even_keys.all, spare.all, reducer);
             })
        .yardstick_work = bytes;
    race.add("best", [&](cb::stream_view stream) {
      cb::scatter_reduce(cb::on(stream), x.all, keys.all, out.all, reducer);
    });
    race.finish({"even"});
  };
  race_by("sum", cb::sum, sums.all);
  race_by("mean", cb::mean, sums.all / members.all);
}

void race_skews(family_races& races) {
  for (const skew how : {skew::one_key, skew::half_in_16, skew::zipf, skew::sorted})
    for (int i = 0; i < 8; ++i) race_skew(races, how);
}

}  // namespace

void survey_scatters(const request& s) {
  run_family(s, "f32-scatter", race_scatters);
  run_family(s, "f32-skewed-scatter", race_skews);
}

}  // namespace bench
