// `thrust::reduce` and `cub::DeviceReduce`. A sum of an array goes to them as a bare pointer, as
// anyone would write it. Other reducers go as iterators over totals that may be empty.
#pragma once

#include <cb/operand/writer.cuh>
#include <cb/reduce/cub_block.cuh>
#include <cb/runtime/vendor.cuh>

#include <thrust/reduce.h>

#if CB_CUDA
#include <cub/device/device_reduce.cuh>
#endif

namespace CB_LOCAL cb {
namespace detail {

/// Element i of x as a total of one element. Its index counts from the start of each `period`.
template <class X, class Reducer>
struct lifted {
  using value_type = running<state_t<Reducer, X>>;
  flat<X> x;
  Reducer reducer;
  divisor<index_t> period;

  CB_HOST_DEVICE value_type operator[](index_t i) const {
    value_type one;
    one.add(reducer, reducer.lift(x[i], period.split(i).remainder));
    return one;
  }
};

template <class Reducer>
struct finisher {
  Reducer reducer;

  template <class State>
  CB_HOST_DEVICE auto operator()(const running<State>& sum) const {
    return reducer.finish(sum.total());
  }
};

/// Calls `f(first, op, identity, finish)` with an iterator over x and a way to reduce it.
template <class X, class Reducer, class F>
void as_vendor_reduction(const X& x, const Reducer& reducer, index_t period, F f) {
  using state = state_t<Reducer, X>;
  if constexpr (plain_sum<Reducer> && is_view<X> && std::is_arithmetic_v<value_t<X>>) {
    if (detail::is_plain_array(x))
      return f(x.data(), cuda::std::plus<state>{}, state{}, identity{});
  }
  f(index_iterator<lifted<X, Reducer>>({flat(x), reducer, divisor<index_t>(period)}, 0),
    running_combiner<Reducer>{reducer}, running<state>{}, finisher<Reducer>{reducer});
}

template <class Output, class Total>
static __global__ void store_total(Output output, Total total) {
  *output = total;
}

}  // namespace detail

/// Thrust returns its result to the host, so this rung waits even when bound to a stream.
template <>
struct rung<algorithm::reduce, tag::thrust> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    require_reorderable<Reducer, X>(ctx, tag::thrust::name);
    require_may_wait(ctx);
    detail::as_vendor_reduction(
        x, reducer, x.size(), [&]<class Total>(auto first, auto op, Total total, auto finish) {
          detail::with_thrust(ctx, [&](const auto& policy) {
            total = thrust::reduce(policy, first, first + x.size(), total, op);
          });
          detail::enqueue(ctx, {1, 1}, store_total, detail::output_iterator<Total>(out, finish),
                          total);
        });
  }
};

template <>
struct rung<algorithm::reduce, tag::cub> {
#if CB_CUDA
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    require_reorderable<Reducer, X>(ctx, tag::cub::name);
    detail::as_vendor_reduction(
        x, reducer, x.size(), [&]<class Total>(auto first, auto op, Total zero, auto finish) {
          detail::with_cub(ctx, [&](void* storage, std::size_t& bytes) {
            return cub::DeviceReduce::Reduce(storage, bytes, first,
                                             detail::output_iterator<Total>(out, finish), x.size(),
                                             op, zero, cudaStream_t{ctx.stream});
          });
        });
  }
#endif
};

}  // namespace cb
