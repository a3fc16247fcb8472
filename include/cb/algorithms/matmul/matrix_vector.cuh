// A matrix-vector product uses each element of the matrix once, so memory sets its speed and tiles
// gain nothing. It is a reduction along an axis, and runs as one.
#pragma once

#include <cb/algorithms/common/reduction/axis_host.cuh>
#include <cb/algorithms/common/reduction/planner.cuh>
#include <cb/algorithms/matmul/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Math>
struct one_term {
  Math math;

  template <class A, class B>
  CB_HOST_DEVICE typename Math::accumulator operator()(const A& a, const B& b) const {
    return math.term(math.prepare(a), math.prepare(b));
  }
};

template <class Math>
struct term_sum {
  using sum = typename Math::accumulator;
  static constexpr bool commutes = adds_in_any_order<decltype(Math::semiring), sum>;
  Math math;

  CB_HOST_DEVICE sum lift(const sum& term, index_t /*index*/) const { return term; }
  CB_HOST_DEVICE sum combine(const sum& a, const sum& b) const { return math.semiring.add(a, b); }
  CB_HOST_DEVICE sum finish(const sum& total) const {
    return math.settle(combine(math.zero(), total));
  }
};

/// Down a column-major matrix a thread's neighbours all want the same element of the vector, so the
/// reducer fetches it.
template <class Math, class Vector>
struct weighted_sum : term_sum<Math> {
  Vector weights;

  template <class A>
  CB_HOST_DEVICE typename Math::accumulator lift(const A& a, index_t l) const {
    return one_term<Math>{this->math}(a, weights(0, l));
  }
};

/// A source whose element i, when assigned a sum, sends it through the epilogue to row i.
template <class Sum, class Output>
struct epilogue_sink {
  using value_type = Sum;
  Output out;
  index_t row = 0;

  CB_HOST_DEVICE epilogue_sink operator+(index_t rows) const { return {out, row + rows}; }
  CB_HOST_DEVICE epilogue_sink operator[](index_t rows) const { return *this + rows; }
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): a proxy is assigned through, not to
  CB_HOST_DEVICE void operator=(const Sum& sum) const { out.store(sum, 0, row, 0); }
};

template <class Product>
void multiply_by_vector(const context& ctx, const Product& p) {
  using math = typename Product::math_type;
  const auto matrix = cb::select(p.a, 0, 0);
  const auto vector = cb::select(cb::transposed(p.b), 0, 0);
  const auto terms = detail::map_nodes(ctx.call, one_term<math>{p.math}, matrix, vector);
  const auto rows = detail::row_major(
      epilogue_sink<typename math::accumulator, decltype(p.out)>{p.out}, coords<2>{p.out.m(), 1});
  if constexpr (!on_gpu) {
    detail::reduce_axis_on_host(ctx, terms, term_sum<math>{p.math}, rows);
    record_host_work(ctx);
  } else if (oriented(p.a).k_major) {
    detail::reduce_rows(ctx, terms, term_sum<math>{p.math}, rows);
  } else {
    detail::reduce_down_columns(ctx, cb::transposed(matrix),
                                weighted_sum<math, decltype(vector)>{{p.math}, vector},
                                cb::transposed(rows));
  }
}

}  // namespace detail
}  // namespace cb
