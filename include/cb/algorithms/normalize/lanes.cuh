// How threads share out short lines that lie in shared memory: a few lanes take each, and a lane
// takes neighbours, which keeps their order.
#pragma once

#include <cb/tile/thread_reduce.cuh>
#include <cb/tile/warp.cuh>

namespace cb::detail {

class line_lanes {
 public:
  /// An odd share spreads a line's lanes over the banks.
  line_lanes(int length, int most_lanes)
      : log_lanes_(log2_of(greater(lesser(most_lanes, length / 4), 1))),
        share_(ceil_div(length, 1 << log_lanes_) | 1),
        sharers_(ceil_div(length, share_)) {}

  /// Where this lane's share of a line starts, and how long it is.
  __device__ int first() const { return (thread_x() & (lanes() - 1)) * share_; }
  __device__ int count(int length) const { return clamped(length - first(), 0, share_); }

  /// Calls `f(line)`. A warp goes on together, so some of its lanes may get a line past the last.
  template <class F>
  __device__ void for_each_line(int lines, const F& f) const {
    CB_UNROLL_BY(1)
    for (int line = thread_x() >> log_lanes_; line - (lane() >> log_lanes_) < lines;
         line += static_cast<int>(blockDim.x) >> log_lanes_)
      f(line);
  }

  /// For a whole warp. Leaves each line's total in its first lane. `element(k)` is the k-th of the
  /// lane's share, and `length` is 0 for a line that doesn't exist.
  template <class Reducer, class Get>
  __device__ auto reduce(const Reducer& reducer, int length, const Get& element) const {
    using T = std::decay_t<decltype(element(0))>;
    running<reducer_state_t<Reducer, T>> own;
    detail::in_batches<sizeof(T) <= 4 ? 16 : 8>(count(length), [&](int done, auto batch) {
      own.add(reducer, detail::reduce_batch<batch.value>(reducer, first() + done, 1,
                                                         [&](int k) { return element(done + k); }));
    });
    return detail::reduce_lanes(own.total(), detail::combiner_of(reducer),
                                length > 0 ? sharers_ : 0, lanes());
  }

  /// For a whole warp.
  template <class T>
  __device__ T from_first_lane(const T& value) const {
    return detail::shuffle_from(value, lane() & -lanes());
  }

 private:
  __device__ int lanes() const { return 1 << log_lanes_; }

  int log_lanes_, share_, sharers_;
};

}  // namespace cb::detail
