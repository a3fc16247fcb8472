// Allocating and freeing.
#include "memory.cuh"

#include "kernel_output.cuh"
#include "statics.cuh"

#include <cb/emulator/emulator.cuh>

namespace cb::nvcc {
namespace {

/// What `cudaHostRegister` was given.
struct registered_ranges {
  std::mutex guard;
  std::vector<allocation> all;

  static registered_ranges& instance() {
    static auto& only = *new registered_ranges;
    return only;
  }
};

[[gnu::constructor(102)]] void find_statics() { statics::find_all(); }

cudaError_t allocate(const char* call, void** data, std::size_t bytes, memory_space space) {
  CB_REQUIRE_DEVICE();
  if (data == nullptr)
    return refuse(cudaErrorInvalidValue,
                  concatenate(call, " was given null: it takes the address of a pointer"),
                  loss::work);
  *data = nullptr;
  if (bytes == 0) return cudaSuccess;
  if (bytes <= total_memory() - arena::bytes_in_use()) *data = arena::allocate(bytes, space);
  if (*data != nullptr) return cudaSuccess;
  return refuse(cudaErrorMemoryAllocation, concatenate(call, " has no room for ", bytes, " bytes"));
}

cudaError_t release(const char* call, void* data, bool is_pinned) {
  CB_REQUIRE_DEVICE();
  if (detail::emulator::if_inside_kernel() == nullptr) flush_kernel_output();
  if (data == nullptr) return cudaSuccess;
  const allocation found = allocation_at(data);
  if (!arena::contains(found.start) || found.start != number_of(data) ||
      is_pinned != (found.space == memory_space::pinned))
    return refuse(cudaErrorInvalidValue,
                  concatenate(call, " was given a pointer that is freed already, or isn't from ",
                              is_pinned ? "cudaMallocHost" : "cudaMalloc"));
  arena::free(found);
  return cudaSuccess;
}

}  // namespace

std::size_t total_memory() { return device_info().memory_bytes; }

allocation allocation_at(const volatile void* address) {
  const std::uintptr_t at = number_of(address);
  if (arena::contains(at)) {
    const std::optional<allocation> found = arena::near(at);
    return found && found->holds(at, 1) ? *found : allocation{};
  }
  if (const auto* const v = statics::before(at); v != nullptr && at - v->start < v->bytes)
    return {v->start, v->bytes,
            v->kind == owner::managed ? memory_space::managed : memory_space::device,
            v->name.c_str()};
  const std::scoped_lock lock(registered_ranges::instance().guard);
  for (const allocation& range : registered_ranges::instance().all)
    if (range.holds(at, 1)) return range;
  return {};
}

std::string objection_to_device_use(const void* data, std::size_t bytes) {
  if (data == nullptr) return "is null";
  const allocation found = allocation_at(data);
  if (found.space == memory_space::pageable)
    return arena::contains(number_of(data)) ? "is outside any allocation, or has been freed"
                                            : "is to host memory";
  if (found.holds(number_of(data), bytes)) return {};
  return concatenate("has room for ", found.start + found.bytes - number_of(data), " bytes, not ",
                     bytes);
}

}  // namespace cb::nvcc

using namespace cb::nvcc;

cb::detail::device_variable::device_variable(const volatile void* address, std::size_t bytes,
                                             const char* name, variable_space space) {
  const owner kind = space == variable_space::device     ? owner::device
                     : space == variable_space::constant ? owner::constant
                                                         : owner::managed;
  statics::add({number_of(address), bytes, name, kind});
}

cudaError_t cb::detail::take_hint_for_managed(const char* call, const void* data,
                                              std::size_t bytes) {
  CB_REQUIRE_DEVICE();
  const allocation found = allocation_at(data);
  if (found.space == memory_space::managed && found.holds(number_of(data), bytes))
    return cudaSuccess;
  return refuse(cudaErrorInvalidValue, concatenate(call, " takes only managed memory"));
}

cudaError_t cudaMalloc(void** data, std::size_t bytes) {
  return allocate("cudaMalloc", data, bytes, memory_space::device);
}
cudaError_t cudaMallocManaged(void** data, std::size_t bytes, unsigned /*flags*/) {
  return allocate("cudaMallocManaged", data, bytes, memory_space::managed);
}
cudaError_t cudaMallocHost(void** data, std::size_t bytes) {
  return allocate("cudaMallocHost", data, bytes, memory_space::pinned);
}
cudaError_t cudaHostAlloc(void** data, std::size_t bytes, unsigned /*flags*/) {
  return allocate("cudaHostAlloc", data, bytes, memory_space::pinned);
}

cudaError_t cudaMallocPitch(void** data, std::size_t* pitch, std::size_t width,
                            std::size_t height) {
  *pitch = cb::detail::round_up(width, 512);
  return cudaMalloc(data, *pitch * height);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* data, cudaExtent extent) {
  *data = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&data->ptr, &data->pitch, extent.width, extent.height * extent.depth);
}

cudaError_t cudaFree(void* data) { return release("cudaFree", data, false); }
cudaError_t cudaFreeHost(void* data) { return release("cudaFreeHost", data, true); }

cudaError_t cudaHostRegister(void* data, std::size_t bytes, unsigned /*flags*/) {
  CB_REQUIRE_DEVICE();
  if (data == nullptr || bytes == 0)
    return refuse(cudaErrorInvalidValue, "cudaHostRegister was given no memory");
  if (allocation_at(data).space != memory_space::pageable)
    return refuse(cudaErrorHostMemoryAlreadyRegistered, "that memory is pinned already");
  const std::scoped_lock lock(registered_ranges::instance().guard);
  registered_ranges::instance().all.push_back({number_of(data), bytes, memory_space::pinned});
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* data) {
  CB_REQUIRE_DEVICE();
  const std::scoped_lock lock(registered_ranges::instance().guard);
  const auto starts_there = [&](const allocation& range) { return range.start == number_of(data); };
  if (std::erase_if(registered_ranges::instance().all, starts_there) > 0) return cudaSuccess;
  return refuse(cudaErrorHostMemoryNotRegistered, "cudaHostRegister wasn't given that pointer");
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned /*flags*/) {
  CB_REQUIRE_DEVICE();
  if (allocation_at(on_host).space != memory_space::pinned)
    return refuse(cudaErrorInvalidValue, "cudaHostGetDevicePointer takes only pinned memory",
                  loss::work);
  *on_device = on_host;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* data) {
  CB_REQUIRE_DEVICE();
  constexpr cudaMemoryType types[] = {cudaMemoryTypeUnregistered, cudaMemoryTypeHost,
                                      cudaMemoryTypeManaged, cudaMemoryTypeDevice};
  const memory_space space = allocation_at(data).space;
  void* const same = const_cast<void*>(data);
  const bool is_known = space != memory_space::pageable;
  *attributes = {types[static_cast<int>(space)], is_known ? 0 : cudaInvalidDeviceId,
                 is_known ? same : nullptr, space != memory_space::device ? same : nullptr};
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free_bytes, std::size_t* total_bytes) {
  CB_REQUIRE_DEVICE();
  *total_bytes = total_memory();
  *free_bytes = total_memory() - arena::bytes_in_use();
  return cudaSuccess;
}

cudaError_t cudaGetSymbolSize(std::size_t* bytes, const void* symbol) {
  CB_REQUIRE_DEVICE();
  const allocation found = allocation_at(symbol);
  if (found.name == nullptr || found.start != number_of(symbol))
    return refuse(cudaErrorInvalidSymbol,
                  "a symbol must be a __device__ or __constant__ variable itself, with no & or "
                  "quotes",
                  loss::work);
  *bytes = found.bytes;
  return cudaSuccess;
}

cudaError_t cudaGetSymbolAddress(void** data, const void* symbol) {
  std::size_t bytes = 0;
  if (const cudaError_t failure = cudaGetSymbolSize(&bytes, symbol)) return failure;
  *data = const_cast<void*>(symbol);
  return cudaSuccess;
}
