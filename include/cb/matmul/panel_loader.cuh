// Brings one factor into shared memory for `register_tiled`, a panel at a time, by way of
// registers: a fetch starts the loads, and a stash, a whole panel of arithmetic later, finds them
// done.
#pragma once

#include <cb/matmul/algorithm.cuh>
#include <cb/operand/row.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// `Depth` rows of `Span` prepared elements. The extra pack in each row spreads a column over the
/// banks.
template <class T, int Span, int Depth, int Width>
struct panel {
  static constexpr int pitch = Span + Width;
  shared_array<T, Depth * pitch> elements;

  __device__ T* at(int l, int position) { return elements.data() + l * pitch + position; }
};

template <class Node>
struct panel_source {
  oriented<Node> factor;
  bool packs;
  index_t step;  // from one panel to the next, in elements of a view
};

/// Beyond the factor's edges a panel holds copies of real elements, so nothing need know the
/// semiring's zero.
template <class Node, int Span, int Depth, int Width, int Threads>
class panel_loader {
  using T = value_t<Node>;
  static constexpr int pitch = panel<T, Span, Depth, Width>::pitch;
  static constexpr int packs_in_panel = Span * Depth / Width,
                       packs = ceil_div(packs_in_panel, Threads);

 public:
  __device__ panel_loader(const panel_source<Node>& source, index_t batch, index_t first,
                          index_t first_k, index_t end)
      : node_(source.factor.node),
        k_is_last_(source.factor.k_is_last),
        step_(source.step),
        end_(end),
        last_in_packs_(source.packs ? end - Depth : -1),
        batch_(batch),
        first_(first) {
    CB_UNROLL
    for (int p = 0; p < packs; ++p)
      slots_[p] = k_is_last_ ? inner<Depth>(p) * pitch + outer<Depth>(p)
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

  /// Panels must be fetched in order. One beyond the end is left alone.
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
  __device__ void stash(panel<Prepared, Span, Depth, Width>& to, const Math& math) const {
    CB_UNROLL
    for (int p = 0; p < packs; ++p) {
      if (!is_mine(p)) continue;
      const auto values =
          detail::make_pack<Prepared, Width>([&](int e) { return math.prepare(held_[p][e]); });
      Prepared* const slot = to.at(0, slots_[p]);
      if (k_is_last_) {
        CB_UNROLL
        for (int e = 0; e < Width; ++e) slot[e * pitch] = values[e];
      } else {
        detail::store_pack(slot, values);
      }
    }
  }

 private:
  // Threads take the panel's packs in the order that they lie in memory, in rows of `Length`.
  __device__ static unsigned number(int p) {
    return threadIdx.x + static_cast<unsigned>(p * Threads);
  }
  __device__ static bool is_mine(int p) {
    return packs_in_panel % Threads == 0 || number(p) < packs_in_panel;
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
      return k_is_last_ ? coords<3>{batch_, first_, first_k} : coords<3>{batch_, first_k, first_};
    const index_t row = k_is_last_ ? first_ + outer<Depth>(p) : first_k + outer<Span>(p);
    return {batch_, lesser(row, node_.extent(1) - 1),
            k_is_last_ ? first_k + inner<Depth>(p) : first_ + inner<Span>(p)};
  }

  const Node& node_;
  bool k_is_last_;
  index_t step_, end_, last_in_packs_, batch_, first_;
  int slots_[packs];  // where in a panel each pack starts
  const T* next_[packs] = {};
  pack<pack<T, Width>, packs> held_;
};

}  // namespace detail
}  // namespace cb
