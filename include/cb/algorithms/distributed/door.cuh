// The way into each distributed call.
#pragma once

#include <cb/algorithms/distributed/collective.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The strategy for a local call that is one step of a distributed one: it has that call's name,
/// stream and scratch, and doesn't wait.
template <class Tag = tag::best>
struct as_step {
  using tag = Tag;
  context ctx;

  context make_context(const char* /*call*/) const { return ctx; }
  static constexpr bool waits() { return false; }
};

/// As `front_door`, for `Call::run(via, collective, args...)`.
template <class Call>
struct distributed_door {
  template <strategy_like S, class... Args>
  auto operator()(const group& g, const S& via, Args&&... args) const {
    const traced_call traced(Call::name);
    collective ranks(g, via.make_context(Call::name));
    const auto run = [&] {
      communicator_of(g).check_call(ranks.ctx());
      if (via.waits() || g.size() > 1) require_may_wait(ranks.ctx());
      return front_door<Call>{}(as_step<typename S::tag>{ranks.ctx()}, ranks, args...);
    };
    try {
      if constexpr (std::is_void_v<decltype(run())>) {
        run();
        if (via.waits()) wait_and_throw(ranks.ctx());
        ranks.conclude();
      } else {
        const auto result = run();
        ranks.conclude();
        return result;
      }
    } catch (...) {
      ranks.fail();
    }
  }

  template <class First, class... Args>
    requires(!strategy_like<std::remove_cvref_t<First>>)
  auto operator()(const group& g, First&& first, Args&&... args) const {
    return (*this)(g, via::best, first, args...);
  }

  template <class First, class... Args>
    requires(!std::derived_from<First, group>)
  void operator()(const First& /*misuse*/, const Args&... /*rest*/) const {
    static_assert(never<First>,
                  "cb::distributed: the first argument is a cb::mpi_group or a cb::nccl_group");
  }
};

}  // namespace detail
}  // namespace cb
