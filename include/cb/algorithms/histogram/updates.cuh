// Atomic updates of one place queue up, so a key that has most of the values would set the pace.
// Here threads combine the values of equal keys first: each among its own few, and then each warp
// among its lanes (warp-aggregated atomics).
#pragma once

#include <cb/algorithms/histogram/algorithm.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/patch.cuh>

#include <limits>

namespace CB_LOCAL cb {
namespace detail {

/// Whether bins can start from an identity, and so need no flag to say that they are empty.
template <class Op, class T>
concept has_known_identity =
    scales_atomically<Op, T> &&
    (std::is_arithmetic_v<T> || requires { requires Op::starts_from_zeros; });

template <class Op, class T>
T identity_of() {
  using limits = std::numeric_limits<T>;
  if constexpr (!std::is_arithmetic_v<T> || boils_down_to<Op, plus>) {
    return T{};
  } else if constexpr (limits::has_infinity) {
    return boils_down_to<Op, minimum> ? limits::infinity() : -limits::infinity();
  } else {
    return boils_down_to<Op, minimum> ? limits::max() : limits::lowest();
  }
}

template <class T, class Op>
__device__ void combine_in_shared(T& place, const T& value, const Op& op) {
  // Unlike `atomic_ref`, `atomicAdd` lets the compiler see that the address is shared.
  if constexpr (std::floating_point<T> && boils_down_to<Op, plus>)
    atomicAdd(&place, value);
  else
    detail::atomic_combine<cuda::thread_scope_block>(place, value, op);
}

/// For a whole warp. Of the lanes that bring the same `place`, the first gets all their values, and
/// the others return false. The peers form a list, and each step doubles how much of it a lane has.
template <class Place, class T, class Op>
__device__ bool combine_peers(Place place, T& value, const Op& op) {
  const unsigned peers = __match_any_sync(all_lanes, place);
  int next = __ffs(static_cast<int>(peers & ~first_lanes(lane() + 1))) - 1;
  if (place < 0) next = -1;
  while (__any_sync(all_lanes, next >= 0 ? 1 : 0) != 0) {
    const int from = next >= 0 ? next : lane();
    const T theirs = detail::shuffle_from(value, from);
    if (next >= 0) value = detail::combined(op, value, theirs);
    next = detail::shuffle_from(next, from);
  }
  return votes_before(peers) == 0;
}

/// How a block's threads share out the values: each keeps to one of the block's columns. The grid's
/// x runs down the rows, and its y across the columns.
struct update_layout {
  static constexpr int batch = 8;  // rows that a thread loads at once
  int columns, rows;               // that a block's threads cover at a time

  /// The rows of one batch for each thread.
  CB_HOST_DEVICE int span() const { return batch * rows; }

  __device__ int own_row() const { return thread_x() / columns; }
  __device__ int own_column() const { return thread_x() % columns; }
  __device__ index_t column() const { return index_t{blockIdx.y} * columns + own_column(); }
};

/// A thread's next few updates. A negative key stands for none, and no two such are equal.
template <class Row, class T, int Count>
struct update_batch {
  register_array<Row, Count> keys;
  register_array<T, Count> values;

  /// A cheap sign that some key is common.
  __device__ bool repeats() const {
    bool found = false;
    CB_UNROLL
    for (int k = 1; k < Count; ++k) found |= keys[k - 1] == keys[k];
    return found;
  }

  /// Leaves each key's values with its first update.
  template <class Op>
  __device__ void combine_own(const Op& op) {
    CB_UNROLL
    for (int k = 0; k < Count; ++k) {
      CB_UNROLL
      for (int later = k + 1; later < Count; ++later) {
        if (keys[later] != keys[k]) continue;
        values[k] = detail::combined(op, values[k], values[later]);
        keys[later] = ~later;
      }
    }
  }

  /// For a whole warp. Matching lanes is slow, so it waits for a sign that they share keys.
  template <class Op>
  __device__ void combine_across_lanes(const update_layout& layout, const Op& op) {
    const Row below = detail::shuffle_down(keys[0], lesser(layout.columns, warp_size - 1));
    const bool same_below = lane() + layout.columns < warp_size && keys[0] >= 0 && keys[0] == below;
    if (__any_sync(all_lanes, same_below || repeats() ? 1 : 0) == 0) return;
    combine_own(op);
    CB_UNROLL
    for (int k = 0; k < Count; ++k)
      if (!detail::combine_peers<Row>(keys[k] * layout.columns + layout.own_column(), values[k],
                                      op))
        keys[k] = ~k;
  }
};

/// With whom a thread shares the places that it updates.
enum class sharing : std::uint8_t { none, other_warps, own_warp };

/// For a whole block. Calls `update(key, value)` for this thread's share of the values with keys in
/// [0, bins), some of them already combined. `values` and `keys` are transposed: (d, n). The
/// block takes a span of rows from each of `tops`.
template <sharing With, class Row, class Values, class Keys, class Op, class Update>
__device__ void for_each_update(const Values& values, const Keys& keys, Row bins,
                                const update_layout& layout, const stepping& tops, const Op& op,
                                const Update& update) {
  constexpr int batch = update_layout::batch;
  // A thread with no share of its own repeats another's loads, and ignores them.
  const bool takes_part = layout.own_row() < layout.rows && layout.column() < values.extent(0);
  const index_t column = takes_part ? layout.column() : 0;
  const int row = takes_part ? layout.own_row() : 0, span = layout.span();
  if (!takes_part) bins = 0;

  const auto load = [&](index_t top, int count) {
    const auto from = [&](const auto& line) {
      return detail::load_patch<1, batch, 0>(
          line, [&](int k) { return coords<1>{lesser(k, greater(count - 1, 0))}; });
    };
    const index_t first = count > 0 ? top + row : top;
    const auto terms = from(values.line({column, first}, layout.rows));
    const auto given = from(keys.line({0, first}, layout.rows));
    return update_batch<Row, value_t<Values>, batch>{
        detail::make_array<Row, batch>([&](int k) {
          // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
          return k < count && detail::is_index_below(given[k][0], bins)
                     ? static_cast<Row>(given[k][0])
                     : ~k;
        }),
        detail::make_array<value_t<Values>, batch>([&](int k) { return terms[k][0]; })};
  };
  CB_UNROLL_BY(1)
  for (const index_t top : tops) {
    const index_t left = values.extent(1) - top;
    auto mine = left >= span ? load(top, batch)
                             : load(top, ceil_div(static_cast<int>(left) - row, layout.rows));
    if constexpr (With == sharing::own_warp) mine.combine_across_lanes(layout, op);
    if constexpr (With == sharing::other_warps) {
      if (mine.keys[0] == mine.keys[1] && mine.keys[1] == mine.keys[2]) mine.combine_own(op);
    }
    CB_UNROLL
    for (int k = 0; k < batch; ++k)
      if (mine.keys[k] >= 0) update(mine.keys[k], mine.values[k]);
  }
}

}  // namespace detail
}  // namespace cb
