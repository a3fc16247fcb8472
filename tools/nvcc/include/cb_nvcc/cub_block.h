// `cub::BlockReduce` and `cub::BlockScan`: each warp's total goes through shared memory. As on a
// GPU, that can be used again only after a barrier.
#pragma once

#include <cb_nvcc/cub_warp.h>

namespace cb::detail {

/// Raw bytes, since a `__shared__` variable may have no constructor.
template <class T, int Threads>
class warp_totals {
 public:
  static constexpr unsigned warps = (Threads + warpSize - 1) / warpSize;

  T& operator[](unsigned warp) { return reinterpret_cast<T*>(bytes_)[warp]; }
  T& prefix() { return (*this)[warps]; }

  /// For a collective that is given no storage.
  static warp_totals& own() {
    static __attribute__((abi_tag("cb_shared"), used)) warp_totals totals;
    return totals;
  }

 private:
  alignas(T) unsigned char bytes_[(warps + 1) * sizeof(T)];
};

template <class T, std::size_t Items, class Op>
T total_of_items(T (&items)[Items], Op op) {
  T total = items[0];
  for (std::size_t i = 1; i < Items; ++i) total = op(total, items[i]);
  return total;
}

/// A thread's items, as an array even if there is only one.
template <class T, class Given>
auto& items_of(Given& given) {
  if constexpr (std::is_array_v<Given>) {
    return given;
  } else {
    return reinterpret_cast<T(&)[1]>(given);
  }
}

}  // namespace cb::detail

namespace cub {

/// As on a GPU, only the first thread gets the result.
template <class T, int DimX, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int DimY = 1,
          int DimZ = 1>
class BlockReduce {
  static constexpr int threads = DimX * DimY * DimZ;

 public:
  using TempStorage = cb::detail::warp_totals<T, threads>;
  explicit BlockReduce(TempStorage& storage = TempStorage::own()) : totals_(storage) {}

  template <class Op>
  T Reduce(T value, Op op, int valid = threads) {
    const int rank = static_cast<int>(cb::detail::rank_in_block()), warp = rank / warpSize;
    const int valid_in_warp = cb::detail::larger_of(valid - warp * warpSize, 0);
    typename WarpReduce<T>::TempStorage none;
    value = WarpReduce<T>(none).Reduce(value, op, valid_in_warp);
    if (rank % warpSize == 0) totals_[warp] = value;
    __syncthreads();
    if (rank == 0)
      for (int w = 1; w * warpSize < cb::detail::smaller_of(valid, threads); ++w)
        value = op(value, totals_[w]);
    return value;
  }
  template <int Items, class Op>
  T Reduce(T (&items)[Items], Op op) {
    return Reduce(cb::detail::total_of_items(items, op), op);
  }

  T Sum(T value, int valid = threads) { return Reduce(value, cub::Sum{}, valid); }
  template <int Items>
  T Sum(T (&items)[Items]) {
    return Reduce(items, cub::Sum{});
  }

 private:
  TempStorage& totals_;
};

/// A thread gives one item or an array. A call may end with a T, for the block's total, or with a
/// functor that turns that total into what goes before the block.
template <class T, int DimX, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int DimY = 1, int DimZ = 1>
class BlockScan {
 public:
  using TempStorage = cb::detail::warp_totals<T, DimX * DimY * DimZ>;
  explicit BlockScan(TempStorage& storage = TempStorage::own()) : totals_(storage) {}

  template <class In, class Out, class Op, class... Last>
  void InclusiveScan(In&& in, Out& out, Op op, Last&... last) {
    scan<true>(in, out, {}, op, last...);
  }
  template <class In, class Out, class... Last>
  void InclusiveSum(In&& in, Out& out, Last&... last) {
    scan<true>(in, out, {}, Sum{}, last...);
  }

  template <class In, class Out, class Op, class... Last>
  void ExclusiveScan(In&& in, Out& out, T initial, Op op, Last&... last) {
    scan<false>(in, out, {initial, true}, op, last...);
  }
  template <class In, class Out, class Op, class... Last,
            class = std::enable_if_t<!std::is_convertible_v<Op, T>>>
  void ExclusiveScan(In&& in, Out& out, Op op, Last&... last) {
    scan<false>(in, out, {}, op, last...);
  }
  template <class In, class Out, class... Last>
  void ExclusiveSum(In&& in, Out& out, Last&... last) {
    scan<false>(in, out, {T{}, true}, Sum{}, last...);
  }

 private:
  /// The total of some items, which may be none.
  struct running_total {
    T value{};
    bool exists = false;

    template <class Op>
    void add(const T& next, Op op) {
      value = exists ? static_cast<T>(op(value, next)) : next;
      exists = true;
    }
  };

  template <bool IsInclusive, class In, class Out, class Op, class... Last>
  void scan(In& in, Out& out, running_total before, Op op, Last&... last) {
    auto& results = cb::detail::items_of<T>(out);
    constexpr std::size_t count = std::extent_v<std::remove_reference_t<decltype(results)>>;
    T items[count];
    if constexpr (std::is_array_v<In>) {
      for (std::size_t i = 0; i < count; ++i) items[i] = in[i];
    } else {
      items[0] = in;
    }

    const cb::detail::logical_warp<warpSize> lanes;
    const unsigned warp = cb::detail::rank_in_block() / warpSize;
    const T up_to_own =
        cb::detail::scan_group(lanes, cb::detail::total_of_items(items, op), op, {});
    const T of_earlier_lanes = lanes.shfl_up(up_to_own, 1);
    if (lanes.thread_rank() == lanes.size() - 1) totals_[warp] = up_to_own;
    __syncthreads();

    (use_total(before, op, last), ...);
    for (unsigned w = 0; w < warp; ++w) before.add(totals_[w], op);
    if (lanes.thread_rank() > 0) before.add(of_earlier_lanes, op);
    for (std::size_t i = 0; i < count; ++i) {
      if constexpr (!IsInclusive) results[i] = before.value;
      before.add(items[i], op);
      if constexpr (IsInclusive) results[i] = before.value;
    }
  }

  template <class Op, class Last>
  void use_total(running_total& before, Op op, Last& last) {
    running_total all;
    for (unsigned w = 0; w < TempStorage::warps; ++w) all.add(totals_[w], op);
    if constexpr (std::is_same_v<Last, T>) {
      last = all.value;
    } else {
      // The whole first warp calls the functor, and its first lane's answer counts.
      if (const unsigned rank = cb::detail::rank_in_block(); rank < warpSize) {
        const T prefix = last(all.value);
        if (rank == 0) totals_.prefix() = prefix;
      }
      __syncthreads();
      before = {totals_.prefix(), true};
    }
  }

  TempStorage& totals_;
};

}  // namespace cub
