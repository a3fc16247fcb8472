// The arrays behind an iterator, as far as cb can see through it, for checks of overlap.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/operand/view.cuh>

#include <thrust/iterator/reverse_iterator.h>
#include <cuda/std/tuple>

namespace cb::detail {

template <class Iterator>
concept is_reverse_iterator = requires(const Iterator& it) {
  requires std::same_as<Iterator, thrust::reverse_iterator<std::decay_t<decltype(it.base())>>> ||
               std::same_as<Iterator,
                            cuda::std::reverse_iterator<std::decay_t<decltype(it.base())>>>;
};

template <class Iterator>
inline constexpr bool walks_a_row = false;
template <class T>
inline constexpr bool walks_a_row<index_iterator<flat<tensor_view<T, 1>>>> = true;

/// Calls `f(view)` for each array that the leaf of an iterator reads, element for element.
template <class Iterator, int Rank, class F>
void for_each_array_behind(const Iterator& it, const coords<Rank>& shape, coords<Rank> strides,
                           const F& f) {
  const auto scale_strides = [&](index_t step) {
    for (index_t& stride : strides.values) stride *= step;
  };
  if constexpr (std::is_pointer_v<Iterator>) {
    f(leaf<Iterator, Rank>(it, shape, strides));
  } else if constexpr (tagged_pointer<Iterator>) {
    detail::for_each_array_behind(it.get(), shape, strides, f);
  } else if constexpr (walks_a_row<Iterator>) {
    const auto& row = it.values().node();
    scale_strides(row.stride(0));
    detail::for_each_array_behind(row.data() + it.position() * row.stride(0), shape, strides, f);
  } else if constexpr (is_reverse_iterator<Iterator>) {
    scale_strides(-1);
    detail::for_each_array_behind(it.base() - 1, shape, strides, f);
  } else if constexpr (requires { it.get_iterator_tuple(); }) {
    const auto& zipped = it.get_iterator_tuple();
    [&]<std::size_t... K>(std::index_sequence<K...> /*all*/) {
      (detail::for_each_array_behind(cuda::std::get<K>(zipped), shape, strides, f), ...);
    }(std::make_index_sequence<cuda::std::tuple_size_v<std::decay_t<decltype(zipped)>>>{});
  } else if constexpr (requires { it.functor(), it.base(); }) {
    // Of a struct, a transform's functor may read just one field, while another is written.
    if constexpr (number<
                      typename std::iterator_traits<std::decay_t<decltype(it.base())>>::value_type>)
      detail::for_each_array_behind(it.base(), shape, strides, f);
  } else if constexpr (requires {
                         requires thrust::is_contiguous_iterator<Iterator>::value;
                         it.base();
                       }) {
    detail::for_each_array_behind(it.base(), shape, strides, f);
  }
}

}  // namespace cb::detail
