// `best` needs no claims where one store writes a whole value, and moves rows 16 bytes at a time
// where they are aligned.
#pragma once

#include <cb/algorithms/scatter/owners.cuh>
#include <cb/core/operand/plan.cuh>
#include <cb/cpu/threads.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Out>
concept array_of_words =
    is_view<Out> && alignof(value_t<Out>) == sizeof(value_t<Out>) && sizeof(value_t<Out>) <= 8;

template <class T>
using unsigned_like =
    std::conditional_t<sizeof(T) == 8, std::uint64_t, typename aligned_word<sizeof(T)>::part>;

/// Each row has one element.
template <class Values, class Indices, class T, int Rank>
static __global__ void __launch_bounds__(max_block_threads)
    scatter_words(Values values, Indices indices, tensor_view<T, Rank> out) {
  for (const index_t i : grid_stride(indices.size())) {
    const auto row = indices(i);
    const T value = values[coords<Rank>{i}];
    if (!detail::is_index_below(row, out.extent(0))) continue;
    T& place = out[coords<Rank>{static_cast<index_t>(detail::as_unsigned(row))}];
    unsigned_like<T> bits = 0;
    memcpy(&bits, &value, sizeof(T));
    detail::store_word(reinterpret_cast<unsigned_like<T>*>(&place), bits);
  }
}

}  // namespace detail

template <>
struct rung<algorithm::scatter, detail::best_on_gpu> {
  template <class Values, class Indices, class Out>
  static void run(const context& ctx, const Values& values, const Indices& indices,
                  const Out& out) {
    using namespace detail;
    constexpr int threads = 256, width = vector_width<Values, Out>;
    if constexpr (array_of_words<Out>) {
      if (values.size() == indices.size())
        return detail::enqueue(
            ctx, {"scatter_words"}, {blocks_to_fill(indices.size(), threads), threads},
            scatter_words<Values, Indices, value_t<Out>, Out::rank>, values, indices, out);
    }
    if constexpr (Out::rank > 1 && width > 1) {
      if (detail::has_whole_vectors<width>(values) && detail::has_whole_vectors<width>(out))
        return detail::scatter_by_owners<width>(ctx, values, indices, out);
    }
    detail::scatter_by_owners<1>(ctx, values, indices, out);
  }
};

/// Each thread has its own rows of the output, and looks through all the indices for them.
template <>
struct rung<algorithm::scatter, detail::best_on_cpu> {
  template <class Values, class Indices, class Out>
  static void run(const context& /*ctx*/, const Values& values, const Indices& indices,
                  const Out& out) {
    using namespace detail;
    constexpr index_t least_for_a_thread = 1 << 15;
    const index_t rows = out.extent(0), width = values.size() / indices.size();
    const index_t threads = clamped(values.size() / least_for_a_thread, 1, host_threads());
    const unravel place(values.shape());
    detail::parallel_chunks(rows, ceil_div(rows, threads), [&](index_t first, index_t last) {
      for (index_t i = 0; i < indices.size(); ++i) {
        const auto index = indices(i);
        if (!detail::is_index_below(index, last) || detail::is_index_below(index, first)) continue;
        const auto row = static_cast<index_t>(detail::as_unsigned(index));
        const index_t length = Out::rank > 1 ? values.extent(Out::rank - 1) : 1;
        for (index_t start = i * width; start < (i + 1) * width; start += length) {
          auto at = place(start);
          for (index_t j = 0; j < length; ++j, ++at[Out::rank - 1])
            out.store(at.with(0, row), values[at]);
        }
      }
    });
  }
};

}  // namespace cb
