// The common reducers on a run of built-in numbers, in vector instructions.
#pragma once

#include <cb/functor/log_sum_exp.cuh>
#include <cb/simt/host_runs.cuh>

#include <algorithm>
#include <bit>
#include <functional>

namespace cb::detail {

template <class T>
using short_vector = host_vector<T, 16>;

/// One level of the tree: the sums of neighbours, first in `left` and then in `right`.
template <class Vector>
Vector pair_up(const Vector& left, const Vector& right) {
  if constexpr (sizeof(left[0]) == 4) {
    return __builtin_shufflevector(left, right, 0, 2, 4, 6) +
           __builtin_shufflevector(left, right, 1, 3, 5, 7);
  } else {
    return __builtin_shufflevector(left, right, 0, 2) + __builtin_shufflevector(left, right, 1, 3);
  }
}

/// Of so many short vectors. Each lane has the sum of that many neighbours.
template <class Unit, int Vectors, class T>
short_vector<T> subtrees(const T* x) {
  constexpr int lanes = 16 / sizeof(T);
  short_vector<T> sums;
  if constexpr (Vectors == 1) {
    detail::load_vector(sums, x);
  } else if constexpr (Vectors == 8 && lanes == 4 && Unit::bytes >= 32) {
    // Shuffles are cheap only within each half of a longer vector, so the halves meet last.
    host_vector<T, 32> wide[4];
    CB_HOST_UNROLL(4)
    for (int v = 0; v < 4; ++v) detail::load_vector(wide[v], x + 8 * v);
    const auto pair_up_halves = [](auto& left, const auto& right) {
      left = __builtin_shufflevector(left, right, 0, 2, 8, 10, 4, 6, 12, 14) +
             __builtin_shufflevector(left, right, 1, 3, 9, 11, 5, 7, 13, 15);
    };
    pair_up_halves(wide[0], wide[1]);
    pair_up_halves(wide[2], wide[3]);
    pair_up_halves(wide[0], wide[2]);
    sums = __builtin_shufflevector(wide[0], wide[0], 0, 1, 2, 3) +
           __builtin_shufflevector(wide[0], wide[0], 4, 5, 6, 7);
  } else {
    sums = detail::pair_up(detail::subtrees<Unit, Vectors / 2>(x),
                           detail::subtrees<Unit, Vectors / 2>(x + Vectors / 2 * lanes));
  }
  return sums;
}

/// Grouped as `reduce/reproducible.cuh` does: a whole tree for each bit of `count`, added from the
/// right. The blocks are read first, and in order, which lets the processor fetch ahead.
template <class Unit, std::floating_point T>
T sum_of_run(const T* x, int count) {
  constexpr int lanes = 16 / sizeof(T), block = 16 * lanes;
  short_vector<T> of_block[host_run / block];
  for (int b = 0; b < count / block; ++b) of_block[b] = detail::subtrees<Unit, 16>(x + b * block);

  T total = -0.0;  // to add it changes nothing, not even a zero's sign
  const auto add = [&](const short_vector<T>& sums) {
    if constexpr (lanes == 4) {
      total += (sums[0] + sums[1]) + (sums[2] + sums[3]);
    } else {
      total += sums[0] + sums[1];
    }
  };
  const auto start_of = [&](int size) { return count & -2 * size; };
  if ((count & 1) != 0) total = x[count - 1];
  if (lanes == 4 && (count & 2) != 0) total += x[start_of(2)] + x[start_of(2) + 1];
  if ((count & lanes) != 0) add(detail::subtrees<Unit, 1>(x + start_of(lanes)));
  if ((count & 2 * lanes) != 0) add(detail::subtrees<Unit, 2>(x + start_of(2 * lanes)));
  if ((count & 4 * lanes) != 0) add(detail::subtrees<Unit, 4>(x + start_of(4 * lanes)));
  if ((count & 8 * lanes) != 0) add(detail::subtrees<Unit, 8>(x + start_of(8 * lanes)));
  for (int size = block; size <= count; size *= 2) {
    if ((count & size) == 0) continue;
    short_vector<T>* const level = of_block + start_of(size) / block;
    for (int pairs = size / block / 2; pairs > 0; pairs /= 2)
      for (int p = 0; p < pairs; ++p) level[p] = detail::pair_up(level[2 * p], level[2 * p + 1]);
    add(level[0]);
  }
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
