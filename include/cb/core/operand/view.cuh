// Views of containers, spans, pointers and iterators.
#pragma once

#include <cb/core/operand/leaf.cuh>

#include <thrust/iterator/iterator_traits.h>
#include <thrust/type_traits/is_contiguous_iterator.h>

#include <cuda/std/span>

namespace cb {
namespace detail {

/// `thrust::device_ptr` and its kin. Host containers have bare pointers, which tells them apart.
template <class P>
concept tagged_pointer = requires(const P& p) {
  typename P::iterator_category;
  requires std::is_pointer_v<decltype(p.get())>;
};

template <class C>
concept device_container = requires(C& c) {
  { c.data() } -> tagged_pointer;
  c.size();
};

/// The base of `cb::tensor`. It also leads argument-dependent lookup to the lazy operators.
struct tensor_tag {};

template <class T>
concept is_tensor = std::derived_from<std::remove_cvref_t<T>, tensor_tag>;

template <class T>
concept is_writable_tensor = is_tensor<T> && !std::is_const_v<std::remove_reference_t<T>>;

template <class C>
concept owns_memory = device_container<C> || is_tensor<C>;

template <class T>
inline constexpr bool is_span = false;
template <class T, std::size_t N>
inline constexpr bool is_span<cuda::std::span<T, N>> = true;

template <class T>
inline constexpr bool is_mdspan = false;
template <class T, class Extents, class Layout>
inline constexpr bool is_mdspan<cuda::std::mdspan<T, Extents, Layout>> = true;

/// Storage that knows its size.
template <class S>
concept sized_storage = owns_memory<S> || is_span<std::remove_cv_t<S>> ||
                        is_mdspan<std::remove_cv_t<S>> || is_view<std::remove_cv_t<S>>;

template <class S>
concept bare_storage = std::is_pointer_v<std::decay_t<S>> || tagged_pointer<std::remove_cvref_t<S>>;

template <class S>
constexpr void forbid_temporary() {
  static_assert(std::is_lvalue_reference_v<S> || !owns_memory<std::remove_reference_t<S>>,
                "cb: a view of a temporary container would outlive it");
}

template <bare_storage P>
auto* address(const P& pointer) {
  if constexpr (tagged_pointer<P>) {
    return pointer.get();
  } else {
    return pointer;
  }
}

template <class T, int Rank>
bool is_row_major(const tensor_view<T, Rank>& v) {
  const coords<Rank> dense = row_major_strides(v.shape());
  for (int axis = 0; axis < Rank; ++axis)
    if (v.extent(axis) > 1 && v.stride(axis) != dense[axis]) return v.size() == 0;
  return true;
}

}  // namespace detail

/// Where views can look: tensors, Thrust's device and universal containers, `cuda::std::span` and
/// `mdspan`, other views, and pointers to memory that the device can reach.
///
/// ```cpp
/// static_assert(cb::storage_like<decltype(x)> && cb::storage_like<float*>);
/// ```
template <class S>
concept storage_like = detail::sized_storage<std::remove_reference_t<S>> || detail::bare_storage<S>;

/// All of the storage, in the shape that it has. A container must outlive its views.
///
/// ```cpp
/// assert(cb::view(x).size() == n);
/// ```
template <class Storage>
  requires detail::sized_storage<std::remove_reference_t<Storage>>
auto view(Storage&& storage) {
  using plain = std::remove_cvref_t<Storage>;
  detail::forbid_temporary<Storage>();
  if constexpr (detail::is_view<plain>) {
    return storage;
  } else if constexpr (detail::is_tensor<plain>) {
    return detail::row_major(storage.data(), storage.shape());
  } else if constexpr (detail::is_mdspan<plain>) {
    static_assert(plain::is_always_strided(), "cb: an mdspan must have a strided layout");
    constexpr int rank = plain::rank();
    coords<rank> shape{}, strides{};
    for (int axis = 0; axis < rank; ++axis) {
      shape[axis] = static_cast<index_t>(storage.extent(axis));
      strides[axis] = static_cast<index_t>(storage.stride(axis));
    }
    return tensor_view<typename plain::element_type, rank>(
        storage.data_handle(), detail::checked_shape("view", shape), strides);
  } else {
    return detail::row_major(
        detail::address(storage.data()),
        detail::checked_shape("view", coords<1>{static_cast<index_t>(storage.size())}));
  }
}

namespace detail {

template <class T>
decltype(auto) view_if_tensor(T& x) {
  if constexpr (is_tensor<T>) {
    return cb::view(x);
  } else {
    return x;
  }
}

/// Looks at the storage with any strides, and checks that it is long enough where it can.
template <class Storage, int Rank>
auto view_with_strides(const char* call, Storage&& storage, const coords<Rank>& shape,
                       const coords<Rank>& strides) {
  forbid_temporary<Storage>();
  checked_shape(call, shape);
  __int128_t lowest = 0, highest = 0;
  for (int axis = 0; axis < Rank; ++axis)
    (strides[axis] < 0 ? lowest : highest) +=
        __int128_t{greater(shape[axis] - 1, 0)} * strides[axis];
  const auto finish = [&]<class T>(T* first) {
    require(highest - lowest < INT64_MAX / index_t{sizeof(T)}, call, "the shape ", shape,
            " with strides ", strides, " overflows 64 bits");
    require(first != nullptr || shape.product() == 0, call, "the pointer to ", shape,
            " elements is null");
    return tensor_view<T, Rank>(first, shape, strides);
  };
  if constexpr (bare_storage<Storage>) {
    return finish(detail::address(std::decay_t<Storage>(storage)));
  } else {
    const auto all = cb::view(storage);
    require(detail::is_row_major(all), call, "storage of shape ", all.shape(), " and strides ",
            all.strides(), " isn't contiguous");
    require(shape.product() == 0 || (lowest == 0 && highest < all.size()), call, "the shape ",
            shape, " with strides ", strides, " doesn't fit in ", all.size(), " elements");
    return finish(all.data());
  }
}

}  // namespace detail

/// The start of the storage as a row-major array.
/// \throws argument_error if the storage is too short or has gaps, or a pointer is null.
///
/// ```cpp
/// assert(cb::view(a, m, k).stride(0) == k);
/// ```
template <storage_like Storage, std::integral... Extents>
  requires(sizeof...(Extents) >= 1)
auto view(Storage&& storage, Extents... extents) {
  const auto shape = detail::checked_extents("view", extents...);
  return detail::view_with_strides("view", std::forward<Storage>(storage), shape,
                                   detail::row_major_strides(shape));
}

/// A view of any layout. Strides count elements.
/// \throws argument_error if the storage is too short or has gaps, or a pointer is null.
///
/// ```cpp
/// const auto diagonal = cb::strided(a, {k}, {k + 1});
/// assert(cb::sum(diagonal) == k);
/// ```
template <storage_like Storage, int Rank>
auto strided(Storage&& storage, const detail::any_integer (&extents)[Rank],
             const detail::any_integer (&strides)[Rank]) {
  return detail::view_with_strides("strided", std::forward<Storage>(storage),
                                   detail::to_coords(extents), detail::to_coords(strides));
}

/// A matrix as BLAS and Fortran keep it, with `ld` elements from one column to the next.
/// \throws argument_error if `ld` is less than `rows`, or as `view` does.
template <storage_like Storage>
auto column_major(Storage&& storage, index_t rows, index_t cols, index_t ld) {
  detail::require(ld >= rows, "column_major", "ld is ", ld, " but a column has ", rows, " rows");
  return detail::view_with_strides("column_major", std::forward<Storage>(storage),
                                   coords<2>{rows, cols}, coords<2>{1, ld});
}

/// The same, with no gap between columns.
///
/// ```cpp
/// assert(cb::column_major(a, m, k).stride(1) == m);
/// ```
template <storage_like Storage>
auto column_major(Storage&& storage, index_t rows, index_t cols) {
  return cb::column_major(std::forward<Storage>(storage), rows, cols, rows);
}

/// The values between two Thrust iterators. They must not point to a host container.
/// \throws argument_error if `last` is before `first`.
///
/// ```cpp
/// assert(cb::sum(cb::range(y.begin(), y.begin() + 2)) == 6);
/// ```
template <class Iterator>
  requires requires(Iterator it) { it[it - it]; }
auto range(Iterator first, Iterator last) {
  const auto shape = detail::checked_shape("range", coords<1>{static_cast<index_t>(last - first)});
  if constexpr (thrust::is_contiguous_iterator<Iterator>::value) {
    static_assert(detail::bare_storage<Iterator> || detail::tagged_pointer<decltype(&*first)>,
                  "cb: these iterators point to host memory");
    if constexpr (detail::bare_storage<Iterator>) {
      return detail::row_major(detail::address(first), shape);
    } else {
      return detail::row_major(detail::address(first.base()), shape);
    }
  } else {
    return detail::row_major(first, shape);
  }
}

}  // namespace cb
