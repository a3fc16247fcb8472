// The plan that comes before any kernel, on either back end. It orders a call's axes as they lie in
// memory, turns reversed ones round, and merges what it can. So a column-major or a reversed call
// becomes the dense one, wherever the order of its elements is free.
#pragma once

#include <cb/core/operand/slices.cuh>
#include <cb/core/operand/take.cuh>

#include <cstdlib>
#include <optional>

namespace cb::detail {

/// How many elements of these operands make one widest access.
template <class... Nodes>
inline constexpr int vector_width = [] {
  const std::size_t widest = std::max({Nodes::widest_element...});
  return widest > 0 ? items_within(widest_access, widest) : 1;
}();

/// Whether vectors may be loaded and stored at multiples of N along the last axis. They lie side by
/// side in memory, even vectors of one element: kernels step from one to the next by address.
template <int N, node_like Node>
bool vectorizable(const Node& node) {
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

/// The same, and each row is a whole number of vectors.
template <int N, node_like Node>
bool has_whole_vectors(const Node& node) {
  return detail::vectorizable<N>(node) && node.extent(Node::rank - 1) % N == 0;
}

/// The same for multiples of N of the row-major position, where one long row may end as it likes.
template <int N, node_like Node>
bool vectorizable_flat(const Node& node) {
  return node.size() == node.extent(Node::rank - 1) ? detail::vectorizable<N>(node)
                                                    : detail::has_whole_vectors<N>(node);
}

template <node_like Node>
coords<Node::rank> leading_strides(const Node& node);

/// Calls `f(strides)` for each array that the operand reads. What a `take` gathers from has none
/// along its indices, so it counts as if they rose one by one.
template <node_like Node, class F>
void for_each_array(const Node& node, const F& f) {
  if constexpr (has_children<Node>) {
    [&]<std::size_t... K>(std::index_sequence<K...> /*all*/) {
      (detail::for_each_array(cuda::std::get<K>(node.children()), f), ...);
      if constexpr (applies_gather<Node>) {
        const auto of_source = detail::leading_strides(node.functor().gathered_from());
        coords<Node::rank> strides{};
        const auto add = [&](const auto& coordinate, int axis_of_source) {
          coordinate.for_each_leaf([&](const auto& leaf) {
            for (int axis = 0; axis < Node::rank; ++axis)
              strides[axis] += clamped<index_t>(leaf.stride(axis), -INT16_MAX, INT16_MAX) *
                               of_source[axis_of_source];
          });
        };
        (add(cuda::std::get<K>(node.children()), K), ...);
        f(strides);
      }
    }(std::make_index_sequence<cuda::std::tuple_size_v<std::decay_t<decltype(node.children())>>>{});
  } else {
    node.for_each_leaf([&]<class Leaf>(const Leaf& leaf) {
      if constexpr (Leaf::in_memory) f(leaf.strides());
    });
  }
}

/// Those of the largest of the operand's arrays in memory.
template <node_like Node>
coords<Node::rank> leading_strides(const Node& node) {
  coords<Node::rank> leading{};
  index_t most = 0;
  detail::for_each_array(node, [&](const coords<Node::rank>& strides) {
    index_t distinct = 1;
    for (int axis = 0; axis < Node::rank; ++axis)
      distinct *= strides[axis] != 0 ? node.extent(axis) : 1;
    if (distinct <= most) return;
    most = distinct;
    leading = strides;
  });
  return leading;
}

/// The axes from slowest to fastest.
template <node_like Node>
coords<Node::rank, int> memory_order(const Node& node) {
  coords<Node::rank> strides = detail::leading_strides(node);
  for (index_t& stride : strides.values) stride = stride != 0 ? std::abs(stride) : INT64_MAX;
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

/// Of those with more than one element. It is the last if there is none.
template <node_like Node>
int fastest_axis(const Node& node) {
  const auto order = detail::memory_order(node);
  for (int position = Node::rank - 1; position >= 0; --position)
    if (node.extent(order[position]) > 1) return order[position];
  return Node::rank - 1;
}

/// A reindexing that takes the axes in `order`, and joins neighbours that every leaf of the
/// operands walks as one. Axes that this frees go to the front, with extent 1. Axis `apart` joins
/// no other.
template <int Rank, node_like First, node_like... Rest>
reindexing<Rank> merged_axes(const coords<Rank, int>& order, int apart, const First& first,
                             const Rest&... rest) {
  reindexing<Rank> w;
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

/// As `merged_axes`, but first turns round the axes that `lead` walks backwards, other than
/// `fixed`.
template <int Rank, node_like Lead, node_like... Rest>
reindexing<Rank> merged_forwards(const coords<Rank, int>& order, int apart, int fixed,
                                 const Lead& lead, const Rest&... rest) {
  const coords<Rank> strides = detail::leading_strides(lead);
  reindexing<Rank> turned = whole(lead.shape());
  for (int axis = 0; axis < Rank; ++axis) {
    if (strides[axis] >= 0 || axis == fixed) continue;
    turned.origin[axis] = lead.extent(axis) - 1;
    turned.steps[axis] = -1;
  }
  reindexing<Rank> w =
      detail::merged_axes(order, apart, lead.through(turned), rest.through(turned)...);
  w.origin = turned.origin;
  for (int axis = 0; axis < Rank; ++axis)
    if (w.walks[axis] != w.nowhere) w.steps[axis] = turned.steps[w.walks[axis]];
  return w;
}

/// The plan of a call whose elements may come in any order. It walks `lead` forwards through
/// memory.
template <node_like Lead, node_like... Rest>
reindexing<Lead::rank> plan_any_order(const Lead& lead, const Rest&... rest) {
  return detail::merged_forwards(detail::memory_order(lead), no_axis, no_axis, lead, rest...);
}

/// The plan of a call whose elements must come in row-major order.
template <node_like First, node_like... Rest>
reindexing<First::rank> plan_row_major(const First& first, const Rest&... rest) {
  return detail::merged_axes(row_major_order<First::rank>(), no_axis, first, rest...);
}

/// Whether the elements of a line may come in any order.
enum class line_order : std::uint8_t { fixed, any };

/// The plan of a call on the lines along the last axis. That axis stays last, and the others are
/// put in the order of x in memory.
template <class X, class Out>
struct axis_plan {
  static constexpr int last = X::rank - 1;
  reindexing<X::rank> merged;
  bool along_rows;  // whether the lines' axis is the fastest
  int faster = 0;   // how many of the merged axes lie closer in memory than that one

  axis_plan(const X& x, const Out& out, line_order within = line_order::fixed) {
    auto order = detail::memory_order(x);
    along_rows = x.size() == x.extent(last) || detail::fastest_axis(x) == last;
    const auto faster_from = std::ranges::find(order.values, last) - order.values;
    *std::remove(std::begin(order.values), std::end(order.values), last) = last;
    auto first_of_lines = whole(x.shape());
    first_of_lines.walks[last] = first_of_lines.nowhere;
    merged = detail::merged_forwards(order, last, within == line_order::any ? no_axis : last, x,
                                     out.through(first_of_lines));
    for (auto position = faster_from; position < last; ++position)
      faster += static_cast<int>(std::ranges::count(merged.walks.values, order.values[position]));
  }

  X input(const X& x) const { return x.through(merged); }

  /// For an output with so many elements for each line.
  Out output(const Out& out, index_t each = 1) const {
    auto w = merged;
    w.shape[last] = each;
    w.origin[last] = 0;
    return out.through(w);
  }
};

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
