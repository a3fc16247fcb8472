// What every reduction does with a reducer's state: starts it with no identity, and stores its
// result.
#pragma once

#include <cb/core/functor/named_reducers.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/core/operand/plan.cuh>
#include <cb/core/runtime/types.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Reducer, class X>
using state_t = reducer_state_t<Reducer, value_t<X>>;

template <class Reducer, class X>
inline constexpr bool reorderable = commutes<Reducer, state_t<Reducer, X>>;

/// Whether it makes no difference either where each element stands.
template <class Reducer, class X>
inline constexpr line_order order_for =
    reorderable<Reducer, X> && ignores_index<Reducer> ? line_order::any : line_order::fixed;

/// x, planned for a reduction of all its elements.
template <class Reducer, class X>
X planned_for(const X& x) {
  return x.through(order_for<Reducer, X> == line_order::any ? detail::plan_any_order(x)
                                                            : detail::plan_row_major(x));
}

template <class Reducer, class X>
void require_reorderable(const context& ctx, const char* strategy) {
  ctx.supports(reorderable<Reducer, X>, "via::", strategy,
               " reorders elements, and this operator isn't known to commute: see cb::commutative");
}

template <class Out, class At, class Reducer, class State>
CB_HOST_DEVICE void store_result(const Out& out, const At& at, const Reducer& reducer,
                                 const State& state) {
  out.store(at, detail::convert<value_t<Out>>(reducer.finish(state)));
}

/// A total that may have nothing in it yet, for reducers need no identity.
template <class State>
class running {
 public:
  CB_HOST_DEVICE running() { memset(static_cast<void*>(&total_), 0, sizeof(total_)); }
  CB_HOST_DEVICE explicit running(const State& total) : any_(1) { total_.set(0, total); }

  template <class Reducer>
  CB_HOST_DEVICE void add(const Reducer& reducer, const State& next) {
    total_.set(0, any() ? State(reducer.combine(total_[0], next)) : next);
    any_ = 1;
  }

  template <class Reducer, class T>
  CB_HOST_DEVICE void add_element(const Reducer& reducer, const T& x, index_t index) {
    if constexpr (accumulates<Reducer, T>) {
      if (any()) return static_cast<void>(reducer.accumulate(total_[0], x, index));
    }
    add(reducer, reducer.lift(x, index));
  }

  template <class Reducer>
  CB_HOST_DEVICE void add_any(const Reducer& reducer, const running& next) {
    if (next.any()) add(reducer, next.total());
  }

  CB_HOST_DEVICE void clear() { any_ = 0; }

  CB_HOST_DEVICE bool any() const { return any_ != 0; }

  /// Mere bytes, unless `any()`.
  CB_HOST_DEVICE const State& total() const { return total_[0]; }

 private:
  register_array<State, 1> total_;
  // A bool would leave padding, which CUB and Thrust copy, and initcheck then reports.
  std::conditional_t<(alignof(State) > 4),
                     std::conditional_t<alignof(State) == 8, std::uint64_t, __uint128_t>,
                     typename aligned_word<alignof(State)>::part>
      any_ = 0;
};

/// Combines totals that may be empty. They also give Thrust and CUB the identity and the default
/// constructor that they ask for.
template <class Reducer>
struct running_combiner {
  Reducer reducer;

  template <class State>
  CB_HOST_DEVICE running<State> operator()(running<State> a, const running<State>& b) const {
    a.add_any(reducer, b);
    return a;
  }
};

}  // namespace detail
}  // namespace cb
