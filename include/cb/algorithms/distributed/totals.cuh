// Each rank reduces its share to one state, and all ranks get all the states. `reduce` combines the
// lot, and `scan` those before its own.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/common/reduction/parts.cuh>
#include <cb/algorithms/distributed/collective.cuh>
#include <cb/reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// There are few totals, so one thread combines them, in rank order.
template <class Reducer, class State, class Result>
struct combine_totals {
  Reducer reducer;
  const running<State>* totals;
  int count;
  Result* result;

  CB_HOST_DEVICE void operator()(index_t /*only*/) const {
    running<State> all;
    for (int rank = 0; rank < count; ++rank) all.add_any(reducer, totals[rank]);
    if constexpr (std::same_as<Result, running<State>>) {
      *result = all;
    } else {
      ::new (result) Result(reducer.finish(all.total()));
    }
  }
};

/// Gathers each rank's reduction of its x by `of_part`, and combines those of the first `count`
/// ranks. `Result` is their `running` state, or else the reducer's result.
template <class Result, class X, class PartReducer, class Reducer>
Result combine_ranks(const strategy_like auto& via, collective& ranks, const X& x,
                     const PartReducer& of_part, const Reducer& reducer, int count) {
  using state = state_t<Reducer, X>;
  return detail::await_value<Result>(ranks.ctx(), [&](const context& ctx, Result* result) {
    const scratch<running<state>> totals(ctx, ranks.size());
    running<state>* const mine = totals.data() + ranks.rank();
    if (x.size() == 0) {
      set_bytes(ctx, mine, 0, sizeof(*mine));
    } else {
      detail::run_rung<algorithm::reduce>(via, ctx, detail::checked(ctx, x), of_part,
                                          detail::row_major(mine, coords<1>{1}));
    }
    ranks.exchange([&](const communicator& library) {
      library.all_gather(ctx, totals.data(), sizeof(*mine));
    });
    detail::each_index(
        ctx, "combine_totals", 1,
        combine_totals<Reducer, state, Result>{reducer, totals.data(), count, result});
  });
}

}  // namespace detail
}  // namespace cb
