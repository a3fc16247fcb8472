#include <cb/transform.cuh>

#include "harness.cuh"

namespace bench {
namespace {

template <class T>
void race_add(const request& s, index_t n) {
  const cb::workload job{"add", type_name<T>(), text_of({n}), 3.0 * double(n) * sizeof(T),
                         0,     double(n)};
  require_room(s, job, job.bytes / 3);
  const random_values<T> first{1}, second{2};
  const array<T> x(n, first, s.placement), y(n, second, s.placement), z(n, s.placement);
  const array<T> expected(on_host<T>(n, [&](index_t i) {
    using wide = std::conditional_t<std::integral<T>, std::int64_t, double>;
    return convert<T>(convert<wide>(first(i)) + convert<wide>(second(i)));
  }));

  heat race(s, job);
  race.expect(z.all, expected.all);
  race.place(x, y, z);
  race.add_ladder(cb::transform_strategies, [&](auto via) { cb::add(via, x.all, y.all, z.all); });
  race.spare_emulator(cb::transform_strategies, n > most_emulated);
  race.hold("best", 0.98, "cub");
  race.finish({"cub", "thrust"});
}

}  // namespace

void add(const request& s) {
  for_each_type<std::uint8_t CB_AND_HALF, float, double>(
      s, {"u8", "f16", "f32"}, [&]<class T>(T /*type*/) {
        for (const shape& n : lengths(s, sizeof(T))) race_add<T>(s, n[0]);
      });
}

}  // namespace bench
