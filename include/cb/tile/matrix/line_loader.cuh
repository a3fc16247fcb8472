// One thread reads a few rows of a matrix side by side, some columns at a time, straight into its
// registers.
#pragma once

#include <cb/core/operand/folded.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// `count` rows or columns, each so far `apart` from the last.
struct line_set {
  int first, apart, count;
};

/// Which way an operand's aligned vectors run, if it has any.
enum class vector_axis : std::uint8_t { neither, along_lines, across_lines };

/// Whether the loader can take a batch of matrices. It counts within each in 32 bits, which more
/// than halves its instructions.
template <class X>
bool suits_line_loader(const X& x) {
  constexpr index_t most = INT32_MAX - (1 << 20);  // a kernel may count a little past the end
  if (greater(x.extent(1), x.extent(2)) > most) return false;
  if constexpr (stored_matrices<X>) {
    return (x.extent(1) - 1) * std::abs(x.stride(1)) + (x.extent(2) - 1) * std::abs(x.stride(2)) <=
           most;
  } else {
    return true;
  }
}

/// If there are fewer than `Lines`, the last repeats.
template <class X, int Lines>
class line_loader {
  using T = value_t<X>;

 public:
  /// For vectors across them, the lines must be neighbours.
  __device__ line_loader(const X& x, int batch, const line_set& lines, vector_axis vectors)
      : x_(x), batch_(batch), vectors_(vectors) {
    int pitch = 1;
    if constexpr (stored_matrices<X>) {
      matrix_ = detail::opaque_global(&x(batch, 0, 0));
      pitch = static_cast<int>(x.stride(1));
    }
    CB_UNROLL
    for (int i = 0; i < Lines; ++i)
      starts_[i] = (lines.first + lesser(i, lines.count - 1) * lines.apart) * pitch;
  }

  /// `Depth` elements of each line from `first` on, which is a multiple of that. They come through
  /// `f`, as `values[l][line]`.
  template <int Depth, class F>
  __device__ __forceinline__ auto load(int first, const F& f) const {
    using result = decltype(f(cuda::std::declval<T>()));
    const auto each = [&](const auto& element) {
      return detail::make_array<register_array<result, Lines>, Depth>([&](int l) {
        return detail::make_array<result, Lines>([&](int i) { return f(element(l, i)); });
      });
    };
    if constexpr (stored_matrices<X>) {
      const auto step = static_cast<int>(x_.stride(2));
      if (Depth > 1 && vectors_ == vector_axis::along_lines) {
        const auto vectors = detail::make_array<register_array<T, Depth>, Lines>(
            [&](int i) { return detail::load_array<Depth>(matrix_ + (starts_[i] + first)); });
        return each([&](int l, int i) { return vectors[i][l]; });
      }
      if (Lines > 1 && vectors_ == vector_axis::across_lines) {
        const auto vectors = detail::make_array<register_array<T, Lines>, Depth>([&](int l) {
          return detail::load_array<Lines>(matrix_ + (starts_[0] + (first + l) * step));
        });
        return each([&](int l, int i) { return vectors[l][i]; });
      }
      return each([&](int l, int i) { return matrix_[starts_[i] + (first + l) * step]; });
    } else {
      return each([&](int l, int i) -> T { return x_(batch_, starts_[i], first + l); });
    }
  }

 private:
  const X& x_;
  int batch_;
  vector_axis vectors_;
  const T* matrix_ = nullptr;
  int starts_[Lines];  // of the lines, as offsets in a view, and else as rows
};

}  // namespace detail
}  // namespace cb
