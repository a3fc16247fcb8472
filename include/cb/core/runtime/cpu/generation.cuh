// Which tensor-core instructions kernels use on the emulator.
#pragma once

#include <cb/emulator/device.cuh>
#include <cb/emulator/observer.cuh>

namespace cb::detail {

/// The emulator has every instruction, and kernels choose among them as they run.
inline constexpr generation this_pass = generation::hopper;

CB_UNTRACED inline generation running_generation() { return emulated_generation; }
inline generation tensor_generation() { return emulated_generation; }
inline bool device_has_tma() { return emulated_generation == generation::hopper; }

}  // namespace cb::detail
