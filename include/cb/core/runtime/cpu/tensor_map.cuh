// A tensor map describes an array to the emulator's TMA, and has the same limits as on a GPU.
#pragma once

#include <cb/core/runtime/error.cuh>
#include <cb/core/runtime/tensor_map_layout.cuh>

#include <algorithm>

namespace cb::detail {

struct tensor_map {
  unsigned char* data;
  int element_bytes;
  bool is_tf32;
  tensor_map_layout layout;
};

/// A box's rows are 128 bytes, and are swizzled in shared memory.
inline tensor_map make_tensor_map(const char* call, const void* data, tensor_map_element element,
                                  const tensor_map_layout& layout) {
  const bool is_aligned =
      (reinterpret_cast<std::uintptr_t>(data) | layout.stride_bytes[0] | layout.stride_bytes[1]) %
          16 ==
      0;
  if (!is_aligned || layout.box[0] * element.bytes != 128 || std::ranges::min(layout.box) < 1 ||
      std::ranges::max(layout.box) > 256 || std::ranges::min(layout.extents) < 1)
    throw layout.refusal(call, /*cudaErrorInvalidValue*/ 1);
  return {static_cast<unsigned char*>(const_cast<void*>(data)), element.bytes, element.is_tf32,
          layout};
}

}  // namespace cb::detail
