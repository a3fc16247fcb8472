// A scatter that needs no scratch, and no atomics: each result has a thread, which searches all the
// keys for its own. That takes time in the values times the results, so it is a last resort.
#pragma once

#include <cb/algorithms/common/reduction/serial_sums.cuh>
#include <cb/algorithms/histogram/grouping.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// This is also the reducer of the values that it finds.
template <class Values, class Keys, class T, class Op>
struct search_for_values {
  Values values;
  Keys keys;
  flat<tensor_view<T, 2>> out;
  Op op;

  CB_HOST_DEVICE T lift(const T& value, index_t /*index*/) const { return value; }
  CB_HOST_DEVICE T combine(const T& a, const T& b) const { return detail::combined(op, a, b); }

  CB_HOST_DEVICE void operator()(index_t result) const {
    const coords<2> at = out.place(result);
    tiered_total<T> own;
    index_t found = 0;
    for (index_t i = 0; i < keys.extent(0); ++i)
      if (detail::row_for(keys, i, out.node().extent(0)) == at[0])
        own.add_element(*this, values(i, at[1]), found++);
    if (found > 0) out.store(result, combine(out[result], own.total(*this).total()));
  }
};

/// Calls `scatter()`. If that finds no scratch, and the job is small enough, searches instead.
template <class Values, class Keys, class T, class Op, class Scatter>
void scatter_or_search(const context& ctx, const Values& values, const Keys& keys,
                       const tensor_view<T, 2>& out, const Op& op, const Scatter& scatter) {
  constexpr index_t most_looks = index_t{1} << 34;
  const index_t n = values.extent(0);
  if (!detail::had_scratch(scatter, n <= lesser(longest_serial_line, most_looks / out.size())))
    detail::each_index(ctx, "search_for_values", out.size(),
                       search_for_values<Values, Keys, T, Op>{values, keys, flat(out), op});
}

}  // namespace detail
}  // namespace cb
