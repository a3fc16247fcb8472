#pragma once

#include <cb/algorithms/attention/rules.cuh>
#include <cb/core/functor/log_sum_exp.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/strategy.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, job)` does an `attention_job`, whose output isn't empty.
struct attention {};

}  // namespace algorithm

namespace detail {

/// q is (..., m, d), k is (..., n, d), v is (..., n, e) and `out` is (..., m, e). They have the
/// same batch axes, and at least one.
template <class Q, class K, class V, class Out, class Rules>
struct attention_job {
  using real = decltype(Rules::scale);
  using rules_type = Rules;
  static constexpr int rank = Out::rank;

  Q q;
  K k;
  V v;
  Out out;
  Rules rules;

  CB_HOST_DEVICE index_t d() const { return q.extent(rank - 1); }
  CB_HOST_DEVICE index_t e() const { return v.extent(rank - 1); }

  /// Of a query for key j. It is -inf if that is hidden.
  CB_HOST_DEVICE real score(const query<rank>& of, index_t j) const {
    if (!of.may_see(j)) return -INFINITY;
    real dot = 0;
    for (index_t l = 0; l < d(); ++l)
      dot += detail::convert<real>(q[of.place(of.i, l)]) * detail::convert<real>(k[of.place(j, l)]);
    return rules.score(of, j, dot);
  }

  CB_HOST_DEVICE real value(const query<rank>& of, index_t j, index_t column) const {
    return detail::convert<real>(v[of.place(j, column)]);
  }

  CB_HOST_DEVICE void store(const query<rank>& of, index_t column, real result) const {
    out.store(of.place(of.i, column), detail::convert<value_t<Out>>(result));
  }
};

template <class Q, class K, class V, class Out, class Rules>
attention_job<Q, K, V, Out, Rules> make_attention_job(const Q& q, const K& k, const V& v,
                                                      const Out& out, const Rules& rules) {
  return {q, k, v, out, rules};
}

template <class T>
concept attention_element = std::same_as<single_t<T>, float> || std::same_as<T, double>;

/// The greatest of no scores. With -inf in its place, a hidden key's weight would be
/// `exp(-inf + inf)`, which is NaN.
template <class Real>
inline constexpr Real lowest_score = std::numeric_limits<Real>::lowest();

/// A weighted sum over the sum of its weights. A query that sees no key gives 0.
template <class Real>
CB_HOST_DEVICE Real weighted_mean(Real sum, Real weights) {
  return weights == 0 ? 0 : sum / weights;
}

}  // namespace detail
}  // namespace cb
