// Containers, hints for unified memory, `arena` and `release_scratch`.
//
//   thrust::universal_vector<float> x(n);
//   cb::prefetch(x);                       // to the GPU in bulk, instead of a page at each fault
//   cb::prefetch(x, cb::location::host);
#pragma once

#include <cb/runtime/hide_macros.cuh>

#include <cb/memory/arena.cuh>
#include <cb/memory/vectors.cuh>
#include <cb/operand.cuh>
#include <cb/operand/overlap.cuh>

#include <cb/runtime/scratch.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {

/// Moves an operand's managed memory to the current device or to the host. Other memory stays where
/// it is.
template <operand_like X>
void prefetch(const strategy<tag::best>& via, X&& x, location where = location::device) {
  detail::perform(via, "prefetch", [&](const context& ctx) {
    detail::for_each_stretch(detail::as_node(x), [&](const void* first, std::size_t bytes) {
      detail::prefetch_bytes(ctx, first, bytes, where);
    });
  });
}

template <operand_like X>
void prefetch(X&& x, location where = location::device) {
  cb::prefetch(via::best, x, where);
}

/// Tells the driver how an operand's managed memory will be used. It does nothing to other memory.
template <operand_like X>
void advise(X&& x, advice hint, location where = location::device) {
  detail::for_each_stretch(detail::as_node(x), [&](const void* first, std::size_t bytes) {
    detail::advise_bytes("advise", first, bytes, hint, where);
  });
}

}  // namespace cb

#include <cb/runtime/restore_macros.cuh>
