// A value with the place where it was found.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/runtime/config.cuh>

namespace cb {

/// A `value`, and the `index` at which `argmin` or `argmax` found it. It converts explicitly
/// to one with another type of value.
template <class T>
struct indexed {
  T value;
  index_t index;

  template <class Other>
  CB_HOST_DEVICE constexpr explicit operator indexed<Other>() const {
    return {detail::convert<Other>(value), index};
  }

  CB_HOST_DEVICE friend constexpr bool operator==(const indexed& a, const indexed& b) {
    return a.value == b.value && a.index == b.index;
  }
};

}  // namespace cb
