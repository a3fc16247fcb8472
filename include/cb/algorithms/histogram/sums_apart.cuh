// Atomic additions go one after another, and each rounds: a long serial sum drifts, and small
// terms are lost beside a large output. So the terms are added up apart, from zero and in `double`,
// and each sum then meets the output once.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/histogram/algorithm.cuh>
#include <cb/algorithms/histogram/key_slots.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Op, class T>
concept adds_reals = has_atomic_add<Op, T> && std::floating_point<T>;

template <class T>
struct add_sums {
  key_slots slots;
  flat<tensor_view<double, 2>> sums;
  tensor_view<T, 2> out;

  CB_HOST_DEVICE void operator()(index_t i) const {
    const double sum = sums[i];
    if (sum == 0 && !detail::is_nan(sum)) return;
    const coords<2> at = sums.place(i);
    T& place = out(slots.key_of(at[0]), at[1]);
    place = static_cast<T>(place + sum);
  }
};

/// Calls `scatter(table, slots)`, which combines each value into the row of its key's slot. There
/// are `slot_count` of them. If `Op` can't round, the table is just `out`.
template <class Op, class T, class Scatter>
void with_sums_apart(const context& ctx, const tensor_view<T, 2>& out, index_t slot_count,
                     Scatter scatter) {
  if constexpr (adds_reals<Op, T>) {
    const coords<2> shape = out.shape().with(0, slot_count);
    const index_t tags = slot_count < out.extent(0) ? slot_count : 0;
    const scratch<double> storage(ctx, tags + shape.product());
    storage.clear(ctx);
    const key_slots slots{slot_count,
                          tags > 0 ? reinterpret_cast<key_slots::tag*>(storage.data()) : nullptr};
    const auto sums = detail::row_major(storage.data() + tags, shape);
    scatter(sums, slots);
    detail::each_index(ctx, "add_sums", sums.size(), add_sums<T>{slots, flat(sums), out});
  } else {
    scatter(out, key_slots{out.extent(0)});
  }
}

}  // namespace detail
}  // namespace cb
