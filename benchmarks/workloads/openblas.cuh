// OpenBLAS, the peer of the CPU's products, where it is installed.
#pragma once

#include <cb/cpu/vector.cuh>

#include "product.cuh"

#ifdef CB_HAS_OPENBLAS
// Its header has a different name and place on each system, and these few never change.
extern "C" {
void cblas_sgemm(int order, int a_form, int b_form, int m, int n, int k, float alpha,
                 const float* a, int a_pitch, const float* b, int b_pitch, float beta, float* c,
                 int c_pitch);
void cblas_dgemm(int order, int a_form, int b_form, int m, int n, int k, double alpha,
                 const double* a, int a_pitch, const double* b, int b_pitch, double beta, double* c,
                 int c_pitch);
void openblas_set_num_threads(int threads);
char* openblas_get_corename();
int openblas_get_parallel();
}
#endif

namespace bench {

/// Empty if a race with OpenBLAS would be fair.
inline std::string why_no_openblas() {
#ifdef CB_HAS_OPENBLAS
  const std::string core = openblas_get_corename();
  // It falls back on one of these if it doesn't know the processor.
  if ((core == "Prescott" || core == "Katmai" || core == "Unknown") &&
      cb::detail::widest_instruction_set() != cb::detail::instruction_set::baseline)
    return "OpenBLAS takes this processor for a " + core +
           ": set OPENBLAS_CORETYPE, such as to Haswell or SkylakeX";
  return {};
#else
  return "OpenBLAS isn't installed: Debian has it as libopenblas-dev";
#endif
}

template <std::floating_point T>
void add_openblas(heat& race, [[maybe_unused]] const product<T>& p) {
  race.add("openblas",
           [&](cb::stream_view /*stream*/) {
#ifdef CB_HAS_OPENBLAS
             constexpr int row_major = 101, plain = 111, transposed = 112;
             const bool a_is_plain = p.order < layout::tn,
                        b_is_plain = p.order == layout::nn || p.order == layout::tn;
             const auto gemm = std::get<sizeof(T) / 8>(std::tuple{&cblas_sgemm, &cblas_dgemm});
             openblas_set_num_threads(cb::detail::host_threads());
             gemm(row_major, a_is_plain ? plain : transposed, b_is_plain ? plain : transposed, p.m,
                  p.n, p.k, 1, p.a.data(), a_is_plain ? p.k : p.m, p.b.data(),
                  b_is_plain ? p.n : p.k, 0, p.c.data(), p.n);
#endif
           })
      .excuse = why_no_openblas();
#ifdef CB_HAS_OPENBLAS
  constexpr int with_pthreads = 1;
  if (openblas_get_parallel() == with_pthreads) race.time_apart("openblas");
#endif
}

}  // namespace bench
