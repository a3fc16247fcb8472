// A copy as a functor of row-major positions, for whatever calls it once for each.
#pragma once

#include <cb/core/operand/flat.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class In, class Out>
struct copy_one {
  flat<In> in;
  flat<Out> out;

  CB_HOST_DEVICE void operator()(index_t i) const { out.store(i, in[i]); }
};

}  // namespace detail
}  // namespace cb
