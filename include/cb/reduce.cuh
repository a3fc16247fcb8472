// Reductions. Each call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/common/reduction/nothing.cuh>
#include <cb/algorithms/reduce/atomic.cuh>
#include <cb/algorithms/reduce/best.cuh>
#include <cb/algorithms/reduce/cub_block.cuh>
#include <cb/algorithms/reduce/divergent_tree.cuh>
#include <cb/algorithms/reduce/named.cuh>
#include <cb/algorithms/reduce/shared_tree.cuh>
#include <cb/algorithms/reduce/system_atomic.cuh>
#include <cb/algorithms/reduce/vendor.cuh>
#include <cb/algorithms/reduce/warp_shuffle.cuh>
#include <cb/algorithms/reduce_axis/best.cuh>
#include <cb/algorithms/reduce_axis/cub.cuh>
#include <cb/algorithms/reduce_axis/naive.cuh>
#include <cb/algorithms/reduce_axis/vectorized.cuh>
#include <cb/algorithms/reduce_axis/warp_shuffle.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

namespace CB_LOCAL cb {

/// The strategies of `reduce`, for `for_each_strategy`.
inline constexpr std::tuple reduce_strategies{
    via::atomic,    via::system_atomic, via::divergent_tree, via::shared_tree, via::warp_shuffle,
    via::cub_block, via::vectorized,    via::reproducible,   via::thrust,      via::cub,
    via::best};
/// The strategies of `reduce_axis`, for `for_each_strategy`.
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
  detail::require_room_for_indices<reducer_result_t<Reducer, value_t<X>>>(
      call, out, x.size() / greater(out.size(), 1));
  detail::perform(via, call, [&](const context& ctx) {
    if (x.size() > 0)
      return detail::run_rung<Algorithm>(via, ctx, detail::checked(ctx, x), reducer, out);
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
          detail::run_rung<algorithm::reduce>(via, ctx, detail::checked(ctx, x), reducer,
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
  CB_USAGE(
      "cb::reduce: write reduce([via,] x, init, op) for an operator such as cb::plus{}, or "
      "reduce([via,] x, reducer) for what is reducer_like, such as cb::sum")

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
  CB_USAGE(
      "cb::reduce_into: write reduce_into([via,] x, out, reducer), with a reducer, such as cb::sum "
      "or cb::fold(init, op)")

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
  CB_USAGE(
      "cb::reduce_axis: write reduce_axis([via,] x, axis, out, reducer), with a reducer, such as "
      "cb::sum or cb::fold(init, op)")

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

/// As `reduce_axis_call`, for a list of axes.
template <strategy_like S, class X, int Count, class Reducer>
void reduce_axes(const S& via, const X& x, const coords<Count>& axes, output_like auto& output,
                 const Reducer& reducer) {
  const char* const call = "reduce_axis";
  constexpr int rank = X::rank, kept_axes = rank - Count, row_rank = greater(kept_axes, 1) + 1;
  static_assert(kept_axes >= 0, "cb::reduce_axis: there are more axes listed than x has");
  coords<rank, int> is_reduced{}, order = row_major_order<rank>();
  coords<rank> kept = x.shape();
  for (const index_t named : axes.values) {
    const int axis = checked_axis(call, named, rank);
    require(is_reduced[axis]++ == 0, call, "axis ", axis, " is named twice");
    kept[axis] = 1;
  }
  std::ranges::sort(order.values, {}, [&](int axis) { return is_reduced[axis] * rank + axis; });

  const auto given = detail::as_output(output, kept);
  static_assert(
      given.rank == rank || given.rank == row_rank - 1,
      "cb::reduce_axis: out has the axes of x, with the reduced ones dropped or kept as 1");
  reindexing<row_rank> results{.shape = unit_box<row_rank>()};
  std::ranges::fill(results.walks.values, results.nowhere);
  bool fits = given.size() == kept.product();
  for (int axis = 0; axis < kept_axes; ++axis) {
    results.shape[axis] = kept[order[axis]];
    results.walks[axis] = given.rank == rank ? order[axis] : axis;
    fits = fits && given.extent(results.walks[axis]) == results.shape[axis];
  }
  require(fits, call, "x is ", x.shape(), ", so out must be ", kept,
          ", with or without the reduced axes, but it is ", given.shape());
  detail::check_overlap(call, in_place::forbidden, given, x);

  const auto out = given.through(results);
  detail::require_room_for_indices<reducer_result_t<Reducer, value_t<X>>>(
      call, out, x.size() / greater(out.size(), 1));
  detail::perform(via, call, [&](const context& ctx) {
    if (x.size() == 0) return detail::store_result_of_nothing<value_t<X>>(ctx, reducer, out);
    const auto ordered = detail::checked(ctx, detail::reorder(x, order));
    if constexpr (std::same_as<typename S::tag, tag::best> ||
                  std::same_as<typename S::tag, best_on_gpu>) {
      detail::reduce_last_axes<typename S::tag, Count>(ctx, ordered, reducer, out);
    } else {
      detail::run_rung<algorithm::reduce_axis>(via, ctx, detail::lazy_rows(ordered, out), reducer,
                                               out);
    }
  });
}

struct reduce_axes_call {
  template <int Count>
  static void run(const strategy_like auto& via, operand_like auto& x, const coords<Count>& axes,
                  output_like auto& out, const auto& reducer) {
    if constexpr (Count == 1) {
      reduce_axis_call::run(via, x, axes[0], out, reducer);
    } else {
      detail::reduce_axes(via, detail::as_input(x), axes, out, reducer);
    }
  }
};

/// A braced list has no type for `front_door` to deduce.
struct reduce_axis_door : front_door<reduce_axis_call> {
  using front_door::operator();

  template <operand_like X, int Count, output_like Out, reducer_of<X> Reducer>
  void operator()(const strategy_like auto& via, X&& x, const any_integer (&axes)[Count], Out&& out,
                  const Reducer& reducer) const {
    front_door<reduce_axes_call>{}(via, std::forward<X>(x), to_coords(axes), std::forward<Out>(out),
                                   reducer);
  }

  template <operand_like X, int Count, output_like Out, reducer_of<X> Reducer>
  void operator()(X&& x, const any_integer (&axes)[Count], Out&& out,
                  const Reducer& reducer) const {
    (*this)(via::best, x, axes, out, reducer);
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
  CB_USAGE("cb::dot: write dot([via,] x, y), of two operands")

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

/// `reduce([via,] x, reducer)` and `reduce([via,] x, init, op)` return the reduction of all
/// elements, and so wait for it. `reducer` is `reducer_like`, and `op` must be associative.
/// \throws argument_error if there are no elements and the reducer has no result for that.
///
/// ```cpp
/// assert(cb::reduce(y, cb::max) == 3);
/// assert(cb::reduce(y, 1.0F, cb::plus{}) == 1 + 3 * n);
/// ```
inline constexpr detail::front_door<detail::reduce_call> reduce;

/// `reduce_into([via,] x, out, reducer)` leaves the result in an output of one element. On a
/// stream, the host needn't wait for it.
/// \throws argument_error if `out` has another size or overlaps `x`, or if there are no elements
/// and the reducer has no result for that.
///
/// ```cpp
/// cb::reduce_into(y, cb::view(z, 1), cb::sum);
/// assert(z[0] == 3 * n);
/// ```
inline constexpr detail::front_door<detail::reduce_into_call> reduce_into;

/// `reduce_axis([via,] x, axis, out, reducer)` reduces each line along that axis. `out` has the
/// shape of `x`, with the axis dropped, or kept as 1. With a list such as `{0, 2}`, it reduces all
/// those axes, and an index is row-major over them.
/// \throws argument_error if an axis is out of range or named twice, or `out` has another shape or
/// overlaps `x`; also if there are no elements and the reducer has no result for that.
///
/// ```cpp
/// cb::reduce_axis(cb::view(a, m, k), 1, cb::view(z, m), cb::sum);
/// assert(z[0] == k);
/// ```
inline constexpr detail::reduce_axis_door reduce_axis;

/// `dot([via,] x, y)` returns the sum of the products, worked out in the type that `sum` would use.
/// \throws argument_error if the shapes differ.
///
/// ```cpp
/// assert(cb::dot(x, y) == 3 * n);
/// ```
inline constexpr detail::front_door<detail::dot_call> dot;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
