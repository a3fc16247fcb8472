// A product, a softmax and a product in one call, which never stores the scores. It takes an
// optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/attention/best.cuh>
#include <cb/algorithms/attention/naive.cuh>
#include <cb/algorithms/attention/online_softmax.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

#if !CB_CUDA
#include <cb/algorithms/attention/host.cuh>
#endif

namespace CB_LOCAL cb {

/// The strategies of `attention`, for `for_each_strategy`.
inline constexpr std::tuple attention_strategies{via::naive, via::online_softmax, via::tiled,
                                                 via::tensor_core, via::best};

namespace detail {

/// Whether x is a batch of matrices of that size, whose batch axes broadcast to those of `out`.
template <class X, int Rank>
bool has_matrices(const X& x, index_t rows, index_t columns, const coords<Rank>& out) {
  bool fits = x.extent(X::rank - 2) == rows && x.extent(X::rank - 1) == columns;
  for (int axis = 0; axis < X::rank - 2; ++axis)
    fits = fits && (x.extent(axis) == 1 || x.extent(axis) == out[axis + Rank - X::rank]);
  return fits;
}

/// k or v, for kernels to read. They may read past a batch's length, where no index is bad.
template <class X, class Lengths>
auto checked_up_to(const context& ctx, const X& x, const Lengths& lengths) {
  const leaf<counter, X::rank> j({}, x.shape(), coords<X::rank>{}.with(X::rank - 2, 1));
  return detail::checked(ctx, x,
                         detail::apply_lazily(compares<relation::less>{}, j,
                                              detail::broadcast(ctx.call, lengths, x.shape())));
}

template <class Q, class K, class V, class Out, class... Options>
void attention_of(const strategy_like auto& via, const Q& q, const K& k, const V& v, const Out& out,
                  const Options&... options) {
  const char* const call = "attention";
  const index_t m = q.extent(Q::rank - 2), d = q.extent(Q::rank - 1), n = k.extent(K::rank - 2),
                e = v.extent(V::rank - 1);
  require(detail::has_matrices(q, m, d, out.shape()) &&
              detail::has_matrices(k, n, d, out.shape()) &&
              detail::has_matrices(v, n, e, out.shape()) &&
              detail::has_matrices(out, m, e, out.shape()),
          call, "q is ", q.shape(), ", k is ", k.shape(), ", v is ", v.shape(), " and out is ",
          out.shape(), ", but they must be m x d, n x d, n x e and m x e, after batch axes that ",
          "broadcast to out's");

  constexpr int rank = greater(Out::rank, 3);
  const auto all = detail::with_rank<rank>(out, 0);
  const auto shape = [&](index_t rows, index_t columns) {
    return all.shape().with(rank - 2, rows).with(rank - 1, columns);
  };
  using real = std::common_type_t<single_t<value_t<Q>>, single_t<value_t<K>>, single_t<value_t<V>>>;
  const auto every_key = detail::repeated(n, shape(1, 1));
  const attention_rules<real, Out::rank - 2, std::decay_t<decltype(every_key)>> plain{
      m, n, static_cast<real>(1 / std::sqrt(double(greater(d, 1)))), {n, m}, every_key};
  const auto rules = (plain + ... + options);
  detail::check_overlap(call, in_place::forbidden, out, q, k, v, rules.lengths);

  detail::perform(via, call, [&](const context& ctx) {
    if (out.size() == 0) return;
    const auto checked_rules =
        rules.with(detail::checked(ctx, rules.lengths), rules.mask, rules.scores);
    const auto keys = [&](const auto& x, index_t columns) {
      return detail::checked_up_to(ctx, detail::broadcast(call, x, shape(n, columns)),
                                   rules.lengths);
    };
    detail::run_rung<algorithm::attention>(
        via, ctx,
        detail::make_attention_job(detail::checked(ctx, detail::broadcast(call, q, shape(m, d))),
                                   keys(k, d), keys(v, e), all, checked_rules));
  });
}

struct attention_call {
  CB_USAGE(
      "cb::attention: write attention([via,] q, k, v, out, options...), where out isn't const, and "
      "the options are among cb::scaled(s), cb::causal, cb::band(before, after), "
      "cb::key_lengths(lengths), cb::mask(f) and cb::scores(f)")

  template <operand_like Q, operand_like K, operand_like V, writable_operand Out,
            attention_option... Options>
  static void run(const strategy_like auto& via, Q& q, K& k, V& v, Out& out, Options&... options) {
    constexpr int ranks[] = {node_t<Q>::rank, node_t<K>::rank, node_t<V>::rank, node_t<Out>::rank};
    constexpr bool are_matrices =
                       std::ranges::min(ranks) >= 2 && std::ranges::max(ranks) == node_t<Out>::rank,
                   are_real = attention_element<element_t<Q>> && attention_element<element_t<K>> &&
                              attention_element<element_t<V>>;
    static_assert(are_matrices,
                  "cb::attention: q, k, v and out are matrices or batches of them, and out has all "
                  "the batch axes: try cb::view(storage, rows, cols)");
    static_assert(are_real,
                  "cb::attention: q, k and v must be floating-point: convert by "
                  "cb::map(cb::cast<float>{}, x)");
    static_assert((0 + ... + int{std::same_as<std::remove_cv_t<Options>, scale_option>}) <= 1,
                  "cb::attention: it takes one cb::scaled");
    if constexpr (are_matrices && are_real)
      detail::attention_of(via, detail::as_input(q), detail::as_input(k), detail::as_input(v),
                           detail::as_node(out), options...);
  }
};

}  // namespace detail

/// `attention([via,] q, k, v, out, options...)` stores `softmax(q k^T / sqrt(d)) v`, for q of
/// (..., m, d), k of (..., n, d), v of (..., n, e) and `out` of (..., m, e). Batch axes broadcast,
/// which is how heads share keys. The options are `scaled`, `causal`, `band`, `key_lengths`, `mask`
/// and `scores`, in any order, and those that hide keys combine. A query that sees no key gives
/// zeros.
/// \throws argument_error if the shapes don't fit, if the output overlaps an input, or if a key
/// length is outside 0 to n.
///
/// ```cpp
/// const auto q = cb::view(a, m, k), keys = cb::view(b, n, k);
/// cb::attention(q, keys, keys, cb::view(c, m, k), cb::causal);
/// assert(std::abs(c[0] - 2) < 1e-5);
/// ```
inline constexpr detail::front_door<detail::attention_call> attention;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
