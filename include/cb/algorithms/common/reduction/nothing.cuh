// What a reduction of no elements gives.
#pragma once

#include <cb/algorithms/common/copy.cuh>
#include <cb/core/functor/reducer.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T, class Reducer>
reducer_result_t<Reducer, T> result_of_nothing(const char* call, const Reducer& reducer) {
  if constexpr (reduces_nothing<Reducer, T>) {
    return reducer.template empty<T>();
  } else {
    throw argument_error(
        message(call, "there are no elements, and this reducer has no result for none"));
  }
}

/// An empty output is left alone, whatever the reducer.
template <class T, class Reducer, class Out>
void store_result_of_nothing(const context& ctx, const Reducer& reducer, const Out& out) {
  if (out.size() == 0) return;
  [[maybe_unused]] const auto nothing = detail::result_of_nothing<T>(ctx.call, reducer);
  if constexpr (reduces_nothing<Reducer, T>)
    detail::copy_operand(ctx, detail::repeated(detail::convert<value_t<Out>>(nothing), out.shape()),
                         out);
}

}  // namespace detail
}  // namespace cb
