// What planners ask of operands: which axes can merge, which is fastest, whether packs line up.
#pragma once

#include <cb/core/operand/windows.cuh>

#include <cstdlib>
#include <optional>

namespace cb::detail {

/// How many elements of these operands make one widest access.
template <class... Nodes>
inline constexpr int pack_width = [] {
  const std::size_t widest = std::max({Nodes::widest_element...});
  return widest > 0 ? items_within(widest_access, widest) : 1;
}();

/// Whether packs may be loaded and stored at multiples of N along the last axis. They lie side by
/// side in memory, even packs of one element: kernels step from one to the next by address.
template <int N, node_like Node>
bool packable(const Node& node) {
  constexpr int last = Node::rank - 1;
  bool lined_up = true;
  node.for_each_leaf([&]<class Leaf>(const Leaf& leaf) {
    if constexpr (Leaf::in_memory) {
      lined_up = lined_up && (leaf.stride(last) == 1 || (N == 1 && leaf.extent(last) == 1));
      if constexpr (makes_words<value_t<Leaf>, N>) {
        constexpr index_t bytes = sizeof(word_of<value_t<Leaf>, N>), size = sizeof(value_t<Leaf>);
        lined_up = lined_up && reinterpret_cast<std::uintptr_t>(leaf.data()) % bytes == 0;
        for (int axis = 0; axis < last; ++axis)
          lined_up = lined_up && (leaf.extent(axis) == 1 || leaf.stride(axis) * size % bytes == 0);
      }
    }
  });
  return lined_up;
}

/// The same, and each row is a whole number of packs.
template <int N, node_like Node>
bool all_packs(const Node& node) {
  return detail::packable<N>(node) && node.extent(Node::rank - 1) % N == 0;
}

/// The same for multiples of N of the row-major position, where one long row may end as it likes.
template <int N, node_like Node>
bool packable_flat(const Node& node) {
  return node.size() == node.extent(Node::rank - 1) ? detail::packable<N>(node)
                                                    : detail::all_packs<N>(node);
}

/// Where whole packs begin in each row, when that differs from row to row but not from array to
/// array.
template <int N, int Rank>
struct pack_phase {
  unsigned of_origin = 0;
  coords<Rank, unsigned> per_step{};

  friend bool operator==(const pack_phase&, const pack_phase&) = default;

  /// How far past the start of a pack a row begins, modulo N.
  template <class I>
  CB_HOST_DEVICE unsigned of_row(const coords<Rank, I>& row) const {
    unsigned phase = of_origin;
    CB_UNROLL
    for (int axis = 0; axis < Rank - 1; ++axis)
      phase += static_cast<unsigned>(row[axis]) * per_step[axis];
    return phase;
  }

  /// How many of a row's elements come before its first whole pack.
  CB_HOST_DEVICE int head(const coords<Rank>& row) const {
    return static_cast<int>((0U - of_row(row)) % N);
  }
};

template <int N, node_like Node>
std::optional<pack_phase<N, Node::rank>> common_phase(const Node& node) {
  std::optional<pack_phase<N, Node::rank>> common;
  bool agreed = true;
  node.for_each_leaf([&]<class Leaf>(const Leaf& leaf) {
    if constexpr (Leaf::in_memory) {
      const auto address = reinterpret_cast<std::uintptr_t>(leaf.data());
      pack_phase<N, Node::rank> own{static_cast<unsigned>(address / sizeof(value_t<Leaf>) % N)};
      for (int axis = 0; axis < Node::rank - 1; ++axis)
        own.per_step[axis] = static_cast<unsigned>(leaf.stride(axis)) % N;
      agreed = agreed && leaf.stride(Node::rank - 1) == 1 && address % sizeof(value_t<Leaf>) == 0 &&
               own == common.value_or(own);
      common = own;
    }
  });
  return agreed ? common : std::nullopt;
}

/// The axes from slowest to fastest, by the largest of the operand's arrays in memory.
template <node_like Node>
coords<Node::rank, int> memory_order(const Node& node) {
  coords<Node::rank> strides{};
  index_t most = 0;
  node.for_each_leaf([&]<class Leaf>(const Leaf& leaf) {
    index_t distinct = Leaf::in_memory ? 1 : 0;
    for (int axis = 0; axis < Leaf::rank; ++axis)
      distinct *= leaf.stride(axis) != 0 ? leaf.extent(axis) : 1;
    if (distinct <= most) return;
    most = distinct;
    for (int axis = 0; axis < Leaf::rank; ++axis)
      strides[axis] = leaf.stride(axis) != 0 ? std::abs(leaf.stride(axis)) : INT64_MAX;
  });
  coords<Node::rank, int> order{};
  for (int axis = 0; axis < Node::rank; ++axis) {
    int place = 0;
    for (int other = 0; other < Node::rank; ++other)
      if (strides[other] > strides[axis] || (strides[other] == strides[axis] && other < axis))
        ++place;
    order[place] = axis;
  }
  return order;
}

/// A window that takes the axes in `order`, and joins neighbours that every leaf of the operands
/// walks as one. Axes that this frees go to the front, with extent 1. Axis `apart` joins no other.
template <int Rank, node_like First, node_like... Rest>
window<Rank> merged_axes(const coords<Rank, int>& order, int apart, const First& first,
                         const Rest&... rest) {
  window<Rank> w;
  std::fill_n(w.shape.values, Rank, 1);
  std::fill_n(w.walks.values, Rank, w.nowhere);
  int slot = Rank;
  for (int position = Rank - 1; position >= 0; --position) {
    const int axis = order[position];
    if (first.extent(axis) == 1 && axis != apart) continue;
    bool joins = slot < Rank && axis != apart && w.walks[slot] != apart;
    const auto agree = [&](const auto& leaf) {
      joins = joins && leaf.stride(axis) == leaf.stride(w.walks[slot]) * w.shape[slot];
    };
    first.for_each_leaf(agree);
    (rest.for_each_leaf(agree), ...);
    if (!joins) w.walks[--slot] = axis;
    w.shape[slot] *= first.extent(axis);
  }
  return w;
}

inline constexpr int no_axis = -2;

template <int Rank>
constexpr coords<Rank, int> row_major_order() {
  return whole(coords<Rank>{}).walks;
}

/// Calls `f(pieces...)` on pieces of the operands whose positions and offsets all fit in an `int`.
template <class F, node_like First, node_like... Rest>
void for_each_small_piece(const F& f, const First& first, const Rest&... rest) {
  constexpr index_t limit = INT32_MAX - (1 << 20);  // a kernel's last tile may count past the end
  int cut = -1;
  const auto measure = [&](const auto& strides) {
    index_t reach = 0;
    int longest = 0;
    const auto span = [&](int axis) { return (first.extent(axis) - 1) * std::abs(strides[axis]); };
    for (int axis = 0; axis < First::rank; ++axis) {
      reach += span(axis);
      if (span(axis) > span(longest)) longest = axis;
    }
    if (reach > limit && cut < 0) cut = longest;
  };
  const auto measure_leaf = [&](const auto& leaf) { measure(leaf.strides()); };
  measure(row_major_strides(first.shape()));
  first.for_each_leaf(measure_leaf);
  (rest.for_each_leaf(measure_leaf), ...);
  if (cut < 0) return f(first, rest...);

  const index_t extent = first.extent(cut);
  const index_t half = power_of_two_above(extent) / 2;  // so that both pieces stay aligned
  detail::for_each_small_piece(f, cb::slice(first, cut, 0, half), cb::slice(rest, cut, 0, half)...);
  detail::for_each_small_piece(f, cb::slice(first, cut, half, extent),
                               cb::slice(rest, cut, half, extent)...);
}

}  // namespace cb::detail
