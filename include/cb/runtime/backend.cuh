// The one place that picks a back end. Both offer the same functions.
#pragma once

#include <cb/runtime/config.cuh>
#include <cb/runtime/trace.cuh>

#if CB_CUDA
#include <cb/runtime/cuda/device.cuh>
#include <cb/runtime/cuda/launch.cuh>
#include <cb/runtime/cuda/memory.cuh>
#include <cb/runtime/cuda/placement.cuh>
#include <cb/runtime/cuda/stream.cuh>
#else
#include <cb/runtime/cpu/device.cuh>
#include <cb/runtime/cpu/intrinsics.cuh>
#include <cb/runtime/cpu/launch.cuh>
#include <cb/runtime/cpu/memory.cuh>
#include <cb/runtime/cpu/placement.cuh>
#include <cb/runtime/cpu/stream.cuh>
#endif
