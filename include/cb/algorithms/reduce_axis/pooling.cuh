// Sees from the strides that a reduction's lines are windows, and what they slide over. That is
// then loaded once, in tiles with halos, however much the windows overlap.
#pragma once

#include <cb/algorithms/common/halo/windows.cuh>
#include <cb/algorithms/common/reduction/optional_results.cuh>
#include <cb/strategy.cuh>

#if !CB_CUDA
#include <cb/algorithms/common/halo/windows_host.cuh>
#endif

namespace CB_LOCAL cb {
namespace detail {

/// A first pass derives from its reducer too, but stores states.
template <class Reducer>
concept finishes_mean = std::derived_from<Reducer, mean_reducer> && averages<Reducer>;

/// `mean`, for windows that all have so many `taps`, and so needn't count them.
template <class T, class Stored>
struct window_mean : sum_reducer {
  divisor<int> taps;
  float reciprocal = 1.0F / static_cast<float>(taps.value());

  template <class Sum>
  CB_HOST_DEVICE auto finish(const Sum& sum) const {
    if constexpr (std::same_as<T, std::uint8_t> && std::integral<Stored> &&
                  !std::same_as<Stored, bool>) {
      return taps.divide(static_cast<int>(sum));  // as a `double` would be cut down to
    } else if constexpr (on_gpu && std::same_as<Sum, float>) {
      // Markstein's correction makes it the quotient, in a third of a division's instructions.
      const float guess = sum * reciprocal,
                  error = fmaf(-guess, static_cast<float>(taps.value()), sum);
      return fabsf(error) > 0 ? fmaf(error, reciprocal, guess) : guess;
    } else {
      return detail::convert<real_t<T>>(sum) / static_cast<real_t<T>>(taps.value());
    }
  }
};

/// How the last `Count` axes of an operand slide along its others.
template <int Kept, int Count>
struct sliding_axes {
  static constexpr int rank = greater(Kept, 2), skipped = rank - Kept;  // a vector becomes a row
  window_taps taps;
  coords<rank> steps = unit_box<rank>();
  reindexing<rank> to_source{.shape = unit_box<rank>()};

  /// There is none unless each has an axis of its own, along which the windows leave no gaps.
  template <class X>
  static std::optional<sliding_axes> of(const peeled<X>& x) {
    sliding_axes found;
    for (int axis = 0; axis < rank; ++axis) {
      found.to_source.walks[axis] = axis < skipped ? found.to_source.nowhere : axis - skipped;
      if (axis >= skipped) found.to_source.shape[axis] = x.plain.extent(axis - skipped);
    }
    for (int within = Kept; within < Kept + Count; ++within) {
      const index_t size = x.plain.extent(within);
      if (size == 1) continue;
      int along = no_axis;
      index_t step = size + 1;
      for (int axis = 0; axis < Kept; ++axis) {
        const index_t ratio = stride_ratio(x, axis, within);
        if (ratio < 1 || ratio >= step || found.to_source.walks[skipped + axis] != axis) continue;
        along = skipped + axis;
        step = ratio;
      }
      if (along == no_axis) return std::nullopt;
      const int tap_axis = most_window_axes - Count + within - Kept;
      found.taps.sizes[tap_axis] = size;
      found.taps.along[tap_axis] = along;
      found.steps[along] = step;
      found.to_source.walks[along] = within;
      found.to_source.shape[along] = (found.to_source.shape[along] - 1) * step + size;
    }
    return found;
  }

 private:
  /// How many times as far every leaf goes along one axis as along the other, or else 0.
  template <class X>
  static index_t stride_ratio(const X& x, int axis, int other) {
    index_t ratio = 0;
    x.for_each_leaf([&](const auto& leaf) {
      if (leaf.stride(other) != 0) ratio = leaf.stride(axis) / leaf.stride(other);
    });
    bool agree = true;
    x.for_each_leaf([&](const auto& leaf) {
      agree = agree && __int128_t{ratio} * leaf.stride(other) == leaf.stride(axis);
    });
    return agree ? ratio : 0;
  }
};

/// A function of windows and weights, in either order, called with the window's element first.
template <class F, class Result, bool IsFirst>
struct window_first {
  static constexpr bool is_product = std::same_as<F, multiplies>;
  F f;

  template <class T, class Weight>
  CB_HOST_DEVICE Result operator()(const T& element, const Weight& weight) const {
    if constexpr (IsFirst) {
      return detail::call_functor(f, element, weight);
    } else {
      return detail::call_functor(f, weight, element);
    }
  }
};

/// With fewer results, or longer windows, the kernels for long lines keep a device busier.
inline bool suits_pooling(index_t results, index_t taps) {
  return taps <= longest_serial_sum && results >= 4 * taps;
}

template <class Tag, int Count, class X, class Weighting, class Reducer, class Out>
bool pool_with([[maybe_unused]] const context& ctx, const X& x, const Weighting& weighting,
               const Reducer& reducer, const Out& out) {
  using axes = sliding_axes<X::rank - Count, Count>;
  const auto parts = detail::peel(x);
  const auto sliding = axes::of(parts);
  if (!sliding || !suits_pooling(out.size(), sliding->taps.sizes.product())) return false;
  const auto from = parts.with_borders(sliding->to_source);
  if (!from) return false;

  const auto to = detail::with_rank<axes::rank>(cb::select(out, -1, 0), 0);
  using term = typename Weighting::template term_type<value_t<X>>;
  const auto by = [&] {
    if constexpr (finishes_mean<Reducer> && number<term> && !long_integer<term>) {
      return window_mean<term, value_t<Out>>{
          {}, divisor<int>(static_cast<int>(sliding->taps.sizes.product()))};
    } else {
      return reducer;
    }
  }();
  const auto job =
      detail::make_window_job(*from, results<std::remove_const_t<decltype(to)>>(to), sliding->steps,
                              sliding->taps, weighting, by, identity{});
#if !CB_CUDA
  if constexpr (!std::same_as<Tag, best_on_gpu>)
    return detail::reduce_windows_on_host(job);
  else
#endif
    return detail::reduce_windows_on_gpu(ctx, job);
}

/// A function of two operands, just one of which has windows. The other may be their weights.
template <class X>
inline constexpr bool may_be_weighted = false;
template <class F, class A, class B>
inline constexpr bool may_be_weighted<expression<F, A, B>> =
    has_windows<A> != has_windows<B> && !is_checked<expression<F, A, B>>;

/// Reduces the last `Count` axes of x, by that half of `best`. It returns false unless they are
/// windows, on their own or with weights that are the same for each.
template <class Tag, int Count, class X, class Reducer, class Out>
bool pool([[maybe_unused]] const context& ctx, [[maybe_unused]] const X& x,
          [[maybe_unused]] const Reducer& reducer, [[maybe_unused]] const Out& out) {
  constexpr int kept = X::rank - Count;
  if constexpr (!has_windows<X> || Count > most_window_axes || kept < 1) {
    return false;
  } else if constexpr (!may_be_weighted<X>) {
    return detail::pool_with<Tag, Count>(ctx, x, unweighted{}, reducer, out);
  } else {
    constexpr bool windows_first =
        has_windows<std::decay_t<decltype(cuda::std::get<0>(x.children()))>>;
    const auto& weights = cuda::std::get<windows_first ? 1 : 0>(x.children());
    bool are_shared = true;
    weights.for_each_leaf([&](const auto& leaf) {
      for (int axis = 0; axis < kept; ++axis)
        are_shared = are_shared && (leaf.stride(axis) == 0 || leaf.extent(axis) == 1);
    });
    if (!are_shared) return false;

    reindexing<most_window_axes + 1> by_tap{.shape = unit_box<most_window_axes + 1>()};
    std::ranges::fill(by_tap.walks.values, by_tap.nowhere);
    for (int within = kept; within < X::rank; ++within) {
      by_tap.shape[most_window_axes - X::rank + within] = x.extent(within);
      by_tap.walks[most_window_axes - X::rank + within] = within;
    }
    using term = window_first<std::decay_t<decltype(x.functor())>, value_t<X>, windows_first>;
    return detail::pool_with<Tag, Count>(ctx, cuda::std::get<windows_first ? 0 : 1>(x.children()),
                                         weighted<term, decltype(weights.through(by_tap)), false>{
                                             {x.functor()}, weights.through(by_tap)},
                                         reducer, out);
  }
}

}  // namespace detail
}  // namespace cb
