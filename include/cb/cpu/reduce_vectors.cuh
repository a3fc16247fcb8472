// The common reducers on a run of built-in numbers, in vector instructions.
#pragma once

#include <cb/core/functor/log_sum_exp.cuh>
#include <cb/cpu/runs.cuh>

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
T sum_of_run(const run_of<T> run) {
  const T* const x = run.values;
  const int count = run.count;
  constexpr int lanes = 16 / sizeof(T), block = 16 * lanes;
  short_vector<T> of_block[host_run / block];
  for (int b = 0; b < count / block; ++b) {
    CB_HOST_UNROLL(4)
    for (int e = 0; e < block; e += host_block) run.ahead.reached(x + b * block + e);
    of_block[b] = detail::subtrees<Unit, 16>(x + b * block);
  }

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

/// For integers, whose order is free.
template <class T, class Total, class Combine>
Total fold_run(const run_of<T>& run, Total total, const Combine& combine) {
  constexpr int piece = 1024 / sizeof(T);
  for (int first = 0; first < run.count; first += piece) {
    const T* const x = run.values + first;
    const int count = lesser(run.count - first, piece);
    for (int e = 0; e < count; e += host_block) run.ahead.reached(x + e);
    total = detail::fold_lanes(count, total, [&](int i) { return Total{x[i]}; }, combine);
  }
  return total;
}

template <bool Greatest, class Unit, std::integral T>
T extreme_of_run(const run_of<T> run) {
  return detail::fold_run(run, run.values[0],
                          [](T a, T b) { return (Greatest ? a < b : b < a) ? b : a; });
}

/// With a negative real's other bits flipped, integers have the order of reals, and NaN lies beyond
/// one infinity or the other. To flip again gives the real back.
template <bool Greatest, class Unit, std::floating_point T>
T extreme_of_run(const run_of<T> run) {
  using key = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  const auto flip = [](auto& bits) {
    bits ^= bits >> (8 * sizeof(T) - 1) & std::numeric_limits<key>::max();
  };
  const auto widen = [](auto& least, auto& most, const auto& low, const auto& high) {
    least = low < least ? low : least;
    most = high > most ? high : most;
  };
  const auto see = [&](auto& least, auto& most, int i) {
    std::decay_t<decltype(least)> next;
    detail::load_vector(next, run.values + i);
    flip(next);
    widen(least, most, next, next);
  };
  key least = std::numeric_limits<key>::max(), most = std::numeric_limits<key>::min();
  constexpr int lanes = Unit::bytes / sizeof(T);
  if (run.count >= host_block) {
    using keys = host_vector<key, Unit::bytes>;
    keys low = keys{} + least, high = keys{} + most;
    detail::cover_with_blocks(run.count, [&](int first) {
      run.ahead.reached(run.values + first);
      CB_HOST_UNROLL(8)
      for (int e = 0; e < host_block; e += lanes) see(low, high, first + e);
    });
    for (int lane = 0; lane < lanes; ++lane) widen(least, most, key{low[lane]}, key{high[lane]});
  } else {
    for (int i = 0; i < run.count; ++i) see(least, most, i);
  }
  flip(least), flip(most);
  const auto wanted = std::bit_cast<T>(Greatest ? most : least),
             other = std::bit_cast<T>(Greatest ? least : most);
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

template <class Unit, class T>
auto sum_of_exponentials(const run_of<T>& run, T shift) {
  T terms[host_run];
  const auto find_term = [&, x = run.values](int i) { terms[i] = detail::quick_exp(x[i] - shift); };
  if (run.count < host_block) {
    for (int i = 0; i < run.count; ++i) find_term(i);
  } else {
    detail::cover_with_blocks(run.count, [&](int first) {
      run.ahead.reached(run.values + first);
      detail::for_each_lane(host_block, [&](int e) { find_term(first + e); });
    });
  }
  return detail::sum_of_run<Unit>(run_of<T>{terms, run.count});
}

/// Of at most `host_run` elements, the first of which has index `first`. For an extreme's position,
/// that index stands for the whole run.
template <class Reducer, class T>
  requires reduces_by_vectors<Reducer, T>
reducer_state_t<Reducer, T> reduce_by_vectors(const run_of<T> run, index_t first) {
  using state = reducer_state_t<Reducer, T>;
  return detail::with_vector_unit([=]<class Unit>(Unit /*unit*/) -> state {
    if constexpr (plain_sum<Reducer> && std::floating_point<T>) {
      return detail::sum_of_run<Unit>(run);
    } else if constexpr (plain_sum<Reducer>) {
      using total = std::conditional_t<sizeof(T) <= 2, int, state>;  // a run can't overflow it
      return detail::fold_run(run, total{0}, plus{});
    } else if constexpr (std::same_as<state, T>) {
      return detail::extreme_of_run<reduces_by<Reducer, maximum>, Unit>(run);
    } else if constexpr (std::same_as<state, indexed<T>>) {
      constexpr bool greatest = std::same_as<typename Reducer::extreme_type, extreme<true>>;
      return {detail::extreme_of_run<greatest, Unit>(run), first};
    } else {
      // Only the second pass fetches ahead: it is the slower, and hides more of the wait.
      state total{detail::extreme_of_run<true, Unit>(run_of<T>{run.values, run.count}), 0};
      total.sum = detail::sum_of_exponentials<Unit>(run, total.shift());
      return total;
    }
  });
}

}  // namespace cb::detail
