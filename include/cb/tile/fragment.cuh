// A fragment is one thread's share of a tile in registers. `warp_striped.cuh` says which share.
#pragma once

#include <cb/core/operand/map.cuh>
#include <cb/tile/warp_striped.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A fragment, or what works out a fragment's vectors as they are asked for.
template <class T>
concept fragment_like = requires(const T& t) {
  typename T::value_type;
  t.layout.has_ends();
};

template <fragment_like T>
using layout_t = std::remove_cv_t<decltype(T::layout)>;

}  // namespace detail

namespace tile {

/// One thread's share of a tile in registers: `Count` vectors of `Width` elements. Fragments take
/// `+ - * /`, with each other and with scalars.
template <class T, int Width, int Count>
struct fragment {
  /// The type of its elements.
  using value_type = T;

  detail::warp_striped<Width, Count> layout;  ///< which elements these are
  detail::register_array<detail::register_vector<T, Width>, Count> vectors;  ///< the values of most
  detail::register_array<T, Width == 1 ? 1 : 2> ends;  ///< and of the head and the tail

  /// The thread's k-th vector.
  __device__ const detail::register_vector<T, Width>& vector(int k) const { return vectors[k]; }
  /// Its element of the head (0) or of the tail (1).
  __device__ const T& end(int which) const { return ends[which]; }
};

}  // namespace tile

namespace detail {

/// What a thread does about its vectors past the end of a line.
enum class padding : std::uint8_t {
  skipped,
  computed,  // if it has any: they repeat its first, so a functor still sees only real elements
  copied,    // with no test, which would have to wait for the loads
};

/// The fragment whose vectors are `vector(k)`, and whose ends are `end(which)`.
template <class T, padding Padding, int Width, int Count, class Vector, class End>
__device__ tile::fragment<T, Width, Count> make_fragment(const warp_striped<Width, Count>& layout,
                                                         const Vector& vector, const End& end) {
  tile::fragment<T, Width, Count> result{layout, detail::zero_bits<decltype(result.vectors)>(),
                                         detail::zero_bits<decltype(result.ends)>()};
  if (Padding == padding::copied || layout.has(0)) {
    CB_UNROLL
    for (int k = 0; k < Count; ++k)
      if (Padding != padding::skipped || layout.has(k)) result.vectors.set(k, vector(k));
  }
  detail::for_each_end(layout, [&](int which) { result.ends.set(which, end(which)); });
  return result;
}

/// The same for a whole batch, which has no ends.
template <int Width, int Count, class Vector>
__device__ auto batch_of(const warp_striped<Width, Count>& batch, const Vector& vector) {
  using T = std::decay_t<decltype(vector(0)[0])>;
  using result = tile::fragment<T, Width, Count>;
  return result{batch, detail::make_array<register_vector<T, Width>, Count>(vector),
                detail::zero_bits<decltype(result::ends)>()};
}

/// Calls `f(place, vectors...)` for what this thread holds of some fragments with one layout. The
/// place is within the line, and an element of an end comes as a vector of one.
template <class F, fragment_like First, fragment_like... Rest>
__device__ void for_each_vector(const F& f, const First& first, const Rest&... rest) {
  const auto& layout = first.layout;
  CB_UNROLL
  for (int k = 0; k < layout_t<First>::count; ++k) {
    if (!layout.has(k)) break;
    f(layout.start + layout.offset(k), first.vector(k), rest.vector(k)...);
  }
  detail::for_each_end(layout, [&](int which) {
    f(static_cast<int>(layout.place_of_end(which)), detail::vector_of_one(first.end(which)),
      detail::vector_of_one(rest.end(which))...);
  });
}

/// Calls `f(element)` for those that this thread holds.
template <fragment_like Fragment, class F>
__device__ void for_each_element(const Fragment& values, const F& f) {
  detail::for_each_vector(
      [&]<class Vector>(int /*place*/, const Vector& vector) {
        CB_UNROLL
        for (int e = 0; e < Vector::size; ++e) f(vector[e]);
      },
      values);
}

/// A scalar, where a vector is expected.
template <class T>
struct repeated_scalar {
  const T& value;
  __device__ const T& operator[](int /*e*/) const { return value; }
};

template <class T>
__device__ auto vector_or_scalar(const T& x, [[maybe_unused]] int k) {
  if constexpr (fragment_like<T>) {
    return x.vector(k);
  } else {
    return repeated_scalar<T>{x};
  }
}

template <class T>
__device__ const auto& end_or_scalar(const T& x, [[maybe_unused]] int which) {
  if constexpr (fragment_like<T>) {
    return x.end(which);
  } else {
    return x;
  }
}

template <class T>
struct element_or_scalar : std::type_identity<T> {};
template <fragment_like T>
struct element_or_scalar<T> : std::type_identity<typename T::value_type> {};

template <class First, class... Rest>
__device__ const auto& first_layout(const First& first, [[maybe_unused]] const Rest&... rest) {
  if constexpr (fragment_like<First>) {
    return first.layout;
  } else {
    return detail::first_layout(rest...);
  }
}

template <class T, class Layout>
concept fits_layout = !fragment_like<T> || std::same_as<layout_t<T>, Layout>;

/// `f` of each element of some vectors.
template <class T, int Width, class F, class... Vectors>
__device__ register_vector<T, Width> map_vectors(const F& f, const Vectors&... vectors) {
  return register_vector<T, Width>::of(
      [&](int e) -> T { return detail::call_in_kernel(f, vectors[e]...); });
}

}  // namespace detail

namespace tile {

/// `f` of the elements of some tiles, among which scalars may stand. All but one must come from
/// `load_like`, so that each thread holds the same places of each.
template <class F, class... Args>
  requires(detail::fragment_like<Args> || ...)
__device__ auto map(const F& f, const Args&... args) {
  const auto& layout = detail::first_layout(args...);
  using layout_type = std::decay_t<decltype(layout)>;
  static_assert(
      (detail::fits_layout<Args, layout_type> && ...),
      "cb::tile::map: threads hold these tiles differently: load the others with tile::load_like");
  using T = detail::kernel_result_t<F, typename detail::element_or_scalar<Args>::type...>;
  return detail::make_fragment<T, detail::padding::skipped>(
      layout,
      [&](int k) {
        return detail::map_vectors<T, layout_type::width>(f, detail::vector_or_scalar(args, k)...);
      },
      [&](int which) -> T {
        return detail::call_in_kernel(f, detail::end_or_scalar(args, which)...);
      });
}

/// Element by element.
template <class A, class B>
  requires(detail::fragment_like<A> || detail::fragment_like<B>)
__device__ auto operator+(const A& a, const B& b) {
  return tile::map(plus{}, a, b);
}

/// Element by element.
template <class A, class B>
  requires(detail::fragment_like<A> || detail::fragment_like<B>)
__device__ auto operator-(const A& a, const B& b) {
  return tile::map(minus{}, a, b);
}

/// Element by element.
template <class A, class B>
  requires(detail::fragment_like<A> || detail::fragment_like<B>)
__device__ auto operator*(const A& a, const B& b) {
  return tile::map(multiplies{}, a, b);
}

/// Element by element.
template <class A, class B>
  requires(detail::fragment_like<A> || detail::fragment_like<B>)
__device__ auto operator/(const A& a, const B& b) {
  return tile::map(divides{}, a, b);
}

}  // namespace tile
}  // namespace cb
