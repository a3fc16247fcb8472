// Each way to choose becomes an operand of candidates, so a rung has just one thing to read.
#pragma once

#include <cb/algorithms/filter/algorithm.cuh>

namespace cb::detail {

template <class Predicate>
struct chosen_by_predicate {
  Predicate predicate;

  template <class T>
  CB_HOST_DEVICE candidate<T> operator()(const T& x) const {
    return {x, detail::convert<bool>(detail::call_functor(predicate, x))};
  }
};

struct chosen_by_mask {
  template <class T, class Mask>
  CB_HOST_DEVICE candidate<T> operator()(const T& x, const Mask& mask) const {
    return {x, detail::convert<bool>(mask)};
  }
};

/// An element that isn't chosen isn't used.
template <>
struct spoiler<chosen_by_mask> {
  template <class X, class Mask>
  CB_HOST_DEVICE static bad_value among(const X& x, const Mask& mask) {
    return detail::convert<bool>(detail::value_of(mask)) ? detail::first_problem(mask, x)
                                                         : detail::first_problem(mask);
  }
};

/// The leaf of an operand that reads one array.
template <std::size_t Child = 0, class Node>
CB_HOST_DEVICE const auto& only_array(const Node& node) {
  if constexpr (is_view<Node>) {
    return node;
  } else if constexpr (std::decay_t<decltype(cuda::std::get<Child>(node.children()))>::arrays ==
                       1) {
    return detail::only_array(cuda::std::get<Child>(node.children()));
  } else {
    return detail::only_array<Child + 1>(node);
  }
}

/// Whether an operand reads nothing but arrays and scalars.
template <class Node>
inline constexpr bool ignores_place = is_view<Node>;
template <class T, int Rank>
inline constexpr bool ignores_place<leaf<constant<T>, Rank>> = true;
template <class F, class... Children>
inline constexpr bool ignores_place<expression<F, Children...>> = (ignores_place<Children> && ...);

/// A mask such as `x > 0`, as a predicate: the element stands in for its array.
template <class Mask>
struct mask_as_predicate {
  Mask mask;

  template <class T>
  CB_HOST_DEVICE value_t<Mask> operator()(const T& element) const {
    return evaluate(mask, element);
  }

 private:
  template <class Node, class T>
  CB_HOST_DEVICE static value_t<Node> evaluate(const Node& node, const T& element) {
    if constexpr (is_view<Node>) {
      return element;
    } else if constexpr (has_children<Node>) {
      return cuda::std::apply(
          [&](const auto&... child) -> value_t<Node> {
            return detail::call_functor(node.functor(), evaluate(child, element)...);
          },
          node.children());
    } else {
      return node.data().value;
    }
  }
};

/// Calls `f(candidates)`, for a mask of the shape of x. If that reads only x, one load serves both.
template <class X, class Mask, class F>
void with_masked(const X& x, const Mask& mask, F f) {
  if constexpr (Mask::arrays == 1 && !is_view<Mask> && ignores_place<Mask> && !needs_checks<Mask>) {
    if constexpr (std::same_as<std::decay_t<decltype(detail::only_array(mask))>, X>) {
      const X& read = detail::only_array(mask);
      if (read.data() == x.data() && read.strides() == x.strides())
        return f(detail::apply_lazily(chosen_by_predicate<mask_as_predicate<Mask>>{{mask}}, x));
    }
  }
  f(detail::apply_lazily(chosen_by_mask{}, x, mask));
}

}  // namespace cb::detail
