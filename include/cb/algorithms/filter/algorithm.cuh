#pragma once

#include <cb/core/operand/checked.cuh>
#include <cb/core/operand/index_limit.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/core/operand/plan.cuh>
#include <cb/strategy.cuh>
#include <cb/tile/compact.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, candidates, kept)`, where the operand has any rank, and isn't empty. The i-th
/// chosen value, in row-major order, goes to `kept.store(i, value)`, and their number to
/// `kept.store_count(n)`.
struct copy_if {};

}  // namespace algorithm

namespace detail {

/// What lies past the output's end is dropped.
template <class Out, class Count>
struct kept_elements {
  flat<Out> out;
  Count count;
  index_t row_length;  // the caller counts rows
  reporter report;

  static constexpr index_t limit = largest_count<value_t<Count>>;

  template <class T>
  CB_HOST_DEVICE static value_t<Out> converted(const T& value) {
    return detail::convert<value_t<Out>>(value);
  }
  template <class T>
  CB_HOST_DEVICE void store(index_t i, const T& value) const {
    if (i < out.size()) out.store(i, converted(value));
  }
  CB_HOST_DEVICE void store_count(index_t elements) const {
    const index_t rows = elements / row_length;
    count.store(coords<1>{0}, detail::convert<value_t<Count>>(rows));
    report(detail::bad_value_if(rows > limit, defect::count, rows, limit));
  }
};

}  // namespace detail
}  // namespace cb
