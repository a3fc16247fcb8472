// Matrix products, over any semiring and with any epilogue. Each call takes an optional strategy
// first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/common/reduction/nothing.cuh>
#include <cb/algorithms/matmul/best.cuh>
#include <cb/algorithms/matmul/compiled.cuh>
#include <cb/algorithms/matmul/output.cuh>
#include <cb/functor.cuh>

#include <cb/algorithms/matmul/matrix_vector.cuh>
#include <cb/algorithms/matmul/mma.cuh>
#include <cb/algorithms/matmul/naive.cuh>
#include <cb/algorithms/matmul/register_tiled.cuh>
#include <cb/algorithms/matmul/shapes.cuh>
#include <cb/algorithms/matmul/single_thread.cuh>
#include <cb/algorithms/matmul/split_precision.cuh>
#include <cb/algorithms/matmul/tensor_core.cuh>
#include <cb/algorithms/matmul/thread_tiled.cuh>
#include <cb/algorithms/matmul/tiled.cuh>
#include <cb/algorithms/matmul/without_storing.cuh>
#include <cb/algorithms/reduce/named.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/matmul_segments.cuh>
#include <cb/operand.cuh>

#if !CB_CUDA
#include <cb/algorithms/matmul/host.cuh>
#endif

namespace CB_LOCAL cb {

/// The strategies of `matmul`, for `for_each_strategy`.
inline constexpr std::tuple matmul_strategies{
    via::single_thread,  via::naive,  via::tiled,       via::thread_tiled,
    via::register_tiled, via::mma,    via::tensor_core, via::split_precision,
    via::tf32,           via::cublas, via::best};
/// The strategies of `matmul_reduce`, for `for_each_strategy`.
inline constexpr auto matmul_reduce_strategies = matmul_strategies;

namespace detail {

/// With k = 0 every sum is the semiring's zero: the total of no slices.
template <class Product>
void multiply_nothing(const context& ctx, const Product& p) {
  detail::reduce_split_k_slices(
      ctx, p.math.semiring, static_cast<const typename Product::accumulator*>(nullptr), 0, p.out);
}

/// `make_epilogue(shape)` is given the output's shape with both axes of its matrices, even if one
/// is a vector's. The `operands` are that epilogue's, and have the shape of c.
template <strategy_like S, class A, class B, class C, class Semiring, class MakeEpilogue,
          class... Operands>
void multiply(const S& via, const char* call, const A& a, const B& b, const C& c,
              const Semiring& semiring, MakeEpilogue make_epilogue, const Operands&... operands) {
  constexpr int rank = C::rank + (lesser(A::rank, B::rank) == 1 ? 1 : 0);
  static_assert(
      2 <= greater(A::rank, B::rank) && greater(A::rank, B::rank) <= rank && rank <= max_rank,
      "cb: a product takes matrices or batches of them, and a vector on at most one side: "
      "try cb::view(storage, rows, cols)");
  const factors<rank, A, B> given(call, a, b);
  constexpr int vectors_axis = A::rank == 1 ? rank - 2 : rank - 1;
  const auto all = detail::with_rank<rank>(c, vectors_axis);
  require(given.fills(all.shape()), call, "a is ", a.shape(), " and b is ", b.shape(), " but c is ",
          c.shape());
  detail::check_overlap(call, in_place::forbidden, c, a, b);

  if constexpr (sizeof...(Operands) > 0)
    detail::check_overlap(call, in_place::allowed, c, operands...);

  detail::perform(via, call, [&](const context& ctx) {
    const auto out = detail::make_output<Semiring, value_t<A>, value_t<B>, greater(rank - 2, 1)>(
        detail::with_one_batch_axis(all), make_epilogue(all.shape()),
        detail::checked(
            ctx, detail::with_one_batch_axis(detail::with_rank<rank>(operands, vectors_axis)))...);
    const auto p =
        detail::make_product(detail::checked(ctx, given.left(all.shape())),
                             detail::checked(ctx, given.right(all.shape())), semiring, out);
    if (c.size() == 0) return;
    if (p.k() == 0) return detail::multiply_nothing(ctx, p);
    if constexpr (B::rank == 1 && rank == 2 && std::same_as<typename S::tag, tag::best>) {
      detail::multiply_by_vector(ctx, p);
    } else {
      detail::run_rung<algorithm::matmul>(via, ctx, detail::along_rows(p));
    }
  });
}

template <class A, class B, class C, class Semiring>
void store_product(const strategy_like auto& via, const A& a, const B& b, const C& c,
                   const Semiring& semiring) {
  detail::multiply(via, "matmul", a, b, c, semiring,
                   [](const auto& /*shape*/) { return no_epilogue{}; });
}

template <class Alpha, class A, class B, class Beta, class C>
void store_scaled_product(const strategy_like auto& via, const Alpha& alpha, const A& a, const B& b,
                          const Beta& beta, const C& c) {
  const scaled_epilogue<Alpha, Beta> scaled{alpha, beta, !(beta == Beta{})};
  detail::multiply(
      via, "gemm", a, b, c, plus_times{}, [&](const auto& /*shape*/) { return scaled; }, c);
}

/// The epilogue, `make_epilogue(shape)`, returns a `Value`.
template <class Value, class A, class B, class Out, class Reducer, class Semiring,
          class MakeEpilogue, class... Operands>
void multiply_and_reduce(const strategy_like auto& via, const A& a, const B& b, Out& output,
                         const Reducer& reducer, const Semiring& semiring,
                         MakeEpilogue make_epilogue, const Operands&... operands) {
  const char* const call = "matmul_reduce";
  constexpr int rank = greater(A::rank, B::rank);
  static_assert(B::rank >= 2,
                "cb::matmul_reduce: b must have columns: try cb::view(storage, rows, cols)");
  static_assert(reducer_like<Reducer, Value>,
                "cb::matmul_reduce: this isn't reducer_like, for the product's elements");
  const factors<rank, A, B> given(call, a, b);
  const coords<rank> shape = checked_shape(call, given.shape()), kept = shape.with(rank - 1, 1);
  const auto out = detail::as_output(output, kept);
  static_assert(
      out.rank == rank || out.rank == rank - 1,
      "cb::matmul_reduce: out has the product's axes, with the last dropped or kept as 1");
  const auto results = detail::with_rank<rank>(out, rank - 1);
  require(results.shape() == kept, call, "a is ", a.shape(), " and b is ", b.shape(),
          ", so out must be ", kept, ", with or without its last axis, but it is ", out.shape());
  detail::check_overlap(call, in_place::forbidden, out, a, b, operands...);

  detail::require_room_for_indices<reducer_result_t<Reducer, Value>>(call, out, shape[rank - 1]);

  auto rows = detail::with_one_batch_axis(results);
  detail::perform(via, call, [&](const context& ctx) {
    auto unreduced = detail::make_output<Semiring, value_t<A>, value_t<B>, greater(rank - 2, 1)>(
        leaf<unstored<Value>, 3>({}, rows.shape().with(2, shape[rank - 1]), {}),
        make_epilogue(shape),
        detail::checked(ctx,
                        detail::with_one_batch_axis(detail::broadcast(call, operands, shape)))...);
    const auto p = detail::make_product(
        detail::checked(ctx, given.left(shape)), detail::checked(ctx, given.right(shape)), semiring,
        reducing_output<decltype(unreduced), Reducer, decltype(rows)>{unreduced, reducer, rows});
    if (shape.product() == 0) return detail::store_result_of_nothing<Value>(ctx, reducer, out);
    if (p.k() == 0) return detail::multiply_nothing(ctx, p);
    detail::multiply_without_storing(via, ctx, p);
  });
}

struct matmul_call {
  CB_USAGE(
      "cb::matmul: write matmul([via,] a, b, c [, semiring] [, cb::epilogue(f, ...)]), where c "
      "isn't "
      "const, and a semiring is semiring_like, such as cb::min_plus{}")

  template <strategy_like S, operand_like A, operand_like B, writable_operand C,
            semiring_of<A, B> Semiring = plus_times>
  static void run(const S& via, A& a, B& b, C& c, const Semiring& semiring = {}) {
    if constexpr (is_compiled<S, node_t<A>, node_t<B>, node_t<C>> &&
                  std::same_as<Semiring, plus_times>) {
      compiled_products<element_t<A>, element_t<C>>::matmul(
          via, detail::as_input(a), detail::as_input(b), detail::as_node(c));
    } else {
      detail::store_product(via, detail::as_input(a), detail::as_input(b), detail::as_node(c),
                            semiring);
    }
  }

  template <operand_like A, operand_like B, writable_operand C, semiring_of<A, B> Semiring, class F,
            class... Operands>
  static void run(const strategy_like auto& via, A& a, B& b, C& c, const Semiring& semiring,
                  const user_epilogue<F, Operands...>& epilogue) {
    constexpr vector_side vector = node_t<A>::rank == 1   ? vector_side::left
                                   : node_t<B>::rank == 1 ? vector_side::right
                                                          : vector_side::neither;
    const auto out = detail::as_node(c);
    std::apply(
        [&](const Operands&... operands) {
          detail::multiply(
              via, "matmul", detail::as_input(a), detail::as_input(b), out, semiring,
              [&](const auto& shape) {
                return detail::functor_of<element_t<C>, vector>(epilogue, shape);
              },
              detail::broadcast("matmul", operands, out.shape())...);
        },
        epilogue.operands);
  }

  template <class F, class... Operands>
  static void run(const strategy_like auto& via, operand_like auto& a, operand_like auto& b,
                  writable_operand auto& c, const user_epilogue<F, Operands...>& epilogue) {
    run(via, a, b, c, plus_times{}, epilogue);
  }
};

struct matmul_reduce_call {
  CB_USAGE(
      "cb::matmul_reduce: write matmul_reduce([via,] a, b, out, reducer [, semiring] [, "
      "cb::epilogue(f, ...)])")

  template <operand_like A, operand_like B, class Reducer, semiring_of<A, B> Semiring = plus_times>
  static void run(const strategy_like auto& via, A& a, B& b, output_like auto& out,
                  const Reducer& reducer, const Semiring& semiring = {}) {
    using stored = value_t<decltype(detail::as_output(out, coords<1>{}))>;
    detail::multiply_and_reduce<reduced_t<Semiring, element_t<A>, element_t<B>, Reducer, stored>>(
        via, detail::as_input(a), detail::as_input(b), out, reducer, semiring,
        [](const auto& /*shape*/) { return no_epilogue{}; });
  }

  template <operand_like A, operand_like B, class Reducer, semiring_of<A, B> Semiring, class F,
            class... Operands>
  static void run(const strategy_like auto& via, A& a, B& b, output_like auto& out,
                  const Reducer& reducer, const Semiring& semiring,
                  const user_epilogue<F, Operands...>& epilogue) {
    constexpr int rank = greater(node_t<A>::rank, node_t<B>::rank);
    using value =
        epilogue_result_t<F, reduced_t<Semiring, element_t<A>, element_t<B>>, rank, Operands...>;
    std::apply(
        [&](const Operands&... operands) {
          detail::multiply_and_reduce<value>(
              via, detail::as_input(a), detail::as_input(b), out, reducer, semiring,
              [&](const coords<rank>& shape) {
                return detail::functor_of<value, vector_side::neither>(epilogue, shape);
              },
              operands...);
        },
        epilogue.operands);
  }

  template <class Reducer, class F, class... Operands>
  static void run(const strategy_like auto& via, operand_like auto& a, operand_like auto& b,
                  output_like auto& out, const Reducer& reducer,
                  const user_epilogue<F, Operands...>& epilogue) {
    run(via, a, b, out, reducer, plus_times{}, epilogue);
  }
};

struct gemm_call {
  CB_USAGE(
      "cb::gemm: write gemm([via,] alpha, a, b, beta, c), where alpha and beta are numbers, and c "
      "isn't const")

  template <strategy_like S, scalar_like Alpha, operand_like A, operand_like B, scalar_like Beta,
            writable_operand C>
  static void run(const S& via, const Alpha& alpha, A& a, B& b, const Beta& beta, C& c) {
    static_assert(!has_children<node_t<C>>,
                  "cb::gemm: c can't be a zip: use cb::matmul, with a cb::epilogue that returns a "
                  "tuple");
    const auto scale = detail::as_weight_of<element_t<C>>(alpha);
    const auto weight = detail::as_weight_of<element_t<C>>(detail::convert<single_t<Beta>>(beta));
    if constexpr (is_compiled<S, node_t<A>, node_t<B>, node_t<C>> && compiled_weight<Alpha> &&
                  compiled_weight<Beta>) {
      compiled_products<element_t<A>, element_t<C>>::gemm(
          via, scale, detail::as_input(a), detail::as_input(b), weight, detail::as_node(c));
    } else {
      detail::store_scaled_product(via, scale, detail::as_input(a), detail::as_input(b), weight,
                                   detail::as_node(c));
    }
  }
};

}  // namespace detail

/// `matmul([via,] a, b, c [, semiring] [, cb::epilogue(f, ...)])` stores the product of a and b in
/// c. Axes before the last two are batches, which broadcast. Either a or b may be a vector, and c
/// then lacks that side's axis. The semiring is `semiring_like`, and by default `plus_times`.
/// \throws argument_error if the shapes don't fit, or if the output overlaps an input.
///
/// ```cpp
/// cb::matmul(cb::view(a, m, k), cb::view(b, k, n), cb::view(c, m, n));
/// assert(c[0] == 2 * k);
/// ```
inline constexpr detail::front_door<detail::matmul_call> matmul;

/// `matmul_reduce([via,] a, b, out, reducer [, semiring] [, cb::epilogue(f, ...)])` reduces each
/// row of the product, with the column as index, and never stores the product. `out` has the
/// product's shape, with the last axis dropped or kept as 1.
/// \throws argument_error if the shapes don't fit, or if the output overlaps an input.
///
/// ```cpp
/// cb::matmul_reduce(cb::view(a, m, k), cb::view(b, k, n), cb::view(z, m), cb::sum);
/// assert(z[0] == 2 * k * n);
/// ```
inline constexpr detail::front_door<detail::matmul_reduce_call> matmul_reduce;

/// `gemm([via,] alpha, a, b, beta, c)` stores `alpha * a * b + beta * c`. If beta is 0, c isn't
/// read.
/// \throws argument_error if the shapes don't fit, or if the output overlaps an input.
///
/// ```cpp
/// cb::gemm(0.5F, cb::view(a, m, k), cb::view(b, k, n), 0.0F, cb::view(c, m, n));
/// assert(c[0] == k);
/// ```
inline constexpr detail::front_door<detail::gemm_call> gemm;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
