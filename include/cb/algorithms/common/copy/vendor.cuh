// Copies by Thrust, and the forms in which Thrust and CUB take cb's expressions.
#pragma once

#include <cb/algorithms/common/copy/copy_one.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/core/operand/plan.cuh>
#include <cb/core/operand/writer.cuh>
#include <cb/core/runtime/vendor.cuh>

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform.h>

namespace CB_LOCAL cb {
namespace detail {

/// A functor applied straight to arrays: the form that the vendors' fast paths are written for.
template <class In>
inline constexpr int array_arguments = 0;
template <class F, class... T, int Rank>
inline constexpr int array_arguments<expression<F, tensor_view<T, Rank>...>> = sizeof...(T);

template <class In, class Out>
bool are_plain_arrays(const In& in, const Out& out) {
  bool plain = detail::is_plain_array(out);
  in.for_each_leaf([&](const auto& leaf) { plain = plain && detail::is_plain_array(leaf); });
  return plain;
}

/// The expression's functor, to be called as cb calls it.
template <class In>
auto vendor_functor(const In& in) {
  return storing<value_t<In>, std::decay_t<decltype(in.functor())>>{in.functor()};
}

/// `thrust::transform` for two arrays, and `thrust::for_each_n` over the positions of anything
/// else.
template <class In, class Out>
void copy_with_thrust(const context& ctx, const In& in, const Out& out) {
  detail::with_thrust(ctx, [&](const auto& policy) {
    if constexpr (array_arguments<In> == 2 && is_view<Out>) {
      if (detail::are_plain_arrays(in, out)) {
        const auto& [a, b] = in.children();
        thrust::transform(policy, a.data(), a.data() + a.size(), b.data(), out.data(),
                          detail::vendor_functor(in));
        return;
      }
    }
    thrust::for_each_n(policy, thrust::counting_iterator<index_t>(0), out.size(),
                       copy_one<In, Out>{flat(in), flat(out)});
  });
}

}  // namespace detail
}  // namespace cb
