// The k largest or smallest along an axis. The call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/top_k/best.cuh>
#include <cb/algorithms/top_k/naive.cuh>
#include <cb/core/operand/interior.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

#include <limits>

namespace cb {

/// The type of `smallest`.
struct smallest_t {};

/// Makes `top_k` keep the smallest.
inline constexpr smallest_t smallest;

}  // namespace cb

namespace CB_LOCAL cb {

/// The strategies of `top_k`, for `for_each_strategy`.
inline constexpr std::tuple top_k_strategies{via::naive, via::radix_select, via::threshold,
                                             via::best};

namespace detail {

struct top_k_call {
  CB_USAGE(
      "cb::top_k: write top_k([via,] x, axis, values, indices [, cb::smallest]); k is the outputs' "
      "extent on that axis")

  template <operand_like X, output_like Values, output_like Indices,
            std::same_as<smallest_t>... Smallest>
    requires(sizeof...(Smallest) <= 1)
  static void run(const strategy_like auto& via, X& input, const std::integral auto& which,
                  Values& values, Indices& indices, Smallest... /*if_given*/) {
    const char* const call = "top_k";
    static_assert(number<element_t<X>> && sizeof(element_t<X>) <= 8,
                  "cb::top_k: elements must be real numbers of up to 64 bits");
    static_assert(!is_discard<Values> || !is_discard<Indices>,
                  "cb::top_k: k comes from the outputs, so only one may be discard");
    const auto x = detail::as_input(input);
    const int axis = checked_axis(call, which, x.rank);
    const auto shape = detail::first_shape(values, indices);
    static_assert(std::same_as<decltype(shape)&, decltype(x.shape())>,
                  "cb::top_k: the outputs must have the rank of x");
    const auto places = detail::as_output(indices, shape);
    const index_t k = shape[axis], length = x.extent(axis);
    require(places.shape() == shape, call, "values is ", shape, " but indices is ", places.shape());
    require(shape == x.shape().with(axis, k), call, "x is ", x.shape(), " but the outputs are ",
            shape, ", and only axis ", axis, " may differ");
    require(k <= length, call, "k is ", k, ", but axis ", axis, " of ", x.shape(), " has only ",
            length);
    const auto out = cb::zip(values, places);
    detail::check_overlap(call, in_place::forbidden, out, x);

    detail::require_room_for_indices<indexed<element_t<X>>>(call, out, length);
    const ranking order{sizeof...(Smallest) > 0};
    detail::perform(via, call, [&](const context& ctx) {
      if (out.size() == 0) return;
      const auto select_in_rows = [&]<class Winners>(const auto& rows, const Winners& winners) {
        auto lines = detail::checked(ctx, rows);
        detail::run_rung<algorithm::top_k>(
            via, ctx, top_k_rows<decltype(lines), Winners>{lines, winners}, order);
      };
      detail::apart_from_borders<1>(select_in_rows, detail::as_rows(x, axis),
                                    detail::as_rows(out, axis));
    });
  }
};

}  // namespace detail

/// `top_k([via,] x, axis, values, indices [, cb::smallest])` stores the k largest of each line,
/// best first, where k is the outputs' extent on that axis. Ties go to the lower index, NaN is the
/// largest, and the two zeros are equal. Either output may be `discard`. Elements are real numbers
/// of up to 64 bits.
/// \throws argument_error if k is longer than the axis, the shapes don't fit, the indices' type is
/// too small, or an output overlaps `x`.
///
/// ```cpp
/// const thrust::device_vector<int> scores{5, 9, 1, 7};
/// thrust::device_vector<int> places(2);
/// cb::top_k(scores, 0, cb::discard, places, cb::smallest);
/// assert(places[0] == 2 && places[1] == 0);
/// ```
inline constexpr detail::front_door<detail::top_k_call> top_k;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
