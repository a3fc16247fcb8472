// Brings one operand into the stages of the Ampere kernel with `cp.async`. Well inside the operand,
// that costs one addition for each copy, and no branch that would hold up the multiplications.
#pragma once

#include <cb/algorithms/matmul/tensor_core/operands.cuh>
#include <cb/tile/ptx/mma.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// For `Span` of m or n, one step of k at a time. Neighbouring threads copy each row of 128 bytes.
template <class T, class Tuning, int Span, bool MnMajor>
class async_tile_loader {
  static constexpr int chunk_bytes = Tuning::copy_bytes, chunk = chunk_bytes / sizeof(T);
  static constexpr int threads_in_row = step_depth<T> / chunk,
                       rows_at_once = Tuning::threads / threads_in_row;
  static constexpr int rows = MnMajor ? step_depth<T> : Span, tiles_across = Span / rows;
  static_assert(rows_at_once <= step_depth<T> && rows_at_once % 8 == 0);

 public:
  __device__ async_tile_loader(const tensor_view<const T, 3>& x, index_t slot, index_t first)
      : x_(x),
        span_left_(static_cast<int>(x.extent(MnMajor ? 2 : 1) - first)),
        corner_(x.data() + slot * x.stride(0) +
                offset(row() + (MnMajor ? 0 : first), column() + (MnMajor ? first : 0))) {}

  /// Starts copying the step from `first_k`, if it is `wanted`. Beyond m or n nothing is copied:
  /// what is left there only spoils accumulators that are never stored.
  __device__ void fetch(unsigned to, int first_k, bool wanted) {
    constexpr int copies = Span / rows_at_once;
    const int k_left = static_cast<int>(x_.extent(MnMajor ? 1 : 2)) - first_k;
    const bool whole_chunks =
        k_left >= step_depth<T> && (!MnMajor || span_left_ >= Span || span_left_ % chunk == 0);
    const int room = wanted && whole_chunks ? span_left_ - (MnMajor ? column() : row()) : 0;
    to += swizzled(row(), column() * int{sizeof(T)});
    corner_ += MnMajor ? offset(first_k - k_, 0) : first_k - k_;
    k_ = first_k;

    const T* from = corner_;
    CB_UNROLL
    for (int c = 0; c < copies; ++c) {
      const int down = c / tiles_across * rows_at_once, across = c % tiles_across * rows;
      ptx::copy_async_if<chunk_bytes>((MnMajor ? across : down) < room,
                                      to + (down + across) * shared_row_bytes, from + across);
      if (across + rows == Span) from += offset(rows_at_once, 0);
    }
    if (wanted && !whole_chunks)
      fetch_at_edge(to, MnMajor ? k_left : span_left_, MnMajor ? span_left_ : k_left);
  }

 private:
  __device__ static int row() { return static_cast<int>(threadIdx.x / threads_in_row); }
  __device__ static int column() { return static_cast<int>(threadIdx.x % threads_in_row * chunk); }
  __device__ index_t offset(index_t down, index_t across) const {
    return down * x_.stride(1) + across;
  }

  /// A whole step, with zeros beyond the operand's edges. A `cp.async` names its whole chunk, even
  /// if it reads less. Past the end of the last row there may be no memory, which
  /// `compute-sanitizer` takes for an access out of bounds. So that chunk takes plain loads.
  __device__ void fetch_at_edge(unsigned to, int height, int width) const {
    const auto copy = [&](unsigned place, const T* from, int elements, int /*down*/) {
      ptx::copy_async<chunk_bytes>(place, from, elements * int{sizeof(T)});
    };
    if (width % chunk == 0) return for_each_chunk(to, height, width, copy);

    for_each_chunk(to, height, width, [&](unsigned place, const T* from, int elements, int down) {
      const bool has_row_after = row() + down + 1 < height && x_.stride(1) > 0;
      if (elements == chunk || (elements > 0 && has_row_after))
        return copy(place, from, elements, down);
      detail::at_shared_address<aligned_word<chunk_bytes>>(place) = {};
      CB_UNROLL_BY(1)
      for (int e = 0; e < elements; ++e)
        memcpy(&detail::at_shared_address<char>(place + e * int{sizeof(T)}), from + e, sizeof(T));
    });
  }

  template <class Copy>
  __device__ void for_each_chunk(unsigned to, int height, int width, const Copy& copy) const {
    CB_UNROLL_BY(1)
    for (int r = 0; r < Span; r += rows_at_once) {
      const int down = r % rows, across = r - down;
      const int elements = row() + down < height ? clamped(width - column() - across, 0, chunk) : 0;
      copy(to + r * shared_row_bytes, elements > 0 ? corner_ + offset(down, across) : x_.data(),
           elements, down);
    }
  }

  const tensor_view<const T, 3>& x_;
  int span_left_, k_ = 0;
  const T* corner_;
};

/// A complex double is a whole copy, so no copy straddles an edge. Its MN-major squares are so
/// small that the block fills two at once.
template <standard_complex T, class Tuning, int Span, bool MnMajor>
class async_tile_loader<T, Tuning, Span, MnMajor> {
  static constexpr int depth = step_depth<T>, rows_at_once = Tuning::threads / depth;
  static constexpr int span_axis = MnMajor ? 2 : 1, k_axis = 3 - span_axis;

 public:
  __device__ async_tile_loader(const tensor_view<const T, 3>& x, index_t slot, index_t first)
      : x_(x),
        rows_left_(static_cast<int>(x.extent(span_axis) - first) - row()),
        next_(x.data() + slot * x.stride(0) + (first + row()) * stride(span_axis) +
              column() * stride(k_axis)) {}

  __device__ void fetch(unsigned to, int first_k, bool wanted) {
    next_ += (first_k - k_) * stride(k_axis);
    k_ = first_k;
    const bool within_k = first_k + column() < static_cast<int>(x_.extent(k_axis));
    const int room = wanted && within_k ? rows_left_ : 0;
    to += MnMajor ? row() / depth * depth * shared_row_bytes +
                        swizzled(column(), row() % depth * int{sizeof(T)})
                  : swizzled(row(), column() * int{sizeof(T)});
    CB_UNROLL
    for (int down = 0; down < Span; down += rows_at_once)
      ptx::copy_async_if<sizeof(T)>(down < room, to + down * shared_row_bytes,
                                    next_ + down * stride(span_axis));
    if (!wanted || within_k) return;
    CB_UNROLL_BY(1)
    for (int down = 0; down < Span; down += rows_at_once)
      ptx::copy_async<sizeof(T)>(to + down * shared_row_bytes, x_.data(), 0);
  }

 private:
  __device__ index_t stride(int axis) const { return axis == 2 ? 1 : x_.stride(1); }
  __device__ static int row() {
    return static_cast<int>(MnMajor ? threadIdx.x % rows_at_once : threadIdx.x / depth);
  }
  __device__ static int column() {
    return static_cast<int>(MnMajor ? threadIdx.x / rows_at_once : threadIdx.x % depth);
  }

  const tensor_view<const T, 3>& x_;
  int rows_left_, k_ = 0;
  const T* next_;
};

}  // namespace detail
}  // namespace cb
