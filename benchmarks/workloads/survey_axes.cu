// The survey's reductions along the middle one of three axes.
#include <cb/reduce.cuh>

#include "survey.cuh"

namespace bench {
namespace {

/// In turn, the reduced axis is the fastest, the slowest, and one between.
template <class T, class Result, class Reducer>
void race_axes(const request& s, const char* name, const Reducer& reducer) {
  run_family(s, name, [&](family_races& races) {
    const array<T> x(survey_size<T>, random_values<T>{1, 0});
    races.tolerance = 1e-3;
    for (int i = 0; i < 45; ++i) {
      const index_t length = races.draw.between(2, 1 << 18), most = survey_size<T> / length;
      const index_t inners[] = {1, most,
                                races.draw.between(2, double(std::min<index_t>(most, 4096)))};
      const index_t inner = inners[i % 3], outer = most / inner;
      races.beside_copy<Result>(text_of({outer, length, inner}),
                                double(outer * inner) * double(length * sizeof(T) + sizeof(Result)),
                                outer * inner, cb::via::naive, [&](auto via, const auto& out) {
                                  cb::reduce_axis(via, x.as(outer, length, inner), 1,
                                                  cb::view(out, outer, inner), reducer);
                                });
    }
  });
}

}  // namespace

void survey_axes(const request& s) {
  race_axes<float, float>(s, "f32-axis-sums", cb::sum);
  race_axes<__nv_bfloat16, float>(s, "bf16-axis-sums", cb::sum);
  race_axes<float, float>(s, "f32-axis-variances", cb::variance);
  race_axes<float, cb::indexed<float>>(s, "f32-axis-argmax", cb::argmax);
  race_axes<std::uint8_t, std::uint8_t>(s, "u8-axis-maxima", cb::max);
}

}  // namespace bench
