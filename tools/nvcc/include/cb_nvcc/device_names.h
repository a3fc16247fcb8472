// What nvcc lets a `.cu` file use with no include.
#pragma once

// NOLINTBEGIN(modernize-deprecated-headers): programs use these names with no `std::`
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
// NOLINTEND(modernize-deprecated-headers)

#include <new>

#include <cb/emulator/cuda_api/atomics.cuh>
#include <cb/emulator/cuda_api/bits.cuh>
#include <cb/emulator/cuda_api/math.cuh>
#include <cb/emulator/cuda_api/warp.cuh>
#include <cb/emulator/intrinsics.cuh>

#include <cb_nvcc/kernel_calls.h>
#include <cb_nvcc/texture_fetch.h>
