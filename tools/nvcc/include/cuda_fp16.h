// IEEE's float of 16 bits.
#pragma once

#include <cb_nvcc/float16.h>

#define __CUDA_FP16_H__

CB_FLOAT16(__half, __half2, half, 10)
using half = __half;
using half2 = __half2;
