// With no scratch, a reduction can't be cut into slices, and each thread adds more terms one after
// another. Such a serial sum of floats drifts: 4 million tenths add up 4% wrong. So a kernel either
// keeps its total in tiers, or takes only short lines.
#pragma once

#include <cb/core/operand/state.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// One thread would take so long over more that the call would seem to hang.
inline constexpr index_t longest_serial_line = index_t{1} << 22;

/// Whether the order of the steps can't change a total.
template <class Reducer, class State>
concept never_rounds = integer<State> || requires { typename Reducer::extreme_type; } ||
                       std::derived_from<Reducer, operator_reducer<minimum>> ||
                       std::derived_from<Reducer, operator_reducer<maximum>>;

/// Whether a thread may combine so many states in one `running` total, for want of scratch.
template <class Reducer, class X>
bool may_sum_serially(index_t steps) {
  constexpr index_t longest_rounded_sum = 1024;
  return steps <=
         (never_rounds<Reducer, state_t<Reducer, X>> ? longest_serial_line : longest_rounded_sum);
}

/// A total that stays exact over a long line. Like the digits of a counter, each tier takes `base`
/// terms, and then carries their total to the next.
template <class State>
class tiered_total {
 public:
  /// The indices must count up from 0.
  template <class Reducer, class T>
  CB_HOST_DEVICE void add_element(const Reducer& reducer, const T& x, index_t index) {
    latest_.add_element(reducer, x, index);
    if ((index + 1) % base != 0) return;
    middle_.add(reducer, latest_.total());
    latest_.clear();
    if ((index + 1) % (base * base) != 0) return;
    earliest_.add(reducer, middle_.total());
    middle_.clear();
  }

  template <class Reducer>
  CB_HOST_DEVICE running<State> total(const Reducer& reducer) const {
    const running_combiner<Reducer> combine{reducer};
    return combine(earliest_, combine(middle_, latest_));
  }

  /// As `scan_results::advance`.
  template <class Results, class T>
  CB_HOST_DEVICE auto advance(const Results& results, const T& x, index_t index) {
    if constexpr (!Results::exclusive) add_element(results.reducer, x, index);
    const auto result = results(total(results.reducer));
    if constexpr (Results::exclusive) add_element(results.reducer, x, index);
    return result;
  }

 private:
  static constexpr index_t base = 128;
  running<State> earliest_, middle_, latest_;
};

}  // namespace detail
}  // namespace cb
