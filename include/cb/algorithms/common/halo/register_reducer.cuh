// A reducer for the few neighbours that share a register, each of which is in a window of its own.
#pragma once

#include <cb/tile/packed.cuh>
#include <cb/tile/thread.cuh>

namespace cb::detail {

template <class Reducer, class T, int Width>
struct register_reducer {
  using each = reducer_state_t<Reducer, T>;
  using state = register_array<each, Width>;
  static constexpr index_t most_taps = longest_serial_sum;

  Reducer reducer;

  __device__ state lift(const register_vector<T, Width>& values, int tap) const {
    return detail::make_array<each, Width>([&](int e) { return reducer.lift(values[e], tap); });
  }
  __device__ state combine(const state& a, const state& b) const {
    return detail::make_array<each, Width>([&](int e) { return reducer.combine(a[e], b[e]); });
  }
  __device__ auto finish(const state& total, int e) const { return reducer.finish(total[e]); }
};

/// One instruction compares both halves of a register. Bytes take two registers, so that each is
/// the upper byte of some half.
template <finds_extreme Reducer, class T, int Width>
  requires has_packed_extremes<T, Width>
struct register_reducer<Reducer, T, Width> {
  using half =
      std::conditional_t<sizeof(T) == 2, T,
                         std::conditional_t<std::is_signed_v<T>, std::int16_t, std::uint16_t>>;
  using state = register_array<std::uint32_t, 2 / sizeof(T)>;
  static constexpr index_t most_taps = longest_serial_sum;

  Reducer reducer;

  __device__ static state lift(const register_vector<T, Width>& values, int /*tap*/) {
    return detail::make_array<std::uint32_t, state::size>(
        [&](int r) { return values.parts[0] << 8 * r; });
  }
  __device__ static state combine(const state& a, const state& b) {
    return detail::make_array<std::uint32_t, state::size>([&](int r) {
      return detail::extremes_of_halves<finds_greatest<Reducer>, half>(a[r], b[r]);
    });
  }
  __device__ auto finish(const state& total, int e) const {
    const int r = sizeof(T) == 1 && e % 2 == 0 ? 1 : 0;
    return reducer.finish(register_vector<T, Width>{{total[r]}}[e + r]);
  }
};

/// A lone narrow integer is widened once, or the compiler would do so for each comparison.
template <finds_extreme Reducer, std::integral T>
  requires(sizeof(T) < sizeof(int))
struct register_reducer<Reducer, T, 1> {
  using state = int;
  static constexpr index_t most_taps = longest_serial_sum;

  Reducer reducer;

  __device__ static state lift(const register_vector<T, 1>& values, int /*tap*/) {
    return detail::opaque<int>(values[0]);
  }
  __device__ static state combine(state a, state b) {
    return finds_greatest<Reducer> ? greater(a, b) : lesser(a, b);
  }
  __device__ auto finish(state total, int /*e*/) const {
    return reducer.finish(static_cast<T>(total));
  }
};

/// Bytes add up two to a register, for as long as neither sum can overflow its half.
template <plain_sum Reducer>
struct register_reducer<Reducer, std::uint8_t, 4> {
  using state = register_array<std::uint32_t, 2>;
  static constexpr index_t most_taps = UINT16_MAX / UINT8_MAX;

  Reducer reducer;

  __device__ static state lift(const register_vector<std::uint8_t, 4>& values, int /*tap*/) {
    return detail::make_array<std::uint32_t, 2>(
        [&](int r) { return values.parts[0] >> 8 * r & 0x00ff00ffU; });
  }
  __device__ static state combine(const state& a, const state& b) {
    return detail::make_array<std::uint32_t, 2>([&](int r) { return a[r] + b[r]; });
  }
  __device__ auto finish(const state& total, int e) const {
    return reducer.finish(std::uint64_t{total[e % 2] >> 16 * (e / 2) & UINT16_MAX});
  }
};

}  // namespace cb::detail
