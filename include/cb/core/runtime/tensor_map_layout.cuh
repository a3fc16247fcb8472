// What a tensor map says of its array, on either back end.
#pragma once

#include <cb/core/runtime/error.cuh>
#include <cb/core/runtime/types.cuh>

namespace cb::detail {

/// Bits are only moved, so only their number matters. But floats may be rounded to tf32 on the way.
struct tensor_map_element {
  int bytes;
  bool is_tf32 = false;
};

/// An array of rank 3, with its fastest axis first, as the driver takes it.
struct tensor_map_layout {
  std::uint64_t extents[3];
  std::uint64_t stride_bytes[2];  // of the two slower axes
  std::uint32_t box[3];           // what one instruction copies

  cuda_error refusal(const char* call, int status) const {
    return {static_cast<error_code>(status),
            message(call, "no tensor map for shape ", dims{extents[2], extents[1], extents[0]},
                    " with strides of ", stride_bytes[1], " and ", stride_bytes[0], " bytes")};
  }
};

}  // namespace cb::detail
