// What `driver/rewrite.py` turns CUDA's own syntax into.
//
// `kernel<<<grid, block>>>(x)` becomes `(launch_config(grid, block), kernel(x))`, and the kernel's
// body becomes a lambda that it hands to `launch_body`. So the compiler picks the overload, deduces
// the template's arguments and converts the call's, just as nvcc does.
#pragma once

#include <cb/emulator/thread_calls.cuh>

#include <driver_types.h>

#include <type_traits>
#include <utility>

namespace cb::detail {

/// While it lives, the next kernel that this thread calls is launched with it.
class launch_config {
 public:
  launch_config(dim3 blocks, dim3 threads, std::size_t bytes = 0, cudaStream_t on = nullptr);
  launch_config(const launch_config&) = delete;
  launch_config& operator=(const launch_config&) = delete;
  ~launch_config();

  dim3 grid, block;
  std::size_t shared_bytes;
  cudaStream_t stream;
  bool is_cooperative = false;
  bool is_by_call = false;  // of `cudaLaunchKernel` or its kin, which return the status
  bool was_used = false;
  cudaError_t status = cudaSuccess;

 private:
  launch_config* outer_;  // an argument may launch kernels of its own
};

void launch_kernel(const char* name, int most_threads, void (*start)(const void*),
                   const void* arguments, std::size_t bytes);

/// Each thread has its own arguments, which a GPU copies as bytes.
template <class Body>
void start_body(const void* arguments) {
  alignas(Body) unsigned char own[sizeof(Body)];
  __builtin_memcpy(own, arguments, sizeof(Body));
  (*reinterpret_cast<Body*>(own))();
}

template <class Body>
[[gnu::always_inline]] inline void launch_body(const char* name, int most_threads,
                                               const Body& body) {
  detail::launch_kernel(name, most_threads, start_body<Body>, &body, sizeof(Body));
}

using kernel_caller = void (*)(const void* kernel, void** arguments);
void remember_kernel(const void* kernel, kernel_caller caller);

/// `cudaLaunchKernel` takes a kernel as a `void*`. On the way to that, this notes its parameters.
class kernel_address {
 public:
  kernel_address(const void* kernel) : address_(kernel) {}

  template <class... Params>
  kernel_address(void (*kernel)(Params...)) : address_(reinterpret_cast<const void*>(kernel)) {
    detail::remember_kernel(address_, [](const void* self, void** arguments) {
      call(reinterpret_cast<void (*)(Params...)>(const_cast<void*>(self)), arguments,
           std::index_sequence_for<Params...>{});
    });
  }

  operator void*() const { return const_cast<void*>(address_); }

 private:
  template <class... Params, std::size_t... Index>
  static void call(void (*kernel)(Params...), [[maybe_unused]] void** arguments,
                   std::index_sequence<Index...> /*all*/) {
    kernel(*static_cast<std::remove_reference_t<Params>*>(arguments[Index])...);
  }

  const void* address_;
};

enum class variable_space : unsigned char { device, constant, managed };

/// Stands after a `__device__` variable or its kin, and tells the runtime of it.
struct device_variable {
  device_variable(const volatile void* address, std::size_t bytes, const char* name,
                  variable_space space);
};

/// Lives through a runtime call whose result the program drops.
struct unchecked_call {
  unchecked_call();
  unchecked_call(const unchecked_call&) = delete;
  unchecked_call& operator=(const unchecked_call&) = delete;
  ~unchecked_call();
};

/// While it lives, this thread's host code stands in for a kernel, and may touch device memory.
struct device_access {
  device_access();
  device_access(const device_access&) = delete;
  device_access& operator=(const device_access&) = delete;
  ~device_access();
};

bool is_in_kernel();

/// Picks a body, in a `__host__ __device__` function that has one for each side.
constexpr bool takes_device_path() { return !__builtin_is_constant_evaluated() && is_in_kernel(); }

/// Every `extern __shared__` array is this one.
extern unsigned char dynamic_shared_bytes[] asm("__cb_dynamic_shared");

/// A call is an error only if the compiler keeps it.
[[gnu::error("cb-nvcc doesn't support inline PTX")]] void inline_ptx();

}  // namespace cb::detail
