// The launches that cut merges into pieces, for blocks to take.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/common/sorting/merge_path.cuh>
#include <cb/core/runtime/scratch.cuh>

namespace CB_LOCAL cb {
namespace detail {

// `merges.with_piece(p, f)` calls `f(piece, a, b)`, unless there is no piece p.

template <class Merges, class Order>
struct split_finder {
  Merges merges;
  Order order;
  merge_splits splits;

  CB_HOST_DEVICE void operator()(index_t p) const {
    if (p == 0) *splits.is_broken = 0;
    merges.with_piece(p, [&](const merge_piece& piece, const auto& a, const auto& b) {
      splits.find(p, piece, a, b, order);
    });
  }
};

template <class Merges>
static __global__ void check_splits(Merges merges, index_t pieces, merge_splits splits) {
  for (const index_t p : grid_stride(pieces))
    merges.with_piece(p, [&](const merge_piece& piece, const auto&... /*lists*/) {
      if (!splits.fits(p, piece)) atomicOr(splits.is_broken, 1);
    });
}

/// Room for the splits of up to so many pieces.
class split_memory {
 public:
  split_memory(const context& ctx, index_t pieces) : pieces_(pieces), memory_(ctx, pieces + 1) {}

  template <bool MayBeBroken, class Merges, class Order>
  merge_splits find(const context& ctx, const Merges& merges, const Order& order) const {
    const merge_splits splits{memory_.data(), reinterpret_cast<int*>(memory_.data() + pieces_)};
    detail::each_index(ctx, "find_splits", pieces_,
                       split_finder<Merges, Order>{merges, order, splits});
    if constexpr (MayBeBroken) {
      constexpr int threads = 256;
      detail::enqueue(ctx, {"check_splits"}, {blocks_to_fill(pieces_, threads), threads},
                      check_splits<Merges>, merges, pieces_, splits);
    }
    return splits;
  }

 private:
  index_t pieces_;
  scratch<index_t> memory_;
};

}  // namespace detail
}  // namespace cb
