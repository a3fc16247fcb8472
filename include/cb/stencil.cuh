// Stencils: each result is a function of an element's neighbours. The call takes an optional
// strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/stencil/best.cuh>
#include <cb/algorithms/stencil/marching.cuh>
#include <cb/algorithms/stencil/naive.cuh>
#include <cb/algorithms/stencil/tiled.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

#if !CB_CUDA
#include <cb/algorithms/stencil/host.cuh>
#endif

namespace CB_LOCAL cb {

/// The strategies of `stencil`, for `for_each_strategy`.
inline constexpr std::tuple stencil_strategies{via::naive, via::tiled, via::marching, via::best};

namespace detail {

template <class X, class Radii, class Out, class F, class... Others>
void stencil_of(const strategy_like auto& via, const X& x, Radii /*radius*/,
                const border_like auto& border, const Out& out, const F& f,
                const Others&... others) {
  const char* const call = "stencil";
  require(out.shape() == x.shape(), call, "x is ", x.shape(), " but out is ", out.shape());
  detail::check_overlap(call, in_place::forbidden, out, x);
  detail::check_overlap(call, in_place::allowed, out, others...);
  detail::perform(via, call, [&](const context& ctx) {
    if (out.size() == 0) return;
    const auto as_matrix = [&](const auto& operand) {
      return detail::checked(ctx, detail::with_rank<greater(X::rank, 2)>(operand, 0));
    };
    using job = stencil_job<decltype(as_matrix(x)),
                            results<decltype(as_matrix(out)), decltype(as_matrix(others))...>,
                            stencil_functor<F, Radii>>;
    detail::run_rung<algorithm::stencil>(
        via, ctx,
        job{detail::with_border(as_matrix(x), widened(job::radius()), border),
            decltype(job::to)(as_matrix(out), as_matrix(others)...),
            {f, reporter(ctx)}});
  });
}

struct stencil_call {
  CB_USAGE(
      "cb::stencil: write stencil([via,] x, cb::radius<R...>, border, others..., out, f), with a "
      "border such as cb::border::clamp")

  template <operand_like X, int... Radius, class Border, class... Args>
    requires(border_like<Border> && sizeof...(Args) >= 2)
  static void run(const strategy_like auto& via, X& x, radii<Radius...> radius,
                  const Border& border, Args&... args) {
    others_first(via, detail::as_input(x), radius, border, std::tie(args...),
                 std::make_index_sequence<sizeof...(Args) - 2>{});
  }

 private:
  template <class X, class Radii, class... Args, std::size_t... K>
  static void others_first(const strategy_like auto& via, const X& x, Radii radius,
                           const border_like auto& border, std::tuple<Args&...> args,
                           std::index_sequence<K...> /*others*/) {
    auto& output = std::get<sizeof...(K)>(args);
    constexpr bool are_operands = (operand_or_scalar<decltype(std::get<K>(args))> && ...);
    static_assert(Radii::rank == X::rank,
                  "cb::stencil: give a radius for each axis of x, which may be 0");
    static_assert(are_operands,
                  "cb::stencil: one of the others is neither operand_like nor a scalar");
    static_assert(output_like<decltype(output)>,
                  "cb::stencil: the output, which comes before the functor, isn't output_like: it "
                  "can't be const, or an expression");
    if constexpr (Radii::rank == X::rank && are_operands && output_like<decltype(output)>) {
      const auto out = detail::as_output(output, x.shape());
      static_assert(out.rank == X::rank, "cb::stencil: out must have the shape of x");
      if constexpr (out.rank == X::rank)
        detail::stencil_of(via, x, radius, border, out, std::get<sizeof...(K) + 1>(args),
                           detail::broadcast("stencil", detail::as_broadcastable(std::get<K>(args)),
                                             x.shape())...);
    }
  }
};

}  // namespace detail

/// `stencil([via,] x, radius<R...>, border, others..., out, f)` stores `f(at, others...)` for each
/// element of x. `at(di, dj, ...)` is the neighbour at those offsets, or what the `cb::border` has
/// there. `f` takes it as `auto`. The others, and scalars among them, broadcast to x's shape, and
/// one may be `out` itself. `out` has that shape too, and may be a `zip`.
/// \throws argument_error if the shapes don't fit, if `out` overlaps x, or if an offset is beyond
/// its radius.
///
/// ```cpp
/// const auto slope = [] __device__(auto at) { return at(1) - at(-1); };
/// cb::stencil(cb::iota(n), cb::radius<1>, cb::border::clamp, z, slope);
/// assert(z[0] == 1 && z[1] == 2);
/// ```
inline constexpr detail::front_door<detail::stencil_call> stencil;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
