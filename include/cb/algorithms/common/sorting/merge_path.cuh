// The merge path, of Odeh, Green and others. The first d results of a merge are the first i of one
// list and the first d - i of the other, and a binary search finds i. So any stretch of the results
// can be made by itself, with the same work whatever the values are.
#pragma once

#include <cb/algorithms/common/sorting/order.cuh>

namespace cb::detail {

/// How many of the first `diagonal` results come from a, which wins ties. Whatever the order does,
/// the answer is one that the lists' lengths allow.
template <class I, class A, class B, class Order>
CB_HOST_DEVICE I merge_path(const A& a, I a_count, const B& b, I b_count, I diagonal,
                            const Order& order) {
  return detail::partition_point(greater<I>(diagonal - b_count, 0), lesser(diagonal, a_count),
                                 [&](I i) { return !order(b(diagonal - 1 - i), a(i)); });
}

/// The results from `first` up to `last` of a merge of lists of those lengths.
struct merge_piece {
  index_t a_count, b_count, first, last;
};

/// What a piece takes of each list.
struct piece_sources {
  index_t a_first, b_first;
  int a_count, b_count;
};

/// Calls `put(place, value)` for each result of a piece.
template <class A, class B, class Order, class Put>
CB_HOST_DEVICE void merge_serially(const A& a, const B& b, const piece_sources& own,
                                   const Order& order, const Put& put) {
  const index_t a_end = own.a_first + own.a_count, b_end = own.b_first + own.b_count;
  for (index_t i = own.a_first, j = own.b_first; i < a_end || j < b_end;) {
    const index_t place = i + j;
    const bool takes_b = j < b_end && (i == a_end || order(b(j), a(i)));
    takes_b ? put(place, b(j++)) : put(place, a(i++));
  }
}

/// Where the merge path enters each of some pieces, which follow one another within a merge.
struct merge_splits {
  index_t* taken_from_a;
  /// If the lists weren't sorted, or the order is no real one, the pieces may overlap and leave
  /// gaps. They then take a's elements and b's as they come, so that none is lost.
  int* is_broken;

  template <class A, class B, class Order>
  CB_HOST_DEVICE void find(index_t p, const merge_piece& piece, const A& a, const B& b,
                           const Order& order) const {
    taken_from_a[p] = detail::merge_path(a, piece.a_count, b, piece.b_count, piece.first, order);
  }

  /// Once all are found. Returns whether piece p fits the next.
  CB_HOST_DEVICE bool fits(index_t p, const merge_piece& piece) const {
    const index_t count = end_in_a(p, piece) - taken_from_a[p];
    return count >= 0 && count <= piece.last - piece.first;
  }

  template <bool MayBeBroken>
  CB_HOST_DEVICE piece_sources sources(index_t p, const merge_piece& piece) const {
    index_t first = taken_from_a[p], last = end_in_a(p, piece);
    if (MayBeBroken && *is_broken != 0) {
      first = lesser(piece.first, piece.a_count);
      last = lesser(piece.last, piece.a_count);
    }
    last = clamped(last, first, first + piece.last - piece.first);  // if segments overlap
    return {first, piece.first - first, static_cast<int>(last - first),
            static_cast<int>(piece.last - piece.first - (last - first))};
  }

 private:
  CB_HOST_DEVICE index_t end_in_a(index_t p, const merge_piece& piece) const {
    return piece.last == piece.a_count + piece.b_count ? piece.a_count : taken_from_a[p + 1];
  }
};

}  // namespace cb::detail
