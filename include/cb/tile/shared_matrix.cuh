// A tile in shared memory. Threads exchange elements through it: it is loaded along whichever axis
// its input lies in memory, and stored along whichever axis its output does.
#pragma once

#include <cb/tile/load.cuh>
#include <cb/tile/store.cuh>

namespace CB_LOCAL cb {
namespace tile {

/// A tile of `Rows` by `Columns`, to be declared `__shared__`. Each side is a power of two,
/// from 16.
template <class T, int Rows, int Columns>
class shared_matrix {
  static_assert(Rows >= 16 && Columns >= 16 && (Rows & (Rows - 1)) == 0 &&
                    (Columns & (Columns - 1)) == 0,
                "cb::tile::shared_matrix: each side must be a power of two, from 16");

 public:
  /// One element.
  __device__ T& operator()(int i, int j) { return elements_[i * pitch + j]; }
  /// The same.
  __device__ T& operator[](const coords<2, int>& at) { return (*this)(at[0], at[1]); }

 private:
  // Rows start one bank apart, so that a column is spread over all banks.
  static constexpr int pitch = Columns + detail::greater<int>(4 / sizeof(T), 1);
  detail::shared_array<T, Rows * pitch> elements_;
};

}  // namespace tile

namespace detail {

/// Whether the first array of a matrix that isn't broadcast has its columns together in memory.
template <class X>
__device__ void find_major_axis(const X& x, bool& is_found, bool& is_column_major) {
  if constexpr (has_children<X>) {
    cuda::std::apply(
        [&](const auto&... child) {
          (detail::find_major_axis(child, is_found, is_column_major), ...);
        },
        x.children());
  } else if constexpr (is_view<X>) {
    if (is_found || x.stride(0) == 0 || x.stride(1) == 0) return;
    is_found = true;
    is_column_major = greater(x.stride(0), -x.stride(0)) < greater(x.stride(1), -x.stride(1));
  }
}

template <int Width, int Axis, tile::caching How, class X>
__device__ register_vector<value_t<X>, Width> load_aligned(const X& x, const coords<2>& at) {
  if constexpr (Width > 1 && applies_functor<X> && !is_checked<X>) {
    return cuda::std::apply(
        [&](const auto&... child) {
          return detail::map_vectors<value_t<X>, Width>(
              x.functor(), detail::load_aligned<Width, Axis, How>(child, at)...);
        },
        x.children());
  } else if constexpr (is_view<X>) {
    return detail::load_vector<Width, How>(&x[at]);
  } else {
    return register_vector<value_t<X>, Width>::of(
        [&](int e) -> value_t<X> { return x[at.with(Axis, at[Axis] + e)]; });
  }
}

/// How the block covers a tile of x: its threads take neighbouring vectors along `Axis`.
template <int Width, int Axis, int Rows, int Columns, bool IsWhole = false>
struct matrix_sweep {
  static constexpr int width = Width, axis = Axis, in_line = (Axis == 1 ? Columns : Rows) / Width,
                       vectors = Rows * Columns / Width;
  coords<2> corner;
  coords<2, int> size;

  /// Of a vector, within the tile.
  __device__ static coords<2, int> place(unsigned v) {
    return coords<2, int>{}
        .with(Axis, static_cast<int>(v % in_line * Width))
        .with(1 - Axis, static_cast<int>(v / in_line));
  }
  __device__ static coords<2, int> along(const coords<2, int>& at, int e) {
    return at.with(Axis, at[Axis] + e);
  }
  __device__ bool has(const coords<2, int>& at) const {
    return IsWhole || (at[0] < size[0] && at[1] < size[1]);
  }
  __device__ coords<2> in_matrix(const coords<2, int>& at) const {
    return {corner[0] + at[0], corner[1] + at[1]};
  }
};

/// Calls `write(at, read(at))` for each of this thread's vectors of T, with several reads ahead of
/// the first write.
template <class T, class Sweep, class Read, class Write>
__device__ void for_each_vector_of(const tile::group& block, const Sweep& sweep, const Read& read,
                                   const Write& write) {
  constexpr int batch =
      lesser(Sweep::width > 4 ? 2 : 16, items_within(64, Sweep::width * sizeof(T)));
  CB_UNROLL_BY(1)
  for (int done = 0; done < Sweep::vectors; done += batch * block.size()) {
    const auto number = [&](int k) { return done + k * block.size() + block.rank(); };
    const auto exists = [&](int k) {
      return number(k) < Sweep::vectors && sweep.has(Sweep::place(number(k)));
    };
    // Reads past an edge repeat the corner's, so that they need no branches between them.
    const auto values = detail::make_pack<register_vector<T, Sweep::width>, batch>(
        [&](int k) { return read(exists(k) ? Sweep::place(number(k)) : coords<2, int>{}); });
    CB_UNROLL
    for (int k = 0; k < batch; ++k)
      if (exists(k)) write(Sweep::place(number(k)), values[k]);
  }
}

/// Calls `f(sweep)`, with the sweep that suits the memory of x.
template <int Rows, int Columns, class X, class F>
__device__ void with_sweep(const X& x, const coords<2>& corner, const F& f) {
  constexpr int width = pack_width<X>;
  const coords<2, int> size{static_cast<int>(clamped(x.extent(0) - corner[0], 0, Rows)),
                            static_cast<int>(clamped(x.extent(1) - corner[1], 0, Columns))};
  if (size[0] == 0 || size[1] == 0) return;
  const auto along = [&]<int Axis>(std::integral_constant<int, Axis> /*axis*/) {
    if (size[Axis] % width == 0 && detail::lines_up<width, Axis>(x, corner) &&
        detail::lines_up<width, Axis>(
            x, corner.with(1 - Axis, corner[1 - Axis] + (size[1 - Axis] > 1 ? 1 : 0))))
      return f(matrix_sweep<width, Axis, Rows, Columns>{corner, size});
    if (size[0] == Rows && size[1] == Columns)
      return f(matrix_sweep<1, Axis, Rows, Columns, true>{corner, size});
    f(matrix_sweep<1, Axis, Rows, Columns>{corner, size});
  };
  bool is_found = false, is_column_major = false;
  detail::find_major_axis(x, is_found, is_column_major);
  is_column_major ? along(std::integral_constant<int, 0>{})
                  : along(std::integral_constant<int, 1>{});
}

}  // namespace detail

namespace tile {

/// Fills a shared tile from the part of a matrix whose first element is at `corner`. The elements
/// convert to the tile's type. What lies past the matrix's edges is left unspecified. The group is
/// the block, which can use the tile when this returns.
template <caching How = caching::normal, class T, int Rows, int Columns, detail::node_like X>
  requires(X::rank == 2)
__device__ void load(const group& block, shared_matrix<T, Rows, Columns>& to, const X& x,
                     const coords<2>& corner) {
  detail::with_sweep<Rows, Columns>(x, corner, [&]<class Sweep>(const Sweep& sweep) {
    detail::for_each_vector_of<detail::value_t<X>>(
        block, sweep,
        [&](const coords<2, int>& at) {
          return detail::load_aligned<Sweep::width, Sweep::axis, How>(x, sweep.in_matrix(at));
        },
        [&](const coords<2, int>& at, const auto& values) {
          CB_UNROLL
          for (int e = 0; e < Sweep::width; ++e)
            to[Sweep::along(at, e)] = detail::convert<T>(values[e]);
        });
  });
  block.sync();
}

/// Stores a shared tile in a matrix from `corner` on, as far as that reaches. The group is the
/// block. It must `sync` after its own writes to the tile, and again before it writes to it next.
template <caching How = caching::normal, detail::node_like Out, class T, int Rows, int Columns>
  requires(Out::rank == 2)
__device__ void store(const group& block, const Out& out, const coords<2>& corner,
                      shared_matrix<T, Rows, Columns>& from) {
  using stored = detail::value_t<Out>;
  detail::with_sweep<Rows, Columns>(out, corner, [&]<class Sweep>(const Sweep& sweep) {
    detail::for_each_vector_of<stored>(
        block, sweep,
        [&](const coords<2, int>& at) {
          return detail::register_vector<stored, Sweep::width>::of(
              [&](int e) { return detail::convert<stored>(from[Sweep::along(at, e)]); });
        },
        [&](const coords<2, int>& at, const auto& values) {
          if constexpr (detail::is_view<Out>) {
            detail::store_vector<How>(&out[sweep.in_matrix(at)], values);
          } else {
            CB_UNROLL
            for (int e = 0; e < Sweep::width; ++e)
              out.store(sweep.in_matrix(Sweep::along(at, e)), stored(values[e]));
          }
        });
  });
}

}  // namespace tile
}  // namespace cb
