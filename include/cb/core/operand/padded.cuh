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
  explicit padding_of(const Padded& x) : x_(x) {}

  const border_index& border() const { return cuda::std::get<0>(x_.children()).functor(); }
  const value_t<Padded>& fill() const { return x_.functor().fill; }

  /// For each element, its place along the axis that was padded, where 0 is the first real one.
  const leaf<counter, rank>& places() const {
    return cuda::std::get<0>(cuda::std::get<0>(x_.children()).children());
  }

  /// The same operand by plain strides. It may be read only where `places` are inside the axis.
  auto unpadded() const {
    return x_.functor().gathered.with_leaves(
        [&]<class Source, int Rank>(const leaf<Source, Rank>& source) {
          index_t start = 0;
          coords<rank> strides{};
          int source_axis = 0;
          x_.for_each_leaf([&](const leaf<counter, rank>& coordinate) {
            const index_t stride = source.stride(source_axis++);
            start += coordinate.data().first * stride;
            for (int axis = 0; axis < rank; ++axis)
              strides[axis] += coordinate.stride(axis) * stride;
          });
          return leaf<Source, rank>(source.data() + start, x_.shape(), strides);
        });
  }

 private:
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
