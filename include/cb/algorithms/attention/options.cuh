// Attention's options, as its caller writes them. rules.cuh adds them up.
#pragma once

#include <cb/core/operand/checked.cuh>
#include <cb/core/operand/map.cuh>

namespace cb {
namespace detail {

struct scale_option {
  double scale;
};

struct band_option {
  index_t before, after;
};

template <class Lengths>
struct lengths_option {
  Lengths lengths;
};

template <class F>
struct mask_option {
  F f;
};

template <class F>
struct scores_option {
  F f;
};

template <class T>
inline constexpr bool is_attention_option =
    std::same_as<T, scale_option> || std::same_as<T, band_option>;
template <class Lengths>
inline constexpr bool is_attention_option<lengths_option<Lengths>> = true;
template <class F>
inline constexpr bool is_attention_option<mask_option<F>> = true;
template <class F>
inline constexpr bool is_attention_option<scores_option<F>> = true;

template <class T>
concept attention_option = is_attention_option<std::remove_cv_t<T>>;

}  // namespace detail

/// An option of `attention`: the dot products are multiplied by `scale`, in place of 1 / sqrt(d).
/// \throws argument_error if that isn't finite.
///
/// ```cpp
/// const auto q = cb::view(a, m, k), keys = cb::view(b, n, k);
/// cb::attention(q, keys, cb::view(y, n, 1), cb::view(z, m, 1), cb::scaled(1));
/// assert(std::abs(z[0] - 3) < 1e-5);
/// ```
inline detail::scale_option scaled(double scale) {
  detail::require(detail::is_finite(scale), "scaled", "the scale must be finite");
  return {scale};
}

/// An option of `attention`: query i sees the keys up to i + n - m, so the last query lines up with
/// the last key.
///
/// ```cpp
/// const auto q = cb::view(a, m, k), keys = cb::view(b, n, k);
/// cb::attention(q, keys, cb::reshaped(cb::iota(n) * 1.0F, n, 1), cb::view(z, m, 1), cb::causal);
/// assert(std::abs(z[0] - 1) < 1e-5);  // the mean of 0, 1 and 2
/// ```
inline constexpr detail::band_option causal{max_size, 0};

/// An option of `attention`: query i sees key i + n - m, so many `before` it, and so many `after`.
/// \throws argument_error if either count is negative.
///
/// ```cpp
/// const auto q = cb::view(a, m, k), keys = cb::view(b, n, k);
/// cb::attention(q, keys, cb::view(y, n, 1), cb::view(z, m, 1), cb::band(2, 0));
/// assert(std::abs(z[0] - 3) < 1e-5);
/// ```
inline detail::band_option band(index_t before, index_t after) {
  detail::require(before >= 0 && after >= 0, "band", "it counts keys, but was given ", before,
                  " and ", after);
  return {before, after};
}

/// An option of `attention`: each batch has its own n, from integers on the device that broadcast
/// over the batch axes. What lies past that in k and v never reaches a result.
///
/// ```cpp
/// const auto q = cb::view(a, m, k), keys = cb::view(b, n, k);
/// const thrust::device_vector<int> lengths(1, 0);
/// cb::attention(q, keys, cb::view(y, n, 1), cb::view(z, m, 1), cb::key_lengths(lengths));
/// assert(z[0] == 0);
/// ```
template <detail::operand_or_scalar Lengths>
auto key_lengths(Lengths&& lengths) {
  const auto given = detail::as_broadcastable(std::forward<Lengths>(lengths));
  static_assert(detail::integer<detail::value_t<decltype(given)>>,
                "cb::key_lengths: the lengths must be integers");
  return detail::lengths_option<std::decay_t<decltype(given)>>{given};
}

/// An option of `attention`: query i sees key j only if `f(batch indices..., i, j)`. It is asked
/// only of keys that the band and the length leave, and may be asked more than once.
///
/// ```cpp
/// const auto q = cb::view(a, m, k), keys = cb::view(b, n, k);
/// const auto earlier = [] __device__(cb::index_t i, cb::index_t j) { return j < i; };
/// cb::attention(q, keys, cb::view(y, n, 1), cb::view(z, m, 1), cb::mask(earlier));
/// assert(z[0] == 0 && z[1] == 3);
/// ```
template <class F>
constexpr detail::mask_option<F> mask(F f) {
  detail::check_lambdas<F>();
  return {f};
}

/// An option of `attention`: `f(score, batch indices..., i, j)` replaces the scaled score of each
/// key that the query sees. To return -inf hides the key. It may be called more than once for a
/// key.
///
/// ```cpp
/// const auto q = cb::view(a, m, k), keys = cb::view(b, n, k);
/// const auto capped = [] __device__(float s, cb::index_t, cb::index_t) { return tanhf(s); };
/// cb::attention(q, keys, cb::view(y, n, 1), cb::view(z, m, 1), cb::scores(capped));
/// assert(std::abs(z[0] - 3) < 1e-5);
/// ```
template <class F>
constexpr detail::scores_option<F> scores(F f) {
  detail::check_lambdas<F>();
  return {f};
}

}  // namespace cb
