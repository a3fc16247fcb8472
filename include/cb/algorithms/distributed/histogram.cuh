// Reductions by key over ranks: each reduces its share into a table, and the tables are combined.
#pragma once

#include <cb/algorithms/common/reduction/parts.cuh>
#include <cb/algorithms/distributed/door.cuh>
#include <cb/algorithms/distributed/tables.cuh>
#include <cb/histogram.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct distributed_histogram {
  static constexpr auto name = "distributed::histogram";
  CB_USAGE(
      "cb::distributed::histogram: write histogram(group, [via,] x, counts, lo, hi), where counts "
      "is an array that isn't const")

  template <operand_like X, output_view Counts, number Lo, number Hi>
  static void run(const strategy_like auto& via, collective& ranks, X& input, Counts& output,
                  const Lo& lo, const Hi& hi) {
    const auto x = detail::as_input(input);
    const auto counts = detail::as_node(output);
    detail::check_overlap(name, in_place::forbidden, counts, x);
    ranks.agree(detail::concatenate(detail::describe_share("x", x), " to ", counts.size(),
                                    " bins of ", sizeof(element_t<Counts>), " bytes from ",
                                    as_text(lo), " to ", as_text(hi)),
                0);

    const scratch<element_t<Counts>> storage(ranks.ctx(), counts.size());
    const auto table = detail::row_major(storage.data(), counts.shape());
    histogram_call::run(via, x, table, lo, hi);
    if (counts.size() == 0) return;
    detail::all_reduce(ranks, table.data(), table.size(), add_counts{reporter(ranks.ctx())});
    detail::copy_operand(ranks.ctx(), table, counts);
  }

 private:
  template <class Bound>
  static std::string as_text(const Bound& bound) {
    using printable = std::conditional_t<std::integral<Bound> && sizeof(Bound) <= 8, Bound, double>;
    return detail::to_text(detail::convert<printable>(bound));
  }
};

/// Combines values with an operator that has no known identity, in the type `State`.
template <class State, class Op>
struct by_operator {
  static constexpr bool commutes = true, ignores_index = true;
  Op op;

  template <class T>
  CB_HOST_DEVICE State lift(const T& x, index_t /*index*/) const {
    return detail::convert<State>(x);
  }
  CB_HOST_DEVICE State combine(const State& a, const State& b) const {
    return detail::convert<State>(detail::call_functor(op, a, b));
  }
  CB_HOST_DEVICE State finish(const State& state) const { return state; }

  /// Applies a total to an element of the output.
  CB_HOST_DEVICE State operator()(const State& old, const running<State>& total) const {
    return total.any() ? combine(old, total.total()) : old;
  }
};

template <class Results, class State>
struct store_totals {
  Results results;
  const running<State>* totals;

  CB_HOST_DEVICE void operator()(index_t i) const { results.store(i, totals[i]); }
};

struct distributed_scatter_reduce {
  static constexpr auto name = "distributed::scatter_reduce";
  CB_USAGE(
      "cb::distributed::scatter_reduce: write scatter_reduce(group, [via,] values, keys, out, op), "
      "where op is an operator or a reducer, and out isn't const")

  template <operand_like Values, writable_operand Out, reducer_like<element_t<Values>> Reducer>
  static void run(const strategy_like auto& via, collective& ranks, Values& given_values,
                  operand_like auto& given_keys, Out& output, const Reducer& reducer) {
    const auto values = detail::as_input(given_values);
    const auto keys = detail::as_input(given_keys);
    const auto out = detail::as_node(output);
    using state = state_t<Reducer, decltype(values)>;
    const shares cut = agree<state>(ranks, values, keys, out, commutes<Reducer, state>);
    detail::require_room_for_indices<reducer_result_t<Reducer, element_t<Values>>>(name, out,
                                                                                   cut.total());
    if (out.size() == 0) return detail::check_keys(ranks.ctx(), keys, out.extent(0));

    const scratch<running<state>> totals(ranks.ctx(), out.size());
    reduce_all(via, ranks, values, keys, detail::row_major(totals.data(), out.shape()), reducer,
               cut.of(ranks.rank()).first);
    using results = optional_results<element_t<Values>, Reducer, node_t<Out>>;
    detail::each_index(ranks.ctx(), "store_totals", out.size(),
                       store_totals<results, state>{{reducer, out}, totals.data()});
  }

  template <operand_like Values, output_view Out, class Op>
    requires(!reducer_like<Op, element_t<Values>>)
  static void run(const strategy_like auto& via, collective& ranks, Values& given_values,
                  operand_like auto& given_keys, Out& output, const Op& op) {
    const auto values = detail::as_input(given_values);
    const auto keys = detail::as_input(given_keys);
    const auto out = detail::as_node(output);
    using wide = table_t<element_t<Out>, element_t<Values>, Op>;
    agree<wide>(ranks, values, keys, out, commutes<Op, element_t<Out>>);
    if (ranks.size() == 1 || out.size() == 0)
      return scatter_reduce_call::run(via, values, keys, out, op);

    // What `out` holds must count once, and not once for each rank. So it stays out of the totals.
    const context& ctx = ranks.ctx();
    const auto apply = [&](const auto& totals, const auto& update) {
      detail::through_table<wide>(ctx, detail::with_rank<2>(out, 1), [&](const auto& table) {
        detail::copy_operand(
            ctx, detail::apply_lazily(update, table, detail::with_rank<2>(totals, 1)), table);
      });
    };
    if constexpr (has_known_identity<Op, wide>) {
      const scratch<wide> storage(ctx, out.size());
      const auto totals = detail::row_major(storage.data(), out.shape());
      detail::copy_operand(ctx, detail::repeated(identity_of<Op, wide>(), out.shape()), totals);
      scatter_reduce_call::run(via, values, keys, totals, op);
      detail::all_reduce(ranks, totals.data(), totals.size(), op);
      apply(totals, storing<wide, Op>{op});
    } else {
      const scratch<running<wide>> storage(ctx, out.size());
      const auto totals = detail::row_major(storage.data(), out.shape());
      reduce_all(via, ranks, values, keys, totals, by_operator<wide, Op>{op}, 0);
      apply(totals, by_operator<wide, Op>{op});
    }
  }

 private:
  /// Returns how the values are cut.
  template <class State>
  static shares agree(collective& ranks, const auto& values, const auto& keys, const auto& out,
                      bool op_commutes) {
    detail::check_scatter(name, values, keys, out, op_commutes);
    const std::string arguments =
        detail::concatenate(detail::describe_share("values", values), " to out (", out.shape(),
                            "), by states of ", sizeof(State), " bytes");
    return ranks.agree(arguments, keys.size())[0];
  }

  /// Leaves in `totals` each key's state, from the values of all ranks.
  template <class State, int Rank, class Reducer>
  static void reduce_all(const strategy_like auto& via, collective& ranks, const auto& values,
                         const auto& keys, const tensor_view<running<State>, Rank>& totals,
                         const Reducer& reducer, index_t first) {
    set_bytes(ranks.ctx(), totals.data(), 0, totals.size() * sizeof(running<State>));
    const auto of_part = detail::reducer_of_part(reducer, first);
    scatter_reduce_call::run(via, values, keys, totals, of_part);
    detail::all_reduce(ranks, totals.data(), totals.size(), running_combiner<Reducer>{reducer});
  }
};

}  // namespace detail

namespace distributed {

/// `histogram(group, [via,] x, counts, lo, hi)` counts the samples of all shares. Every rank gets
/// all the counts.
/// \throws argument_error if the ranks' bins differ, or as `cb::histogram` does.
///
/// ```cpp distributed
/// thrust::device_vector<int> counts(2);
/// cb::distributed::histogram(group, y, counts, 0, 4);
/// assert(counts[1] == n * group.size());
/// ```
inline constexpr detail::distributed_door<detail::distributed_histogram> histogram;

/// `scatter_reduce(group, [via,] values, keys, out, op)` applies the values of all shares to each
/// rank's `out`, which is whole. With a reducer in place of `op`, it overwrites `out`.
/// \throws argument_error if the shape of `out` differs among the ranks. It also throws as
/// `cb::scatter_reduce` does.
///
/// ```cpp distributed
/// thrust::device_vector<float> totals(2, 1);
/// cb::distributed::scatter_reduce(group, y, cb::iota(n) / 4, totals, cb::plus{});
/// assert(totals[0] == 1 + 12 * group.size());
/// ```
inline constexpr detail::distributed_door<detail::distributed_scatter_reduce> scatter_reduce;

}  // namespace distributed
}  // namespace cb
