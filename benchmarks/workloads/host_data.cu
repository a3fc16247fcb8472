#include <cb/pipeline.cuh>

#include <numeric>

#include "harness.cuh"

namespace bench {
namespace {

constexpr index_t floats = index_t{1} << 30;
constexpr std::size_t bytes = floats * sizeof(float);
constexpr random_values<float> host_values{1, 0};
const cb::race_options on_host_clock{.wall_clock = true, .seconds = 0.15};

double host_sum() {
  constexpr index_t stretch = 1 << 22;
  const auto partials = on_host<double>(floats / stretch, [](index_t p) {
    double sum = 0;
    for (index_t i = p * stretch; i < (p + 1) * stretch; ++i) sum += host_values(i);
    return sum;
  });
  return std::accumulate(partials.begin(), partials.end(), 0.0);
}

/// The rivals hold all the data on the device at once, in `whole`.
void race_pipelines(const request& s) {
  const array<float> pinned(floats, host_values, memory::pinned), results(floats, memory::pinned),
      whole(floats);
  const cuda::std::span<float> in(pinned.all.data(), floats), out(results.all.data(), floats);
  const double expected = host_sum();
  float sum = 0;
  const auto sum_error = [&] { return std::abs(std::exchange(sum, 0) / expected - 1); };
  {
    heat race(s, {"pipelined sum, pinned", "f32", text_of({floats}), bytes}, on_host_clock);
    race.expect_error(sum_error, 1e-5);
    race.add(
            "upload",
            [&](cb::stream_view stream) { copy_bytes(whole.all.data(), in.data(), bytes, stream); })
        .yardstick_work = bytes;
    race.add("best", [&](cb::stream_view) { sum = cb::pipelined_reduce(in, cb::sum); });
    race.hold("best", 0.90, "upload");
    race.finish({"upload"});
  }
  {
    heat race(s, {"pipelined transform, pinned", "f32", text_of({floats}), 2.0 * bytes},
              on_host_clock);
    race.expect(results.all, cb::map(cb::square{}, cb::generate(host_values, floats)), 1e-6);
    race.add("in turn", [&](cb::stream_view stream) {
      copy_bytes(whole.all.data(), in.data(), bytes, stream);
      cb::transform(cb::on(stream), whole.all, whole.all, cb::square{});
      copy_bytes(out.data(), whole.all.data(), bytes, stream);
    });
    race.add("best", [&](cb::stream_view) { cb::pipelined_transform(in, out, cb::square{}); });
    race.hold("best", 1.5, "in turn");
    race.finish({"in turn"});
  }
  const std::vector<float> pageable(in.begin(), in.end());
  heat race(s, {"pipelined sum, pageable", "f32", text_of({floats}), bytes}, on_host_clock);
  race.expect_error(sum_error, 1e-5);
  race.add("thrust", [&](cb::stream_view stream) {
    copy_bytes(whole.all.data(), pageable.data(), bytes, stream);
    sum = thrust::reduce(thrust::device, whole.all.data(), whole.all.data() + floats);
  });
  race.add("best", [&](cb::stream_view) { sum = cb::pipelined_reduce(pageable, cb::sum); });
  race.hold("best", 2.0, "thrust");
  race.finish({"thrust"});
}

void race_unified(const request& s) {
  constexpr index_t count = (index_t{16} << 20) / sizeof(float);
  const random_values<float> first{1}, second{2};
  const array<float> x(count, first), y(count, second), z(count);
  const array<float> ux(count, first, memory::prefetched), uy(count, second, memory::prefetched),
      uz(count, memory::prefetched);
  heat race(s, {"add, unified and prefetched", "f32", text_of({count}), 3.0 * double(x.bytes())});
  race.expect(uz.all, x.all + y.all);
  race.place(ux, uy, uz);
  race.add("device", [&](cb::stream_view stream) { cb::add(cb::on(stream), x.all, y.all, z.all); })
      .yardstick_work = 3.0 * double(x.bytes());
  race.add("best",
           [&](cb::stream_view stream) { cb::add(cb::on(stream), ux.all, uy.all, uz.all); });
  race.hold("best", 0.95, "device");
  race.finish({"device"});
}

}  // namespace

void host_data(const request& s) {
  race_pipelines(s);
  race_unified(s);
}

}  // namespace bench
