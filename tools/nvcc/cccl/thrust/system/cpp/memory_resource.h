// Thrust's vectors take their memory from the runtime, as they do on a GPU.
#pragma once

#include <cuda_runtime.h>

#include <thrust/mr/fancy_pointer_resource.h>
#include <thrust/mr/memory_resource.h>
#include <thrust/system/cpp/pointer.h>

#include <new>

namespace cb::detail {

template <bool IsManaged>
struct runtime_resource final : thrust::mr::memory_resource<> {
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    void* data = nullptr;
    if ((IsManaged ? cudaMallocManaged(&data, bytes) : cudaMalloc(&data, bytes)) != cudaSuccess)
      throw std::bad_alloc();
    return data;
  }
  void do_deallocate(void* data, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    const unchecked_call dropped;
    cudaFree(data);
  }
};

}  // namespace cb::detail

THRUST_NAMESPACE_BEGIN
namespace system::cpp {

using memory_resource =
    mr::fancy_pointer_resource<::cb::detail::runtime_resource<false>, thrust::cpp::pointer<void>>;
using universal_memory_resource = mr::fancy_pointer_resource<::cb::detail::runtime_resource<true>,
                                                             thrust::cpp::universal_pointer<void>>;
using universal_host_pinned_memory_resource = universal_memory_resource;

}  // namespace system::cpp
THRUST_NAMESPACE_END
