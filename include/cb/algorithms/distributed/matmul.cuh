// Products over ranks. If b is a batch, each rank has whole matrices, and works alone. If not, the
// shares of b go round a ring.
#pragma once

#include <cb/algorithms/distributed/ring.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Gives an epilogue its indices in the whole product, from those in a part.
template <class Epilogue>
struct offset_epilogue {
  static constexpr bool may_reach_matrices = reaches_matrices<Epilogue>;

  Epilogue epilogue;
  coords<3> origin;

  template <class Sum>
  CB_HOST_DEVICE auto operator()(const Sum& sum, index_t batch, index_t i, index_t j) const {
    return epilogue(sum, origin[0] + batch, origin[1] + i, origin[2] + j);
  }
};

template <bool TakesIndices, class Epilogue>
auto with_origin(const Epilogue& epilogue, const coords<3>& origin) {
  if constexpr (TakesIndices) {
    return offset_epilogue<Epilogue>{epilogue, origin};
  } else {
    return epilogue;
  }
}

/// Takes complete sums through the epilogue to the output.
template <class Sum, class Output>
struct store_sums {
  tensor_view<Sum, 3> sums;
  Output out;

  CB_HOST_DEVICE void operator()(index_t batch, index_t i, index_t j) const {
    out.store(sums(batch, i, j), batch, i, j);
  }
};

/// `c` has the rank of `a`, and `b` has rank 2. `epilogue_from(j)` is the epilogue of the panel
/// that starts at that column, and its `operands` have the shape of `c`.
template <class A, class B, class C, class Semiring, class EpilogueFrom, class... Operands>
void multiply_round_ring(const strategy_like auto& via, collective& ranks, const A& a, const B& b,
                         const C& c, const shares& rows_of_b, const Semiring& semiring,
                         EpilogueFrom epilogue_from, const Operands&... operands) {
  using epilogue = decltype(epilogue_from(0));
  using sum = accumulator_for<Semiring, value_t<A>, value_t<B>, value_t<C>, epilogue>;
  constexpr int last = C::rank - 1;
  constexpr bool sums_in_c =
      std::same_as<C, tensor_view<sum, C::rank>> && std::same_as<epilogue, no_epilogue>;
  const ring<B> round(ranks, b, rows_of_b);
  const scratch<sum> storage(ranks.ctx(),
                             sums_in_c ? 0 : c.shape().with(last, round.width()).product());

  ranks.exchange([&](const communicator& library) {
    for (index_t j = 0; j < b.extent(1); j += round.width()) {
      const interval columns{j, lesser(j + round.width(), b.extent(1))};
      const C panel = detail::part_along(c, last, columns);
      auto sums = detail::row_major(storage.data(), panel.shape());
      if constexpr (sums_in_c) sums = panel;

      bool started = false;
      const auto add = [&](const interval& rows, const auto& part) {
        if (started && rows.size() == 0) return;
        detail::add_product(via, detail::part_along(a, last, rows), part, sums, semiring, started);
        started = true;
      };
      if constexpr (adds_in_any_order<Semiring, sum>) {
        round.turn(library, columns, add);
      } else {
        round.turn_in_order(library, columns, add);
      }
      if constexpr (!sums_in_c) {
        ranks.attempt([&] {
          const auto matrices = detail::with_one_batch_axis(panel);
          auto out = detail::make_output<Semiring, value_t<A>, value_t<B>>(
              matrices, epilogue_from(j),
              detail::checked(ranks.ctx(), detail::with_one_batch_axis(
                                               detail::part_along(operands, last, columns)))...);
          const store_sums<sum, decltype(out)> store{
              detail::row_major(storage.data(), matrices.shape()), out};
          for_each_index_call::run(as_step<>{ranks.ctx()}, store, matrices.extent(0),
                                   matrices.extent(1), matrices.extent(2));
        });
      }
    }
  });
}

struct distributed_matmul {
  static constexpr auto name = "distributed::matmul";
  CB_USAGE(
      "cb::distributed::matmul: write matmul(group, [via,] a, b, c [, semiring] [, "
      "cb::epilogue(f, ...)]), where c isn't const")

  template <operand_like A, operand_like B, semiring_of<A, B> Semiring = plus_times>
  static void run(const strategy_like auto& via, collective& ranks, A& a, B& b,
                  writable_operand auto& c, const Semiring& semiring = {}) {
    multiply_shares(
        via, ranks, detail::as_input(a), detail::as_input(b), detail::as_node(c), semiring,
        [](const auto& /*shape*/, const coords<3>& /*origin*/) { return no_epilogue{}; });
  }

  template <operand_like A, operand_like B, writable_operand C, semiring_of<A, B> Semiring, class F,
            class... Operands>
  static void run(const strategy_like auto& via, collective& ranks, A& a, B& b, C& c,
                  const Semiring& semiring, const user_epilogue<F, Operands...>& epilogue) {
    constexpr vector_side vector = node_t<B>::rank == 1 ? vector_side::right : vector_side::neither;
    const auto make_epilogue = [&](const auto& shape, const coords<3>& origin) {
      return detail::with_origin<sizeof...(Operands) == 0>(
          detail::functor_of<element_t<C>, vector>(epilogue, shape), origin);
    };
    const auto out = detail::as_node(c);
    std::apply(
        [&](const Operands&... operands) {
          multiply_shares(via, ranks, detail::as_input(a), detail::as_input(b), out, semiring,
                          make_epilogue, detail::broadcast(name, operands, out.shape())...);
        },
        epilogue.operands);
  }

  template <class F, class... Operands>
  static void run(const strategy_like auto& via, collective& ranks, operand_like auto& a,
                  operand_like auto& b, writable_operand auto& c,
                  const user_epilogue<F, Operands...>& epilogue) {
    run(via, ranks, a, b, c, plus_times{}, epilogue);
  }

 private:
  /// `make_epilogue(shape, origin)` is given the whole product's shape, and a part's origin in it.
  template <class A, class B, class C, class... Operands>
  static void multiply_shares(const strategy_like auto& via, collective& ranks, const A& a,
                              const B& b, const C& c, const auto& semiring, auto make_epilogue,
                              const Operands&... operands) {
    constexpr int rank = A::rank, last = rank - 1;
    static_assert(
        rank >= 2 && (B::rank <= 2 || B::rank == rank) && C::rank == (B::rank == 1 ? last : rank),
        "cb::distributed::matmul: a is a matrix or a batch, and b is a vector, a matrix, or a "
        "batch of the same rank as a");
    const auto matrices = detail::with_rank<rank>(c, last);
    const auto right = detail::with_rank<greater(B::rank, 2)>(b, 1);
    bool fits = matrices.shape() == a.shape().with(last, right.extent(right.rank - 1));
    if constexpr (B::rank > 2)
      fits = a.extent(0) == c.extent(0) && b.extent(0) == c.extent(0) &&
             factors<rank, A, B>(name, a, b).fills(c.shape());
    require(fits, name, "a is ", a.shape(), " and b is ", b.shape(), " but c is ", c.shape());
    detail::check_overlap(name, in_place::forbidden, c, a, b);
    detail::check_overlap(name, in_place::allowed, c, operands...);

    const auto cuts = ranks.agree(
        detail::concatenate(detail::describe_share("a", a), " and ", detail::describe_share("b", b),
                            " to ", detail::describe_share("c", c)),
        a.extent(0), b.extent(0));
    const shares &rows = cuts[0], &rows_of_b = cuts[1];
    const auto epilogue_from = [&](index_t j) {
      const index_t first = rows.of(ranks.rank()).first;
      const index_t matrices_each =
          matrices.shape().with(0, 1).with(last - 1, 1).with(last, 1).product();
      return make_epilogue(
          matrices.shape().with(0, rows.total()),
          rank == 2 ? coords<3>{0, first, j} : coords<3>{first * matrices_each, 0, j});
    };

    if constexpr (B::rank <= 2) {
      require(a.extent(last) == rows_of_b.total(), name, "a has ", a.extent(last),
              " columns, but over all ranks b has ", rows_of_b.total(), " rows");
      if (ranks.size() > 1)
        return detail::multiply_round_ring(via, ranks, a, right, matrices, rows_of_b, semiring,
                                           epilogue_from,
                                           detail::with_rank<rank>(operands, last)...);
    }
    detail::multiply(
        via, name, a, b, c, semiring, [&](const auto& /*shape*/) { return epilogue_from(0); },
        operands...);
  }
};

}  // namespace detail

namespace distributed {

/// `matmul(group, [via,] a, b, c [, semiring] [, cb::epilogue(f, ...)])` multiplies matrices that
/// are cut by rows. `c` is cut as `a` is, and `b` in any way. `b` may be a vector, and `a` a batch.
/// If both are batches, they are cut alike. The epilogue's indices are those of the whole product,
/// and its operands broadcast to this rank's share of `c`.
/// \throws argument_error if the whole shapes don't fit, or if the output overlaps an input.
///
/// ```cpp distributed
/// const int rows_of_b = group.rank() == 0 ? k : 0;
/// cb::distributed::matmul(group, cb::view(a, m, k), cb::view(b, rows_of_b, n), cb::view(c, m, n));
/// assert(c[0] == 2 * k);
/// ```
inline constexpr detail::distributed_door<detail::distributed_matmul> matmul;

}  // namespace distributed
}  // namespace cb
