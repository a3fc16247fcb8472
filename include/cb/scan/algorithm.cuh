#pragma once

#include <cb/engine/reduction/state.cuh>
#include <cb/strategy.cuh>

namespace cb {

// clang-format off
namespace tag {
struct hillis_steele : kind::textbook { static constexpr auto name = "hillis_steele"; };
struct blelloch      : kind::textbook { static constexpr auto name = "blelloch"; };
struct lookback      : kind::kernel   { static constexpr auto name = "lookback"; };
}  // namespace tag
// clang-format on

namespace via {
inline constexpr strategy<tag::hillis_steele> hillis_steele;
inline constexpr strategy<tag::blelloch> blelloch;
inline constexpr strategy<tag::lookback> lookback;
}  // namespace via

}  // namespace cb

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, x, reducer, results)`, where `x` has any rank, and isn't empty. At row-major
/// position i, `results.store(i, total)` takes the `running` total of the elements up to i: with i
/// itself, unless `results.exclusive`. The output may be x.
struct scan {};

}  // namespace algorithm

namespace detail {

/// A sum of integers is stored modulo the output's size. For 32 bits or fewer, 32-bit sums then
/// give the same results as 64-bit ones, in half the registers.
struct short_sum : operator_reducer<plus> {
  template <class T>
  CB_HOST_DEVICE static std::uint32_t lift(const T& x, index_t /*index*/) {
    return static_cast<std::uint32_t>(x);
  }
  template <class T>
  static std::uint32_t empty() {
    return 0;
  }
};

template <class T, class Stored, class Reducer>
auto cheapest_equivalent(const Reducer& reducer) {
  if constexpr (plain_sum<Reducer> && std::integral<T> && std::integral<Stored> &&
                sizeof(Stored) <= 4 && !std::same_as<Stored, bool>) {
    return short_sum{};
  } else {
    return reducer;
  }
}

template <class Reducer, class Out, bool Exclusive>
struct scan_results {
  using stored = value_t<Out>;
  static constexpr bool exclusive = Exclusive;

  Reducer reducer;
  flat<Out> out;
  pack<stored, 1> of_nothing{};  // which only an exclusive scan has

  template <class State>
  CB_HOST_DEVICE stored operator()(const running<State>& total) const {
    if (Exclusive && !total.any()) return of_nothing[0];
    return detail::convert<stored>(reducer.finish(total.total()));
  }

  template <class State>
  CB_HOST_DEVICE void store(index_t i, const running<State>& total) const {
    out.store(i, (*this)(total));
  }
};

}  // namespace detail
}  // namespace cb
