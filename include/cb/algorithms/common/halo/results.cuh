// Where a neighbourhood's result goes: an output, and the operands that have a value for each of
// its elements. As one tree, they are planned and indexed together.
#pragma once

#include <cb/core/operand/output.cuh>

namespace cb::detail {

template <class Out, class... Others>
class results : public branch<results<Out, Others...>, Out, Others...> {
 public:
  using output = Out;
  using stored = value_t<Out>;

  CB_HOST_DEVICE explicit results(const Out& out, const Others&... others)
      : results::branch(out, others...) {}

  CB_HOST_DEVICE const Out& out() const { return cuda::std::get<0>(this->children()); }

  /// `f(first, the others' values there...)`, as the output stores it.
  template <class F, class First, class At>
  CB_HOST_DEVICE stored apply(const F& f, const First& first, const At& at) const {
    return apply(f, first, at, std::index_sequence_for<Others...>{});
  }

  template <class... Children>
  CB_HOST_DEVICE static results<Children...> with_children(const Children&... children) {
    return results<Children...>(children...);
  }

 private:
  template <class F, class First, class At, std::size_t... K>
  CB_HOST_DEVICE stored apply(const F& f, const First& first, [[maybe_unused]] const At& at,
                              std::index_sequence<K...> /*all*/) const {
    return detail::convert<stored>(detail::call_functor(
        f, first, value_t<Others>(cuda::std::get<K + 1>(this->children())[at])...));
  }
};

}  // namespace cb::detail
