// What a tensor map says of its array, on either back end.
#pragma once

#include <cb/core/runtime/error.cuh>
#include <cb/core/runtime/types.cuh>

#include <optional>

namespace cb::detail {

inline constexpr int most_tma_axes = 5;

/// Bits are only moved, so only their number matters. But floats may be rounded to tf32 on the way.
struct tensor_map_element {
  int bytes;
  bool is_tf32 = false;
};

/// In TMA's im2col mode, the first axis has channels, the last has images, and those between are
/// spatial. A box's rows are then pixels, which TMA steps through from one image row to the next.
/// Along each spatial axis it goes from `lower` to `upper` past the last element.
struct im2col_walk {
  static constexpr int most_axes = most_tma_axes - 2, longest_step = 8;
  int lower[most_axes] = {}, upper[most_axes] = {};
  std::uint32_t steps[most_tma_axes] = {1, 1, 1, 1, 1};

  /// Those bounds share 16 bits.
  static constexpr int furthest(int spatial_axes) { return (1 << (16 / spatial_axes - 1)) - 1; }
};

/// An array with its fastest axis first, as the driver takes it.
struct tensor_map_layout {
  int rank = 3;
  std::uint64_t extents[most_tma_axes] = {1, 1, 1, 1, 1};
  std::uint64_t stride_bytes[most_tma_axes - 1] = {16, 16, 16, 16};  // of the slower axes
  // What one instruction copies. Its rows have 32, 64 or 128 bytes, and are swizzled as such.
  std::uint32_t box[most_tma_axes] = {1, 1, 1, 1, 1};
  std::optional<im2col_walk> walk{};

  cuda_error refusal(const char* call, int status) const {
    std::string shape = std::to_string(extents[0]);
    for (int axis = 1; axis < rank; ++axis) shape = concatenate(extents[axis], "x", shape);
    return {static_cast<error_code>(status),
            message(call, "no tensor map for shape ", shape, " with rows ", stride_bytes[0],
                    " bytes apart")};
  }
};

}  // namespace cb::detail
