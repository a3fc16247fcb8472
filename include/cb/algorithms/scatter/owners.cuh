// Two rows with the same index can't simply both be stored: their threads would race, and leave a
// row that is part of each. So each first claims its place, by a single store of its own number.
// Whichever store lands last owns the place, and a second kernel copies only the owners' rows.
#pragma once

#include <cb/algorithms/scatter/algorithm.cuh>
#include <cb/tile/patch.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// One store, which other threads may make to the same place at the same time.
template <std::unsigned_integral Word>
__device__ void store_word(Word* place, Word value) {
#if CB_CUDA
  *place = value;  // a GPU never splits an aligned word
#else
  __atomic_store_n(place, value, __ATOMIC_RELAXED);
#endif
}

template <class Indices>
static __global__ void __launch_bounds__(max_block_threads)
    claim_rows(Indices indices, std::uint64_t* owners, index_t rows) {
  for (const index_t i : grid_stride(indices.size()))
    if (const auto row = indices(i); detail::is_index_below(row, rows))
      detail::store_word(owners + detail::as_unsigned(row), static_cast<std::uint64_t>(i));
}

/// A thread takes `Width` neighbours of a row at a time.
template <int Width, class Values, class Indices, class Out>
static __global__ void __launch_bounds__(max_block_threads)
    store_owned_rows(Values values, unravel<Values::rank> place, Indices indices,
                     const std::uint64_t* owners, Out out) {
  for (const index_t i : grid_stride(values.size() / Width)) {
    const auto at = place(i * Width);
    const auto index = indices(at[0]);
    const auto mine = detail::load_aligned<Width, Values::rank - 1>(values, at);
    if (!detail::is_index_below(index, out.extent(0))) continue;
    const auto row = static_cast<index_t>(detail::as_unsigned(index));
    if (static_cast<index_t>(owners[row]) == at[0])
      detail::store_aligned<Out::rank - 1>(out, at.with(0, row), mine);
  }
}

template <int Width, class Values, class Indices, class Out>
void scatter_by_owners(const context& ctx, const Values& values, const Indices& indices,
                       const Out& out) {
  const int threads = ctx.threads_or(256);
  const scratch<std::uint64_t> owners(ctx, out.extent(0));  // only claimed ones are ever read
  detail::enqueue(ctx, {"claim_rows"}, {blocks_to_fill(indices.size(), threads), threads},
                  claim_rows, indices, owners.data(), out.extent(0));
  detail::enqueue(ctx, {"store_owned_rows"},
                  {blocks_to_fill(values.size() / Width, threads), threads},
                  store_owned_rows<Width, Values, Indices, Out>, values, unravel(values.shape()),
                  indices, static_cast<const std::uint64_t*>(owners.data()), out);
}

}  // namespace detail
}  // namespace cb
