// Stable sorts: along an axis, by key, and of segments. Each call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/sort/best.cuh>
#include <cb/algorithms/sort/bitonic.cuh>
#include <cb/algorithms/sort/by_key.cuh>
#include <cb/algorithms/sort/merge_path.cuh>
#include <cb/algorithms/sort/split.cuh>
#include <cb/core/operand/index_limit.cuh>
#include <cb/core/operand/interior.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

namespace CB_LOCAL cb {

/// The strategies of `sort`, `sort_by_key`, `sort_segments`, `unique` and `group_by`, for
/// `for_each_strategy`.
inline constexpr std::tuple sort_strategies{via::bitonic, via::merge_path, via::split, via::best};

namespace detail {

/// The two outputs as one. The values may replace x.
template <class X, class Values, class Indices>
auto sorted_outputs(const char* call, const X& x, Values& given_values, Indices& given_indices) {
  const auto values = detail::as_output(given_values, x.shape());
  const auto indices = detail::as_output(given_indices, x.shape());
  static_assert(!is_discard<Values> || !is_discard<Indices>,
                "cb: a sort's values and indices can't both be discard");
  static_assert(decltype(values)::rank == X::rank && decltype(indices)::rank == X::rank,
                "cb: a sort's outputs must have the rank of x");
  require(values.shape() == x.shape(), call, "x is ", x.shape(), " but values is ", values.shape());
  require(indices.shape() == x.shape(), call, "x is ", x.shape(), " but indices is ",
          indices.shape());
  detail::check_overlap(call, in_place::allowed, values, x);
  detail::check_overlap(call, in_place::forbidden, indices, x, values);
  return cb::zip(values, indices);
}

struct sort_call {
  CB_USAGE(
      "cb::sort: write sort([via,] x, axis, values, indices [, order]), where either output may be "
      "cb::discard, and order is cb::descending or a comparator")

  template <operand_like X, output_like Values, output_like Indices, class... Order>
    requires optional_order<element_t<X>, element_t<X>, Order...>
  static void run(const strategy_like auto& via, X& input, const std::integral auto& which,
                  Values& values, Indices& indices, const Order&... order) {
    const char* const call = "sort";
    const auto x = detail::as_input(input);
    const int axis = checked_axis(call, which, x.rank);
    const auto out = detail::sorted_outputs(call, x, values, indices);
    detail::require_room_for_indices<indexed<element_t<X>>>(call, out, x.extent(axis));
    detail::perform(via, call, [&](const context& ctx) {
      if (x.size() == 0) return;
      if (!is_discard<Indices>) require_short_indices(ctx, x.extent(axis));
      const auto ordering = detail::order_from(order...);
      const auto sort_rows = [&]<class Sorted>(const auto& rows, const Sorted& sorted) {
        auto lines = detail::checked(ctx, rows);
        detail::run_rung<algorithm::sort>(
            via, ctx, rows_to_sort<decltype(lines), Sorted>{{lines, sorted}}, ordering);
      };
      detail::apart_from_borders<1>(sort_rows, detail::as_rows(x, axis),
                                    detail::as_rows(out, axis));
    });
  }
};

struct sort_by_key_call {
  CB_USAGE(
      "cb::sort_by_key: write sort_by_key([via,] keys, x, keys_out, out [, order]), where order is "
      "cb::descending or a comparator")

  template <operand_like Keys, operand_like X, output_like KeysOut, output_like Out, class... Order>
    requires optional_order<element_t<Keys>, element_t<Keys>, Order...>
  static void run(const strategy_like auto& via, Keys& given_keys, X& input, KeysOut& keys_output,
                  Out& output, const Order&... order) {
    const char* const call = "sort_by_key";
    const auto keys = detail::as_input(given_keys);
    const auto x = detail::as_input(input);
    const auto keys_out = detail::as_output(keys_output, keys.shape());
    const auto out = detail::as_output(output, x.shape());
    static_assert(keys.rank == 1 && keys_out.rank == 1 && out.rank == x.rank,
                  "cb::sort_by_key: keys and keys_out must have rank 1, and out that of x");
    require(x.extent(0) == keys.size(), call, "keys is ", keys.shape(), " but x is ", x.shape());
    require(keys_out.shape() == keys.shape(), call, "keys is ", keys.shape(), " but keys_out is ",
            keys_out.shape());
    require(out.shape() == x.shape(), call, "x is ", x.shape(), " but out is ", out.shape());
    detail::check_overlap(call, in_place::allowed, keys_out, keys, x);
    detail::check_overlap(call, in_place::allowed, out, keys, x);
    detail::check_overlap(call, in_place::forbidden, out, keys_out);
    detail::perform(via, call, [&](const context& ctx) {
      if (keys.size() > 0)
        detail::sort_pairs(via, ctx, keys, x, keys_out, out, detail::order_from(order...));
    });
  }
};

struct sort_segments_call {
  CB_USAGE(
      "cb::sort_segments: write sort_segments([via,] x, offsets, values, indices [, order]), where "
      "either output may be cb::discard, and order is cb::descending or a comparator")

  template <operand_like X, output_like Values, output_like Indices, class... Order>
    requires optional_order<element_t<X>, element_t<X>, Order...>
  static void run(const strategy_like auto& via, X& input, operand_like auto& given_offsets,
                  Values& values, Indices& indices, const Order&... order) {
    const char* const call = "sort_segments";
    const auto x = detail::as_input(input);
    static_assert(x.rank == 1,
                  "cb::sort_segments: segments are stretches of a row: x must have rank 1");
    const auto given = detail::as_offsets(call, given_offsets);
    auto out = detail::sorted_outputs(call, x, values, indices);
    detail::check_overlap(call, in_place::forbidden, out, given);
    constexpr index_t limit =
        is_discard<Indices> ? INT64_MAX
                            : lesser(largest_index<indexed<element_t<X>>, value_t<decltype(out)>>,
                                     largest_sort_index);
    detail::perform(via, call, [&](const context& ctx) {
      using offsets_t = bounded_offsets<decltype(detail::checked(ctx, given))>;
      const offsets_t offsets{detail::checked(ctx, given), x.size(), reporter(ctx)};
      auto elements = detail::checked(ctx, x);
      detail::check_offsets(ctx, offsets, limit);
      if (x.size() == 0 || offsets.segments() == 0) return;
      detail::run_rung<algorithm::sort>(
          via, ctx,
          segments_to_sort<decltype(elements), decltype(out), offsets_t>{{elements, out}, offsets},
          detail::order_from(order...));
    });
  }
};

}  // namespace detail

/// `sort([via,] x, axis, values, indices [, order])` stores each line in rising order, and where
/// along the axis each element was. Equal elements keep their order. NaN is the largest, and the
/// two zeros are equal. `order` is `cb::descending`, or a comparator that says whether its first
/// argument comes before its second. Either output may be `discard`, and `values` may be `x`.
/// \throws argument_error if the shapes differ, the indices' type is too small, or an output
/// overlaps `x` in another way.
///
/// ```cpp
/// thrust::device_vector<int> scores{5, 9, 1, 7}, places(4);
/// cb::sort(scores, 0, scores, places, cb::descending);
/// assert(scores[0] == 9 && places[0] == 1);
/// ```
inline constexpr detail::front_door<detail::sort_call> sort;

/// `sort_by_key([via,] keys, x, keys_out, out [, order])` sorts a row of keys as `sort` does. Each
/// takes with it its element of `x`, or its row, along the first axis. Either output may be its
/// input, or `discard`.
/// \throws argument_error if the shapes don't fit, or operands overlap in another way.
///
/// ```cpp
/// const thrust::device_vector<int> ages{40, 20, 30};
/// thrust::device_vector<float> heights{1.8F, 1.6F, 1.7F};
/// cb::sort_by_key(ages, heights, cb::discard, heights);
/// assert(heights[0] == 1.6F);
/// ```
inline constexpr detail::front_door<detail::sort_by_key_call> sort_by_key;

/// `sort_segments([via,] x, offsets, values, indices [, order])` sorts the row x from each
/// `offsets[s]` up to `offsets[s + 1]`, as `sort` does. Indices run within the segment. What lies
/// outside all segments is left alone.
/// \throws argument_error if `offsets` is empty, falls or lies outside x, or as `sort` does.
///
/// ```cpp
/// thrust::device_vector<int> lists{3, 1, 2, 9, 8};
/// const thrust::device_vector<int> offsets{0, 3, 5};
/// cb::sort_segments(lists, offsets, lists, cb::discard);
/// assert(lists[0] == 1 && lists[3] == 8);
/// ```
inline constexpr detail::front_door<detail::sort_segments_call> sort_segments;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
