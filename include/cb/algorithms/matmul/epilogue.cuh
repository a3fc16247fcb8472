// What happens to an element of a product between its accumulator and memory.
#pragma once

#include <cb/algorithms/matmul/folded.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/core/operand/plan.cuh>

namespace cb {
namespace detail {

struct no_epilogue {
  static constexpr bool never_shrinks = true;
  template <class Sum>
  CB_HOST_DEVICE Sum operator()(const Sum& sum, index_t /*batch*/, index_t /*i*/,
                                index_t /*j*/) const {
    return sum;
  }
};

template <class F>
struct user_epilogue {
  F f;
};

/// `index_t`, once for each number of a pack. nvcc loses the pack in a plain alias.
template <int N>
using as_index = std::enable_if_t<(N >= 0), index_t>;

template <class F, class... Args>
concept takes = requires(F& f, const Args&... args) { f(args...); };

/// Which operand of a product is a vector, if either is.
enum class vector_side : std::uint8_t { neither, left, right };

/// A user's functor, which takes an index for each of the call's batch axes, and then i and j. It
/// may leave out the one that is always 0 in a product with a vector.
template <class Stored, int BatchAxes, vector_side Vector, class F>
class indexed_epilogue {
 public:
  indexed_epilogue(const F& f, const coords<BatchAxes + 2>& shape)
      : f_(f), place_(batches_of(shape)) {}

  template <class Sum>
  CB_HOST_DEVICE Stored operator()(const Sum& sum, index_t batch, index_t i, index_t j) const {
    return call(sum, place_(batch), i, j, std::make_integer_sequence<int, BatchAxes>{});
  }

 private:
  static constexpr int axes = greater(BatchAxes, 1);

  static coords<axes> batches_of(const coords<BatchAxes + 2>& shape) {
    coords<axes> batches{};
    std::copy_n(shape.values, BatchAxes, batches.values);
    return batches;
  }

  template <class Sum, int... Axis>
  CB_HOST_DEVICE Stored call(const Sum& sum, [[maybe_unused]] const coords<axes>& batch, index_t i,
                             index_t j, std::integer_sequence<int, Axis...> /*all*/) const {
    if constexpr (Vector == vector_side::neither ||
                  takes<F, Sum, as_index<Axis>..., index_t, index_t>) {
      return detail::convert<Stored>(detail::call_functor(f_, sum, batch[Axis]..., i, j));
    } else {
      return detail::convert<Stored>(
          detail::call_functor(f_, sum, batch[Axis]..., Vector == vector_side::left ? j : i));
    }
  }

  F f_;
  unravel<axes> place_;
};

template <class F, class Sum, int... Index>
result_t<F, Sum, as_index<Index>...> result_with(std::integer_sequence<int, Index...> indices);

/// What a user's functor returns, in a product of that rank.
template <class F, class Sum, int Rank>
using epilogue_result_t =
    decltype(detail::result_with<known_result_t<F>, Sum>(std::make_integer_sequence<int, Rank>{}));

/// For the transpose of a product.
template <class Epilogue>
struct transposed_epilogue {
  Epilogue epilogue;

  template <class Sum>
  CB_HOST_DEVICE auto operator()(const Sum& sum, index_t batch, index_t i, index_t j) const {
    return epilogue(sum, batch, j, i);
  }
};

/// `alpha * sum + beta * c`, where a zero `beta` hides even a NaN.
template <class Alpha, class Beta, class C>
struct scaled_epilogue {
  static constexpr bool never_shrinks = integer<Alpha> && integer<Beta>;
  Alpha alpha;
  Beta beta;
  bool reads_c;
  C c;

  template <class Sum>
  CB_HOST_DEVICE auto operator()(const Sum& sum, index_t batch, index_t i, index_t j) const {
    const auto scaled = multiplies{}(alpha, sum);
    const auto with_c = [&] {
      return plus{}(scaled,
                    multiplies{}(beta, detail::convert<single_t<value_t<C>>>(c(batch, i, j))));
    };
    return reads_c ? with_c() : detail::convert<decltype(with_c())>(scaled);
  }
};

template <class Alpha, class Beta, class C>
scaled_epilogue(Alpha, Beta, bool, C) -> scaled_epilogue<Alpha, Beta, C>;

/// A complex number can be multiplied only by its own kind of real. An integer has more digits than
/// a `float`.
template <class Element, class Weight>
auto as_weight_of(const Weight& weight) {
  if constexpr (standard_complex<Element> && number<Weight>) {
    return detail::convert<typename Element::value_type>(weight);
  } else if constexpr (integer<Element> && std::same_as<single_t<Weight>, float>) {
    return detail::convert<double>(weight);
  } else {
    return weight;
  }
}

/// The output of a product, of rank 3, with its epilogue. That gets an `Accumulator`, even from a
/// kernel whose sums are short enough for a narrower type. The call's operands had so many batch
/// axes: see `folded.cuh`.
template <class Accumulator, class C, class Epilogue, int BatchAxes = 1>
struct product_output {
  using accumulator = Accumulator;
  using stored = value_t<C>;
  static constexpr int batch_axes = BatchAxes;
  static constexpr bool reduces_rows = false;
  static constexpr bool is_mere_conversion =
      std::same_as<Epilogue, no_epilogue> && real_or_complex<stored>;

  C c;
  Epilogue epilogue;
  coords<3> origin{};  // of `c` within the caller's output, when the product is done in pieces

  CB_HOST_DEVICE index_t batches() const { return c.extent(0); }
  CB_HOST_DEVICE index_t m() const { return c.extent(1); }
  CB_HOST_DEVICE index_t n() const { return c.extent(2); }

  product_output piece(const coords<3>& first, const coords<3>& shape) const {
    window<3> w = whole(shape);
    std::ranges::copy(first.values, w.origin.values);
    return {
        c.through(w), epilogue, {origin[0] + first[0], origin[1] + first[1], origin[2] + first[2]}};
  }

  template <class Other>
  product_output<Other, C, Epilogue, BatchAxes> with_accumulator() const {
    return {c, epilogue, origin};
  }

  auto transposed() const {
    const coords<3> corner{origin[0], origin[2], origin[1]};
    if constexpr (std::same_as<Epilogue, no_epilogue>) {
      return product_output{cb::transposed(c), {}, corner};
    } else {
      return product_output<Accumulator, C, transposed_epilogue<Epilogue>, BatchAxes>{
          cb::transposed(c), {epilogue}, corner};
    }
  }

  CB_HOST_DEVICE stored finish(const Accumulator& sum, index_t batch, index_t i, index_t j) const {
    return detail::convert<stored>(epilogue(sum, origin[0] + batch, origin[1] + i, origin[2] + j));
  }

  /// For N neighbours along a row.
  template <class Sum, int N>
  CB_HOST_DEVICE register_array<stored, N> finish(const register_array<Sum, N>& sums, index_t batch,
                                                  index_t i, index_t j) const {
    return detail::make_array<stored, N>([&](int e) { return finish(sums[e], batch, i, j + e); });
  }

  CB_HOST_DEVICE void store(const Accumulator& sum, index_t batch, index_t i, index_t j) const {
    c.store(coords<3>{batch, i, j}, finish(sum, batch, i, j));
  }

  /// `c` must be `vectorizable<N>`, and have all N elements.
  template <class Sum, int N>
  CB_HOST_DEVICE void store_whole(const register_array<Sum, N>& sums, index_t batch, index_t i,
                                  index_t j) const {
    c.store(coords<3>{batch, i, j}, finish(sums, batch, i, j));
  }
};

}  // namespace detail

/// Makes a product use `f(sum, i, j)` in place of the sum. An index for each batch axis comes
/// before i. `f` runs once for each element, and may read `c(i, j)`.
///
/// ```cpp
/// const auto plus_j = [] __device__(float sum, cb::index_t, cb::index_t j) { return sum + j; };
/// cb::matmul(cb::view(a, m, k), cb::view(b, k, n), cb::view(c, m, n), cb::epilogue(plus_j));
/// assert(c[1] == 2 * k + 1);
/// ```
template <class F>
constexpr detail::user_epilogue<F> epilogue(F f) {
  detail::check_lambdas<F>();
  return {f};
}

}  // namespace cb
