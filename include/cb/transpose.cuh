// Moving data into another layout. Each call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/transpose/best.cuh>
#include <cb/algorithms/transpose/in_place.cuh>
#include <cb/algorithms/transpose/naive.cuh>
#include <cb/algorithms/transpose/padded.cuh>
#include <cb/algorithms/transpose/thrust.cuh>
#include <cb/algorithms/transpose/tiled.cuh>
#include <cb/algorithms/transpose/vectorized.cuh>
#include <cb/transform.cuh>

namespace CB_LOCAL cb {

/// The strategies of `transpose`, for `for_each_strategy`.
inline constexpr std::tuple transpose_strategies{
    via::naive, via::tiled, via::padded, via::vectorized, via::thrust, via::cublas, via::best};
/// The strategies of `transpose_in_place`, for `for_each_strategy`.
inline constexpr std::tuple transpose_in_place_strategies{via::naive, via::best};

namespace detail {

struct transpose_call {
  CB_USAGE("cb::transpose: write transpose([via,] in, out), where out isn't const")

  static void run(const strategy_like auto& via, operand_like auto& input,
                  output_like auto& output) {
    const char* const call = "transpose";
    const auto in = detail::as_input(input);
    const auto transposed_shape = cb::transposed(in).shape();
    const auto out = detail::as_output(output, transposed_shape);
    static_assert(in.rank == out.rank && in.rank <= 3,
                  "cb::transpose: in and out must both have rank 2, or 3 for a batch");
    require(out.shape() == transposed_shape, call, "in is ", in.shape(), ", so out must be ",
            transposed_shape, ", but it is ", out.shape());
    detail::check_overlap(call, in_place::allowed, out, cb::transposed(in));
    detail::perform(via, call, [&](const context& ctx) {
      if (out.size() > 0)
        detail::run_rung<algorithm::transpose>(
            via, ctx,
            detail::checked(ctx, detail::as_batch(detail::converted_for<decltype(out)>(in))),
            detail::as_batch(out));
    });
  }
};

struct transpose_in_place_call {
  CB_USAGE(
      "cb::transpose_in_place: write transpose_in_place([via,] square), for a view that isn't "
      "const")

  template <output_like Square>
    requires is_view<node_t<Square>>
  static void run(const strategy_like auto& via, Square& square) {
    const char* const call = "transpose_in_place";
    const auto a = detail::as_node(square);
    static_assert(a.rank == 2 || a.rank == 3,
                  "cb::transpose_in_place: the operand must have rank 2, or 3 for a batch");
    require(a.shape() == cb::transposed(a).shape(), call, "a matrix of shape ", a.shape(),
            " isn't square");
    detail::check_overlap(call, in_place::allowed, a);
    detail::perform(via, call, [&](const context& ctx) {
      if (a.size() > 0)
        detail::run_rung<algorithm::transpose_in_place>(via, ctx, detail::as_batch(a));
    });
  }
};

struct permute_call {
  template <operand_like In, int Rank>
  static void run(const strategy_like auto& via, In& input, output_like auto& output,
                  const coords<Rank>& axes) {
    const char* const call = "permute";
    static_assert(Rank == node_t<In>::rank, "cb::permute: a permutation names each axis once");
    const auto in = detail::checked_permutation(call, detail::as_input(input), axes);
    const auto out = detail::as_output(output, in.shape());
    static_assert(out.rank == Rank, "cb::permute: in and out must have the same rank");
    require(out.shape() == in.shape(), call, "out must be ", in.shape(), ", but it is ",
            out.shape());
    detail::assign(via, call, detail::converted_for<decltype(out)>(in), out);
  }
};

/// A braced list has no type for `front_door` to deduce.
struct permute_door {
  template <operand_like In, output_like Out, int Rank>
  void operator()(const strategy_like auto& via, In&& in, Out&& out,
                  const any_integer (&axes)[Rank]) const {
    front_door<permute_call>{}(via, std::forward<In>(in), std::forward<Out>(out), to_coords(axes));
  }

  template <operand_like In, output_like Out, int Rank>
  void operator()(In&& in, Out&& out, const any_integer (&axes)[Rank]) const {
    (*this)(via::best, in, out, axes);
  }
};

}  // namespace detail

/// `transpose([via,] in, out)` swaps the last two axes. Rank 3 is a batch of matrices.
/// \throws argument_error if the shapes don't fit, or if the output overlaps an input.
///
/// ```cpp
/// b[1] = 7;
/// cb::transpose(cb::view(b, k, n), cb::view(c, n, k));
/// assert(c[k] == 7);
/// ```
inline constexpr detail::front_door<detail::transpose_call> transpose;

/// `transpose_in_place([via,] square)` transposes a view where it lies, with no scratch. Rank 3 is
/// a batch of matrices.
/// \throws argument_error if the matrix isn't square.
///
/// ```cpp
/// c[1] = 7;
/// cb::transpose_in_place(cb::view(c, 3, 3));
/// assert(c[3] == 7);
/// ```
inline constexpr detail::front_door<detail::transpose_in_place_call> transpose_in_place;

/// `permute([via,] in, out, {2, 0, 1})`: axis k of `out` is axis `axes[k]` of `in`, as in NumPy. It
/// takes the strategies of `transform`.
/// \throws argument_error if the list isn't a permutation, or as `transpose` does.
///
/// ```cpp
/// a[1] = 7;
/// cb::permute(cb::view(a, 2, 3, 4), cb::view(c, 4, 2, 3), {2, 0, 1});
/// assert(c[6] == 7);
/// ```
inline constexpr detail::permute_door permute;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
