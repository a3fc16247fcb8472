// What happens to an element of a product between its accumulator and memory.
#pragma once

#include <cb/operand/output.cuh>
#include <cb/operand/plan.cuh>

namespace cb {
namespace detail {

struct no_epilogue {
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

/// A user's functor, which takes a batch index only if the call has batches.
template <class Stored, bool Batched, class F>
struct indexed_epilogue {
  F f;

  template <class Sum>
  CB_HOST_DEVICE Stored operator()(const Sum& sum, index_t batch, index_t i, index_t j) const {
    if constexpr (Batched) {
      return detail::convert<Stored>(detail::call_functor(f, sum, batch, i, j));
    } else {
      return detail::convert<Stored>(detail::call_functor(f, sum, i, j));
    }
  }
};

/// `alpha * sum + beta * c`, where a zero `beta` hides even a NaN.
template <class Alpha, class Beta, class C>
struct scaled_epilogue {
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

/// The output of a product, of rank 3, with its epilogue. That gets an `Accumulator`, even from a
/// kernel whose sums are short enough for a narrower type.
template <class Accumulator, class C, class Epilogue>
struct product_output {
  using accumulator = Accumulator;
  using stored = value_t<C>;
  static constexpr bool is_mere_conversion = std::same_as<Epilogue, no_epilogue> && number<stored>;

  C c;
  Epilogue epilogue;
  coords<3> origin{};  // of `c` within the caller's output, when the product is done in pieces

  CB_HOST_DEVICE index_t batches() const { return c.extent(0); }
  CB_HOST_DEVICE index_t m() const { return c.extent(1); }
  CB_HOST_DEVICE index_t n() const { return c.extent(2); }

  CB_HOST_DEVICE stored finish(const Accumulator& sum, index_t batch, index_t i, index_t j) const {
    return detail::convert<stored>(epilogue(sum, origin[0] + batch, origin[1] + i, origin[2] + j));
  }

  /// For N neighbours along a row.
  template <class Sum, int N>
  CB_HOST_DEVICE pack<stored, N> finish(const pack<Sum, N>& sums, index_t batch, index_t i,
                                        index_t j) const {
    return detail::make_pack<stored, N>([&](int e) { return finish(sums[e], batch, i, j + e); });
  }

  CB_HOST_DEVICE void store(const Accumulator& sum, index_t batch, index_t i, index_t j) const {
    c.store(coords<3>{batch, i, j}, finish(sum, batch, i, j));
  }

  /// `c` must be `packable<N>`, and have all N elements.
  template <class Sum, int N>
  CB_HOST_DEVICE void store_whole(const pack<Sum, N>& sums, index_t batch, index_t i,
                                  index_t j) const {
    c.store(coords<3>{batch, i, j}, finish(sums, batch, i, j));
  }
};

}  // namespace detail

/// Makes `matmul` store `f(sum, i, j)`, or `f(sum, batch, i, j)` for a batch, in place of the sum.
template <class F>
constexpr detail::user_epilogue<F> epilogue(F f) {
  return {f};
}

}  // namespace cb
