// The upper half of a float.
#pragma once

#include <cuda_fp16.h>

#define __CUDA_BF16_H__

CB_FLOAT16(__nv_bfloat16, __nv_bfloat162, bfloat16, 7)
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
