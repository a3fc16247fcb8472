// An operand with a border. It is a `take`, whose indices the border works out.
#pragma once

#include <cb/core/operand/border.cuh>
#include <cb/core/operand/take.cuh>

namespace cb {
namespace detail {

template <class Node>
inline constexpr bool is_padded = false;
template <class X, class Places, class... Others>
inline constexpr bool
    is_padded<expression<gather<X, false>, expression<border_index, Places>, Others...>> = true;

/// Away from its border it loads in vectors, so kernels are sized for its elements.
template <class X, class Places, class... Others>
inline constexpr std::size_t
    widest_behind<gather<X, false>, expression<border_index, Places>, Others...> =
        X::widest_element;

/// Whether `padded` is applied anywhere in an operand.
template <class Node>
inline constexpr bool has_padding = false;
template <class F, class... Children>
inline constexpr bool has_padding<expression<F, Children...>> =
    (is_padded<expression<F, Children...>> || ... || has_padding<Children>);

/// The parts of a padded operand, however it has been sliced or permuted since.
template <class Padded>
  requires is_padded<Padded>
class padding_of {
  static constexpr int rank = Padded::rank;

 public:
  CB_HOST_DEVICE explicit padding_of(const Padded& x) : x_(x) {}

  CB_HOST_DEVICE const border_index& border() const {
    return cuda::std::get<0>(x_.children()).functor();
  }
  const value_t<Padded>& fill() const { return x_.functor().fill; }

  /// For each element, its place along the axis that was padded, where 0 is the first real one.
  CB_HOST_DEVICE const leaf<counter, rank>& places() const {
    return cuda::std::get<0>(cuda::std::get<0>(x_.children()).children());
  }

  /// The same operand by plain strides. It may be read only where `places` are inside the axis.
  CB_HOST_DEVICE auto unpadded() const {
    return cuda::std::apply([&](const auto& /*indices*/,
                                const auto&... others) { return walked_by(places(), others...); },
                            x_.children());
  }

 private:
  /// What was padded, at the coordinates that these give along its axes.
  template <class... Coordinates>
  CB_HOST_DEVICE auto walked_by(const Coordinates&... along) const {
    using point = coords<sizeof...(Coordinates)>;
    return detail::map_leaves(
        x_.functor().gathered, [&]<class Source, int Rank>(const leaf<Source, Rank>& source) {
          coords<rank> strides{};
          CB_UNROLL
          for (int axis = 0; axis < rank; ++axis)
            strides[axis] = source.offset(point{along.stride(axis)...});
          return leaf<Source, rank>(source.data() + source.offset(point{along.data().first...}),
                                    x_.shape(), strides);
        });
  }

  Padded x_;
};

}  // namespace detail

/// x, with so many more elements `before` and `after` along one axis, which the `cb::border` gives.
/// They may be more than the axis has. Nothing is stored.
/// \throws argument_error if the axis is out of range, if a count is negative, or if there is no
/// element for the border to repeat.
///
/// ```cpp
/// cb::copy(cb::padded(cb::iota(4), 0, 2, 2, cb::border::reflect), z);
/// assert(z[0] == 2 && z[2] == 0 && z[7] == 1);
/// ```
template <operand_like X, detail::border_like Border>
auto padded(X&& x, int axis, index_t before, index_t after, const Border& border) {
  using namespace detail;
  const char* const call = "padded";
  const auto all = detail::as_input(std::forward<X>(x));
  axis = checked_axis(call, axis, all.rank);
  require(0 <= lesser(before, after) && greater(before, after) <= max_size, call, "it can't add ",
          before, " elements before and ", after, " after");
  const index_t extent = all.extent(axis), length = before + extent + after;
  require(border.kind == border_kind::constant || extent > 0 || length == 0, call, "axis ", axis,
          " of ", all.shape(), " has no element for this border to repeat");
  checked_shape(call, all.shape().with(axis, length));
  const leaf<counter, 1> places({-before}, {length}, {1});
  return detail::take_from<false>(all, axis,
                                  detail::apply_lazily(border_index{border.kind, extent}, places),
                                  detail::fill_of<element_t<X>>(border));
}

}  // namespace cb
