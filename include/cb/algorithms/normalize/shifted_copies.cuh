// A norm's scale and shift are the same for every row. But if the rows aren't whole vectors, each
// starts at another place in a vector, and its vectors don't line up with theirs. So they are
// copied once for each such place. With vectors of four:
//
//   copy 0   |a b c d|e f g .|
//   copy 1   |. a b c|d e f g|
//   copy 2   |. . a b|c d e f|g ...
#pragma once

#include <cb/algorithms/normalize/algorithm.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T>
struct shifted_copies {
  T* data = nullptr;  // null for none
  int room = 0;       // for each, in whole vectors

  __device__ T* shifted_by(int places) const { return data + places * (room + 1); }
};

template <class X>
static __global__ void copy_shifted(X x, shifted_copies<value_t<X>> copies) {
  const row_of<X> row{x, {}};
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (const index_t i = thread_in_grid(); i < row.size())
    ::new (static_cast<void*>(copies.shifted_by(static_cast<int>(blockIdx.y)) + i))
        value_t<X>(row[i]);
}

/// Calls `start(shifted_copies)` of x's first row. Returns false if its rows differ, or are too few
/// to pay for a launch.
template <int Width, class X, class Start>
bool with_shifted_copies(const context& ctx, const X& x, const Start& start) {
  if constexpr (X::arrays == 0) {
    return false;
  } else {
    constexpr int threads = 256;
    const int length = static_cast<int>(x.extent(X::rank - 1));
    const bool pays = x.size() / length >= 4 * Width && x.size() >= 16 * resident_threads();
    return pays && detail::has_equal_rows(x) && detail::had_scratch([&] {
             const int room = round_up(length + Width, cache_line_bytes);
             const scratch<value_t<X>> memory(ctx, Width * room);
             const shifted_copies<value_t<X>> copies{memory.data(), room};
             detail::enqueue(ctx, {.name = "copy_shifted", .dependent_launch = true},
                             {{ceil_div(length, threads), Width}, threads}, copy_shifted, x,
                             copies);
             start(copies);
           });
  }
}

}  // namespace detail
}  // namespace cb
