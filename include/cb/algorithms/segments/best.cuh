// `best` is `merge_path` for offsets and `lookback` for keys, or else host threads.
#pragma once

#include <cb/algorithms/segments/by_key.cuh>
#include <cb/algorithms/segments/host.cuh>
#include <cb/algorithms/segments/merge_path.cuh>
#include <cb/algorithms/segments/naive.cuh>
#include <cb/algorithms/segments/rows/host.cuh>
#include <cb/algorithms/segments/rows/merge_path.cuh>
#include <cb/algorithms/segments/rows/naive.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Runs `Tag`, or `naive` if the types are too large for its tiles, or there is no scratch and x
/// is short enough for one thread.
template <class Algorithm, class Tag, bool Fits, class... Rest>
void in_tiles_if_possible(const context& ctx, const auto& first, const auto& second,
                          const Rest&... rest) {
  if constexpr (Fits) {
    const auto in_tiles = [&] { detail::run_as<Algorithm, Tag>(ctx, first, second, rest...); };
    if (detail::had_scratch(in_tiles, first.extent(0) <= longest_serial_line)) return;
  }
  if constexpr (std::same_as<Tag, tag::merge_path>) detail::check_offsets(ctx, second);
  detail::run_as<Algorithm, tag::naive>(ctx, first, second, rest...);
}

template <class X>
inline constexpr bool fits_tile = sizeof(value_t<X>) <= 512;

}  // namespace detail

template <>
struct rung<algorithm::reduce_segments, detail::best_on_gpu> {
  static constexpr bool checks_offsets = true;

  template <class X>
  static void run(const context& ctx, const X& x, const auto&... rest) {
    detail::in_tiles_if_possible<algorithm::reduce_segments, tag::merge_path, detail::fits_tile<X>>(
        ctx, x, rest...);
  }
};

template <>
struct rung<algorithm::scan_segments, detail::best_on_gpu> {
  static constexpr bool checks_offsets = true;

  template <class X>
  static void run(const context& ctx, const X& x, const auto&... rest) {
    detail::in_tiles_if_possible<algorithm::scan_segments, tag::merge_path, detail::fits_tile<X>>(
        ctx, x, rest...);
  }
};

template <class Algorithm>
  requires std::same_as<Algorithm, algorithm::reduce_row_segments> ||
           std::same_as<Algorithm, algorithm::scan_row_segments>
struct rung<Algorithm, detail::best_on_gpu> {
  static constexpr bool checks_offsets = true;

  static void run(const context& ctx, const auto&... arguments) {
    detail::in_tiles_if_possible<Algorithm, tag::merge_path, true>(ctx, arguments...);
  }
};

template <>
struct rung<algorithm::reduce_by_key, detail::best_on_gpu> {
  template <class Keys, class X>
  static void run(const context& ctx, const Keys& keys, const X& x, const auto&... rest) {
    constexpr bool fits = detail::fits_tile<X> && sizeof(detail::value_t<Keys>) <= 96;
    detail::in_tiles_if_possible<algorithm::reduce_by_key, tag::lookback, fits>(ctx, keys, x,
                                                                                rest...);
  }
};

template <>
struct rung<algorithm::reduce_segments, detail::best_on_cpu> {
  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Offsets& offsets, const Reducer& reducer,
                  const Results& results) {
    detail::for_each_segment_on_host(x, offsets, [&](index_t s, const auto& segment) {
      results.store(s, detail::total_on_host(ctx, segment, reducer));
    });
  }
};

template <>
struct rung<algorithm::scan_segments, detail::best_on_cpu> {
  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& /*ctx*/, const X& x, const Offsets& offsets,
                  const Reducer& reducer, const Results& results) {
    detail::for_each_segment_on_host(x, offsets, [&](index_t /*s*/, const auto& segment) {
      detail::scan_on_host<Results::exclusive>(
          segment, reducer,
          [&](index_t i, const auto& total) { results.store(segment.first + i, total); },
          /*prefetch=*/[](index_t /*i*/) {});
    });
  }
};

template <>
struct rung<algorithm::reduce_row_segments, detail::best_on_cpu> {
  static void run(const context& /*ctx*/, const auto&... arguments) {
    detail::reduce_row_segments_on_host(arguments...);
  }
};

template <>
struct rung<algorithm::scan_row_segments, detail::best_on_cpu> {
  template <class Reducer>
  static void run(const context& /*ctx*/, const auto& x, const auto& offsets,
                  const Reducer& /*reducer*/, const auto& results) {
    detail::scan_row_segments_on_host<Reducer>(x, offsets, results);
  }
};

template <>
struct rung<algorithm::reduce_by_key, detail::best_on_cpu> {
  static void run(const context& ctx, const auto&... arguments) {
    detail::reduce_by_key_on_host(ctx, arguments...);
  }
};

}  // namespace cb
