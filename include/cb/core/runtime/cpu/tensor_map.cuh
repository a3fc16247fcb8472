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

inline tensor_map make_tensor_map(const char* call, const void* data, tensor_map_element element,
                                  const tensor_map_layout& layout) {
  auto low_bits = reinterpret_cast<std::uintptr_t>(data);
  for (const std::uint64_t stride : layout.stride_bytes) low_bits |= stride;
  const std::uint32_t row = layout.box[0] * element.bytes;
  if (low_bits % 16 != 0 || (row != 32 && row != 64 && row != 128) ||
      std::ranges::min(layout.box) < 1 || std::ranges::max(layout.box) > 256 ||
      std::ranges::min(layout.extents) < 1)
    throw layout.refusal(call, /*cudaErrorInvalidValue*/ 1);
  return {static_cast<unsigned char*>(const_cast<void*>(data)), element.bytes, element.is_tf32,
          layout};
}

}  // namespace cb::detail
