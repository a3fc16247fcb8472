// A matrix in shared memory, laid out as tensor cores read it and as TMA writes it.
//
// Its lines are its rows if it is row-major, and else its columns. They are cut into panels, which
// have 128, 64 or 32 bytes of every line. Tensor cores read 16 bytes from each of eight lines at
// once, and in a plain panel those would share their banks. So each line has its 16-byte chunks in
// another order, which is the swizzle:
//
//     line 0   | 0 1 2 3 4 5 6 7 |
//     line 1   | 1 0 3 2 5 4 7 6 |     chunk ^ line
//     line 2   | 2 3 0 1 6 7 4 5 |
#pragma once

#include <cb/tile/matrix/allocator.cuh>
#include <cb/tile/ptx/matrix_descriptor.cuh>

namespace CB_LOCAL cb {
namespace tile {

/// Which elements of a tile are neighbours in memory: those of a row if it is `row_major`, and
/// those of a column if it is `column_major`.
enum class order : std::uint8_t { row_major, column_major };

}  // namespace tile

namespace detail {

/// The widest panels that lines of so many bytes fill.
constexpr int widest_swizzle(std::size_t bytes) {
  return bytes % 128 == 0 ? 128 : bytes % 64 == 0 ? 64 : 32;
}

/// Where a byte of a line lies in its panel.
template <int Swizzle>
__device__ unsigned swizzled(unsigned line, unsigned byte) {
  return line * Swizzle + (byte ^ line % 8 / (128 / Swizzle) * 16);
}

}  // namespace detail

namespace tile {

/// Names a tile of `Rows` by `Columns` in shared memory, as a view names an array. `Swizzle` is how
/// many bytes of a line lie together: 128, 64 or 32. `PanelLines` differs only for a `part`. The
/// members `value_type`, `rows`, `columns`, `is_row_major` and `swizzle` repeat the arguments.
template <class T, int Rows, int Columns, order Order = order::row_major,
          int Swizzle =
              detail::widest_swizzle((Order == order::row_major ? Columns : Rows) * sizeof(T)),
          int PanelLines = Order == order::row_major ? Rows : Columns>
class swizzled_matrix {
 public:
  using value_type = T;
  static constexpr int rows = Rows, columns = Columns, swizzle = Swizzle;
  static constexpr bool is_row_major = Order == order::row_major;

  /// How many rows it has if it is row-major, and else how many columns.
  static constexpr int lines = is_row_major ? Rows : Columns;
  /// The elements in each of those.
  static constexpr int length = is_row_major ? Columns : Rows;
  /// How many of them a panel has.
  static constexpr int panel_length = Swizzle / sizeof(T);
  /// From one panel to the next.
  static constexpr int panel_bytes = PanelLines * Swizzle;
  /// What it takes of shared memory.
  static constexpr int bytes = detail::ceil_div(length, panel_length) * panel_bytes;

  static_assert(16 % sizeof(T) == 0,
                "cb::tile::swizzled_matrix: an element must have 1, 2, 4, 8 or 16 bytes");
  static_assert(lines % 8 == 0 && length * sizeof(T) % 32 == 0,
                "cb::tile::swizzled_matrix: it needs a multiple of 8 lines, and each of those a "
                "multiple of 32 bytes");
  static_assert(Swizzle == 128 || Swizzle == 64 || Swizzle == 32,
                "cb::tile::swizzled_matrix: the swizzle must be 128, 64 or 32");

  /// Takes room for a new tile.
  __device__ explicit swizzled_matrix(allocator& shared) : address_(shared.take(bytes)) {}
  /// For one that starts `skipped` elements into the lines at a shared address.
  __device__ explicit swizzled_matrix(unsigned address, unsigned skipped = 0)
      : address_(address), skipped_(skipped) {}

  /// One element. A kernel that writes it must `publish` that.
  __device__ T& operator()(int i, int j) const {
    return detail::at_shared_address<T>(is_row_major ? address_of(i, j) : address_of(j, i));
  }

  /// The `R` by `C` elements from row `top` and column `left`. Its first line must be a multiple of
  /// 8, and start on 32 bytes. If it starts inside a panel, it must end there too.
  template <int R, int C>
  __device__ swizzled_matrix<T, R, C, Order, Swizzle, PanelLines> part(
      int top, int left, detail::call_site at = {}) const {
    const unsigned line = is_row_major ? top : left, along = skipped_ + (is_row_major ? left : top);
    const unsigned in_panel = along % panel_length;
    detail::require_in_kernel(
        line % 8 == 0 && along * sizeof(T) % 32 == 0 &&
            (in_panel == 0 || in_panel + (is_row_major ? C : R) <= panel_length),
        "a part of a swizzled_matrix is misaligned", at);
    if constexpr (!on_gpu)
      detail::require_in_kernel(top >= 0 && left >= 0 && top + R <= Rows && left + C <= Columns,
                                "a part lies outside its swizzled_matrix", at);
    return swizzled_matrix<T, R, C, Order, Swizzle, PanelLines>(address_ + line * Swizzle, along);
  }

  /// The same elements, with rows for columns. Nothing moves.
  __device__ auto transposed() const {
    constexpr order other = is_row_major ? order::column_major : order::row_major;
    return swizzled_matrix<T, Columns, Rows, other, Swizzle, PanelLines>(address_, skipped_);
  }

  /// The shared address of its first line, in the first panel.
  __device__ unsigned address() const { return address_; }
  /// The shared address of an element of a line.
  __device__ unsigned address_of(unsigned line, unsigned along) const {
    along += skipped_;
    return address_ + along / panel_length * panel_bytes +
           detail::swizzled<Swizzle>(line, along % panel_length * unsigned{sizeof(T)});
  }
  /// What `wgmma` calls the part that starts there, in a line that is a multiple of 8.
  __device__ std::uint64_t descriptor_of(unsigned line, unsigned along) const {
    return detail::ptx::matrix_descriptor(descriptor_, address_of(line, along) - address_, Swizzle);
  }

 private:
  unsigned address_, skipped_ = 0;
  // Worked out here, and so ahead of any wait between making the tile and multiplying it.
  unsigned descriptor_ = detail::ptx::descriptor_start(address_, panel_bytes);
};

}  // namespace tile

namespace detail {

template <class T>
inline constexpr bool is_swizzled = false;
template <class T, int Rows, int Columns, tile::order Order, int Swizzle, int PanelLines>
inline constexpr bool
    is_swizzled<tile::swizzled_matrix<T, Rows, Columns, Order, Swizzle, PanelLines>> = true;

template <class T>
concept swizzled_tile = is_swizzled<T>;

}  // namespace detail
}  // namespace cb
