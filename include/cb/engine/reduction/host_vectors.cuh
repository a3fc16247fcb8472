// The common reducers on a run of built-in numbers, in vector instructions. Each groups its
// elements in the same way for every instruction set.
#pragma once

#include <cb/functor/log_sum_exp.cuh>
#include <cb/simt/host_runs.cuh>

#include <algorithm>
#include <bit>
#include <functional>

namespace cb::detail {

/// A compiler may not regroup a sum of reals, so this spells its lanes out.
template <class Unit, std::floating_point T>
T sum_of_run(const T* x, int count) {
  constexpr int lanes = 128 / sizeof(T), width = Unit::bytes / sizeof(T), vectors = lanes / width;
  constexpr int fewest = 16 / sizeof(T);
  // To add -0 changes nothing, not even a zero's sign.
  auto narrow = -host_vector<T, 16>{};
  int i = 0;
  if (count >= lanes) {
    host_vector<T, Unit::bytes> sums[vectors], next;
    CB_HOST_UNROLL(8)
    for (int v = 0; v < vectors; ++v) detail::load_vector(sums[v], x + v * width);
    for (i = lanes; i + lanes <= count; i += lanes) {
      CB_HOST_UNROLL(8)
      for (int v = 0; v < vectors; ++v) {
        detail::load_vector(next, x + i + v * width);
        sums[v] += next;
      }
    }
    // The upper half folds onto the lower, again and again.
    decltype(narrow) parts[lanes / fewest];
    std::memcpy(parts, sums, sizeof(parts));
    CB_HOST_UNROLL(8)
    for (unsigned p = lanes / fewest - 1; p > 0; --p) parts[p - std::bit_floor(p)] += parts[p];
    narrow = parts[0];
  }
  for (decltype(narrow) next; i + fewest <= count; i += fewest) {
    detail::load_vector(next, x + i);
    narrow += next;
  }
  T total = narrow[0] + narrow[1];
  if constexpr (fewest == 4) total += narrow[2] + narrow[3];
  for (; i < count; ++i) total += x[i];
  return total;
}

template <bool Greatest, std::integral T>
T extreme_of_run(const T* x, int count) {
  return detail::fold_lanes(
      count, x[0], [&](int i) { return x[i]; },
      [](T a, T b) { return (Greatest ? a < b : b < a) ? b : a; });
}

/// With a negative real's other bits flipped, integers have the order of reals, and NaN lies beyond
/// one infinity or the other. To flip again gives the real back.
template <bool Greatest, std::floating_point T>
T extreme_of_run(const T* x, int count) {
  using key = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  const auto flipped = [](key bits) {
    return bits ^ (bits >> (8 * sizeof(T) - 1) & std::numeric_limits<key>::max());
  };
  key least = flipped(std::bit_cast<key>(x[0])), most = least;
  const auto see = [&](int i) {
    const key next = flipped(std::bit_cast<key>(x[i]));
    least = next < least ? next : least;
    most = next > most ? next : most;
  };
  const int whole = count & -16;
  CB_HOST_UNROLL(4)
  for (int i = 0; i < whole; ++i) see(i);
  if (whole == 0) {
    for (int i = 0; i < count; ++i) see(i);
  } else {
    for (int i = 0; i < 16; ++i) see(count - 16 + i);  // some for the second time
  }
  const auto wanted = std::bit_cast<T>(flipped(Greatest ? most : least)),
             other = std::bit_cast<T>(flipped(Greatest ? least : most));
  return detail::is_nan(other) ? other : wanted;
}

/// The place of the first element that is `wanted`, or NaN if that is. There must be one.
template <class T>
int place_in_run(const T* x, int count, T wanted) {
  if (detail::is_nan(wanted)) return static_cast<int>(std::find_if(x, x + count, is_nan<T>) - x);
  constexpr int block = 64;
  int i = 0;
  while (i + block < count &&
         detail::fold_lanes(
             block, 0, [&](int e) { return x[i + e] == wanted ? 1 : 0; }, std::bit_or{}) == 0)
    i += block;
  return static_cast<int>(std::find(x + i, x + count, wanted) - x);
}

template <class Reducer, class Op>
concept reduces_by = std::derived_from<Reducer, operator_reducer<Op>>;

template <class Reducer, class T>
concept reduces_by_vectors =
    std::is_arithmetic_v<T> && sizeof(T) <= 8 &&
    (plain_sum<Reducer> || reduces_by<Reducer, minimum> || reduces_by<Reducer, maximum> ||
     requires { typename Reducer::extreme_type; } ||
     (std::derived_from<Reducer, log_sum_exp_reducer> && std::floating_point<T>));

/// Of at most `host_run` elements, the first of which has index `first`. For an extreme's position,
/// that index stands for the whole run.
template <class Reducer, class T>
  requires reduces_by_vectors<Reducer, T>
reducer_state_t<Reducer, T> reduce_by_vectors(const T* x, int count, index_t first) {
  using state = reducer_state_t<Reducer, T>;
  return detail::with_vector_unit([=]<class Unit>(Unit /*unit*/) -> state {
    if constexpr (plain_sum<Reducer> && std::floating_point<T>) {
      return detail::sum_of_run<Unit>(x, count);
    } else if constexpr (plain_sum<Reducer>) {
      using total = std::conditional_t<sizeof(T) <= 2, int, state>;  // a run can't overflow it
      return detail::fold_lanes(count, total{0}, [&](int i) { return total{x[i]}; }, plus{});
    } else if constexpr (std::same_as<state, T>) {
      return detail::extreme_of_run<reduces_by<Reducer, maximum>>(x, count);
    } else if constexpr (std::same_as<state, indexed<T>>) {
      return {detail::extreme_of_run<std::same_as<typename Reducer::extreme_type, extreme<true>>>(
                  x, count),
              first};
    } else {
      state run{detail::extreme_of_run<true>(x, count), 0};
      T terms[host_run];
      detail::cover_lanes(
          count, [&, shift = run.shift()](int i) { terms[i] = detail::quick_exp(x[i] - shift); });
      run.sum = detail::sum_of_run<Unit>(terms, count);
      return run;
    }
  });
}

}  // namespace cb::detail
