// A sum that is too long for one block or warp is cut into slices. Each slice's total then goes to
// scratch, as a partial, and a second launch reduces those. One kernel serves both cases.
#pragma once

#include <cb/core/runtime/config.cuh>

namespace cb::detail {

template <class Output, class Partials>
struct destination {
  Output out;
  Partials partials;
  bool is_final;  // whether there is one slice, whose totals are the results

  /// Calls `store` with whichever of the two this launch writes.
  template <class Store>
  __device__ void deliver(Store store) const {
    if (is_final) {
      store(out);
    } else {
      store(partials);
    }
  }
};

}  // namespace cb::detail
