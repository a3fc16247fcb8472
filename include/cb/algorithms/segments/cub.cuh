// `cub::DeviceSegmentedReduce`, which gives each segment a block, and
// `cub::DeviceReduce::ReduceByKey`.
#pragma once

#include <cb/algorithms/common/reduction/vendor.cuh>
#include <cb/algorithms/segments/algorithm.cuh>
#include <cb/core/runtime/vendor.cuh>

#if CB_CUDA
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#endif

namespace CB_LOCAL cb {
namespace detail {

template <class Results>
struct total_into {
  Results results;

  template <class State>
  CB_HOST_DEVICE void operator()(index_t i, const running<State>& total) const {
    results.store(i, total);
  }
};

template <class Results>
struct key_into {
  Results results;

  template <class Key>
  CB_HOST_DEVICE void operator()(index_t r, const Key& key) const {
    results.store_key(r, key);
  }
};

/// Calls `f(totals, op, results)` with iterators over `running` totals.
template <class X, class Reducer, class Results, class F>
void as_cub_segments(const context& ctx, const X& x, const Reducer& reducer, const Results& results,
                     F f) {
  ctx.supports(ignores_index<Reducer>,
               "via::cub can't count indices within a segment, and this reducer may use them");
  ctx.supports(x.size() <= INT32_MAX, "via::cub takes under 2^31 elements, not ", x.size());
  f(index_iterator<lifted<X, Reducer>>({flat(x), reducer, divisor<index_t>(1)}, 0),
    running_combiner<Reducer>{reducer},
    detail::iterator_into<running<state_t<Reducer, X>>>(total_into<Results>{results}));
}

}  // namespace detail

template <>
struct rung<algorithm::reduce_segments, tag::cub> {
#if CB_CUDA
  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Offsets& offsets, const Reducer& reducer,
                  const Results& results) {
    using namespace detail;
    require_reorderable<Reducer, X>(ctx, tag::cub::name);
    ctx.supports(offsets.size() <= INT32_MAX, "via::cub takes under 2^31 offsets, not ",
                 offsets.size());
    const index_iterator<Offsets> starts(offsets, 0);
    detail::as_cub_segments(ctx, x, reducer, results, [&](auto first, auto op, auto out) {
      detail::with_cub(ctx, [&](void* storage, std::size_t& bytes) {
        return cub::DeviceSegmentedReduce::Reduce(
            storage, bytes, first, out, static_cast<int>(offsets.segments()), starts, starts + 1,
            op, running<state_t<Reducer, X>>{}, cudaStream_t{ctx.stream});
      });
    });
  }
#endif
};

template <>
struct rung<algorithm::reduce_row_segments, tag::cub> {
  static void run(const context& ctx, const auto&... /*arguments*/) {
    ctx.supports(false, "via::cub takes no segments of rows");
  }
};

template <>
struct rung<algorithm::reduce_by_key, tag::cub> {
#if CB_CUDA
  template <class Keys, class X, class Reducer, class Results>
  static void run(const context& ctx, const Keys& keys, const X& x, const Reducer& reducer,
                  const Results& results) {
    using namespace detail;
    const auto keys_out = detail::iterator_into<value_t<Keys>>(key_into<Results>{results});
    detail::as_cub_segments(ctx, x, reducer, results, [&](auto first, auto op, auto out) {
      detail::with_cub(ctx, [&](void* storage, std::size_t& bytes) {
        return cub::DeviceReduce::ReduceByKey(storage, bytes, keys.begin(), keys_out, first, out,
                                              results.runs, op, static_cast<int>(x.size()),
                                              cudaStream_t{ctx.stream});
      });
    });
  }
#endif
};

}  // namespace cb
