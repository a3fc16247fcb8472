// Thrust's scans, and `cub::DeviceScan`. Their floating-point bits may differ from run to run.
#pragma once

#include <cb/algorithms/common/reduction/vendor.cuh>
#include <cb/algorithms/scan/algorithm.cuh>
#include <cb/core/runtime/vendor.cuh>

#include <thrust/scan.h>

#if CB_CUDA
#include <cub/device/device_scan.cuh>
#endif

namespace CB_LOCAL cb {
namespace detail {

/// Calls `f(first, result, op, nothing)`. A sum from an array to one of the same type goes as bare
/// pointers, as anyone would write it.
template <class X, class Reducer, class Results, class F>
void as_vendor_scan(const X& x, const Reducer& reducer, const Results& results, F f) {
  using T = value_t<X>;
  using total = running<state_t<Reducer, X>>;
  const auto& out = results.out.node();
  constexpr bool starts_afresh = !requires { results.before; };
  if constexpr ((plain_sum<Reducer> || std::same_as<Reducer, short_sum>) && starts_afresh &&
                !std::same_as<T, bool> && std::is_arithmetic_v<T> && is_view<X> &&
                std::same_as<decltype(out), const tensor_view<T, X::rank>&>) {
    if (detail::is_plain_array(x) && detail::is_plain_array(out))
      return f(x.data(), out.data(), cuda::std::plus<T>{}, T{});
  }
  f(index_iterator<lifted<X, Reducer>>({flat(x), reducer, divisor<index_t>(x.size())}, 0),
    detail::output_iterator<total>(out, results), running_combiner<Reducer>{reducer}, total{});
}

}  // namespace detail

template <>
struct rung<algorithm::scan, tag::thrust> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    detail::as_vendor_scan(
        x, reducer, results, [&](auto first, auto result, auto op, [[maybe_unused]] auto nothing) {
          detail::with_thrust(ctx, [&](const auto& policy) {
            if constexpr (Results::exclusive) {
              thrust::exclusive_scan(policy, first, first + x.size(), result, nothing, op);
            } else {
              thrust::inclusive_scan(policy, first, first + x.size(), result, op);
            }
          });
        });
  }
};

template <>
struct rung<algorithm::scan, tag::cub> {
#if CB_CUDA
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    detail::as_vendor_scan(x, reducer, results,
                           [&](auto first, auto result, auto op, [[maybe_unused]] auto nothing) {
                             detail::with_cub(ctx, [&](void* storage, std::size_t& bytes) {
                               cudaStream_t stream = ctx.stream;
                               if constexpr (Results::exclusive) {
                                 return cub::DeviceScan::ExclusiveScan(
                                     storage, bytes, first, result, op, nothing, x.size(), stream);
                               } else {
                                 return cub::DeviceScan::InclusiveScan(
                                     storage, bytes, first, result, op, x.size(), stream);
                               }
                             });
                           });
  }
#endif
};

}  // namespace cb
