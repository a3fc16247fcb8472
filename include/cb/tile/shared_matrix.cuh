// A tile in shared memory. Threads exchange elements through it: it is loaded along whichever axis
// its input lies in memory, and stored along whichever axis its output does. Where that is down the
// tile's columns, each thread transposes a patch in its registers, and so moves whole vectors on
// both sides.
#pragma once

#include <cb/tile/patch.cuh>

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
  /// So many elements of a row lie side by side, from each multiple of this.
  static constexpr int width = detail::items_within(detail::widest_access, sizeof(T));

  /// One element.
  __device__ T& operator()(int i, int j) {
    // A swizzle: each row has its vectors in another order, which spreads a column over the banks,
    // whether lanes take neighbouring rows or every 2nd, 4th, 8th or 16th.
    constexpr int vectors = detail::lesser(Columns / width, 8);
    return elements_[i * Columns + (j ^ ((i ^ i >> 3 ^ i >> 6) & (vectors - 1)) * width)];
  }
  /// The same.
  __device__ T& operator[](const coords<2, int>& at) { return (*this)(at[0], at[1]); }

 private:
  detail::shared_array<T, Rows * Columns> elements_;
};

}  // namespace tile

namespace detail {

/// Sets the N elements of a row from j on, which is a multiple of N, to `element(e)`.
template <int N, class T, int Rows, int Columns, class Get>
__device__ void set_in_row(tile::shared_matrix<T, Rows, Columns>& to, int i, int j,
                           const Get& element) {
  constexpr int width = lesser(N, tile::shared_matrix<T, Rows, Columns>::width);
  CB_UNROLL
  for (int done = 0; done < N; done += width)
    detail::store_to_shared(&to(i, j + done), register_vector<T, width>::of([&](int e) {
      return detail::convert<T>(element(done + e));
    }));
}

/// Those elements, as U's.
template <int N, class U, class T, int Rows, int Columns>
__device__ register_vector<U, N> get_from_row(tile::shared_matrix<T, Rows, Columns>& from, int i,
                                              int j) {
  constexpr int width = lesser(N, tile::shared_matrix<T, Rows, Columns>::width);
  const auto vectors = detail::make_array<register_vector<T, width>, N / width>([&](int k) {
    return detail::load_vector<width, tile::caching::normal>(&from(i, j + k * width));
  });
  if constexpr (std::same_as<U, T> && N == width) {
    return vectors[0];
  } else {
    return register_vector<U, N>::of(
        [&](int e) { return detail::convert<U>(vectors[e / width][e % width]); });
  }
}

/// What a tile covers of the last two axes of an operand.
template <int Rank, class I>
struct matrix_part {
  coords<Rank, I> corner;
  coords<2, int> size{};

  __device__ matrix_part(const coords<Rank>& shape, const coords<Rank, I>& from,
                         const coords<2, int>& sides)
      : corner(from) {
    CB_UNROLL
    for (int axis = 0; axis < 2; ++axis)
      size[axis] = static_cast<int>(clamped<I>(
          static_cast<I>(shape[Rank - 2 + axis]) - from[Rank - 2 + axis], 0, sides[axis]));
  }

  __device__ coords<Rank, I> operator[](const coords<2, int>& at) const {
    return corner.with(Rank - 2, corner[Rank - 2] + at[0]).with(Rank - 1, corner[Rank - 1] + at[1]);
  }
};

/// How a block covers a tile: in patches of `Count` vectors, which run along `Axis`, as memory
/// does. The matrix's edges must not cut a patch.
template <int Axis, int Width, int Count>
struct patch_sweep {
  template <tile::caching How = tile::caching::normal, class T, int Rows, int Columns, class X,
            class I>
  __device__ static void load(const tile::group& block, tile::shared_matrix<T, Rows, Columns>& to,
                              const X& x, const matrix_part<X::rank, I>& part) {
    const auto read = [&](const coords<2, int>& at) {
      return detail::load_patch<Width, Count, X::rank - 2 + Axis, How>(
          x, [&](int k) { return part[line(at, k)]; });
    };
    for_each_patch<Rows, Columns>(block, part.size, read,
                                  [&](const coords<2, int>& at, const auto& values) {
                                    CB_UNROLL
                                    for (int i = 0; i < height; ++i)
                                      detail::set_in_row<breadth>(to, at[0] + i, at[1], [&](int j) {
                                        return Axis == 1 ? values[i][j] : values[j][i];
                                      });
                                  });
  }

  template <tile::caching How = tile::caching::normal, class T, int Rows, int Columns, class Out,
            class I>
  __device__ static void store(const tile::group& block, const Out& out,
                               const matrix_part<Out::rank, I>& part,
                               tile::shared_matrix<T, Rows, Columns>& from) {
    using stored = value_t<Out>;
    const auto read = [&](const coords<2, int>& at) {
      return detail::make_array<register_vector<stored, breadth>, height>(
          [&](int i) { return detail::get_from_row<breadth, stored>(from, at[0] + i, at[1]); });
    };
    for_each_patch<Rows, Columns>(
        block, part.size, read, [&](const coords<2, int>& at, const auto& rows) {
          CB_UNROLL
          for (int k = 0; k < Count; ++k) {
            if constexpr (Axis == 1) {
              detail::store_aligned<Out::rank - 1, How>(out, part[line(at, k)], rows[k]);
            } else {
              detail::store_aligned<Out::rank - 2, How>(
                  out, part[line(at, k)],
                  register_vector<stored, Width>::of([&](int i) { return rows[i][k]; }));
            }
          }
        });
  }

 private:
  static constexpr int height = Axis == 1 ? Count : Width, breadth = Axis == 1 ? Width : Count;

  __device__ static coords<2, int> line(const coords<2, int>& at, int k) {
    return at.with(1 - Axis, at[1 - Axis] + k);
  }

  /// Calls `write(at, read(at))` for each of this thread's patches, with several reads ahead of the
  /// first write.
  template <int Rows, int Columns, class Read, class Write>
  __device__ static void for_each_patch(const tile::group& block, const coords<2, int>& size,
                                        const Read& read, const Write& write) {
    using values_t = decltype(read(size));
    constexpr int patches = Rows * Columns / (Width * Count),
                  in_line = (Axis == 1 ? Columns : Rows) / Width,
                  batch = lesser(items_within(64, sizeof(values_t)), items_within(16, Count));
    CB_UNROLL_BY(1)
    for (int done = 0; done < patches; done += batch * block.size()) {
      const auto place = [&](int k) {
        const unsigned number = done + k * block.size() + block.rank();
        return coords<2, int>{}
            .with(Axis, static_cast<int>(number % in_line * Width))
            .with(1 - Axis, static_cast<int>(number / in_line * Count));
      };
      const auto exists = [&](int k) { return place(k)[0] < size[0] && place(k)[1] < size[1]; };
      if (batch == 1 && !exists(0)) continue;
      // Reads past an edge repeat the corner's, so that they need no branches between them.
      const auto values = detail::make_array<values_t, batch>(
          [&](int k) { return read(exists(k) ? place(k) : coords<2, int>{}); });
      CB_UNROLL
      for (int k = 0; k < batch; ++k)
        if (exists(k)) write(place(k), values[k]);
    }
  }
};

/// Calls `f(sweep)` with the quickest that suits a part of x, which lies along `Axis` in memory.
template <int Axis, int MostWidth, class X, class F>
__device__ void with_sweep_along(const X& x, const matrix_part<X::rank, index_t>& part,
                                 const F& f) {
  constexpr int width = lesser(vector_width<X>, MostWidth);
  constexpr int count = Axis == 1 ? 1 : width,
                singles = items_within(32, greater(sizeof(value_t<X>), 4));
  const coords<2, int>& size = part.size;
  if (size[0] == 0 || size[1] == 0) return;
  const auto lines_up_at = [&](int line) {
    return detail::lines_up<width, X::rank - 2 + Axis>(x,
                                                       part[coords<2, int>{}.with(1 - Axis, line)]);
  };
  if (width > 1 && size[Axis] % width == 0 && size[1 - Axis] % count == 0 && lines_up_at(0) &&
      lines_up_at(size[1 - Axis] > 1 ? 1 : 0))
    return f(patch_sweep<Axis, width, count>{});
  if (size[1 - Axis] % singles == 0) return f(patch_sweep<Axis, 1, singles>{});
  f(patch_sweep<Axis, 1, 1>{});
}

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
    const index_t down = x.stride(X::rank - 2), across = x.stride(X::rank - 1);
    if (is_found || down == 0 || across == 0) return;
    is_found = true;
    is_column_major = greater(down, -down) < greater(across, -across);
  }
}

/// As `with_sweep_along`, for whichever axis a matrix lies along. The tile's shorter side is
/// `Side`.
template <int Side, class X, class F>
__device__ void with_sweep(const X& x, const matrix_part<X::rank, index_t>& part, const F& f) {
  bool is_found = false, is_column_major = false;
  detail::find_major_axis(x, is_found, is_column_major);
  // Larger squares would be too few for a block's threads.
  is_column_major ? detail::with_sweep_along<0, greater(Side / 16, 4)>(x, part, f)
                  : detail::with_sweep_along<1, Side>(x, part, f);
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
  const detail::matrix_part<2, index_t> part(x.shape(), corner, {Rows, Columns});
  detail::with_sweep<detail::lesser(Rows, Columns)>(
      x, part, [&](auto sweep) { sweep.template load<How>(block, to, x, part); });
  block.sync();
}

/// Stores a shared tile in a matrix from `corner` on, as far as that reaches. The group is the
/// block. It must `sync` after its own writes to the tile, and again before it writes to it next.
template <caching How = caching::normal, detail::node_like Out, class T, int Rows, int Columns>
  requires(Out::rank == 2)
__device__ void store(const group& block, const Out& out, const coords<2>& corner,
                      shared_matrix<T, Rows, Columns>& from) {
  const detail::matrix_part<2, index_t> part(out.shape(), corner, {Rows, Columns});
  detail::with_sweep<detail::lesser(Rows, Columns)>(
      out, part, [&](auto sweep) { sweep.template store<How>(block, out, part, from); });
}

}  // namespace tile
}  // namespace cb
