// The one place that picks a back end. Both offer the same functions.
#pragma once

#include <cb/core/runtime/config.cuh>
#include <cb/core/runtime/trace.cuh>

#if CB_CUDA
#include <cb/core/runtime/cuda/device.cuh>
#include <cb/core/runtime/cuda/launch.cuh>
#include <cb/core/runtime/cuda/memory.cuh>
#include <cb/core/runtime/cuda/placement.cuh>
#include <cb/core/runtime/cuda/stream.cuh>
#else
#include <cb/core/runtime/cpu/launch.cuh>
#include <cb/core/runtime/cpu/memory.cuh>
#include <cb/core/runtime/cpu/placement.cuh>
#include <cb/core/runtime/cpu/stream.cuh>
#include <cb/emulator/device.cuh>
#include <cb/emulator/instructions/barriers.cuh>
#include <cb/emulator/instructions/cp_async.cuh>
#include <cb/emulator/intrinsics.cuh>
#include <cb/emulator/meetings.cuh>
#endif
