// The leaves of an operand: a source of values, and strides that turn coordinates into offsets.
#pragma once

#include <cb/core/operand/node.cuh>

#include <cuda/std/mdspan>

namespace cb {
namespace detail {

// A source is a pointer, or acts like one: `source[offset]` and `source + offset`.

/// The numbers themselves.
struct counter {
  using value_type = index_t;
  index_t first = 0;

  CB_HOST_DEVICE index_t operator[](index_t offset) const { return first + offset; }
  CB_HOST_DEVICE counter operator+(index_t offset) const { return {first + offset}; }
};

/// One value, everywhere.
template <class T>
struct constant {
  using value_type = T;
  T value;

  CB_HOST_DEVICE T operator[](index_t /*offset*/) const { return value; }
  CB_HOST_DEVICE constant operator+(index_t /*offset*/) const { return *this; }
};

/// One of cb's sources that makes several values sooner together than one by one.
template <class Source>
concept makes_vectors = requires(const Source& s) { s.template load<1>(index_t{}, index_t{}); };

template <class Source>
struct source_value {
  using type = typename Source::value_type;
};

template <class T>
struct source_value<T*> {
  using type = std::remove_cv_t<T>;
};

template <class Source, int Rank>
class leaf : public node<leaf<Source, Rank>, Rank> {
 public:
  using value_type = typename source_value<Source>::type;
  static constexpr bool in_memory = std::is_pointer_v<Source>;
  static constexpr bool writable = requires(const Source& s, const value_type& x) {
    s[0] = x;
  } && !std::same_as<decltype(cuda::std::declval<const Source&>()[0]), value_type>;
  static constexpr int arrays = in_memory ? 1 : 0;
  static constexpr std::size_t widest_element = in_memory ? sizeof(value_type) : 0;

  leaf() = default;
  CB_HOST_DEVICE leaf(Source source, const coords<Rank>& shape, const coords<Rank>& strides)
      : source_(source), shape_(shape), strides_(strides) {}

  /// A view of T is also a view of const T.
  template <class T>
    requires std::same_as<Source, const T*>
  CB_HOST_DEVICE leaf(const leaf<T*, Rank>& other)
      : leaf(other.data(), other.shape(), other.strides()) {}

  CB_HOST_DEVICE const Source& data() const { return source_; }
  CB_HOST_DEVICE const coords<Rank>& shape() const { return shape_; }
  CB_HOST_DEVICE const coords<Rank>& strides() const { return strides_; }
  CB_HOST_DEVICE index_t stride(int axis) const { return strides_[axis]; }

  CB_HOST_DEVICE auto mdspan() const
    requires in_memory
  {
    using extents = cuda::std::dextents<index_t, Rank>;
    cuda::std::array<index_t, Rank> shape{}, strides{};
    for (int axis = 0; axis < Rank; ++axis) {
      shape[axis] = shape_[axis];
      strides[axis] = strides_[axis];
    }
    return cuda::std::mdspan<std::remove_pointer_t<Source>, extents, cuda::std::layout_stride>(
        source_, cuda::std::layout_stride::mapping<extents>(extents(shape), strides));
  }

  template <class I>
  CB_HOST_DEVICE decltype(auto) operator[](const coords<Rank, I>& at) const {
    if constexpr (in_memory) {
      return source_[offset(at)];
    } else {
      return static_cast<value_type>(source_[offset(at)]);
    }
  }

  /// It steps along one axis after another, so that an unrolled loop shares the first steps. Given
  /// one sum, the compiler is apt to reorder it, and work out all of it for each element.
  template <std::integral... Indices>
    requires(sizeof...(Indices) == Rank)
  CB_HOST_DEVICE decltype(auto) operator()(Indices... indices) const {
    if constexpr (in_memory) {
      Source element = source_;
      int axis = 0;
      ((element += static_cast<index_t>(indices) * strides_[axis++]), ...);
      return *element;
    } else {
      return (*this)[coords<Rank>{static_cast<index_t>(indices)...}];
    }
  }

  /// For N > 1, memory must be `vectorizable<N>`.
  template <int N, class I>
  CB_HOST_DEVICE register_array<value_type, N> load(const coords<Rank, I>& at) const {
    if constexpr (in_memory) {
      return detail::load_array<N>(source_ + offset(at));
    } else if constexpr (makes_vectors<Source>) {
      return source_.template load<N>(offset(at), strides_[Rank - 1]);
    } else {
      return detail::make_array<value_type, N>(
          [&](int i) { return (*this)[at.with(Rank - 1, at[Rank - 1] + i)]; });
    }
  }

  template <class I>
  CB_HOST_DEVICE void store(const coords<Rank, I>& at, const value_type& x) const {
    source_[offset(at)] = x;
  }

  template <class I, int N>
  CB_HOST_DEVICE void store(const coords<Rank, I>& at,
                            const register_array<value_type, N>& x) const {
    if constexpr (in_memory) {
      detail::store_array(source_ + offset(at), x);
    } else {
      CB_UNROLL
      for (int i = 0; i < N; ++i) store(at.with(Rank - 1, at[Rank - 1] + i), x[i]);
    }
  }

  CB_HOST_DEVICE bool has_unit_stride() const { return !in_memory || strides_[Rank - 1] == 1; }

  /// The element at `at`, and each `every`-th after it along the last axis. It has no length. If
  /// the compiler is told of a `UnitStride`, the offsets become constants.
  template <bool UnitStride = false>
  CB_HOST_DEVICE leaf<Source, 1> line(const coords<Rank>& at, index_t every) const {
    return {
        source_ + offset(at), {}, {UnitStride && in_memory ? every : every * strides_[Rank - 1]}};
  }

  template <int NewRank>
  leaf<Source, NewRank> through(const reindexing<NewRank>& w) const {
    coords<NewRank> strides{};
    for (int axis = 0; axis < NewRank; ++axis)
      if (w.walks[axis] != w.nowhere) strides[axis] = strides_[w.walks[axis]] * w.steps[axis];
    index_t start = 0;
    if (w.shape.product() > 0)  // an empty slice's origin may lie outside the storage
      for (int axis = 0; axis < Rank; ++axis) start += w.origin[axis] * strides_[axis];
    return {source_ + start, w.shape, strides};
  }

  template <class F>
  void for_each_leaf(F&& f) const {
    f(*this);
  }

  template <class F>
  auto with_leaves(const F& f) const {
    return f(*this);
  }

  template <class I>
  CB_HOST_DEVICE I offset(const coords<Rank, I>& at) const {
    return detail::offset_of(at, strides_);
  }

 private:
  Source source_{};
  coords<Rank> shape_{}, strides_{};
};

template <class Source, int Rank>
leaf<Source, Rank> row_major(Source source, const coords<Rank>& shape) {
  return {source, shape, row_major_strides(shape)};
}

template <class T, int Rank>
leaf<constant<T>, Rank> repeated(const T& value, const coords<Rank>& shape) {
  return {{value}, shape, {}};
}

}  // namespace detail

/// A strided view of memory that it doesn't own. It has `rank`, `size()`, `shape()`,
/// `extent(axis)`, `strides()`, `stride(axis)`, `data()` and `mdspan()`, and `begin()` and `end()`
/// for Thrust. `v(i, j)` is a reference, for use in kernels.
///
/// Views and expressions take `+ - * /`, `% & | ^ << >>`, the comparisons and `&& || !`, which
/// broadcast, and give lazy expressions. `std::cout << v` prints either.
///
/// ```cpp
/// const cb::tensor_view<float, 2> table = cb::view(a, m, k);
/// assert(table.extent(1) == k && table.stride(0) == k);
/// ```
template <class T, int Rank>
using tensor_view = detail::leaf<T*, Rank>;

namespace detail {

template <class Node>
inline constexpr bool is_view = false;

template <class T, int Rank>
inline constexpr bool is_view<tensor_view<T, Rank>> = true;

}  // namespace detail
}  // namespace cb
