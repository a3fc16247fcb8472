// A tensor map describes an array to TMA, Hopper's Tensor Memory Accelerator.
#pragma once

#include <cb/core/runtime/cuda/stream.cuh>
#include <cb/core/runtime/tensor_map_layout.cuh>

#include <cuda.h>

namespace CB_LOCAL cb {
namespace detail {

/// One of the driver's functions, found at run time so that nobody need link `-lcuda`.
template <class Function>
Function* driver_function(const char* call, const char* name) {
  static auto* const function = [&] {
    void* found = nullptr;
    check(cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault), call);
    require<unsupported_error>(found != nullptr, call, "this driver has no ", name);
    return reinterpret_cast<Function*>(found);
  }();
  return function;
}

/// The driver needs a context, and a new host thread gets one only from a call to the runtime.
inline void require_context(const char* call) {
  thread_local bool has_one = false;
  if (has_one) return;
  const relaxed_capture relaxed;
  check(cudaFree(nullptr), call);
  has_one = true;
}

using tensor_map = CUtensorMap;

constexpr CUtensorMapDataType data_type_of(tensor_map_element element) {
  return element.is_tf32      ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
         : element.bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8
         : element.bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
         : element.bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                              : CU_TENSOR_MAP_DATA_TYPE_UINT64;
}

inline tensor_map make_tensor_map(const char* call, const void* data, tensor_map_element element,
                                  const tensor_map_layout& layout) {
  const cuuint32_t every_element[] = {1, 1, 1, 1, 1}, row_bytes = layout.box[0] * element.bytes;
  const CUtensorMapSwizzle swizzle = row_bytes == 32   ? CU_TENSOR_MAP_SWIZZLE_32B
                                     : row_bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                                                       : CU_TENSOR_MAP_SWIZZLE_128B;
  require_context(call);
  tensor_map map{};
  const auto encode = [&](auto* function, const auto&... box) {
    return function(&map, data_type_of(element), layout.rank, const_cast<void*>(data),
                    layout.extents, layout.stride_bytes, box..., CU_TENSOR_MAP_INTERLEAVE_NONE,
                    swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  const CUresult status = layout.walk ? encode(driver_function<decltype(cuTensorMapEncodeIm2col)>(
                                                   call, "cuTensorMapEncodeIm2col"),
                                               layout.walk->lower, layout.walk->upper,
                                               layout.box[0], layout.box[1], layout.walk->steps)
                                      : encode(driver_function<decltype(cuTensorMapEncodeTiled)>(
                                                   call, "cuTensorMapEncodeTiled"),
                                               layout.box, every_element);
  if (status != CUDA_SUCCESS) throw layout.refusal(call, status);
  return map;
}

}  // namespace detail
}  // namespace cb
