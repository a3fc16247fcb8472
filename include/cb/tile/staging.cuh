// Staging: a block brings a box of an operand into shared memory, in aligned words whatever the
// layout, and its threads then take elements from there in any order that they like. Each array of
// an expression is staged by itself, so they needn't agree.
#pragma once

#include <cb/core/operand/expression.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/tile/staged_view.cuh>

#include <array>
#include <tuple>

namespace cb::detail {

/// An element of more than a sector coalesces by itself.
template <class T>
inline constexpr bool worth_staging = sizeof(T) <= sector_bytes;

/// `x`, with room in shared memory for a box of each array. Shifts of one array share theirs.
template <node_like Node>
auto staged(const Node& x, const coords<Node::rank>& sides, direction way, staging_area& area) {
  struct placed_box {
    std::tuple<const void*, std::size_t, coords<Node::rank>> array;
    staging_area area_before;
  };
  std::array<placed_box, Node::arrays> placed{};
  auto end = placed.begin();
  return x.with_leaves([&]<class Leaf>(const Leaf& leaf) {
    if constexpr (Leaf::in_memory && worth_staging<value_t<Leaf>>) {
      const shifts others = detail::shifts_around(x, leaf);
      const placed_box mine{{leaf.data() - others.before, Leaf::widest_element, leaf.strides()},
                            area};
      const auto same = std::ranges::find(placed.begin(), end, mine.array, &placed_box::array);
      if (same == end) {
        *end++ = mine;
        return staged_view(leaf, sides, way, others, area);
      }
      staging_area as_then = same->area_before;
      staged_view guest(leaf, sides, way, others, as_then);
      guest.leave_loads_to_another();
      return guest;
    } else {
      return leaf;
    }
  });
}

/// An input and an output, staged for a kernel that reads each element for the last time before it
/// writes its result. Where the two lie alike in memory, they share one box.
template <node_like X, node_like Out>
auto staged_in_place(const X& x, const Out& out, const coords<X::rank>& sides, staging_area& area) {
  if constexpr (is_view<X> && is_view<Out> && std::same_as<value_t<X>, value_t<Out>>) {
    const auto apart =
        reinterpret_cast<std::uintptr_t>(x.data()) - reinterpret_cast<std::uintptr_t>(out.data());
    if (x.strides() == out.strides() && apart % word_bytes == 0) {
      staging_area same = area;
      return std::pair{detail::staged(x, sides, direction::both, same),
                       detail::staged(out, sides, direction::both, area)};
    }
  }
  return std::pair{detail::staged(x, sides, direction::load, area),
                   detail::staged(out, sides, direction::both, area)};
}

/// What each of so many blocks on a multiprocessor may have. CUDA keeps 1 KiB for each.
inline int shared_bytes_for_one_of(int blocks) {
  return static_cast<int>(device_info().shared_bytes_per_multiprocessor) / blocks - 1024;
}

/// The largest box that still gives the whole device a share of so many elements.
inline index_t volume_to_spread(index_t elements) {
  return greater(elements / device_info().multiprocessors / 4, 2048);
}

/// The sides of the largest box that fits in `room` bytes of shared memory. `sides_for(volume)`
/// proposes some, and `stage(sides, area)` takes room for them, padding included.
template <class SidesFor, class Stage>
auto largest_box(index_t volume, int room, const staging_area& empty, const SidesFor& sides_for,
                 const Stage& stage) {
  while (true) {
    const auto sides = sides_for(volume);
    staging_area area = empty;
    stage(sides, area);
    if (area.bytes <= room) return sides;
    volume = lesser(volume, sides.product()) * room / area.bytes * 63 / 64;
  }
}

/// Whether offsets within a box of these sides fit an `int`, as staging needs.
template <node_like Node>
bool has_small_offsets(const Node& x, const coords<Node::rank>& sides) {
  bool fit = true;
  x.for_each_leaf([&](const auto& leaf) {
    double reach = 0;
    for (int axis = 0; axis < Node::rank; ++axis)
      if (sides[axis] > 1) reach += double(sides[axis]) * std::abs(double(leaf.stride(axis)));
    fit = fit && reach < INT32_MAX;
  });
  return fit;
}

template <int Rank>
launch_options box_launch(const char* name, const coords<Rank>& sides, index_t slices = 1) {
  launch_options options{
      .name = name, .slices = static_cast<int>(slices), .dependent_launch = true};
  std::ranges::copy(sides.values, options.tile);
  return options;
}

template <class Node>
inline constexpr bool is_staged = false;
template <class T, int Rank>
inline constexpr bool is_staged<staged_view<T, Rank>> = true;

template <class Node, class F>
__device__ void for_each_staged(const Node& x, const F& f) {
  if constexpr (has_children<Node>) {
    cuda::std::apply([&](const auto&... child) { (detail::for_each_staged(child, f), ...); },
                     x.children());
  } else if constexpr (is_staged<Node>) {
    f(x);
  }
}

/// Every thread of the block must call it.
template <class Node, class Box>
__device__ void load_box(const Node& x, const Box& b) {
  detail::for_each_staged(x, [&](const auto& view) { view.start_loading(b); });
  wait_for_words();
  __syncthreads();
}

/// Every thread of the block must call it, after its own writes to the box.
template <class Node, class Box>
__device__ void store_box(const Node& x, const Box& b, const run_overlap& overlap = {}) {
  __syncthreads();
  detail::for_each_staged(x, [&](const auto& view) { view.store_runs(b, overlap); });
}

/// The elements `at + k * step + ...` of a box of a staged operand, as an operand with an axis for
/// each step, and no extents. They are in shared memory, unless `InShared` is false.
template <bool InShared = true, class Node, int Rank, class I, class... Steps>
__device__ auto line_of(const Node& x, const box<Rank, I>& b, const coords<Rank, int>& at,
                        const Steps&... steps) {
  if constexpr (has_children<Node>) {
    return cuda::std::apply(
        [&](const auto&... child) {
          return x.with_children(detail::line_of<InShared>(child, b, at, steps...)...);
        },
        x.children());
  } else if constexpr (InShared && is_staged<Node>) {
    return x.line(b, at, steps...);
  } else {
    return leaf<std::decay_t<decltype(x.data())>, sizeof...(Steps)>(
        x.data() + (index_t{x.offset(b.corner)} + x.offset(at)), {}, {x.offset(steps)...});
  }
}

}  // namespace cb::detail
