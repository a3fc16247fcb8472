// Bringing the packs of a row into shared memory, where they are kept between their two uses.
#pragma once

#include <cb/algorithms/normalize/algorithm.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/lines.cuh>
#include <cb/tile/words.cuh>

namespace cb::detail {

/// Copies the packs at `first`, `first + step`, ... before `end`, which are all there only after
/// `wait_for_words`. A view's are all in flight at once. An expression's pass through registers.
template <int Width, class Row>
__device__ void start_keeping(const Row& x, value_t<Row>* kept, int first, int end, int step) {
  if constexpr (is_view<Row> && Width > 1 && Width * sizeof(value_t<Row>) == word_bytes) {
    for (int i = first; i < end; i += step)
      start_loading_word(reinterpret_cast<char*>(kept + i),
                         reinterpret_cast<const char*>(x.data() + i), true);
  } else {
    constexpr int batch = Row::arrays > 2 ? 2 : 4;
    for (int i = first; i < end; i += batch * step)
      detail::load_then_use<batch, batch>(
          x, batch,
          [&](const auto& from, int k) {
            return from.template load<Width>(coords<1, int>{i + k * step < end ? i + k * step : i});
          },
          [&](int k, const pack<value_t<Row>, Width>& values) {
            if (i + k * step < end) detail::store_pack(kept + i + k * step, values);
          });
  }
}

}  // namespace cb::detail
