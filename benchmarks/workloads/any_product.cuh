// Races products of any shape, batch, layout and epilogue against cuBLAS.
#pragma once

#include "product.cuh"
#include "product_forms.cuh"
#include "survey.cuh"

namespace bench {

/// cuBLAS has no such epilogues. It is given a beta of 1 where cb reads a matrix, and is let off
/// the bias.
template <class T>
void race_any_product(const request& s, const family& of, const survey_case& c) {
  constexpr const char* forms[] = {"", ", beta", ", bias", ", residual"};
  const bool adds_matrix = c.form == product_form::beta || c.form == product_form::residual;
  auto [job, order, calls] = survey_product<T>(s, of, c);
  job.shape.append(c.c_by_columns ? ", c by columns" : "").append(forms[static_cast<int>(c.form)]);

  product<T> p({c.m, c.n, c.k, calls * c.batches}, order);
  if (c.c_by_columns) p.c = cb::transposed(p.c_storage.as(p.batches, c.n, c.m));
  const random_values<T> others{3};
  const array<T> other_storage(p.c.size(), others);
  const cb::tensor_view<T, 3> other(other_storage.all.data(), p.c.shape(), p.c.strides());

  heat race(s, job, {.noise = 0.005, .seconds = 0.02});
  p.expect_in(
      race, p.usual_tolerance(), 0, [](double sum, double x, double y) { return sum + x * y; },
      [&](double sum, index_t j, index_t place) {
        if (c.form == product_form::bias) return std::max(sum + convert<double>(others(j)), 0.0);
        return adds_matrix ? sum + convert<double>(others(place)) : sum;
      });
  if (adds_matrix)
    race.before_each([&](cb::stream_view stream) {
      copy_bytes(p.c.data(), other.data(), other_storage.bytes(), stream);
    });
  const auto each_call = [&, count = calls](const auto& multiply) {
    for (index_t call = 0; call < count; ++call) {
      const auto part = [&](const auto& x) {
        return cb::slice(x, 0, call * c.batches, (call + 1) * c.batches);
      };
      multiply(part(p.a), part(p.b), part(p.c), c.form == product_form::bias ? other : part(other));
    }
  };
  race.add("cublas",
           [&](cb::stream_view stream) {
             each_call([&](const auto& a, const auto& b, const auto& out, const auto& /*other*/) {
               cb::gemm(cb::via::cublas.on(stream), sum_of<T>{1}, a, b, sum_of<T>(adds_matrix),
                        out);
             });
           })
      .yardstick_work = job.flops;
  race.add(std::tuple{cb::via::best}, [&](auto via) {
    each_call([&](const auto&... operands) { multiply_in_form(c.form, via, operands...); });
  });
  race.finish({"cublas"});
}

template <class T>
void survey_any_product(const request& s) {
  const family& of =
      *std::ranges::find(families(), std::string(type_name<T>()) + "-any-product", &family::name);
  if (!announce_if_chosen(s, of)) return;
  for (const survey_case& c : of.product_cases(s.seed)) race_any_product<T>(s, of, c);
}

}  // namespace bench
