// Einstein's notation for products, sums, diagonals and permutations. The call takes an optional
// strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/einsum/contract.cuh>
#include <cb/algorithms/einsum/sum_over.cuh>
#include <cb/matmul.cuh>
#include <cb/reduce.cuh>

namespace CB_LOCAL cb {

/// The strategies of `einsum`, for `for_each_strategy`. They choose its product, if it has one.
inline constexpr auto einsum_strategies = matmul_strategies;

namespace detail {

template <fixed_string Text>
struct einsum_call {
  static constexpr subscripts all{Text.text};
  static constexpr bool is_well_formed = detail::check_subscripts<all.error>();
  static constexpr int out_rank = greater(all.out.size, 1);

  CB_USAGE(
      "cb::einsum: write einsum<string>([via,] a [, b], out [, semiring]), with as many inputs as "
      "the string has, and an out that isn't const")

  /// A bad string is the only error, whatever the arguments are.
  template <class... Arguments>
    requires(!is_well_formed)
  static void run(const Arguments&... /*arguments*/) {}

  template <operand_like A, writable_operand Out, semiring_of<A, A> Semiring = plus_times>
    requires(is_well_formed && all.inputs == 1)
  static void run(const strategy_like auto& via, A& input, Out& output,
                  const Semiring& semiring = {}) {
    if constexpr (has_ranks<node_t<A>::rank, 0, node_t<Out>::rank>()) {
      const auto a = detail::as_input(input);
      const auto out = detail::as_node(output);
      const by_letter extents = extents_of(out, a);
      constexpr letters ordered = all.out.followed_by(all.a);
      detail::perform(via, call, [&](const context& ctx) {
        if (out.size() == 0) return;
        detail::sum_over<ordered.size - all.out.size>(
            ctx, detail::by_letters<ordered.size>(a, all.a, ordered, extents),
            detail::reducer_of_semiring<element_t<A>>(semiring), out);
      });
    }
  }

  template <operand_like A, operand_like B, writable_operand Out,
            semiring_of<A, B> Semiring = plus_times>
    requires(is_well_formed && all.inputs == 2)
  static void run(const strategy_like auto& via, A& first, B& second, Out& output,
                  const Semiring& semiring = {}) {
    if constexpr (has_ranks<node_t<A>::rank, node_t<B>::rank, node_t<Out>::rank>()) {
      const auto a = detail::as_input(first);
      const auto b = detail::as_input(second);
      const auto out = detail::as_node(output);
      const by_letter extents = extents_of(out, a, b);
      detail::perform(via, call, [&](const context& ctx) {
        if (out.size() == 0) return;
        without_lone_letters<true>(ctx, a, extents, semiring, [&](const auto& left) {
          without_lone_letters<false>(ctx, b, extents, semiring, [&](const auto& right) {
            combine(via, ctx, left, right, out, extents, semiring);
          });
        });
      });
    }
  }

 private:
  static constexpr const char* call = "einsum";

  /// The letters of each input that another operand has too.
  static constexpr letters of_a = all.a.without(all.a.without(all.b).without(all.out)),
                           of_b = all.b.without(all.b.without(all.a).without(all.out));

  template <int A, int B, int Out>
  static constexpr bool has_ranks() {
    constexpr bool inputs_fit = A == all.a.size && B == all.b.size;
    static_assert(inputs_fit, "cb::einsum: each input must have an axis for each of its letters");
    static_assert(
        Out == out_rank,
        "cb::einsum: out must have an axis for each of its letters, or rank 1 if it has none");
    return inputs_fit && Out == out_rank;
  }

  /// It checks the shapes, and that `out` overlaps no input.
  template <class Out, class A, class... B>
  static by_letter extents_of(const Out& out, const A& a, const B&... b) {
    by_letter extents;
    detail::add_extents(call, extents, {}, all.a, a.shape());
    (detail::add_extents(call, extents, all.a, all.b, b.shape()), ...);
    const auto shape = extents.shape<out_rank>(all.out);
    require(out.shape() == shape, call, "out must be ", shape, ", but it is ", out.shape());
    detail::check_overlap(call, in_place::forbidden, out, a, b...);
    return extents;
  }

  /// Calls `f(input)`, with an axis for each of the letters that it keeps. It is first summed over
  /// any that it has alone.
  template <bool IsA, class X, class Semiring, class F>
  static void without_lone_letters([[maybe_unused]] const context& ctx, const X& x,
                                   const by_letter& extents,
                                   [[maybe_unused]] const Semiring& semiring, const F& f) {
    constexpr letters own = IsA ? all.a : all.b, kept = IsA ? of_a : of_b,
                      ordered = kept.followed_by(own);
    const auto lettered = detail::by_letters<ordered.size>(x, own, ordered, extents);
    if constexpr (ordered.size == kept.size) {
      f(lettered);
    } else {
      const auto reducer = detail::reducer_of_semiring<value_t<X>>(semiring);
      const scratch<reducer_result_t<decltype(reducer), value_t<X>>> memory(ctx,
                                                                            extents.product(kept));
      const auto sums =
          detail::row_major(memory.data(), extents.shape<greater(kept.size, 1)>(kept));
      if (sums.size() > 0) detail::sum_over<ordered.size - kept.size>(ctx, lettered, reducer, sums);
      f(detail::as_input(sums));
    }
  }

  template <class A, class B, class Out, class Semiring>
  static void combine([[maybe_unused]] const strategy_like auto& via, const context& ctx,
                      const A& a, const B& b, const Out& out, const by_letter& extents,
                      const Semiring& semiring) {
    constexpr letters depth = of_a.without(all.out);
    constexpr int rows = of_a.without(of_b).size, columns = of_b.without(of_a).size;
    using sum = accumulator_t<Semiring, value_t<A>, value_t<B>, value_t<Out>>;
    if constexpr (std::same_as<Semiring, plus_times> && (depth.size == 0 || rows + columns == 0)) {
      // No element is used twice in a sum, so tiles would gain nothing.
      constexpr letters ordered = all.out.followed_by(depth);
      const auto term = [&](const auto& x, const letters& own) {
        return detail::apply_lazily(
            cast<sum>{}, detail::by_letters<greater(ordered.size, 1)>(x, own, ordered, extents));
      };
      detail::sum_over<depth.size>(ctx,
                                   detail::apply_lazily(multiplies{}, term(a, of_a), term(b, of_b)),
                                   sum_reducer{}, out);
    } else if (extents.product(depth) == 0) {
      // No path at all is the output's own infinity.
      using zero =
          std::conditional_t<integer_paths<Semiring, value_t<A>, value_t<B>>, value_t<Out>, sum>;
      detail::copy_operand(
          ctx,
          detail::repeated(detail::convert<value_t<Out>>(semiring.template zero<zero>()),
                           out.shape()),
          out);
    } else {
      // Any letter of the result may become a batch axis, but for one of the rows and one of the
      // columns. With only two ranks, einsums share their kernels.
      constexpr int rank = all.out.size - lesser(rows, 1) - lesser(columns, 1) <= 1 ? 3 : max_rank;
      detail::contract<rank>(via, ctx, a, b, out, {of_a, of_b, all.out}, extents, semiring);
    }
  }
};

}  // namespace detail

/// `einsum<"bij,bjk->bik">([via,] a [, b], out [, semiring])` names each axis of each operand by a
/// letter. It stores the products of the inputs' elements, summed over the letters that `out`
/// lacks. A letter that comes twice in an input takes its diagonal. If the result has no letters,
/// `out` has one element.
/// \throws argument_error if a letter has two extents, neither of which is an input's 1, or if
/// `out` overlaps an input.
///
/// ```cpp
/// cb::einsum<"ik,kj->ji">(cb::view(a, m, k), cb::view(b, k, n), cb::view(c, n, m));
/// assert(c[0] == 2 * k);
/// ```
template <detail::fixed_string Text>
inline constexpr detail::front_door<detail::einsum_call<Text>> einsum;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
