// Each way to choose becomes an operand of candidates, so a rung has just one thing to read.
#pragma once

#include <cb/algorithms/filter/algorithm.cuh>

namespace cb::detail {

template <class Predicate>
struct chosen_by_predicate {
  Predicate predicate;

  template <class T>
  CB_HOST_DEVICE candidate<T> operator()(const T& x) const {
    return {x, static_cast<bool>(detail::call_functor(predicate, x))};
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

/// For a mask such as `x > 0`. The values come from the mask's own leaf, so the compiler sees that
/// one load serves for both.
template <class Mask>
class self_masked : public branch<self_masked<Mask>, Mask> {
 public:
  using array = std::decay_t<decltype(detail::only_array(cuda::std::declval<Mask>()))>;
  using value_type = candidate<value_t<array>>;

  CB_HOST_DEVICE explicit self_masked(const Mask& mask) : self_masked::branch(mask) {}

  template <class At>
  CB_HOST_DEVICE value_type operator[](const At& at) const {
    return load<1>(at)[0];
  }

  template <int N, class At>
  CB_HOST_DEVICE pack<value_type, N> load(const At& at) const {
    const Mask& mask = cuda::std::get<0>(this->children());
    return detail::apply_lazily(chosen_by_mask{}, detail::only_array(mask), mask)
        .template load<N>(at);
  }

  template <class Other>
  CB_HOST_DEVICE static self_masked<Other> with_children(const Other& mask) {
    return self_masked<Other>(mask);
  }
};

/// Calls `f(candidates)`, for a mask of the shape of x.
template <class X, class Mask, class F>
void with_masked(const X& x, const Mask& mask, F f) {
  if constexpr (Mask::arrays == 1 && !is_view<Mask> && !needs_checks<Mask>) {
    if constexpr (std::same_as<typename self_masked<Mask>::array, X>) {
      const X& read = detail::only_array(mask);
      if (read.data() == x.data() && read.strides() == x.strides()) return f(self_masked(mask));
    }
  }
  f(detail::apply_lazily(chosen_by_mask{}, x, mask));
}

}  // namespace cb::detail
