// Loading a tile from any operand. Each array of an expression is loaded by itself, so they needn't
// agree in alignment or direction.
#pragma once

#include <cb/core/operand/plan.cuh>
#include <cb/tile/array_loader.cuh>
#include <cb/tile/line.cuh>
#include <cb/tile/padded_loader.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// For what isn't an array in memory, such as an index or an iterator. Each vector is worked out
/// when it is asked for.
template <int Axis, class X, class Layout>
struct element_loader {
  const X& x;
  coords<X::rank> first;

  __device__ auto vector(const Layout& layout, int k) const {
    using result = register_vector<value_t<X>, Layout::width>;
    const auto at = [&](int e) {
      return first.with(Axis, first[Axis] + (layout.start + layout.source(k) + e));
    };
    if constexpr (is_flattened<X> || (Axis == X::rank - 1 && !has_children<X>)) {
      return detail::vector_from(x.template load<Layout::width>(at(0)));
    } else {
      return result::of([&](int e) -> value_t<X> { return x[at(e)]; });
    }
  }
};

template <class X, class... Loaders>
struct expression_loader {
  const X& x;
  cuda::std::tuple<Loaders...> children;

  template <class Layout>
  __device__ auto vector(const Layout& layout, int k) const {
    return cuda::std::apply(
        [&](const Loaders&... child) {
          return detail::map_vectors<value_t<X>, Layout::width>(x.functor(),
                                                                child.vector(layout, k)...);
        },
        children);
  }
};

template <class X>
concept applies_functor = has_children<X> && requires(const X& x) { x.functor(); };

/// For a line that starts at `first`.
template <int Axis, tile::caching How, class X, class Layout>
__device__ auto start_loading(const X& x, const coords<X::rank>& first, const Layout& layout) {
  if constexpr (is_padded<X>) {
    const auto line = detail::line_through(x, first, coords<X::rank>{}.with(Axis, 1));
    return padded_loader<value_t<X>, Layout>(
        line, layout, [](const auto& plain, const auto& inside) {
          return detail::start_loading<0, How>(plain, coords<1>{}, inside);
        });
  } else if constexpr (applies_functor<X>) {
    return cuda::std::apply(
        [&](const auto&... child) {
          return expression_loader<X, decltype(detail::start_loading<Axis, How>(child, first,
                                                                                layout))...>{
              x, {detail::start_loading<Axis, How>(child, first, layout)...}};
        },
        x.children());
  } else if constexpr (is_view<X>) {
    array_loader<value_t<X>, Layout, How> loader;
    if (layout.has(0)) loader.template start<Axis>(x, first, layout);
    return loader;
  } else {
    return element_loader<Axis, X, Layout>{x, first};
  }
}

/// A tile of an expression that holds only what it loaded, and applies its functors when a vector
/// is asked for. That saves registers if the values are wider than the arrays' elements.
template <class T, class Layout, class Loader>
struct lazy_fragment {
  using value_type = T;
  Layout layout;
  Loader loader;
  register_array<T, 2> ends = detail::zero_bits<register_array<T, 2>>();

  __device__ auto vector(int k) const { return loader.vector(layout, k); }
  __device__ const T& end(int which) const { return ends[which]; }
};

template <class T>
inline constexpr bool is_one_array = false;
template <class T, class Layout, tile::caching How>
inline constexpr bool is_one_array<lazy_fragment<T, Layout, array_loader<T, Layout, How>>> = true;

template <fragment_like T>
__device__ auto evaluated(const T& t) {
  return detail::make_fragment<value_t<T>, is_one_array<T> ? padding::copied : padding::computed>(
      t.layout, [&](int k) { return t.vector(k); }, [&](int which) { return t.end(which); });
}

/// This thread's share of a line. Vectors past the end repeat the first.
template <tile::caching How = tile::caching::normal, class Layout, class X, int Axis>
__device__ auto load_lazily(const Layout& layout, const tile::line<X, Axis>& from) {
  using T = value_t<X>;
  const auto load_end = [&](int which) -> T {
    return from.operand[from.at(layout.place_of_end(which))];
  };
  if constexpr (is_checked<X>) {
    // A report is a store, and the compiler moves no load past a store. So the loads go first, and
    // are made again, with reports, only if something is wrong.
    const auto& unreported = from.operand.suspects();
    const auto loader = detail::start_loading<Axis, How>(unreported, from.start, layout);
    bool is_wrong = false;
    const auto unsuspected = [&](int k) {
      const auto suspects = loader.vector(layout, k);
      return register_vector<T, Layout::width>::of([&](int e) {
        is_wrong |= detail::is_bad(suspects[e]);
        return suspects[e].value;
      });
    };
    const auto values = detail::make_fragment<T, padding::computed>(layout, unsuspected, load_end);
    if (is_wrong) [[unlikely]] {
      CB_UNROLL_BY(1)
      for (int i = 0; i < Layout::count * Layout::width; ++i)
        from.operand[from.at(layout.start + layout.source(i / Layout::width) + i % Layout::width)];
    }
    return values;
  } else {
    const auto loader = detail::start_loading<Axis, How>(from.operand, from.start, layout);
    lazy_fragment<T, Layout, std::remove_const_t<decltype(loader)>> values{layout, loader};
    detail::for_each_end(layout, [&](int which) { values.ends.set(which, load_end(which)); });
    return values;
  }
}

/// Calls `f(fragment)` for the tiles `first`, `first + step`, ... of a part of a line, for work in
/// any order. Whole tiles need no tests. The one after them has the vectors that are left, and both
/// ends. The groups of a warp may differ in how many calls they make.
template <int Count, int Width, class X, class F>
__device__ void for_each_tile(const tile::group& g, const tile::line<X>& line,
                              const line_split<Width>& part, index_t first, index_t step,
                              const F& f) {
  const int room = Count * g.size();
  const auto from = [&](index_t vector) {
    const index_t skipped = part.start + vector * Width;
    return tile::line<X>{line.operand, line.at(skipped), line.length - skipped,
                         line.first_index + skipped};
  };
  index_t next = first * room;
  CB_UNROLL_BY(1)
  for (; next + room <= part.vectors; next += step * room)
    f(detail::load_lazily(
        warp_striped<Width, Count>(g.rank() * Width, g.size(), from(next).first_index),
        from(next)));
  if (next > part.vectors) return;
  warp_striped<Width, Count> last(g,
                                  {0, static_cast<int>(part.vectors - next), part.head, part.tail},
                                  0, from(next).first_index);
  last.head_start -= next * Width;
  f(detail::load_lazily(last, from(next)));
}

template <int Axis, class X>
__device__ void prefetch_arrays(const X& x, const coords<X::rank>& first, int length) {
  if constexpr (has_children<X>) {
    cuda::std::apply(
        [&](const auto&... child) { (detail::prefetch_arrays<Axis>(child, first, length), ...); },
        x.children());
  } else if constexpr (is_view<X>) {
    const index_t stride = x.stride(Axis);
    if (stride == 1 || stride == -1)
      detail::prefetch_bytes(&x[first] - (stride < 0 ? length - 1 : 0),
                             length * int{sizeof(value_t<X>)});
  }
}

}  // namespace detail

namespace tile {

/// A group of so many lanes can load any line. It needs a lane for each element of a vector, and by
/// default no vector has more.
inline constexpr int fewest_lanes = 8;

/// A tile with the elements of a line, which may have any stride and alignment. Each thread has
/// room for `Items`, and a longer line stops the kernel. Threads take `Width` neighbours at a time,
/// which by default makes up to 16 bytes. The tile is laid out to suit `aligned_with`, which should
/// be the line that it will be stored in, if that is aligned otherwise.
template <int Items, caching How = caching::normal, int Width = 0, class X, int Axis, class Other,
          int OtherAxis>
__device__ auto load(const group& g, const line<X, Axis>& from,
                     const line<Other, OtherAxis>& aligned_with, detail::call_site at = {}) {
  constexpr int width =
      Width > 0 ? Width
                : detail::lesser(detail::lesser(detail::vector_width<X, Other>, fewest_lanes),
                                 Items & -Items);
  static_assert(Items > 0 && Items % width == 0,
                "cb::tile::load: Items must be a multiple of Width");
  detail::require_in_kernel(
      from.length <= Items * g.size() && from.length == aligned_with.length && g.lanes() >= width,
      "tile::load needs a line that fits its group, and a lane for each element of a vector", at);
  const detail::warp_striped<width, Items / width> layout(
      g, detail::split_line<width>(aligned_with).within_stretch(), 0, from.first_index);
  return detail::evaluated(detail::load_lazily<How>(layout, from));
}

/// The same, laid out to suit the line itself.
template <int Items, caching How = caching::normal, int Width = 0, class X, int Axis>
__device__ auto load(const group& g, const line<X, Axis>& from, detail::call_site at = {}) {
  return tile::load<Items, How, Width>(g, from, from, at);
}

/// A tile in which each thread holds the same places as it does of `model`. The line must be as
/// long as the model's, unless that is empty.
template <caching How = caching::normal, class T, int Width, int Count, class X, int Axis>
__device__ auto load_like(const fragment<T, Width, Count>& model, const line<X, Axis>& from,
                          detail::call_site at = {}) {
  detail::require_in_kernel(model.layout.lies_within(from.length),
                            "tile::load_like was given a shorter line than its tile", at);
  return detail::evaluated(detail::load_lazily<How>(model.layout, from));
}

/// On Hopper, asks the L2 cache to fetch a line of up to a megabyte, which some block will load
/// soon. One thread of the group asks for all.
template <class X, int Axis>
__device__ void prefetch(const group& g, const line<X, Axis>& from) {
  if (g.rank() == 0 && from.length > 0)
    detail::prefetch_arrays<Axis>(from.operand, from.start,
                                  static_cast<int>(detail::lesser(from.length, 1 << 20)));
}

}  // namespace tile

namespace detail {

/// A block learns which tile is its own only once it has waited for the kernel ahead, and taken a
/// ticket. But the first wave of blocks will take the first tiles between them, so each can ask for
/// one of those at once. The grid shares out x, if that is one row.
template <class X>
__device__ void prefetch_first_wave(const X& x, index_t tile_length) {
  constexpr int wave = 256;  // later blocks find memory busy anyway
  if constexpr (X::rank == 1 && !is_flattened<X>) {
    if (block_x() < wave)
      tile::prefetch(tile::this_block(),
                     detail::row_at(x, {}).part(block_x() * tile_length, tile_length));
  }
}

}  // namespace detail
}  // namespace cb
