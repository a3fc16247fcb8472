// What the tests of scans, segments and filters share.
#pragma once

#include <cb/functor.cuh>

#include <array>
#include <optional>

#include "testing.cuh"

namespace testing {

/// A stretch of indices. It has no identity, and joining any but neighbours, left one first, spoils
/// it. The wider ones are reduced by way of `accumulate`.
template <int Words>
struct stretch {
  index_t first, last;
  record<Words + Words % 2> total;  // initcheck would report copies of padding
};

template <int Words>
struct join {
  template <class T>
  __host__ __device__ stretch<Words> lift(T x, index_t index) const {
    return {index, index, record<Words + Words % 2>(x)};
  }
  __host__ __device__ static stretch<Words> combine(const stretch<Words>& a,
                                                    const stretch<Words>& b) {
    return {a.last + 1 == b.first && b.first >= 0 ? a.first : -1, b.last, a.total + b.total};
  }
  template <class T>
  __host__ __device__ void accumulate(stretch<Words>& so_far, T x, index_t index) const
    requires(Words > 1)
  {
    so_far = combine(so_far, lift(x, index));
  }
  __host__ __device__ static int finish(const stretch<Words>& all) {
    return all.first == 0 ? static_cast<int>(all.last + all.total.words[Words - 1]) : -1;
  }
};

/// Calls `store(i, result)` with what a plain loop gives for `element(0)` to `element(n - 1)`.
template <bool Exclusive = false, class Reducer, class Get, class Store>
void scan_by_hand(index_t n, const Reducer& reducer, Get element, Store store) {
  using T = decltype(element(0));
  std::optional<cb::reducer_state_t<Reducer, T>> total;
  for (index_t i = 0; i < n; ++i) {
    const auto next = reducer.lift(element(i), i);
    if constexpr (Exclusive) store(i, total ? reducer.finish(*total) : reducer.template empty<T>());
    total.emplace(total ? reducer.combine(*total, next) : next);
    if constexpr (!Exclusive) store(i, reducer.finish(*total));
  }
}

#if CB_CUDA
inline constexpr index_t streams = 6;

/// Calls `enqueue(via, s)` for each of the streams, which all run at once. The first is captured,
/// and replayed twice.
template <class Enqueue>
void on_many_streams(Enqueue enqueue) {
  const std::array<cb::stream, streams> all;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  REQUIRE(cudaStreamBeginCapture(all[0], cudaStreamCaptureModeGlobal) == cudaSuccess);
  enqueue(cb::on(all[0]), 0);
  REQUIRE(cudaStreamEndCapture(all[0], &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&replay, graph) == cudaSuccess);
  for (index_t s = 1; s < streams; ++s) enqueue(cb::on(all[s]), s);
  for (int run = 0; run < 2; ++run) REQUIRE(cudaGraphLaunch(replay, all[0]) == cudaSuccess);
  for (const cb::stream& stream : all) stream.synchronize();
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}
#endif

}  // namespace testing
