// Reductions and scans of an array's stretches, which may have any lengths. Each call takes an
// optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/common/reduction/optional_results.cuh>
#include <cb/algorithms/reduce/named.cuh>
#include <cb/algorithms/segments/best.cuh>
#include <cb/algorithms/segments/cub.cuh>
#include <cb/algorithms/segments/naive.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

namespace CB_LOCAL cb {

/// The strategies of `reduce_segments`, for `for_each_strategy`.
inline constexpr std::tuple reduce_segments_strategies{via::naive, via::merge_path, via::cub,
                                                       via::best};
/// The strategies of `scan_segments`, for `for_each_strategy`.
inline constexpr std::tuple scan_segments_strategies{via::naive, via::merge_path, via::best};
/// The strategies of `reduce_by_key`, for `for_each_strategy`.
inline constexpr std::tuple reduce_by_key_strategies{via::naive, via::lookback, via::cub,
                                                     via::best};

namespace detail {

/// Runs the rung if the call `has_work`. The offsets are checked either way: by a kernel of its
/// own, unless the rung does it in passing.
template <class Algorithm, index_t LargestIndex, strategy_like S, class X>
void run_on_segments(const S& via, const char* call, const X& x, const auto& given, bool has_work,
                     const auto& reducer, const auto& results) {
  constexpr bool in_passing =
      requires { requires rung<Algorithm, typename S::tag>::checks_offsets; };
  detail::perform(via, call, [&](const context& ctx) {
    using offsets_t = bounded_offsets<decltype(detail::checked(ctx, given))>;
    const offsets_t offsets{detail::checked(ctx, given), x.extent(0), reporter(ctx)};
    const auto is_used = detail::of_coordinates(in_some_segment<offsets_t>{offsets}, x.shape());
    if (has_work)
      detail::run_rung<Algorithm>(via, ctx, detail::checked(ctx, x, is_used), offsets, reducer,
                                  results);
    if (!in_passing || !has_work || x.extent(0) - 1 > LargestIndex)
      detail::check_offsets(ctx, offsets, LargestIndex);
  });
}

auto output_row(output_like auto& output, index_t size_if_discarded) {
  const auto out = detail::as_output(output, coords<1>{size_if_discarded});
  static_assert(out.rank == 1, "cb: the outputs of a call on runs must have rank 1");
  return out;
}

template <class X, int Rank>
auto output_of_segments(const X& /*x*/, output_like auto& output, const coords<Rank>& shape) {
  const auto out = detail::as_output(output, shape);
  static_assert(
      X::rank <= 2,
      "cb: segments are stretches of a row, or of a matrix's rows: x must have rank 1 or 2");
  static_assert(out.rank == X::rank, "cb: the output of segments must have the rank of x");
  return out;
}

struct reduce_segments_call {
  CB_USAGE(
      "cb::reduce_segments: write reduce_segments([via,] x, offsets, out, reducer), with a "
      "reducer, such as cb::sum or cb::fold(init, op)")

  template <operand_like X, output_like Out, reducer_like<element_t<X>> Reducer>
  static void run(const strategy_like auto& via, X& input, operand_like auto& given, Out& output,
                  const Reducer& reducer) {
    const char* const call = "reduce_segments";
    const auto x = detail::as_input(input);
    const auto offsets = detail::as_offsets(call, given);
    const index_t segments = offsets.size() - 1;
    auto out = detail::output_of_segments(x, output, x.shape().with(0, segments));
    require(out.extent(0) == segments, call, offsets.size(), " offsets make ", segments,
            " segments, but out is ", out.shape());
    require(out.shape() == x.shape().with(0, segments), call, "x is ", x.shape(), " but out is ",
            out.shape());
    detail::check_overlap(call, in_place::forbidden, out, x, offsets);
    using result = reducer_result_t<Reducer, element_t<X>>;
    detail::run_on_segments<std::conditional_t<node_t<X>::rank == 1, algorithm::reduce_segments,
                                               algorithm::reduce_row_segments>,
                            largest_index<result, value_t<decltype(out)>>>(
        via, call, x, offsets, out.size() > 0, reducer,
        optional_results<element_t<X>, Reducer, decltype(out)>(reducer, out));
  }
};

struct scan_segments_call {
  CB_USAGE(
      "cb::scan_segments: write scan_segments([via,] x, offsets, out, reducer), with a reducer, "
      "such as cb::sum or cb::fold(init, op)")

  template <operand_like X, scanner_of<element_t<X>> Scanner>
  static void run(const strategy_like auto& via, X& input, operand_like auto& given,
                  output_like auto& output, const Scanner& scanner) {
    const char* const call = "scan_segments";
    const auto x = detail::as_input(input);
    const auto offsets = detail::as_offsets(call, given);
    const auto out = detail::output_of_segments(x, output, x.shape());
    require(out.shape() == x.shape(), call, "x is ", x.shape(), " but out is ", out.shape());
    detail::check_overlap(call, in_place::allowed, out, x);
    detail::check_overlap(call, in_place::forbidden, out, offsets);
    detail::with_scan_results<element_t<X>>(
        scanner, out, [&]<class Reducer>(const Reducer& reducer, const auto& results) {
          using result = reducer_result_t<Reducer, element_t<X>>;
          detail::run_on_segments<std::conditional_t<node_t<X>::rank == 1, algorithm::scan_segments,
                                                     algorithm::scan_row_segments>,
                                  largest_index<result, value_t<decltype(out)>>>(
              via, call, x, offsets, x.size() > 0 && offsets.size() > 1, reducer, results);
        });
  }
};

/// There are some keys, and the operands are as `reduce_by_key` needs them.
template <class Keys, class X, class KeysOut, class Out, class Reducer>
void reduce_runs(const strategy_like auto& via, const context& ctx, const Keys& keys, const X& x,
                 const KeysOut& keys_out, const Out& out, const Reducer& reducer, index_t& runs) {
  const run_results<Keys, optional_results<value_t<X>, Reducer, Out>, KeysOut> results{
      {reducer, out}, flat(keys_out), &runs};
  detail::run_rung<algorithm::reduce_by_key>(via, ctx, detail::checked(ctx, keys),
                                             detail::checked(ctx, x), reducer, results);
  constexpr index_t limit = largest_index<reducer_result_t<Reducer, value_t<X>>, value_t<Out>>;
  if constexpr (limit < INT64_MAX) {
    if (x.size() - 1 > limit)
      detail::each_index(ctx, "check_runs", x.size() - 1 - limit,
                         run_checker<Keys>{keys, limit, reporter(ctx)});
  }
}

struct reduce_by_key_call {
  CB_USAGE(
      "cb::reduce_by_key: write reduce_by_key([via,] keys, x, keys_out, out, reducer), with a "
      "reducer, such as cb::sum or cb::fold(init, op)")

  template <operand_like X, reducer_like<element_t<X>> Reducer>
  static index_t run(const strategy_like auto& via, operand_like auto& given_keys, X& input,
                     output_like auto& keys_output, output_like auto& output,
                     const Reducer& reducer) {
    const char* const call = "reduce_by_key";
    const auto keys = detail::as_input(given_keys);
    const auto x = detail::as_input(input);
    static_assert(keys.rank == 1 && x.rank == 1, "cb::reduce_by_key: keys and x must have rank 1");
    require(keys.size() == x.size(), call, "keys is ", keys.shape(), " but x is ", x.shape());
    const auto keys_out = detail::output_row(keys_output, 0);
    const auto out = detail::output_row(output, 0);
    detail::check_overlap(call, in_place::forbidden, keys_out, keys, x);
    detail::check_overlap(call, in_place::forbidden, out, keys, x, keys_out);
    return detail::await_value<index_t>(
        via.make_context(call), [&](const context& ctx, index_t* runs) {
          *runs = 0;
          if (x.size() > 0) detail::reduce_runs(via, ctx, keys, x, keys_out, out, reducer, *runs);
        });
  }
};

}  // namespace detail

/// `reduce_segments([via,] x, offsets, out, reducer)` stores in `out[s]` the reduction of x from
/// `offsets[s]` up to `offsets[s + 1]`. An empty segment gives the reducer's `empty`, or NaN for
/// a mean or a variance, and is otherwise left alone. Indices run within the segment. x may be a
/// matrix, whose rows the offsets count: `out` then has a row for each segment. Offsets are
/// integers.
/// \throws argument_error unless `out` has a place for each segment, and overlaps no input;
/// also if the offsets fall, or lie outside x.
///
/// ```cpp
/// const thrust::device_vector<int> offsets{0, 3, n};
/// cb::reduce_segments(x, offsets, cb::view(z, 2), cb::sum);
/// assert(z[0] == 3 && z[1] == n - 3);
/// ```
inline constexpr detail::front_door<detail::reduce_segments_call> reduce_segments;

/// `scan_segments([via,] x, offsets, out, reducer)` scans each segment by itself, and in a matrix
/// each column of it. `out` may be `x`.
/// \throws argument_error if `offsets` is empty, falls or lies outside x, or as `scan` does.
///
/// ```cpp
/// const thrust::device_vector<int> offsets{0, 3, n};
/// cb::scan_segments(x, offsets, z, cb::sum);
/// assert(z[2] == 3 && z[3] == 1);
/// ```
inline constexpr detail::front_door<detail::scan_segments_call> scan_segments;

/// `reduce_by_key([via,] keys, x, keys_out, out, reducer)` stores the first key and the reduction
/// of each run of equal keys, as far as the outputs have room. It returns how many runs there are.
/// \throws argument_error if `keys` and `x` differ in size, or an output overlaps another operand.
///
/// ```cpp
/// assert(cb::reduce_by_key(cb::iota(n) / 5, x, cb::discard, z, cb::sum) == 2);
/// assert(z[0] == 5 && z[1] == n - 5);
/// ```
inline constexpr detail::front_door<detail::reduce_by_key_call> reduce_by_key;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
