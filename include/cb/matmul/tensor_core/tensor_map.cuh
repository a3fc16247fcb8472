// Describes an array to the tensor memory accelerator.
#pragma once

#include <cb/matmul/tensor_core/factors.cuh>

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

/// For boxes of `rows` rows of 128 bytes, swizzled as panels are. The thread must have a context:
/// see `bind_context`.
template <class T>
CUtensorMap tensor_map(const context& ctx, const tensor_view<T, 3>& x, int rows,
                       CUtensorMapDataType type = raw_bits(sizeof(T))) {
  const auto extent = [&](int axis) { return static_cast<cuuint64_t>(x.extent(axis)); };
  const auto step = [&](int axis) {
    return x.extent(axis) > 1 ? static_cast<cuuint64_t>(x.stride(axis)) * sizeof(T) : widest_access;
  };
  const cuuint64_t extents[] = {extent(2), extent(1), extent(0)}, steps[] = {step(1), step(0)};
  const cuuint32_t box[] = {step_depth<T>, static_cast<cuuint32_t>(rows), 1},
                   every_element[] = {1, 1, 1};
  CUtensorMap map{};
  const CUresult status = tensor_map_encoder(ctx.call)(
      &map, type, 3, const_cast<std::remove_const_t<T>*>(x.data()), extents, steps, box,
      every_element, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS)
    throw cuda_error(
        static_cast<cudaError_t>(status),
        message(ctx.call, "no tensor map for shape ", x.shape(), " with strides ", x.strides()));
  return map;
}

}  // namespace detail
}  // namespace cb
