// Scans: a reduction of each prefix. Each call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/reduce/named.cuh>
#include <cb/algorithms/scan/best.cuh>
#include <cb/algorithms/scan/blelloch.cuh>
#include <cb/algorithms/scan/hillis_steele.cuh>
#include <cb/algorithms/scan/vendor.cuh>
#include <cb/algorithms/scan/warp_shuffle.cuh>
#include <cb/algorithms/scan_axis/best.cuh>
#include <cb/core/operand/interior.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

namespace CB_LOCAL cb {

/// The strategies of `scan`, for `for_each_strategy`.
inline constexpr std::tuple scan_strategies{via::hillis_steele, via::blelloch, via::warp_shuffle,
                                            via::lookback,      via::thrust,   via::cub,
                                            via::best};
/// The strategies of `scan_axis`, for `for_each_strategy`.
inline constexpr std::tuple scan_axis_strategies{via::naive, via::lookback, via::best};

namespace detail {

/// The output as a node, once it is known to suit x.
template <class X>
auto scan_output(const char* call, const X& x, output_like auto& output) {
  const auto out = detail::as_output(output, x.shape());
  static_assert(out.rank == X::rank, "cb::scan: x and out must have the same rank");
  require(out.shape() == x.shape(), call, "x is ", x.shape(), " but out is ", out.shape());
  detail::check_overlap(call, in_place::allowed, out, x);
  return out;
}

template <class Algorithm, class X, class Out, class Scanner>
void run_scan(const strategy_like auto& via, const char* call, const X& x, const Out& out,
              index_t length, const Scanner& scanner) {
  detail::with_scan_results<value_t<X>>(
      scanner, out, [&]<class Reducer>(const Reducer& reducer, const auto& results) {
        detail::require_room_for_indices<reducer_result_t<Reducer, value_t<X>>>(call, out, length);
        detail::perform(via, call, [&](const context& ctx) {
          constexpr int scanned_axes = std::same_as<Algorithm, algorithm::scan> ? X::rank : 1;
          const auto scan_part = [&](const auto& from, const Out& to) {
            detail::run_rung<Algorithm>(via, ctx, detail::checked(ctx, from), reducer,
                                        results.stored_in(to));
          };
          if (x.size() > 0) detail::apart_from_borders<scanned_axes>(scan_part, x, out);
        });
      });
}

struct scan_call {
  CB_USAGE(
      "cb::scan: write scan([via,] x, out, reducer), with a reducer, such as cb::sum or "
      "cb::fold(init, op)")

  template <operand_like X, scanner_of<element_t<X>> Scanner>
  static void run(const strategy_like auto& via, X& input, output_like auto& output,
                  const Scanner& scanner) {
    const auto x = detail::as_input(input);
    const auto out = detail::scan_output("scan", x, output);
    const auto merged = detail::plan_row_major(x, out);
    detail::run_scan<algorithm::scan>(via, "scan", x.through(merged), out.through(merged), x.size(),
                                      scanner);
  }
};

struct scan_axis_call {
  CB_USAGE(
      "cb::scan_axis: write scan_axis([via,] x, axis, out, reducer), with a reducer, such as "
      "cb::sum or cb::fold(init, op)")

  template <operand_like X, scanner_of<element_t<X>> Scanner>
  static void run(const strategy_like auto& via, X& input, const std::integral auto& which,
                  output_like auto& output, const Scanner& scanner) {
    const char* const call = "scan_axis";
    const auto x = detail::as_input(input);
    const int axis = checked_axis(call, which, x.rank);
    const auto out = detail::scan_output(call, x, output);
    const auto lines = detail::as_lines(x, out, axis);
    detail::run_scan<algorithm::scan_axis>(via, call, x.through(lines), out.through(lines),
                                           x.extent(axis), scanner);
  }
};

}  // namespace detail

/// `scan([via,] x, out, reducer)` stores at each row-major position the reduction of the elements
/// up to it, itself included. `out` may be `x`. With `exclusive(reducer)`, an element is left out
/// of its own result.
/// \throws argument_error if the shapes differ, or if the output overlaps an input other than
/// element for element.
///
/// ```cpp
/// cb::scan(y, z, cb::sum);
/// assert(z[2] == 9);
/// ```
inline constexpr detail::front_door<detail::scan_call> scan;

/// `scan_axis([via,] x, axis, out, reducer)` scans each line along that axis by itself.
/// \throws argument_error if the axis is out of range, or as `scan` does.
///
/// ```cpp
/// cb::scan_axis(cb::view(y, 2, 4), 1, cb::view(z, 2, 4), cb::sum);
/// assert(z[3] == 12 && z[4] == 3);
/// ```
inline constexpr detail::front_door<detail::scan_axis_call> scan_axis;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
