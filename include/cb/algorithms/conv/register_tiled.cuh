// The product's kernel of the same name, reading patches. It works for any type and semiring, but
// finds each element's address by itself.
#pragma once

#include <cb/algorithms/conv/as_product.cuh>
#include <cb/algorithms/matmul/register_tiled.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::conv, tag::register_tiled> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    using math = typename Job::math_type;
    ctx.supports(fits_register_tiles<math>,
                 "via::register_tiled takes values of at most 512 bytes");
    detail::require_product(ctx, job);
    if constexpr (fits_register_tiles<math>) {
      // Each tile costs compile time, so only ordinary floats have one for few outputs too.
      using list =
          std::conditional_t<std::same_as<math, arithmetic<plus_times, float, float, float>>,
                             tunings<fma_for<sizeof(float)>, fma_medium>,
                             tunings<fma_for<widest_value<math>>>>;
      detail::with_product(ctx, job,
                           [&](const auto& p) { detail::multiply_with_best_of(list{}, ctx, p); });
    }
  }
};

}  // namespace cb
