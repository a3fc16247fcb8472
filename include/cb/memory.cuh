// Containers, hints for unified memory, `arena` and `release_scratch`.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/core/memory/arena.cuh>
#include <cb/core/memory/vectors.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/operand.cuh>

#include <cb/core/runtime/scratch.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct prefetch_call {
  static void run(const strategy_like auto& via, operand_like auto& x, location where) {
    detail::perform(via, "prefetch", [&](const context& ctx) {
      detail::for_each_stretch(detail::as_node(x), [&](const void* first, std::size_t bytes) {
        detail::prefetch_bytes(ctx, first, bytes, where);
      });
    });
  }
};

}  // namespace detail

/// Moves an operand's managed memory to the current device or to the host. Other memory stays where
/// it is. `via` is `cb::on(stream)`.
template <operand_like X>
void prefetch(const detail::names_only_a_stream auto& via, X&& x,
              location where = location::device) {
  detail::front_door<detail::prefetch_call>{}(via, x, where);
}

/// The same, and waits for it. One bulk move is much quicker than a page at each fault.
///
/// ```cpp
/// thrust::universal_vector<float> shared(n, 2.0F);
/// cb::prefetch(shared);
/// assert(cb::sum(shared) == 2 * n);
/// cb::prefetch(shared, cb::location::host);
/// ```
template <operand_like X>
void prefetch(X&& x, location where = location::device) {
  cb::prefetch(via::best, x, where);
}

/// Tells the driver how an operand's managed memory will be used. It does nothing to other memory.
///
/// ```cpp
/// thrust::universal_vector<float> table(n, 2.0F);
/// cb::advise(table, cb::advice::read_mostly);
/// assert(cb::sum(table) == 2 * n);
/// ```
template <operand_like X>
void advise(X&& x, advice hint, location where = location::device) {
  detail::for_each_stretch(detail::as_node(x), [&](const void* first, std::size_t bytes) {
    detail::advise_bytes("advise", first, bytes, hint, where);
  });
}

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
