// Ragged products: each group of a matrix's rows meets a matrix of its own. The call takes an
// optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/matmul/output.cuh>
#include <cb/algorithms/matmul_segments/best.cuh>
#include <cb/algorithms/reduce/named.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

#if !CB_CUDA
#include <cb/algorithms/matmul_segments/host.cuh>
#endif

namespace CB_LOCAL cb {

/// The strategies of `matmul_segments`, for `for_each_strategy`.
inline constexpr std::tuple matmul_segments_strategies{via::naive, via::register_tiled,
                                                       via::tensor_core, via::best};

namespace detail {

/// The `operands` are the epilogue's, and have the shape of c.
template <class A, class Given, class B, class C, class Semiring, class Epilogue, class... Operands>
void multiply_segments(const strategy_like auto& via, const A& a, const Given& given, const B& b,
                       const C& c, const Semiring& semiring, const Epilogue& epilogue,
                       const Operands&... operands) {
  const char* const call = "matmul_segments";
  const index_t groups = given.size() - 1;
  require(b.extent(0) == groups, call, given.size(), " offsets make ", groups, " groups, but b is ",
          b.shape());
  require(a.extent(1) == b.extent(1) && c.shape() == coords<2>{a.extent(0), b.extent(2)}, call,
          "a is ", a.shape(), " and b is ", b.shape(), " but c is ", c.shape());
  detail::check_overlap(call, in_place::forbidden, c, a, b, given);
  if constexpr (sizeof...(Operands) > 0)
    detail::check_overlap(call, in_place::allowed, c, operands...);

  detail::perform(via, call, [&](const context& ctx) {
    using offsets_t = bounded_offsets<decltype(detail::checked(ctx, given))>;
    const offsets_t offsets{detail::checked(ctx, given), a.extent(0), reporter(ctx)};
    if (groups == 0 || c.size() == 0) return detail::check_offsets(ctx, offsets);
    const auto for_each_group = [&](const auto& x) {
      return x.through(reindexing<3>{.shape = {groups, x.extent(0), x.extent(1)},
                                     .walks = {reindexing<3>::nowhere, 0, 1}});
    };
    // Tiles read rows outside all groups too, where a bad index does no harm.
    const auto in_groups = [&](const auto& x) {
      return for_each_group(detail::checked(
          ctx, x, detail::of_coordinates(in_some_segment<offsets_t>{offsets}, x.shape())));
    };
    const auto out = detail::make_output<Semiring, value_t<A>, value_t<B>>(
        for_each_group(c), epilogue, in_groups(operands)...);
    detail::run_rung<algorithm::matmul_segments>(
        via, ctx, detail::make_product(in_groups(a), detail::checked(ctx, b), semiring, out),
        offsets);
  });
}

struct matmul_segments_call {
  CB_USAGE(
      "cb::matmul_segments: write matmul_segments([via,] a, offsets, b, c [, semiring] [, "
      "cb::epilogue(f, ...)]), where a and c are matrices, b has a matrix for each group, and c "
      "isn't const")

  template <class A, class B, class C>
  static constexpr bool have_ranks =
      node_t<A>::rank == 2 && node_t<B>::rank == 3 && node_t<C>::rank == 2;

  template <operand_like A, operand_like B, writable_operand C,
            semiring_of<A, B> Semiring = plus_times>
    requires have_ranks<A, B, C>
  static void run(const strategy_like auto& via, A& a, operand_like auto& offsets, B& b, C& c,
                  const Semiring& semiring = {}) {
    detail::multiply_segments(via, detail::as_input(a),
                              detail::as_offsets("matmul_segments", offsets), detail::as_input(b),
                              detail::as_node(c), semiring, no_epilogue{});
  }

  template <operand_like A, operand_like B, writable_operand C, semiring_of<A, B> Semiring, class F,
            class... Operands>
    requires have_ranks<A, B, C>
  static void run(const strategy_like auto& via, A& a, operand_like auto& offsets, B& b, C& c,
                  const Semiring& semiring, const user_epilogue<F, Operands...>& epilogue) {
    const auto out = detail::as_node(c);
    const auto weights = detail::as_input(b);
    const auto f = detail::functor_of<element_t<C>, vector_side::neither>(
        epilogue, weights.shape().with(1, out.extent(0)));
    std::apply(
        [&](const Operands&... operands) {
          detail::multiply_segments(
              via, detail::as_input(a), detail::as_offsets("matmul_segments", offsets), weights,
              out, semiring, f, detail::broadcast("matmul_segments", operands, out.shape())...);
        },
        epilogue.operands);
  }

  template <operand_like A, operand_like B, writable_operand C, class F, class... Operands>
    requires have_ranks<A, B, C>
  static void run(const strategy_like auto& via, A& a, operand_like auto& offsets, B& b, C& c,
                  const user_epilogue<F, Operands...>& epilogue) {
    run(via, a, offsets, b, c, plus_times{}, epilogue);
  }
};

}  // namespace detail

/// `matmul_segments([via,] a, offsets, b, c [, semiring] [, cb::epilogue(f, ...)])` multiplies the
/// rows of a from `offsets[g]` up to `offsets[g + 1]` by `b[g]`, into the same rows of c. Rows
/// outside all groups are left alone. An epilogue's operands broadcast to c, and its indices are g,
/// the row of c, and the column.
/// \throws argument_error if the shapes don't fit, if c overlaps an input, or if the offsets fall
/// or lie outside a.
///
/// ```cpp
/// const thrust::device_vector<int> offsets{0, 1, m};
/// const auto weights = cb::reshaped(cb::iota(2 * k * n) / (k * n) + 1, 2, k, n);  // 1s, then 2s
/// cb::matmul_segments(cb::view(a, m, k), offsets, weights, cb::view(c, m, n));
/// assert(c[0] == k && c[n] == 2 * k);
/// ```
inline constexpr detail::front_door<detail::matmul_segments_call> matmul_segments;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
