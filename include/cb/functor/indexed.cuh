// A value with the place where it was found.
#pragma once

#include <cb/runtime/config.cuh>

namespace cb {

/// A `value`, and the `index` at which `argmin` or `argmax` found it.
template <class T>
struct indexed {
  T value;
  index_t index;

  CB_HOST_DEVICE friend constexpr bool operator==(const indexed& a, const indexed& b) {
    return a.value == b.value && a.index == b.index;
  }
};

}  // namespace cb
