// A patch is a piece of a matrix that one thread holds by itself: an aligned vector from each of
// several lines. Threads side by side take neighbouring vectors, so their accesses coalesce.
#pragma once

#include <cb/tile/load.cuh>
#include <cb/tile/store.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T, int Width, int Count>
using patch = register_array<register_vector<T, Width>, Count>;

/// From where x `lines_up`, unless `Width` is 1.
template <int Width, int Axis, tile::caching How = tile::caching::normal, class X, class At>
__device__ register_vector<value_t<X>, Width> load_aligned(const X& x, const At& at) {
  if constexpr (Width > 1 && applies_functor<X>) {
    return cuda::std::apply(
        [&](const auto&... child) {
          return detail::map_vectors<value_t<X>, Width>(
              x.functor(), detail::load_aligned<Width, Axis, How>(child, at)...);
        },
        x.children());
  } else if constexpr (is_view<X>) {
    return detail::load_vector<Width, How>(&x[at]);
  } else if constexpr (Width > 1 && Axis == X::rank - 1) {
    return detail::vector_from(x.template load<Width>(at));
  } else {
    return register_vector<value_t<X>, Width>::of(
        [&](int e) -> value_t<X> { return x[at.with(Axis, at[Axis] + e)]; });
  }
}

/// To where the output `lines_up`, unless `Width` is 1.
template <int Axis, tile::caching How = tile::caching::normal, class Out, class At, int Width>
__device__ void store_aligned(const Out& out, const At& at,
                              const register_vector<value_t<Out>, Width>& values) {
  if constexpr (is_view<Out>) {
    detail::store_vector<How>(&out[at], values);
  } else if constexpr (Width > 1 && Axis == Out::rank - 1) {
    out.store(at, detail::unpacked(values));
  } else {
    CB_UNROLL
    for (int e = 0; e < Width; ++e) out.store(at.with(Axis, at[Axis] + e), value_t<Out>(values[e]));
  }
}

/// The vectors that start at `at(0)` to `at(Count - 1)`, with all their loads in flight at once.
template <int Width, int Count, int Axis, tile::caching How = tile::caching::normal, class X,
          class At>
__device__ patch<value_t<X>, Width, Count> load_patch(const X& x, const At& at) {
  using vector = register_vector<value_t<X>, Width>;
  if constexpr (is_checked<X>) {
    const auto arrays = detail::load_together<Count>(x, [&](const auto& from, int k) {
      return detail::unpacked(detail::load_aligned<Width, Axis, How>(from, at(k)));
    });
    return detail::make_array<vector, Count>([&](int k) { return detail::vector_from(arrays[k]); });
  } else {
    return detail::make_array<vector, Count>(
        [&](int k) { return detail::load_aligned<Width, Axis, How>(x, at(k)); });
  }
}

}  // namespace detail
}  // namespace cb
