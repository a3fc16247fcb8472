#include <cb/reduce.cuh>

#include <numeric>

#include "harness.cuh"

namespace bench {
namespace {

template <class T>
void race_sum(const request& s, index_t n) {
  using total = cb::detail::widened_t<T>;
  const cb::workload job{"sum", type_name<T>(), text_of({n}), double(n) * sizeof(T), 0, double(n)};
  require_room(s, job);
  const random_values<T> values{1, 0};
  const array<T> x(n, values, s.placement);
  const array<total> result(1);
  constexpr index_t stretch = 1 << 16;
  const auto partials = on_host<double>(cb::detail::ceil_div(n, stretch), [&](index_t p) {
    double sum = 0;
    for (index_t i = p * stretch; i < std::min(n, (p + 1) * stretch); ++i)
      sum += convert<double>(values(i));
    return sum;
  });
  const array<double> expected(std::vector{std::accumulate(partials.begin(), partials.end(), 0.0)});

  heat race(s, job);
  // With no GPU, Thrust adds up a core's whole share in one float.
  race.expect(result.all, expected.all,
              !std::same_as<total, float> ? 1e-12
              : cb::on_gpu                ? 1e-4
                                          : 1e-3);
  race.place(x);
  race.add_ladder(cb::reduce_strategies,
                  [&](auto via) { cb::reduce_into(via, x.all, result.all, cb::sum); });
  race.spare_emulator(cb::reduce_strategies, n > most_emulated);
  race.hold("best",
            std::same_as<T, float>          ? 1.00
            : std::same_as<T, std::uint8_t> ? 1.08
                                            : 0,
            "cub");
  race.hold("reproducible", std::same_as<T, float> ? 0.95 : 0, "cub");
  race.finish({"cub", "thrust"});
}

}  // namespace

void sum(const request& s) {
  for_each_type<std::uint8_t CB_AND_HALF, float, double>(
      s, {"u8", "f32"}, [&]<class T>(T /*type*/) {
        for (const shape& n : lengths(s, sizeof(T))) race_sum<T>(s, n[0]);
      });
}

}  // namespace bench
