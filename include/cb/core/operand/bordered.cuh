// An operand with a border round every axis, as the kernels for neighbourhoods read it. They can
// see which rows and columns lie outside, where `padded` would make them test each element.
#pragma once

#include <cb/core/operand/padded.cuh>
#include <cb/core/operand/windows.cuh>

#include <optional>
#include <vector>

namespace cb::detail {

/// Places count from so many `before` the first element of x, and may be as far out as they like.
template <class X>
struct bordered {
  static constexpr int rank = X::rank, last = rank - 1;
  using value_type = value_t<X>;

  X x;
  coords<rank> before;
  coords<rank, border_kind> kinds;
  value_type fill;
  /// The last axis may be two that lie in memory as one, such as columns and their three colours.
  /// Its border then repeats whole cells, of so many elements.
  divisor<int> cell{};

  /// The index in x for a place, or else `border_index::filled`.
  template <std::signed_integral I>
  CB_HOST_DEVICE I index_at(int axis, I place) const {
    const I i = place - static_cast<I>(before[axis]), extent = static_cast<I>(x.extent(axis));
    if (detail::is_below(i, extent)) return i;
    if (kinds[axis] == border_kind::constant) return border_index::filled;
    if (axis != last || cell.value() == 1) return border_index{kinds[axis], extent}(i);
    const auto cells_in = [&](I count) {
      return sizeof(I) == sizeof(int) ? cell.divide(static_cast<int>(count)) : count / cell.value();
    };
    const I number = i < 0 ? -1 - cells_in(-1 - i) : cells_in(i);
    return i + (border_index{kinds[axis], cells_in(extent)}(number)-number) * cell.value();
  }

  CB_HOST_DEVICE value_type operator[](coords<rank> at) const {
    CB_UNROLL
    for (int axis = 0; axis < rank; ++axis) {
      at[axis] = index_at(axis, at[axis]);
      if (at[axis] == border_index::filled) return fill;
    }
    return x[at];
  }
};

/// The same border on every side.
template <class X, border_like Border>
bordered<X> with_border(const X& x, const coords<X::rank>& before, const Border& border) {
  bordered<X> result{x, before, {}, detail::fill_of<value_t<X>>(border)};
  std::ranges::fill(result.kinds.values, border.kind);
  return result;
}

/// An operand with the `padded` and `windows` calls at its root taken off. What is left is indexed
/// by plain strides, and so are the places along each axis that was padded.
template <class X>
struct peeled {
  struct padding {
    leaf<counter, X::rank> places;
    border_index border;
    value_t<X> fill;
  };
  X plain;
  std::vector<padding> paddings{};

  template <class F>
  void for_each_leaf(const F& f) const {
    plain.for_each_leaf(f);
    for (const padding& each : paddings) f(each.places);
  }

  /// Indexed another way, with its paddings as borders. There is none unless each of those then has
  /// an axis to itself, and their constants agree. Other axes are clamped.
  template <int Rank>
  auto with_borders(const reindexing<Rank>& way) const {
    using result = std::optional<bordered<decltype(plain.through(way))>>;
    auto real = whole(way.shape);
    coords<Rank, bool> is_taken{};
    coords<Rank, border_kind> kinds{};
    std::ranges::fill(kinds.values, border_kind::clamp);
    const value_t<X>* fill = nullptr;
    for (const padding& each : paddings) {
      const auto places = each.places.through(way);
      const auto axis = static_cast<int>(std::ranges::max_element(places.strides().values) -
                                         places.strides().values);
      if (places.strides() != coords<Rank>{}.with(axis, 1) || std::exchange(is_taken[axis], true) ||
          each.border.extent == 0)
        return result();
      real.origin[axis] = -places.data().first;
      real.shape[axis] = each.border.extent;
      kinds[axis] = each.border.kind;
      if (kinds[axis] != border_kind::constant) continue;
      // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a false difference only costs speed
      if (fill != nullptr && std::memcmp(fill, &each.fill, sizeof(*fill)) != 0) return result();
      fill = &each.fill;
    }
    coords<Rank> before{};
    std::copy_n(real.origin.values, Rank, before.values);
    return result({plain.through(way).through(real), before, kinds,
                   fill != nullptr ? *fill : detail::fill_of<value_t<X>>(border::clamp)});
  }
};

template <class X>
auto peel(const X& x) {
  if constexpr (is_windows<X>) {
    return detail::peel(detail::unmarked(x));
  } else if constexpr (is_padded<X>) {
    const padding_of<X> outer(x);
    auto inner = detail::peel(outer.unpadded());
    inner.paddings.push_back({outer.places(), outer.border(), outer.fill()});
    return inner;
  } else {
    return peeled<X>{x};
  }
}

}  // namespace cb::detail
