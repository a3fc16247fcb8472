// A reduction over ranks: each reduces its share, and each combines all the states.
#pragma once

#include <cb/algorithms/distributed/door.cuh>
#include <cb/algorithms/distributed/totals.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct distributed_reduce {
  static constexpr auto name = "distributed::reduce";
  CB_USAGE(
      "cb::distributed::reduce: write reduce(group, [via,] x, init, op), or reduce(group, [via,] "
      "x, reducer)")

  template <operand_like X, reducer_of<X> Reducer>
  static auto run(const strategy_like auto& via, collective& ranks, X& input,
                  const Reducer& reducer) {
    using T = element_t<X>;
    const auto x = detail::as_input(input);
    const shares elements =
        ranks.agree(detail::concatenate(detail::describe_share("x", x), " to a state of ",
                                        sizeof(reducer_state_t<Reducer, T>), " bytes"),
                    x.size())[0];
    if (elements.total() == 0) return detail::result_of_nothing<T>(name, reducer);
    return detail::combine_ranks<reducer_result_t<Reducer, T>>(
        via, ranks, x, detail::reducer_of_part(reducer, elements.of(ranks.rank()).first), reducer,
        ranks.size());
  }

  template <class Init, class Op>
  static auto run(const strategy_like auto& via, collective& ranks, operand_like auto& x,
                  const Init& init, const Op& op) {
    return run(via, ranks, x, cb::fold(init, op));
  }
};

}  // namespace detail

/// Algorithms on operands that are cut among the ranks of an `mpi_group` or an `nccl_group`. Each
/// takes the group, and then the local call's arguments. An operand is cut along its first axis, in
/// rank order, in shares of any size. Every rank makes the call, and if one throws, all do.
namespace distributed {

/// `reduce(group, [via,] x, reducer)` and `reduce(group, [via,] x, init, op)` return the reduction
/// of all shares, on every rank. Indices count from the start of the first share.
/// \throws argument_error if the shares differ in another axis than the first, or as `cb::reduce`
/// does.
///
/// ```cpp distributed
/// assert(cb::distributed::reduce(group, y, cb::sum) == 3 * n * group.size());
/// ```
inline constexpr detail::distributed_door<detail::distributed_reduce> reduce;

}  // namespace distributed
}  // namespace cb
