#include <cb/cublas.cuh>
#include <cb/transpose.cuh>

#include "harness.cuh"

namespace bench {
namespace {

template <class T>
void race_transpose(const request& s, index_t rows, index_t columns) {
  const cb::workload job{"transpose", type_name<T>(), text_of({rows, columns}),
                         2.0 * double(rows) * double(columns) * sizeof(T)};
  require_room(s, job, job.bytes / 2);
  const index_t n = rows * columns;
  const random_values<T> values{1};
  const array<T> in(n, values, s.placement), out(n, s.placement);
  const array<T> expected(
      on_host<T>(n, [&](index_t i) { return values(i % rows * columns + i / rows); }));

  heat race(s, job);
  race.expect(out.all, expected.all);
  race.place(in, out);
  race.add_ladder(cb::transpose_strategies, [&](auto via) {
    cb::transpose(via, in.as(rows, columns), out.as(columns, rows));
  });
  race.spare_emulator(cb::transpose_strategies, n > most_emulated);
  if (!cb::on_gpu) return race.finish({"thrust"});
  race.add_copy(in, out);
  race.hold("best", std::same_as<T, float> ? 0.93 : 0, "copy");
  race.finish({"cublas", "copy"});
}

}  // namespace

void transpose(const request& s) {
  for_each_type<std::uint8_t CB_AND_HALF, float, double>(s, {"f32"}, [&]<class T>(T /*type*/) {
    const index_t side =
        static_cast<index_t>(std::sqrt(usual_bytes(s) / index_t{sizeof(T)})) / 128 * 128;
    std::vector<shape> usual{{side, side}};
    if (!cb::on_gpu) usual.insert(usual.begin(), {300, 260});
    for (const shape& size : shapes_or(s, usual)) race_transpose<T>(s, size[0], size[1]);
  });
}

}  // namespace bench
