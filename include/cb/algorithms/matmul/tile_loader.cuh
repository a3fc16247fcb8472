// Brings one operand into shared memory for `register_tiled`, a tile at a time, by way of
// registers. `fetch` starts the loads, and `store_to_shared`, a whole tile of arithmetic later,
// finds them done.
#pragma once

#include <cb/algorithms/matmul/algorithm.cuh>
#include <cb/tile/matrix/cursor.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// `Depth` rows of `Span` prepared elements. The extra vector in each row spreads a column over the
/// banks.
template <class T, int Span, int Depth, int Width>
struct shared_tile {
  static constexpr int pitch = Span + Width;
  shared_array<T, Depth * pitch> elements;

  __device__ T* at(int l, int position) { return elements.data() + l * pitch + position; }
};

template <class Node>
struct tile_source {
  oriented<Node> operand;
  bool vectors;
  index_t step;  // from one shared tile to the next, in elements of a view
};

/// `by_span` is (batches, m or n, k), and is read `depth` of k at a time.
template <int Width, class Node>
tile_source<Node> tile_source_of(const Node& by_span, int depth) {
  const oriented operand(by_span);
  index_t step = depth;
  if constexpr (stored_matrices<Node>) step *= operand.k_major ? 1 : operand.node.stride(1);
  return {operand, detail::has_whole_vectors<Width>(operand.node), step};
}

/// Threads take a tile's items, vectors or single elements, in the order that they lie in memory.
/// This is where a thread's item number `i` is, if the tile has rows of `InRow` items.
template <int InRow, int Threads>
struct striped_place {
  int row, column;

  __device__ explicit striped_place(int i, unsigned thread = threadIdx.x)
      : row(static_cast<int>(thread / InRow) + i * Threads / InRow),
        column(static_cast<int>(thread % InRow) + i * Threads % InRow) {}
};

/// Beyond the operand's edges a shared tile holds copies of real elements, so nothing need know the
/// semiring's zero.
template <class Node, int Span, int Depth, int Width, int Threads>
class tile_loader {
  using T = value_t<Node>;
  static constexpr int pitch = shared_tile<T, Span, Depth, Width>::pitch;
  static constexpr int vectors = ceil_div(Span * Depth / Width, Threads),
                       elements = ceil_div(Span * Depth, Threads);

 public:
  __device__ tile_loader(const tile_source<Node>& source, index_t batch, index_t first,
                         index_t first_k, index_t end)
      : node_(source.operand.node),
        k_major_(source.operand.k_major),
        step_(source.step),
        end_(end),
        last_in_vectors_(source.vectors ? end - Depth : -1),
        batch_(batch),
        first_(first) {
    if constexpr (stored_matrices<Node>) {
      const auto start = [&](index_t row, index_t column) {
        return &node_(batch, lesser(row, node_.extent(1) - 1),
                      lesser(column, node_.extent(2) - Width));
      };
      CB_UNROLL
      for (int p = 0; p < vectors; ++p) {
        const striped_place<Depth / Width, Threads> by_k(p);
        const striped_place<Span / Width, Threads> by_span(p);
        // A thread that has no vector in a small tile must still stay within it.
        if (source.vectors)
          next_[p] =
              start(k_major_ ? first + by_k.row : first_k + by_span.row % Depth,
                    k_major_ ? first_k + by_k.column * Width : first + by_span.column * Width);
      }
    }
  }

  /// Whether the tile from `first_k` can come in vectors, which costs one addition for each.
  __device__ bool has_vectors(index_t first_k) const {
    return stored_matrices<Node> && first_k <= last_in_vectors_;
  }

  /// Tiles must be fetched in order. One beyond the end is left alone. `InVectors` promises
  /// `has_vectors`.
  template <bool InVectors>
  __device__ void fetch(index_t first_k) {
    if (InVectors || has_vectors(first_k)) {
      CB_UNROLL
      for (int p = 0; p < vectors; ++p) {
        const auto values = detail::load_array<Width>(next_[p]);
        CB_UNROLL
        for (int e = 0; e < Width; ++e) held_.set(p * Width + e, values[e]);
        next_[p] += step_;
      }
    } else if (first_k < end_) {
      k_major_ ? fetch_elements<Depth>(first_, first_k) : fetch_elements<Span>(first_k, first_);
    }
  }

  /// Stores the tile that was fetched from `first_k`.
  template <bool InVectors, class Tile, class Math>
  __device__ void store_to_shared(Tile& to, const Math& math, index_t first_k) const {
    if (InVectors || has_vectors(first_k)) {
      store_items<Width, vectors>(to, math);
    } else if (first_k < end_) {
      store_items<1, elements>(to, math);
    }
  }

 private:
  /// For any strides, and at the end of k. Neighbouring lanes still load neighbouring elements.
  template <int InRow>
  __device__ void fetch_elements(index_t top, index_t left) {
    const int last_row = static_cast<int>(lesser<index_t>(node_.extent(1) - 1 - top, Span * Depth)),
              last_column = static_cast<int>(lesser<index_t>(node_.extent(2) - 1 - left, InRow));
    const unsigned thread = opaque_thread_x();
    CB_UNROLL
    for (int e = 0; e < elements; ++e) {
      const striped_place<InRow, Threads> at(e, thread);
      const auto column =
          detail::cursor_at(node_, {batch_, top, left + lesser(at.column, last_column)});
      held_.set(e, column.load(static_cast<unsigned>(lesser(at.row, last_row)), 0));
    }
  }

  template <int N, int Count, class Prepared, class Math>
  __device__ void store_items(shared_tile<Prepared, Span, Depth, Width>& to,
                              const Math& math) const {
    const auto is_mine = [](int i) {
      return Span * Depth / N % Threads == 0 || thread_x() + i * Threads < Span * Depth / N;
    };
    const auto item = [&](int i) {
      return detail::make_array<Prepared, N>([&](int e) { return math.prepare(held_[i * N + e]); });
    };
    if (k_major_) {
      CB_UNROLL
      for (int i = 0; i < Count; ++i) {
        const striped_place<Depth / N, Threads> at(i);
        CB_UNROLL
        for (int e = 0; e < N; ++e)
          if (is_mine(i)) *to.at(at.column * N + e, at.row) = math.prepare(held_[i * N + e]);
      }
    } else {
      CB_UNROLL
      for (int i = 0; i < Count; ++i) {
        const striped_place<Span / N, Threads> at(i);
        if (is_mine(i)) detail::store_array(to.at(at.row, at.column * N), item(i));
      }
    }
  }

  const Node& node_;
  bool k_major_;
  index_t step_, end_, last_in_vectors_, batch_, first_;
  const T* next_[vectors] = {};
  register_array<T, vectors * Width> held_;
};

}  // namespace detail
}  // namespace cb
