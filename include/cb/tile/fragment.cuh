// A tile in registers. Each warp has a stretch of it, and its lanes take that stretch's vectors in
// turn, so that their loads and stores coalesce. With 2 warps of 4 lanes, and 2 vectors each:
//
//   thread   | 0 | 1 | 2 | 3 | 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 4 | 5 | 6 | 7 |
//   vector   |       0       |       1       |       0       |       1       |
//
// A line's head and tail (see `line_split`) go to the first and the last warp, an element for each
// lane.
#pragma once

#include <cb/core/operand/map.cuh>
#include <cb/tile/group.cuh>
#include <cb/tile/line.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Which elements of a line a thread holds: `Count` vectors of `Width`, and perhaps one of each
/// end. CUB calls this arrangement warp-striped.
template <int Width, int Count>
struct warp_striped {
  static constexpr int width = Width, count = Count;
  int lanes, lane;
  int start;                // of the warp's first vector, within the line
  int vectors, head, tail;  // that the warp has
  index_t first_index;      // for a reducer, of the line's first element
  index_t head_start = 0;   // within the line
  // Where these are constants, the tests that they settle cost nothing.
  int sure = 0;             // how many vectors this thread is known to have
  bool is_aligned = false;  // whether it is known that each array that it meets `lines_up`

  /// One thread's batch of `Count` vectors from `first`, `step` vectors apart, all of which exist.
  __device__ warp_striped(int first, int step, index_t index)
      : lanes(step),
        lane(0),
        start(first),
        vectors(0),
        head(0),
        tail(0),
        first_index(index),
        sure(Count) {}

  /// For the t-th of the tiles that the group takes from a line. If that has a head or a tail, the
  /// group must have `Width` lanes.
  __device__ warp_striped(const tile::group& g, const line_split<Width, int>& split, int t,
                          index_t index)
      : lanes(g.lanes()), lane(g.lane()), first_index(index), head_start(split.start - split.head) {
    const int room = Count * lanes, first = t * (Count * g.size()) + g.warp() * room,
              left = split.vectors - first;
    start = split.start + lesser(first, split.vectors) * Width;
    vectors = clamped(left, 0, room);
    head = first == 0 ? split.head : 0;
    tail = left <= room && (left > 0 || first == 0) ? split.tail : 0;
  }

  /// A batch, if its line has only so many vectors from the batch's first on: one at least.
  __device__ warp_striped cut_to(int left) const {
    warp_striped copy = *this;
    copy.sure = 1;
    copy.vectors = left;
    return copy;
  }

  /// This layout, for a rare case. The compiler would otherwise work out that case's offsets ahead
  /// of any loop, and keep them in registers.
  __device__ warp_striped hidden() const {
    warp_striped copy = *this;
    copy.start = detail::opaque(start);
    copy.lanes = detail::opaque(lanes);
    return copy;
  }

  __device__ bool has(int k) const { return k < sure || k * lanes + lane < vectors; }
  /// How many of the group's lanes in this warp have a vector k.
  __device__ int lanes_with(int k) const { return clamped(vectors - k * lanes, 0, lanes); }
  /// Where vector k starts, from `start`.
  __device__ int offset(int k) const { return (k * lanes + lane) * Width; }
  /// The same, but a vector past the end repeats the first, so that loads need no branches between
  /// them.
  __device__ int source(int k) const { return offset(has(k) ? k : 0); }
  __device__ index_t index(int k) const { return first_index + (start + offset(k)); }

  __device__ bool lies_within(index_t length) const {
    return start + (vectors * Width + tail) <= length;
  }

  // End 0 is the head, and end 1 the tail.
  __device__ bool has_ends() const { return Width > 1 && (head | tail) != 0; }
  __device__ int lanes_with_end(int end) const { return Width == 1 ? 0 : end == 0 ? head : tail; }
  __device__ bool has_end(int end) const { return lane < lanes_with_end(end); }
  /// Within the line.
  __device__ index_t place_of_end(int end) const {
    return end == 0 ? head_start + lane : start + vectors * Width + lane;
  }
};

/// How `for_each_batch` goes through a line.
struct batching {
  bool is_aligned = false;  // whether each array `lines_up`
  int skew = 0;             // how many threads come before the one with the first vector
};

/// Calls `f(layout)` with batches of up to `Count` vectors that make this thread's share of a line,
/// and then with single elements of its ends. Threads may differ in how many calls they make, and
/// nothing in a batch need be tested, so this suits work for which threads needn't meet. If it
/// `Pads`, the last batch may be short, which keeps its loads in flight together.
template <int Count, bool Pads = false, int Width, class F>
__device__ void for_each_batch(const tile::group& g, const line_split<Width, int>& split,
                               index_t first_index, const batching& how, const F& f) {
  int next = g.rank() - how.skew + (g.rank() < how.skew ? g.size() : 0);
  const auto take = [&]<int N>(std::integral_constant<int, N> /*count*/) {
    warp_striped<Width, N> batch(split.start + next * Width, g.size(), first_index);
    batch.is_aligned = how.is_aligned;
    f(Pads ? batch.cut_to(split.vectors - next) : batch);
    next += N * g.size();
  };
  CB_UNROLL_BY(1)
  while (next + (Pads ? 0 : Count - 1) * g.size() < split.vectors)
    take(std::integral_constant<int, Count>{});
  if constexpr (Count > 2 && Count % 2 == 0 && !Pads) {
    if (next + g.size() < split.vectors) take(std::integral_constant<int, 2>{});
  }
  if constexpr (Count > 1 && !Pads) {
    CB_UNROLL_BY(1)
    while (next < split.vectors) take(std::integral_constant<int, 1>{});
  }
  if constexpr (Width > 1) {
    CB_UNROLL_BY(1)
    for (int e = g.rank(); e < split.head + split.tail; e += g.size()) {
      warp_striped<1, 1> end(
          split.start - split.head + (e < split.head ? e : e + split.vectors * Width), 1,
          first_index);
      end.is_aligned = how.is_aligned;
      f(end);
    }
  }
}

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

  detail::warp_striped<Width, Count> layout;                       ///< which elements these are
  detail::pack<detail::register_vector<T, Width>, Count> vectors;  ///< the values of most
  detail::pack<T, Width == 1 ? 1 : 2> ends;                        ///< and of the head and the tail

  /// The thread's k-th vector.
  __device__ const detail::register_vector<T, Width>& vector(int k) const { return vectors[k]; }
  /// Its element of the head (0) or of the tail (1).
  __device__ const T& end(int which) const { return ends[which]; }
};

}  // namespace tile

namespace detail {

/// Calls `f(end)` for each end of which this thread has an element.
template <int Width, int Count, class F>
__device__ void for_each_end(const warp_striped<Width, Count>& layout, const F& f) {
  if constexpr (Width > 1) {
    if (!layout.has_ends()) return;
    if (layout.has_end(0)) f(0);
    if (layout.has_end(1)) f(1);
  }
}

/// Whether a thread that has any vectors works out those past the end too. They repeat its first,
/// so a functor still sees only real elements.
enum class padding : std::uint8_t { computed, skipped };

/// The fragment whose vectors are `vector(k)`, and whose ends are `end(which)`.
template <class T, padding Padding, int Width, int Count, class Vector, class End>
__device__ tile::fragment<T, Width, Count> make_fragment(const warp_striped<Width, Count>& layout,
                                                         const Vector& vector, const End& end) {
  tile::fragment<T, Width, Count> result{layout, detail::zero_bits<decltype(result.vectors)>(),
                                         detail::zero_bits<decltype(result.ends)>()};
  if (layout.has(0)) {
    CB_UNROLL
    for (int k = 0; k < Count; ++k)
      if (Padding == padding::computed || layout.has(k)) result.vectors.set(k, vector(k));
  }
  detail::for_each_end(layout, [&](int which) { result.ends.set(which, end(which)); });
  return result;
}

/// The same for a whole batch, which has no ends.
template <int Width, int Count, class Vector>
__device__ auto batch_of(const warp_striped<Width, Count>& batch, const Vector& vector) {
  using T = std::decay_t<decltype(vector(0)[0])>;
  using result = tile::fragment<T, Width, Count>;
  return result{batch, detail::make_pack<register_vector<T, Width>, Count>(vector),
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
      [&](int e) -> T { return detail::call_functor(f, vectors[e]...); });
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
  using T = detail::result_t<F, typename detail::element_or_scalar<Args>::type...>;
  return detail::make_fragment<T, detail::padding::skipped>(
      layout,
      [&](int k) {
        return detail::map_vectors<T, layout_type::width>(f, detail::vector_or_scalar(args, k)...);
      },
      [&](int which) -> T {
        return detail::call_functor(f, detail::end_or_scalar(args, which)...);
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
