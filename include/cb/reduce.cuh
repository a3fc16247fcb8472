// Reductions. Each call takes an optional strategy first.
//
//   float total = cb::sum(x);
//   auto [least, most] = cb::reduce(x, cb::together(cb::min, cb::max));
//   cb::reduce_axis(cb::view(x, rows, cols), 1, row_means, cb::mean);
#pragma once

#include <cb/runtime/hide_macros.cuh>

#include <cb/engine/reduction/nothing.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>
#include <cb/operand/overlap.cuh>
#include <cb/reduce/atomic.cuh>
#include <cb/reduce/best.cuh>
#include <cb/reduce/cub_block.cuh>
#include <cb/reduce/divergent_tree.cuh>
#include <cb/reduce/named.cuh>
#include <cb/reduce/shared_tree.cuh>
#include <cb/reduce/system_atomic.cuh>
#include <cb/reduce/vendor.cuh>
#include <cb/reduce/warp_shuffle.cuh>
#include <cb/reduce_axis/best.cuh>
#include <cb/reduce_axis/cub.cuh>
#include <cb/reduce_axis/naive.cuh>
#include <cb/reduce_axis/vectorized.cuh>
#include <cb/reduce_axis/warp_shuffle.cuh>

namespace CB_LOCAL cb {

inline constexpr std::tuple reduce_strategies{
    via::atomic,    via::system_atomic, via::divergent_tree, via::shared_tree, via::warp_shuffle,
    via::cub_block, via::vectorized,    via::reproducible,   via::thrust,      via::cub,
    via::best};
inline constexpr std::tuple reduce_axis_strategies{via::naive, via::warp_shuffle, via::vectorized,
                                                   via::cub, via::best};

namespace detail {

template <class R, class X>
concept reducer_of = reducer_like<R, element_t<X>>;

/// Reduces into `out`, by the rung if there is anything to reduce.
template <class Algorithm, class X, class Reducer, class Out>
void reduce_to_output(const strategy_like auto& via, const char* call, const X& x,
                      const Reducer& reducer, const Out& out) {
  detail::check_overlap(call, in_place::forbidden, out, x);
  detail::perform(via, call, [&](const context& ctx) {
    if (x.size() > 0) return detail::run_rung<Algorithm>(via, ctx, x, reducer, out);
    detail::store_result_of_nothing<value_t<X>>(ctx, reducer, out);
  });
}

template <class X, class Reducer>
reducer_result_t<Reducer, value_t<X>> reduce_to_value(const strategy_like auto& via,
                                                      const char* call, const X& x,
                                                      const Reducer& reducer) {
  using result = reducer_result_t<Reducer, value_t<X>>;
  return detail::await_value<result>(
      via.make_context(call), [&](const context& ctx, result* place) {
        if (x.size() == 0) {
          ::new (place) result(detail::result_of_nothing<value_t<X>>(call, reducer));
        } else {
          detail::run_rung<algorithm::reduce>(via, ctx, x, reducer,
                                              detail::row_major(place, coords<1>{1}));
        }
      });
}

template <class Reducer>
struct calls_need_cb_reduce_cuh {
  static auto run(const strategy_like auto& via, const char* call, const auto& x,
                  const Reducer& reducer) {
    return detail::reduce_to_value(via, call, x, reducer);
  }
};

struct reduce_call {
  template <operand_like X, reducer_of<X> Reducer>
  static auto run(const strategy_like auto& via, X& x, const Reducer& reducer) {
    return detail::reduce_to_value(via, "reduce", detail::as_input(x), reducer);
  }

  template <class Init, class Op>
  static auto run(const strategy_like auto& via, operand_like auto& x, const Init& init,
                  const Op& op) {
    return run(via, x, cb::fold(init, op));
  }
};

struct reduce_into_call {
  template <operand_like X, reducer_of<X> Reducer>
  static void run(const strategy_like auto& via, X& x, output_like auto& output,
                  const Reducer& reducer) {
    const char* const call = "reduce_into";
    const auto out = detail::as_output(output, coords<1>{1});
    require(out.size() == 1, call, "out must have one element, but it is ", out.shape());
    detail::reduce_to_output<algorithm::reduce>(via, call, detail::as_input(x), reducer,
                                                out.through(whole(coords<1>{1})));
  }
};

struct reduce_axis_call {
  template <operand_like X, reducer_of<X> Reducer>
  static void run(const strategy_like auto& via, X& input, const std::integral auto& which,
                  output_like auto& output, const Reducer& reducer) {
    const char* const call = "reduce_axis";
    const auto x = detail::as_input(input);
    constexpr int rank = x.rank;
    const int axis = checked_axis(call, which, rank);
    const auto kept = x.shape().with(axis, 1);
    const auto given = detail::as_output(output, kept);
    static_assert(
        given.rank == rank || given.rank == rank - 1,
        "cb::reduce_axis: out has the axes of x, with the reduced one dropped or kept as 1");
    const auto out = detail::with_rank<rank>(given, axis);
    require(out.shape() == kept, call, "x is ", x.shape(), ", so out must be ", kept,
            ", with or without axis ", axis, ", but it is ", given.shape());

    detail::reduce_to_output<algorithm::reduce_axis>(via, call, detail::as_rows(x, axis), reducer,
                                                     detail::as_rows(out, axis));
  }
};

struct widened_product {
  template <class A, class B>
  CB_HOST_DEVICE auto operator()(const A& a, const B& b) const {
    return multiplies{}(detail::convert<widened_beside_t<B, A>>(a),
                        detail::convert<widened_beside_t<A, B>>(b));
  }
};

struct dot_call {
  static auto run(const strategy_like auto& via, operand_like auto& left,
                  operand_like auto& right) {
    const auto x = detail::as_input(left);
    const auto y = detail::as_input(right);
    static_assert(x.rank == y.rank, "cb::dot: x and y must have the same rank");
    require(x.shape() == y.shape(), "dot", "x is ", x.shape(), " but y is ", y.shape());
    return detail::reduce_to_value(via, "dot", detail::apply_lazily(widened_product{}, x, y),
                                   sum_reducer{});
  }
};

}  // namespace detail

/// `reduce([via,] x, reducer)` and `reduce([via,] x, init, op)` return the result, and so wait for
/// it.
inline constexpr detail::front_door<detail::reduce_call> reduce;

/// `reduce_into([via,] x, out, reducer)` leaves the result in an output of one element.
inline constexpr detail::front_door<detail::reduce_into_call> reduce_into;

/// `reduce_axis([via,] x, axis, out, reducer)`. `out` has that axis dropped, or kept as 1.
inline constexpr detail::front_door<detail::reduce_axis_call> reduce_axis;

/// `dot([via,] x, y)` multiplies and adds in the type that `sum` would use.
inline constexpr detail::front_door<detail::dot_call> dot;

}  // namespace cb

#include <cb/runtime/restore_macros.cuh>
