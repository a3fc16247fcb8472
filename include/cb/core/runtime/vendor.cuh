// Running Thrust and CUB by cb's rules: on the call's stream, with cb's scratch and cb's errors.
#pragma once

#include <cb/core/runtime/scratch.cuh>

#include <thrust/execution_policy.h>
#include <thrust/system/system_error.h>

namespace CB_LOCAL cb {
namespace detail {

#if CB_CUDA

struct scratch_allocator {
  using value_type = char;
  context ctx;

  char* allocate(std::ptrdiff_t bytes) const {
    return static_cast<char*>(
        allocate_scratch(ctx, scratch_source_of(ctx), static_cast<std::size_t>(bytes)));
  }
  void deallocate(char* data, std::size_t bytes) const {
    scratch_source_of(ctx).deallocate(ctx.stream, data, bytes);
  }
};

/// Calls `f(policy)`.
template <class F>
void with_thrust(const context& ctx, F f) {
  forget_last_error();
  const relaxed_capture relaxed;  // Thrust may wait
  scratch_allocator allocator{ctx};
  try {
    f(thrust::cuda::par_nosync(allocator).on(ctx.stream));
  } catch (const thrust::system_error& failure) {
    throw cuda_error(static_cast<cudaError_t>(failure.code().value()),
                     message(ctx.call, failure.what()));
  }
  record_launch(ctx, {"Thrust"});
}

/// Calls `f(storage, bytes)` twice, as CUB asks: to size its scratch, then to run.
template <class F>
void with_cub(const context& ctx, F f) {
  forget_last_error();
  std::size_t bytes = 0;
  check(f(nullptr, bytes), ctx.call);
  const scratch<char> storage(ctx, static_cast<index_t>(bytes) + 1);
  check(f(storage.data(), bytes), ctx.call);
  record_launch(ctx, {"CUB"});
}

#else

template <class F>
void with_thrust(const context& ctx, F f) {
  f(thrust::device);
  record_launch(ctx, {"Thrust"});
}

#endif

}  // namespace detail
}  // namespace cb
