// Combines a table from each rank, cell by cell, and gives every rank the result. The libraries'
// own all-reduce can't run a user's operator on the device, and doesn't promise an order.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/distributed/collective.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T, class Op>
struct combine_cells {
  T* left;
  const T* right;
  Op op;

  CB_HOST_DEVICE void operator()(index_t i) const {
    left[i] = detail::combined(op, left[i], right[i]);
  }
};

/// The tables climb a tree of neighbours to rank 0, which keeps them in rank order:
///
///     step 1:  0 <- 1   2 <- 3   4 <- 5
///     step 2:  0 <----- 2        4
///     step 4:  0 <-------------- 4
template <class T, class Op>
void all_reduce(collective& ranks, T* table, index_t cells, const Op& op) {
  const context& ctx = ranks.ctx();
  const int rank = ranks.rank();
  const std::size_t bytes = cells * sizeof(T);
  const scratch<T> received(ctx, rank % 2 == 0 && rank + 1 < ranks.size() ? cells : 0);
  ranks.exchange([&](const communicator& library) {
    for (int step = 1; step < ranks.size() && rank % step == 0; step *= 2) {
      if (rank % (2 * step) == step) {
        library.send_receive(ctx, {table, bytes, rank - step}, {}, [] {});
      } else if (rank + step < ranks.size()) {
        library.send_receive(ctx, {}, {received.data(), bytes, rank + step}, [] {});
        ranks.attempt([&] {
          detail::each_index(ctx, "combine_cells", cells,
                             combine_cells<T, Op>{table, received.data(), op});
        });
      }
    }
    library.broadcast_from_first(ctx, table, bytes);
  });
}

}  // namespace detail
}  // namespace cb
