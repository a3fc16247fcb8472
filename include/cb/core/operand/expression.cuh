// Lazy expressions: a functor over operands of one shape, computed where a kernel reads it.
#pragma once

#include <cb/core/functor/elementwise.cuh>
#include <cb/core/operand/suspect.cuh>
#include <cb/core/operand/view.cuh>

#include <cuda/std/tuple>

#include <algorithm>

namespace cb {
namespace detail {

/// A node with children, all of its own shape.
template <class Derived, class First, class... Rest>
class branch : public node<Derived, First::rank> {
 public:
  static constexpr int arrays = (First::arrays + ... + Rest::arrays);
  static constexpr std::size_t widest_element =
      std::max({First::widest_element, Rest::widest_element...});

  CB_HOST_DEVICE explicit branch(const First& first, const Rest&... rest)
      : children_(first, rest...) {}

  CB_HOST_DEVICE const coords<First::rank>& shape() const {
    return cuda::std::get<0>(children_).shape();
  }

  CB_HOST_DEVICE const cuda::std::tuple<First, Rest...>& children() const { return children_; }

  CB_HOST_DEVICE bool has_unit_stride() const {
    return cuda::std::apply([](const auto&... child) { return (child.has_unit_stride() && ...); },
                            children_);
  }

  template <bool UnitStride = false>
  CB_HOST_DEVICE auto line(const coords<First::rank>& at, index_t every) const {
    return lines<UnitStride>(at, every, std::index_sequence_for<First, Rest...>{});
  }

  template <class F>
  void for_each_leaf(F&& f) const {
    visit(f, std::index_sequence_for<First, Rest...>{});
  }

  template <class F>
  auto with_leaves(const F& f) const {
    return rebuild(f, std::index_sequence_for<First, Rest...>{});
  }

  template <int NewRank>
  auto through(const reindexing<NewRank>& w) const {
    return with_leaves([&](const auto& leaf) { return leaf.through(w); });
  }

 private:
  template <bool UnitStride, std::size_t... K>
  CB_HOST_DEVICE auto lines(const coords<First::rank>& at, index_t every,
                            std::index_sequence<K...> /*all*/) const {
    return static_cast<const Derived&>(*this).with_children(
        cuda::std::get<K>(children_).template line<UnitStride>(at, every)...);
  }

  template <class F, std::size_t... K>
  void visit(F& f, std::index_sequence<K...> /*all*/) const {
    (cuda::std::get<K>(children_).for_each_leaf(f), ...);
  }

  template <class F, std::size_t... K>
  auto rebuild(const F& f, std::index_sequence<K...> /*all*/) const {
    return static_cast<const Derived&>(*this).with_children(
        cuda::std::get<K>(children_).with_leaves(f)...);
  }

  cuda::std::tuple<First, Rest...> children_;
};

template <class Node>
concept has_children = requires(const Node& x) { x.children(); };

template <class F, class... Children>
class expression;

template <class F, node_like... Children>
CB_HOST_DEVICE expression<F, Children...> apply_lazily(const F& f, const Children&... children) {
  return expression<F, Children...>(f, children...);
}

/// Of the arrays that an expression reads through its functor, and not as its children.
template <class F, class... Children>
inline constexpr std::size_t widest_behind = 0;

template <class F, class... Children>
class expression : public branch<expression<F, Children...>, Children...> {
 public:
  using value_type = result_t<F, value_t<Children>...>;
  static constexpr bool writable = false;
  static constexpr std::size_t widest_element =
      std::max({Children::widest_element..., widest_behind<F, Children...>});

  CB_HOST_DEVICE explicit expression(const F& f, const Children&... children)
      : expression::branch(children...), f_(f) {}

  CB_HOST_DEVICE const F& functor() const { return f_; }

  CB_HOST_DEVICE const auto& suspects() const
    requires reports<F>
  {
    return cuda::std::get<0>(this->children());
  }

  template <class At>
  CB_HOST_DEVICE value_type operator[](const At& at) const {
    return cuda::std::apply(
        [&](const Children&... child) -> value_type {
          return detail::call_functor(f_, static_cast<const value_t<Children>&>(child[at])...);
        },
        this->children());
  }

  template <int N, class At>
  CB_HOST_DEVICE register_array<value_type, N> load(const At& at) const {
    return cuda::std::apply(
        [&](const Children&... child) { return on_arrays<N>(child.template load<N>(at)...); },
        this->children());
  }

  template <class... Others>
  CB_HOST_DEVICE expression<F, Others...> with_children(const Others&... others) const {
    return detail::apply_lazily(f_, others...);
  }

  template <int N>
  CB_HOST_DEVICE register_array<value_type, N> on_arrays(
      const register_array<value_t<Children>, N>&... arrays) const {
    return detail::make_array<value_type, N>(
        [&](int i) -> value_type { return detail::call_functor(f_, arrays[i]...); });
  }

 private:
  F f_;
};

/// As `with_leaves`, but for kernels too.
template <class Node, class F>
CB_HOST_DEVICE auto map_leaves(const Node& x, const F& f) {
  if constexpr (has_children<Node>) {
    return cuda::std::apply(
        [&](const auto&... child) { return x.with_children(detail::map_leaves(child, f)...); },
        x.children());
  } else {
    return f(x);
  }
}

/// x, indexed from `origin`. Its extents are left as they were.
template <class Node>
CB_HOST_DEVICE Node starting_at(const Node& x, const coords<Node::rank>& origin) {
  return detail::map_leaves(x, [&]<class Leaf>(const Leaf& each) {
    return Leaf(each.data() + each.offset(origin), each.shape(), each.strides());
  });
}

/// The elements `at + k * step + ...` of x, as an operand with an axis for each step, and no
/// extents. Offsets are worked out in the types of the coordinates.
template <class Node, class At, class... Steps>
CB_HOST_DEVICE auto line_through(const Node& x, const At& at, const Steps&... steps) {
  return detail::map_leaves(x, [&]<class Source, int Rank>(const leaf<Source, Rank>& each) {
    return leaf<Source, sizeof...(Steps)>(each.data() + each.offset(at), {},
                                          {each.offset(steps)...});
  });
}

/// The coordinate along one axis, at every point of a shape.
template <int Rank>
leaf<counter, Rank> coordinate(const coords<Rank>& shape, int axis) {
  return {{}, shape, coords<Rank>{}.with(axis, 1)};
}

template <class F, int Rank>
auto of_coordinates(const F& f, const coords<Rank>& shape) {
  return [&]<int... Axis>(std::integer_sequence<int, Axis...>) {
    return detail::apply_lazily(f, coordinate(shape, Axis)...);
  }(std::make_integer_sequence<int, Rank>{});
}

/// A user's own operand, which is read through `x(i, j, ...)`.
template <class T>
concept custom_operand = !node_like<T> && !is_tensor<T> && requires(const T& x) {
  std::integral_constant<int, T::rank>{};
  { x.extent(0) } -> std::convertible_to<index_t>;
};

}  // namespace detail

/// Whatever an algorithm can read: a tensor, a Thrust device or universal container, a
/// `cuda::std::span` or `mdspan`, a view or an expression; or a type of yours with
/// `static constexpr int rank`, `extent(axis)` and a const `operator()` of that many indices that
/// kernels can call.
///
/// ```cpp
/// static_assert(cb::operand_like<decltype(x)> && !cb::operand_like<std::vector<float>>);
/// ```
template <class T>
concept operand_like = detail::node_like<std::remove_cvref_t<T>> ||
                       detail::sized_storage<std::remove_reference_t<T>> ||
                       detail::custom_operand<std::remove_cvref_t<T>>;

namespace detail {

template <operand_like T>
auto as_node(T&& x) {
  using plain = std::remove_cvref_t<T>;
  if constexpr (node_like<plain>) {
    return x;
  } else if constexpr (custom_operand<plain>) {
    coords<plain::rank> shape{};
    for (int axis = 0; axis < plain::rank; ++axis) shape[axis] = x.extent(axis);
    return detail::of_coordinates(x, checked_shape("operand", shape));
  } else {
    return cb::view(std::forward<T>(x));
  }
}

/// An input needs no write access, and so makes one kernel whether or not its storage is const.
template <operand_like T>
auto as_input(T&& x) {
  using node = decltype(detail::as_node(std::forward<T>(x)));
  if constexpr (is_view<node>) {
    return tensor_view<const value_t<node>, node::rank>(detail::as_node(std::forward<T>(x)));
  } else {
    return detail::as_node(std::forward<T>(x));
  }
}

template <operand_like T>
using node_t = decltype(detail::as_node(std::declval<std::remove_reference_t<T>&>()));

}  // namespace detail

/// The type of an operand's elements.
///
/// ```cpp
/// static_assert(std::same_as<cb::element_t<decltype(x)>, float>);
/// ```
template <operand_like T>
using element_t = detail::value_t<detail::node_t<T>>;

/// The numbers 0, 1, ..., n - 1, which take no memory.
/// \throws argument_error if n is negative.
///
/// ```cpp
/// cb::copy(cb::iota(n), z);
/// assert(z[5] == 5);
/// ```
inline auto iota(index_t n) {
  return detail::coordinate(detail::checked_shape("iota", coords<1>{n}), 0);
}

/// The array whose element (i, j, ...) is `f(i, j, ...)`. `f` must be pure, since an element may be
/// computed more than once.
/// \throws argument_error if an extent is negative.
///
/// ```cpp
/// cb::copy(cb::generate(cb::multiplies{}, m, n), cb::view(c, m, n));
/// assert(c[2 * n + 3] == 6);
/// ```
template <class F, std::integral... Extents>
auto generate(F f, Extents... extents) {
  return detail::of_coordinates(f, detail::checked_extents("generate", extents...));
}

}  // namespace cb
