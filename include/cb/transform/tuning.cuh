// The sizes that the transform kernels run best with, as measured on an H200.
#pragma once

namespace cb::detail {

struct transform_tuning {
  int threads;
  int loads;  // that each thread has in flight, over all its inputs
};

inline constexpr transform_tuning transform_by_packs{.threads = 256, .loads = 2};
inline constexpr transform_tuning transform_by_elements{.threads = 256, .loads = 16};

}  // namespace cb::detail
