// A warp's accumulators lie in a pattern that suits multiplying. To be stored, they go through
// shared memory a patch at a time, and come back with neighbouring lanes along each row.
#pragma once

#include <cb/core/operand/register_array.cuh>
#include <cb/tile/warp.cuh>

namespace cb::detail {

/// It holds the patch or its transpose, row by row.
template <class T, int Rows, int Columns>
class patch_buffer {
 public:
  /// The element that is `own + fixed` into the buffer, where the first is a thread's, and the
  /// second a constant with no bit in common. That then costs an exclusive or at most.
  __device__ T* at(unsigned own, unsigned fixed = 0) {
    return elements_.data() + (swizzled(own) ^ (swizzled(fixed) & swizzled_bits)) +
           (swizzled(fixed) & ~swizzled_bits);
  }

 private:
  /// Groups of eight elements move about, so that four rows of a fragment meet no bank conflict.
  /// Eight of the widest fill all the banks wherever they lie.
  static constexpr unsigned swizzled_bits = sizeof(T) < widest_access ? 24 : 0;

  __device__ static unsigned swizzled(unsigned place) {
    return place ^ (place / greater(Columns, 32) * 8 & swizzled_bits);
  }

  shared_array<T, Rows * Columns> elements_;
};

/// A lane's place as its warp goes down a patch. Neighbouring lanes take a row, a vector each, so
/// their stores coalesce. If rows are short, the warp takes several at once.
struct patch_walk {
  int row, column, step_bits;

  __device__ patch_walk(int width, int columns) {
    const int bits = lesser(32 - __clz((columns - 1) >> log2_of(width)), log2_of(warp_size));
    row = lane() >> bits;
    column = (lane() & ((1 << bits) - 1)) * width;
    step_bits = log2_of(warp_size) - bits;
  }

  /// From one of the lane's rows to the next.
  __device__ int step() const { return 1 << step_bits; }

  /// How many of a patch's first `rows` are the lane's.
  __device__ int rows_within(int rows) const { return (rows - row + step() - 1) >> step_bits; }
};

}  // namespace cb::detail
