// cuBLAS transposes as a special case of adding two matrices, in `geam`.
#pragma once

#include <cb/algorithms/transpose/algorithm.cuh>
#include <cb/core/runtime/cuda/cublas.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::transpose, tag::cublas> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    using namespace detail;
    using T = value_t<Out>;
    constexpr bool supported =
        is_view<In> && is_view<Out> && (std::same_as<T, float> || std::same_as<T, double>);
    ctx.supports(supported, "via::cublas transposes views of float or double");
    if constexpr (supported) {
      const blas_layout from = detail::blas_layout_of(ctx, cb::transposed(in)),
                        to = detail::blas_layout_of(ctx, out);
      const T one = 1, zero = 0;
      for (index_t batch = 0; batch < in.extent(0); ++batch) {
        detail::with_cublas(ctx, [&](cublasHandle_t handle) {
          T* const c = out.data() + batch * to.batch_stride;
          return geam<T>()(handle, from.to_read_as(to.row_major), CUBLAS_OP_N,
                           out.extent(to.row_major ? 2 : 1), out.extent(to.row_major ? 1 : 2), &one,
                           in.data() + batch * from.batch_stride, from.ld, &zero, c, to.ld, c,
                           to.ld);
        });
      }
    }
  }

 private:
  template <class T>
  static auto geam() {
    if constexpr (std::same_as<T, float>) {
      return cublasSgeam_64;
    } else {
      return cublasDgeam_64;
    }
  }
};

}  // namespace cb
