// Brings one operand into shared memory for `register_tiled`, a tile at a time, by way of
// registers. `fetch` starts the loads, and `store_to_shared`, a whole tile of arithmetic later,
// finds them done.
#pragma once

#include <cb/matmul/algorithm.cuh>
#include <cb/operand/row.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// `Depth` rows of `Span` prepared elements. The extra pack in each row spreads a column over the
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
  bool packs;
  index_t step;  // from one shared tile to the next, in elements of a view
};

/// Beyond the operand's edges a shared tile holds copies of real elements, so nothing need know the
/// semiring's zero.
template <class Node, int Span, int Depth, int Width, int Threads>
class tile_loader {
  using T = value_t<Node>;
  static constexpr int pitch = shared_tile<T, Span, Depth, Width>::pitch;
  static constexpr int packs_in_tile = Span * Depth / Width,
                       packs = ceil_div(packs_in_tile, Threads);

 public:
  __device__ tile_loader(const tile_source<Node>& source, index_t batch, index_t first,
                         index_t first_k, index_t end)
      : node_(source.operand.node),
        k_major_(source.operand.k_major),
        step_(source.step),
        end_(end),
        last_in_packs_(source.packs ? end - Depth : -1),
        batch_(batch),
        first_(first) {
    CB_UNROLL
    for (int p = 0; p < packs; ++p)
      slots_[p] = k_major_ ? inner<Depth>(p) * pitch + outer<Depth>(p)
                           : outer<Span>(p) * pitch + inner<Span>(p);
    if constexpr (is_view<Node>) {
      CB_UNROLL
      for (int p = 0; p < packs; ++p) {
        const auto at = place(p, first_k);
        next_[p] =
            source.packs ? &node_[at.with(2, lesser(at[2], node_.extent(2) - Width))] : nullptr;
      }
    }
  }

  /// Tiles must be fetched in order. One beyond the end is left alone.
  __device__ void fetch(index_t first_k) {
    if constexpr (is_view<Node>) {
      if (first_k <= last_in_packs_) [[likely]] {  // which costs one addition for each pack
        CB_UNROLL
        for (int p = 0; p < packs; ++p) {
          held_.set(p, detail::load_pack<Width>(next_[p]));
          next_[p] += step_;
        }
        return;
      }
    }
    if (first_k >= end_) return;
    CB_UNROLL
    for (int p = 0; p < packs; ++p) {
      const auto at = place(p, first_k);
      held_.set(p, row_of<Node>{node_, at}.template load_clamped<Width, false>(at[2]));
    }
  }

  template <class Prepared, class Math>
  __device__ void store_to_shared(shared_tile<Prepared, Span, Depth, Width>& to,
                                  const Math& math) const {
    CB_UNROLL
    for (int p = 0; p < packs; ++p) {
      if (!is_mine(p)) continue;
      const auto values =
          detail::make_pack<Prepared, Width>([&](int e) { return math.prepare(held_[p][e]); });
      Prepared* const slot = to.at(0, slots_[p]);
      if (k_major_) {
        CB_UNROLL
        for (int e = 0; e < Width; ++e) slot[e * pitch] = values[e];
      } else {
        detail::store_pack(slot, values);
      }
    }
  }

 private:
  // Threads take the shared tile's packs in the order that they lie in memory, in rows of `Length`.
  __device__ static unsigned number(int p) {
    return threadIdx.x + static_cast<unsigned>(p * Threads);
  }
  __device__ static bool is_mine(int p) {
    return packs_in_tile % Threads == 0 || number(p) < packs_in_tile;
  }
  template <int Length>
  __device__ static int outer(int p) {
    return static_cast<int>(number(p) / (Length / Width));
  }
  template <int Length>
  __device__ static int inner(int p) {
    return static_cast<int>(number(p) % (Length / Width) * Width);
  }

  __device__ coords<3> place(int p, index_t first_k) const {
    if (!is_mine(p))
      return k_major_ ? coords<3>{batch_, first_, first_k} : coords<3>{batch_, first_k, first_};
    const index_t row = k_major_ ? first_ + outer<Depth>(p) : first_k + outer<Span>(p);
    return {batch_, lesser(row, node_.extent(1) - 1),
            k_major_ ? first_k + inner<Depth>(p) : first_ + inner<Span>(p)};
  }

  const Node& node_;
  bool k_major_;
  index_t step_, end_, last_in_packs_, batch_, first_;
  int slots_[packs];  // where in a shared tile each pack starts
  const T* next_[packs] = {};
  pack<pack<T, Width>, packs> held_;
};

}  // namespace detail
}  // namespace cb
