// `thrust::device_malloc` and `device_free`, by the runtime.
#pragma once

#include <thrust/device_ptr.h>
#include <thrust/system/cpp/memory_resource.h>

THRUST_NAMESPACE_BEGIN

inline device_ptr<void> device_malloc(std::size_t bytes) {
  return device_ptr<void>(::cb::detail::runtime_resource<false>().allocate(bytes));
}
template <class T>
device_ptr<T> device_malloc(std::size_t count) {
  return device_ptr<T>(static_cast<T*>(thrust::device_malloc(count * sizeof(T)).get()));
}
inline void device_free(device_ptr<void> data) {
  ::cb::detail::runtime_resource<false>().deallocate(data.get(), 0);
}

THRUST_NAMESPACE_END
