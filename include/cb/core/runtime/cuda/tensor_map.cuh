// A tensor map describes an array to TMA, Hopper's Tensor Memory Accelerator.
#pragma once

#include <cb/core/runtime/cuda/stream.cuh>

#include <cuda.h>

namespace CB_LOCAL cb {
namespace detail {

/// The driver's function, found at run time so that nobody need link `-lcuda`.
inline auto* tensor_map_encoder(const char* call) {
  static auto* const encode = [&] {
    void* found = nullptr;
    check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, 12000,
                                           cudaEnableDefault),
          call);
    require<unsupported_error>(found != nullptr, call, "this driver has no cuTensorMapEncodeTiled");
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(found);
  }();
  return encode;
}

/// Bits are only moved, so only their number matters.
constexpr CUtensorMapDataType raw_bits(std::size_t bytes) {
  return bytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
         : bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
         : bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                      : CU_TENSOR_MAP_DATA_TYPE_UINT64;
}

/// An array of rank 3, with its fastest axis first, as the driver takes it.
struct tensor_map_layout {
  cuuint64_t extents[3];
  cuuint64_t stride_bytes[2];  // of the two slower axes
  cuuint32_t box[3];           // what one instruction copies
};

/// A box's rows are 128 bytes, and are swizzled in shared memory. The thread must have a context:
/// see `bind_context`.
inline CUtensorMap make_tensor_map(const char* call, const void* data, CUtensorMapDataType type,
                                   const tensor_map_layout& layout) {
  const cuuint32_t every_element[] = {1, 1, 1};
  CUtensorMap map{};
  const CUresult status = tensor_map_encoder(call)(
      &map, type, 3, const_cast<void*>(data), layout.extents, layout.stride_bytes, layout.box,
      every_element, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS)
    throw cuda_error(
        static_cast<cudaError_t>(status),
        message(call, "no tensor map for shape ",
                dims{layout.extents[2], layout.extents[1], layout.extents[0]}, " with strides of ",
                layout.stride_bytes[1], " and ", layout.stride_bytes[0], " bytes"));
  return map;
}

}  // namespace detail
}  // namespace cb
