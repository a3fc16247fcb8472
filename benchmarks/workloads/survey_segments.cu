// The survey's segments and runs of keys.
#include <cb/segments.cuh>
#include <cb/transform.cuh>

#include "segment_lengths.cuh"

namespace bench {
namespace {

constexpr index_t gibibyte_of_floats = 4 * survey_size<float>;

void race_segments(family_races& races) {
  const array<float> x(gibibyte_of_floats, random_values<float>{1, 0});
  races.tolerance = 1e-4;
  std::vector<lengths_of_segments> all{
      lengths_of_segments::around(4),
      lengths_of_segments::power_law(1 + 0.01 * races.draw.one_of(50)),
      lengths_of_segments::one_in(races.draw.between(10, 100))};
  while (all.size() < 9) all.push_back(lengths_of_segments::around(races.draw.between(4, 1e6)));
  for (const lengths_of_segments& lengths : all) {
    const std::vector<int> on_host = lengths.offsets(gibibyte_of_floats);
    const array<int> offsets(on_host);
    const index_t n = on_host.back(), count = std::ssize(on_host) - 1;
    races.beside_copy<float>(lengths.name, 4.0 * double(n + 2 * count), count, cb::via::cub,
                             [&](auto via, const auto& out) {
                               cb::reduce_segments(via, x.as(n), offsets.all, out, cb::sum);
                             });
  }
}

/// Each stretch of `mean` elements has one change of key, at a random place.
struct run_number {
  index_t mean;
  __device__ index_t operator()(index_t i) const {
    return (i + random_index{mean}(i / mean)) / mean;
  }
};

/// cb's call returns the count, so CUB's is made to as well.
void race_runs(family_races& races) {
  constexpr index_t n = gibibyte_of_floats / 2;
  const array<float> x(n, random_values<float>{1, 0}), out(n + 1), expected(n + 1);
  const array<int> keys(n), keys_out(n + 1), count(1, memory::pinned);
  const array<char> storage(index_t{8} << 20);
  for (int i = 0; i < 8; ++i) {
    const index_t mean = races.draw.between(1, i < 4 ? 100 : 1e6);
    cb::copy(cb::via::naive, cb::generate(run_number{mean}, n), keys.all);
    const index_t runs =
        cb::reduce_by_key(cb::via::cub, keys.all, x.all, keys_out.all, expected.all, cb::sum);
    heat race = races.start("mean " + std::to_string(mean), 8.0 * double(n + runs));
    race.expect(out.as(runs), expected.as(runs), 1e-4);
    race.add("cub", [&](cb::stream_view stream) {
      std::size_t bytes = storage.bytes();
      cub::DeviceReduce::ReduceByKey(
          storage.all.data(), bytes, keys.all.data(), keys_out.all.data(), x.all.data(),
          out.all.data(), count.all.data(), cuda::std::plus<>{}, static_cast<int>(n), stream);
      cudaStreamSynchronize(stream);
    });
    race.add("best", [&](cb::stream_view stream) {
      cb::reduce_by_key(cb::on(stream), keys.all, x.all, keys_out.all, out.all, cb::sum);
    });
    race.finish({"cub"});
  }
}

}  // namespace

void survey_segments(const request& s) {
  run_family(s, "f32-segments", race_segments);
  run_family(s, "f32-by-key", race_runs);
}

}  // namespace bench
