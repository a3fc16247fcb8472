// `via::tensor_core`, which products and attention both take, and what it needs of a build.
#pragma once

#include <cb/strategy.cuh>
#include <cb/tile/ptx/common.cuh>

namespace cb {
namespace detail {

/// Tensor cores from that generation on.
template <generation Oldest>
struct needs_tensor_cores : kind::kernel {
  CB_LOCAL static bool available() { return tensor_generation() >= Oldest; }
};
using needs_turing = needs_tensor_cores<generation::turing>;
using needs_ampere = needs_tensor_cores<generation::ampere>;

}  // namespace detail

namespace tag {
struct tensor_core : detail::needs_turing {
  static constexpr auto name = "tensor_core";
};
}  // namespace tag

namespace via {
/// The tuned kernels on tensor cores.
inline constexpr strategy<tag::tensor_core> tensor_core;
}  // namespace via

}  // namespace cb

namespace CB_LOCAL cb {
namespace detail {

/// Tells `cb::explain` if this GPU could multiply matrices of T faster in another build.
template <class T>
void hint_at_build() {
  if (!is_recording()) return;
  const int capability = device_info().compute_capability;
  const generation built = tensor_generation();
  const generation enough = sizeof(T) >= 8 ? generation::ampere : generation::hopper;
  if (capability == 90 && built < enough) {
    record_hint(
        "built without sm_90a, which this GPU's fastest products need: compile with "
        "-gencode=arch=compute_90a,code=sm_90a");
  } else if (capability >= 80 && built < generation::ampere && !std::same_as<T, float>) {
    record_hint("built for older tensor cores than this GPU has: compile with -arch=native");
  }
}

}  // namespace detail
}  // namespace cb
