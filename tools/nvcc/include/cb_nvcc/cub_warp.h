// `cub::WarpReduce` and `cub::WarpScan`, by shuffles.
#pragma once

#include <cb_nvcc/cub_types.h>

namespace cb::detail {

/// This thread's part of its warp, if that is cut into parts of `Lanes`.
template <int Lanes>
class logical_warp {
 public:
  static_assert(0 < Lanes && Lanes <= warpSize, "CUB's warps have 1 to 32 threads");

  unsigned thread_rank() const { return rank_; }
  unsigned size() const { return size_; }

  /// This thread's own value, if there is no such rank.
  template <class T>
  T shfl(const T& value, unsigned rank, const call_site& at = {}) const {
    return detail::value_in_lane(lanes_below(size_) << first_, value,
                                 first_ + (rank < size_ ? rank : rank_), at);
  }
  template <class T>
  T shfl_up(const T& value, unsigned delta, const call_site& at = {}) const {
    return shfl(value, rank_ - delta, at);
  }

 private:
  unsigned rank_ = own_lane() % Lanes, first_ = own_lane() - rank_;
  unsigned size_ = smaller_of<unsigned>(Lanes, size_of_block() - (rank_in_block() - rank_));
};

}  // namespace cb::detail

namespace cub {

/// As on a GPU, only the first lane gets the result.
template <class T, int Lanes = warpSize>
class WarpReduce {
 public:
  struct TempStorage {};
  explicit WarpReduce(TempStorage& /*storage*/) {}

  template <class Op>
  T Reduce(T value, Op op, int valid = Lanes) {
    const unsigned count = cb::detail::smaller_of<unsigned>(warp_.size(), valid);
    for (unsigned distance = 1; distance < warp_.size(); distance *= 2) {
      const T right = warp_.shfl(value, warp_.thread_rank() + distance);
      if (warp_.thread_rank() + distance < count) value = op(value, right);
    }
    return value;
  }
  T Sum(T value, int valid = Lanes) { return Reduce(value, cub::Sum{}, valid); }

 private:
  cb::detail::logical_warp<Lanes> warp_;
};

template <class T, int Lanes = warpSize>
class WarpScan {
 public:
  struct TempStorage {};
  explicit WarpScan(TempStorage& /*storage*/) {}

  template <class Op>
  void InclusiveScan(T value, T& out, Op op) {
    out = cb::detail::scan_group(warp_, value, op, {});
  }
  template <class Op>
  void InclusiveScan(T value, T& out, Op op, T& total) {
    InclusiveScan(value, out, op);
    total = Broadcast(out, warp_.size() - 1);
  }

  template <class Op>
  void ExclusiveScan(T value, T& out, T initial, Op op, T& total) {
    InclusiveScan(value, value, op, total);
    const T before = warp_.shfl_up(value, 1);
    out = warp_.thread_rank() == 0 ? initial : op(initial, before);
  }
  template <class Op>
  void ExclusiveScan(T value, T& out, T initial, Op op) {
    T total;
    ExclusiveScan(value, out, initial, op, total);
  }

  void InclusiveSum(T value, T& out) { InclusiveScan(value, out, Sum{}); }
  void InclusiveSum(T value, T& out, T& total) { InclusiveScan(value, out, Sum{}, total); }
  void ExclusiveSum(T value, T& out) { ExclusiveScan(value, out, T{}, Sum{}); }
  void ExclusiveSum(T value, T& out, T& total) { ExclusiveScan(value, out, T{}, Sum{}, total); }

  T Broadcast(T value, unsigned lane) { return warp_.shfl(value, lane); }

 private:
  cb::detail::logical_warp<Lanes> warp_;
};

}  // namespace cub
