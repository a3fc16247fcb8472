// The inner loops of a product on the host. As in `thread_tiled`, a patch of accumulators stays in
// registers while a strip of a and a strip of b go by. Here a patch's rows are vectors.
#pragma once

#include <cb/algorithms/common/product/arithmetic.cuh>
#include <cb/core/operand/register_array.cuh>
#include <cb/cpu/runs.cuh>
#include <cb/cpu/vector.cuh>

#include <functional>
#include <memory>
#include <span>

namespace cb::detail {

/// With two vectors in a row, 12 accumulators, those two and an element of a take 15 registers.
inline constexpr int patch_rows = 6;

/// A strip of a times a panel of b, added to `patch_rows` rows of sums.
template <class Math>
struct strip_product {
  const typename Math::left* a[patch_rows];
  index_t a_step;
  const typename Math::right* b;
  int width;  // of b's strips
  int columns, steps;
  typename Math::accumulator* sums;
  int pitch;
  bool is_first;  // then `sums` holds nothing yet
};

/// For any types and semiring.
template <class Math>
inline constexpr int scalar_patch_columns =
    lesser(4, items_within(16, sizeof(typename Math::accumulator)));

template <class Math>
void multiply_by_scalars(const Math& math, const strip_product<Math>& job) {
  constexpr int columns = scalar_patch_columns<Math>;
  for (int j = 0; j < job.columns; j += columns) {
    const auto* const b = job.b + j / job.width * job.width * job.steps + j % job.width;
    auto patch = detail::make_array<typename Math::accumulator, patch_rows * columns>(
        [&](int /*e*/) { return math.zero(); });
    for (int l = 0; l < job.steps; ++l) {
      // Unrolled, so that the compiler may still vectorise it.
      [&]<int... E>(std::integer_sequence<int, E...>) {
        (patch.set(E, math.step(patch[E], job.a[E / columns][l * job.a_step],
                                b[l * job.width + E % columns])),
         ...);
      }(std::make_integer_sequence<int, patch_rows * columns>{});
    }
    const auto totals = patch;  // a copy, so that the originals can stay in registers
    for (int e = 0; e < totals.size; ++e) {
      auto* const sum = job.sums + e / columns * job.pitch + j + e % columns;
      std::construct_at(sum, job.is_first ? totals[e] : math.semiring.add(*sum, totals[e]));
    }
  }
}

/// A semiring's operations on vectors, for those that have them.
template <class Semiring>
struct vector_semiring;

template <>
struct vector_semiring<plus_times> {
  static void add(auto& sum, const auto& term) { sum += term; }
  static void step(auto& sum, auto a, const auto& b) { sum += a * b; }
};

/// A vector's minimum drops a NaN term, so only panels that make none may take this way.
template <tropical_semiring Semiring>
struct vector_semiring<Semiring> {
  static void add(auto& sum, const auto& term) {
    if constexpr (Semiring::infinity_is_positive) {
      sum = term < sum ? term : sum;
    } else {
      sum = term > sum ? term : sum;
    }
  }
  static void step(auto& sum, auto a, const auto& b) { add(sum, a + b); }
};

template <class Math, class T = typename Math::accumulator>
concept has_vector_kernel =
    (std::same_as<decltype(Math::semiring), plus_times> ||
     tropical_semiring<decltype(Math::semiring)>) &&
    std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8) &&
    std::same_as<typename Math::left, T> && std::same_as<typename Math::right, T> &&
    (!std::unsigned_integral<T> || std::same_as<decltype(Math::semiring), plus_times>);

template <class Math>
concept may_drop_nan = has_vector_kernel<Math> && tropical_semiring<decltype(Math::semiring)> &&
                       std::floating_point<typename Math::accumulator>;

/// Whether a path's length could be NaN: an edge is, or is the opposite of "no edge".
template <class Math, class T>
bool may_make_nan(const Math& math, std::span<const T> edges) {
  const auto is_risky = [&](int i) {  // with no branch, so that it is vectorised
    return int{detail::is_nan(edges[i])} | int{edges[i] == -math.zero()};
  };
  return detail::with_vector_unit([&](auto) {
    return detail::fold_lanes(static_cast<int>(edges.size()), 0, is_risky, std::bit_or{}) != 0;
  });
}

template <class Unit>
inline constexpr int vectors_in_patch = Unit::registers / 8;

/// The patch of `Vectors` vectors in each row, from column j.
template <class Unit, int Vectors, class Math>
void multiply_patch(const Math& math, const strip_product<Math>& job, int j) {
  using T = typename Math::accumulator;
  using vector = host_vector<T, Unit::bytes>;
  using semiring = vector_semiring<decltype(Math::semiring)>;
  constexpr int lanes = Unit::bytes / sizeof(T), width = vectors_in_patch<Unit> * lanes;
  if constexpr (Vectors > 1) {
    if (job.columns - j <= (Vectors - 1) * lanes)
      return detail::multiply_patch<Unit, Vectors - 1>(math, job, j);
  }

  vector patch[patch_rows][Vectors];
  CB_HOST_UNROLL(24)
  for (int e = 0; e < patch_rows * Vectors; ++e)
    patch[e / Vectors][e % Vectors] = vector{} + math.zero();

  const T* b = job.b + j * job.steps;
  CB_HOST_UNROLL(4)
  for (index_t at = 0, end = job.steps * job.a_step; at != end; at += job.a_step, b += width) {
    vector of_b[Vectors];
    CB_HOST_UNROLL(4)
    for (int v = 0; v < Vectors; ++v) detail::load_vector(of_b[v], b + v * lanes);
    CB_HOST_UNROLL(24)
    for (int e = 0; e < patch_rows * Vectors; ++e)
      semiring::step(patch[e / Vectors][e % Vectors], job.a[e / Vectors][at], of_b[e % Vectors]);
  }

  CB_HOST_UNROLL(24)
  for (int e = 0; e < patch_rows * Vectors; ++e) {
    T* const place = job.sums + e / Vectors * job.pitch + j + e % Vectors * lanes;
    vector sum = patch[e / Vectors][e % Vectors];
    if (!job.is_first) {
      detail::load_vector(sum, place);
      semiring::add(sum, patch[e / Vectors][e % Vectors]);
    }
    detail::store_vector(place, sum);
  }
}

template <class Math>
void multiply_by_vectors(const Math& math, const strip_product<Math>& given) {
  detail::with_vector_unit([&]<class Unit>(Unit /*unit*/) {
    const strip_product<Math> job = given;  // a copy, which no store can change
    for (int j = 0; j < job.columns; j += job.width)
      detail::multiply_patch<Unit, vectors_in_patch<Unit>>(math, job, j);
  });
}

/// How wide the strips of b must be.
template <class Math>
int strip_width() {
  if constexpr (has_vector_kernel<Math>) {
    return detail::with_vector_unit([]<class Unit>(Unit /*unit*/) {
      return vectors_in_patch<Unit> * Unit::bytes / int{sizeof(typename Math::accumulator)};
    });
  } else {
    return scalar_patch_columns<Math>;
  }
}

}  // namespace cb::detail
