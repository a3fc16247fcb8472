// Where a thread is, and loops that spread work over the grid.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>
#include <cb/core/runtime/backend.cuh>

#include <new>

namespace cb {
namespace detail {

/// In a block of any shape.
__device__ inline int thread_in_block() {
  return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}
__device__ inline int threads_in_block() {
  return static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
}

/// Along x, in 64 bits: `blockIdx.x * blockDim.x` alone wraps at 2^32.
__device__ inline index_t thread_in_grid() {
  return index_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ inline index_t threads_in_grid() { return index_t{gridDim.x} * blockDim.x; }

/// For kernels of one dimension, as signed numbers.
__device__ inline int thread_x() { return static_cast<int>(threadIdx.x); }
__device__ inline int block_x() { return static_cast<int>(blockIdx.x); }

/// `x`, with its origin hidden from the compiler, which then neither works it out afresh at each
/// use, nor moves what follows from it out of a loop.
template <class Word>
__device__ Word opaque(Word x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Word) == 8) asm volatile("" : "+l"(x));
  if constexpr (sizeof(Word) != 8) asm volatile("" : "+r"(x));
#endif
  return x;
}

/// The same for a pointer to shared memory, which takes four instructions to work out.
template <class T>
__device__ T* opaque_shared(T* pointer) {
#ifdef __CUDA_ARCH__
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(pointer));
  pointer = static_cast<T*>(__cvta_shared_to_generic(detail::opaque(address)));
#endif
  return pointer;
}

/// And for one to global memory. Otherwise each offset from it would first be added to its own, in
/// 64 bits.
template <class T>
__device__ T* opaque_global(T* pointer) {
#ifdef __CUDA_ARCH__
  auto address = __cvta_generic_to_global(pointer);
  asm("" : "+l"(address));
  pointer = static_cast<T*>(__cvta_global_to_generic(address));
#endif
  return pointer;
}

/// For use after a kernel's main loop. All that follows from `threadIdx.x` itself would be worked
/// out ahead of the loop, and kept in registers throughout.
__device__ inline unsigned opaque_thread_x() { return opaque(threadIdx.x); }

/// first, first + step, ... while below `last`.
class stepping {
 public:
  struct iterator {
    index_t value, step;
    __device__ index_t operator*() const { return value; }
    __device__ void operator++() { value += step; }
    __device__ bool operator!=(index_t last) const { return value < last; }
  };

  __device__ stepping(index_t first, index_t last, index_t step)
      : first_{first, step}, last_(last) {}
  __device__ iterator begin() const { return first_; }
  __device__ index_t end() const { return last_; }

 private:
  iterator first_;
  index_t last_;
};

/// Room for `__shared__` elements, which may have any constructors, or no default one.
template <class T, int N>
struct shared_array {
  alignas(alignof(T) > 16 ? alignof(T) : 16) unsigned char bytes[sizeof(T) * N];

  __device__ T* data() { return reinterpret_cast<T*>(bytes); }
  __device__ T& operator[](int i) { return data()[i]; }
};

/// Calls `f` with `value` as a constant. It must be one of `First`, `First + Step`, ..., `Last`.
template <int First, int Last, int Step = 1, class F>
__device__ __forceinline__ void with_constant(int value, const F& f) {
  if constexpr (First == Last) {
    f(std::integral_constant<int, First>{});
  } else {
    constexpr int middle = First + (Last - First) / Step / 2 * Step;
    if (value <= middle) {
      detail::with_constant<First, middle, Step>(value, f);
    } else {
      detail::with_constant<middle + Step, Last, Step>(value, f);
    }
  }
}

}  // namespace detail

/// In a kernel, this thread's share of [0, n). Neighbouring threads get neighbouring indices, along
/// x.
///
/// ```cpp
/// __global__ void double_all(float* x, cb::index_t count) {
///   for (const cb::index_t i : cb::grid_stride(count)) x[i] *= 2;
/// }
/// ```
__device__ inline detail::stepping grid_stride(index_t n, detail::call_site at = {}) {
  detail::require_kernel("grid_stride", at);
  return {detail::thread_in_grid(), n, detail::threads_in_grid()};
}

}  // namespace cb
