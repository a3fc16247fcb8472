// A scan over ranks: each reduces its share, and then scans it, starting from the total of the
// shares before.
#pragma once

#include <cb/algorithms/distributed/door.cuh>
#include <cb/algorithms/distributed/totals.cuh>
#include <cb/scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// As `scan_results`, for a scan that starts from the total `before`.
template <class Results, class State>
struct continued_results : Results {
  running<State> before;

  CB_HOST_DEVICE typename Results::stored operator()(const running<State>& total) const {
    running<State> all = before;
    all.add_any(this->reducer, total);
    return Results::operator()(all);
  }

  template <class T>
  CB_HOST_DEVICE typename Results::stored advance(running<State>& total, const T& x,
                                                  index_t index) const {
    const running<State> without = total;
    total.add_element(this->reducer, x, index);
    return (*this)(Results::exclusive ? without : total);
  }

  CB_HOST_DEVICE void store(index_t i, const running<State>& total) const {
    this->out.store(i, (*this)(total));
  }

  template <class Out>
  [[nodiscard]] continued_results stored_in(const Out& other) const {
    return {Results::stored_in(other), before};
  }
};

struct distributed_scan {
  static constexpr auto name = "distributed::scan";
  CB_USAGE(
      "cb::distributed::scan: write scan(group, [via,] x, out, reducer), with a reducer, such as "
      "cb::sum or cb::fold(init, op)")

  template <operand_like X, scanner_of<element_t<X>> Scanner>
  static void run(const strategy_like auto& via, collective& ranks, X& input,
                  output_like auto& output, const Scanner& scanner) {
    const auto x = detail::as_input(input);
    const auto out = detail::scan_output(name, x, output);
    const shares elements = ranks.agree(detail::concatenate(detail::describe_share("x", x), " to ",
                                                            detail::describe_share("out", out)),
                                        x.size())[0];

    const auto merged = detail::plan_row_major(x, out);
    detail::with_scan_results<element_t<X>>(
        detail::indexed_from(scanner, elements.of(ranks.rank()).first), out.through(merged),
        [&]<class Reducer>(const Reducer& reducer, const auto& results) {
          detail::require_room_for_indices<reducer_result_t<Reducer, element_t<X>>>(
              name, out, elements.total());
          scan_share(via, ranks, x.through(merged), reducer, results);
        });
  }

 private:
  template <class X, class Reducer, class Results>
  static void scan_share(const strategy_like auto& via, collective& ranks, const X& x,
                         const Reducer& reducer, const Results& results) {
    using state = state_t<Reducer, X>;
    running<state> before;
    if (ranks.size() > 1) {
      const bool is_last = ranks.rank() == ranks.size() - 1;  // whose total no rank needs
      before = detail::combine_ranks<running<state>>(
          via::best, ranks, is_last ? cb::slice(x, 0, 0, 0) : x, unfinished<Reducer>{reducer},
          reducer, ranks.rank());
    }
    if (x.size() == 0) return;
    const auto share = detail::checked(ranks.ctx(), x);
    if (!before.any())
      return detail::run_rung<algorithm::scan>(via, ranks.ctx(), share, reducer, results);
    detail::run_rung<algorithm::scan>(via, ranks.ctx(), share, reducer,
                                      continued_results<Results, state>{results, before});
  }
};

}  // namespace detail

namespace distributed {

/// `scan(group, [via,] x, out, reducer)` scans all shares as one sequence. `out` is cut as `x` is.
/// \throws argument_error if the shares differ in another axis than the first, or as `cb::scan`
/// does.
///
/// ```cpp distributed
/// cb::distributed::scan(group, x, z, cb::exclusive(cb::sum));
/// assert(z[0] == n * group.rank());
/// ```
inline constexpr detail::distributed_door<detail::distributed_scan> scan;

}  // namespace distributed
}  // namespace cb
