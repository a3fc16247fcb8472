// What a tensor map says of its array, on either back end.
#pragma once

#include <cb/core/runtime/error.cuh>
#include <cb/core/runtime/types.cuh>

namespace cb::detail {

inline constexpr int most_tma_axes = 5;

/// Bits are only moved, so only their number matters. But floats may be rounded to tf32 on the way.
struct tensor_map_element {
  int bytes;
  bool is_tf32 = false;
};

/// An array with its fastest axis first, as the driver takes it.
struct tensor_map_layout {
  int rank = 3;
  std::uint64_t extents[most_tma_axes] = {1, 1, 1, 1, 1};
  std::uint64_t stride_bytes[most_tma_axes - 1] = {16, 16, 16, 16};  // of the slower axes
  // What one instruction copies. Its rows have 32, 64 or 128 bytes, and are swizzled as such.
  std::uint32_t box[most_tma_axes] = {1, 1, 1, 1, 1};

  cuda_error refusal(const char* call, int status) const {
    std::string shape = std::to_string(extents[0]);
    for (int axis = 1; axis < rank; ++axis) shape = concatenate(extents[axis], "x", shape);
    return {static_cast<error_code>(status),
            message(call, "no tensor map for shape ", shape, " with rows ", stride_bytes[0],
                    " bytes apart")};
  }
};

}  // namespace cb::detail
