#pragma once

#include <cb/core/operand/row.cuh>
#include <cb/core/operand/state.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, job)` does a `line_job`, which isn't empty.
struct reduce_transform {};

}  // namespace algorithm

namespace detail {

/// Calls a user's functor with a tuple's values as its last arguments.
template <class Stored, class F>
struct with_others {
  F f;

  template <class T, class Result, class... Others>
  CB_HOST_DEVICE Stored operator()(const T& x, const Result& result,
                                   const cuda::std::tuple<Others...>& others) const {
    return cuda::std::apply(
        [&](const Others&... other) {
          return detail::convert<Stored>(detail::call_functor(f, x, result, other...));
        },
        others);
  }
};

/// Reduce each line of x along the last axis, and store `f(x, the line's result, others)` in `out`,
/// which may be x. The three operands have one shape, with two axes or more.
template <class X, class Reducer, class Others, class Out, class F>
struct line_job {
  using element = value_t<X>;
  using other = value_t<Others>;
  using state = state_t<Reducer, X>;
  using result = reducer_result_t<Reducer, element>;
  static constexpr int rank = X::rank, last = rank - 1;
  static constexpr bool keeps_order = !reorderable<Reducer, X>;

  X x;
  Reducer reducer;
  Others others;  // its elements are tuples
  Out out;
  F f;

  CB_HOST_DEVICE index_t length() const { return x.extent(last); }

  /// The shape of the lines' first elements.
  CB_HOST_DEVICE coords<rank> lines() const { return x.shape().with(last, 1); }

  CB_HOST_DEVICE void store(const coords<rank>& at, const element& value, const result& r) const {
    out.store(at, f(value, r, static_cast<const value_t<Others>&>(others[at])));
  }

  /// The same job, on other operands.
  template <class NewX, class NewOthers, class NewOut>
  line_job<NewX, Reducer, NewOthers, NewOut, F> with(const NewX& new_x, const NewOthers& new_others,
                                                     const NewOut& new_out) const {
    return {new_x, reducer, new_others, new_out, f};
  }

  /// The same, with `change(operand)` for each of the three.
  template <class Change>
  auto with_operands(const Change& change) const {
    return with(change(x), change(others), change(out));
  }
};

template <class X>
bool has_equal_rows(const X& x) {
  bool equal = true;
  x.for_each_leaf([&](const auto& leaf) {
    equal = equal && leaf.strides().with(X::rank - 1, 0) == coords<X::rank>{};
  });
  return equal;
}

/// Several operands as one, so that a planner can ask about all their arrays at once.
template <node_like... Nodes>
zipped<Nodes...> all_of(const Nodes&... nodes) {
  return zipped<Nodes...>(nodes...);
}

}  // namespace detail
}  // namespace cb
