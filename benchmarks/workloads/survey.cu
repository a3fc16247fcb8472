#include "product.cuh"
#include "survey.cuh"

namespace bench {
namespace {

template <class T>
void race_case(const request& s, const family& of, const survey_case& c) {
  const auto [job, order, calls] = survey_product<T>(s, of, c);
  const product<T> p({c.m, c.n, c.k, calls * c.batches}, order, memory::device,
                     {.seed = 1, .tiny_every = of.has_tiny_element ? c.m * c.k : 0});
  heat race(s, job, {.noise = 0.005, .seconds = 0.02});
  // cuBLAS may round the partial sums of a split-K to 16 bits.
  p.expect_in(race, (sizeof(T) == 2 ? 4 : 1) * p.usual_tolerance());
  race.add(std::tuple{cb::via::cublas, cb::via::best}, [&, count = calls](auto via) {
    for (index_t call = 0; call < count; ++call) {
      const auto part = [&](const auto& x) {
        return cb::slice(x, 0, call * c.batches, (call + 1) * c.batches);
      };
      cb::matmul(via, part(p.a), part(p.b), part(p.c));
    }
  });
  race.finish({"cublas"});
}

}  // namespace

void survey(const request& s) {
  survey_any_product<__nv_bfloat16>(s);
  survey_any_product<__half>(s);
  survey_any_product<float>(s);
  survey_any_product<double>(s);
  for (const family& f : families()) {
    if (f.products == nullptr || f.has_epilogues() || !announce_if_chosen(s, f)) continue;
    for (const survey_case& c : f.product_cases(s.seed))
      for_each_type<__nv_bfloat16, float, double, cuda::std::complex<float>,
                    cuda::std::complex<double>>(
          s, {f.type()}, [&]<class T>(T /*type*/) { race_case<T>(s, f, c); });
  }
  survey_sizes(s);
  survey_scans(s);
  survey_segments(s);
  survey_sparse(s);
  survey_selections(s);
  survey_norms(s);
  survey_axes(s);
  survey_layouts(s);
  survey_operands(s);
  survey_scatters(s);
  survey_stencils(s);
  survey_windows(s);
  survey_padded(s);
  survey_sorts(s);
  survey_searches(s);
  survey_any_call<std::uint8_t>(s);
  survey_any_call<__nv_bfloat16>(s);
  survey_any_call<float>(s);
  survey_any_call<double>(s);
}

}  // namespace bench
