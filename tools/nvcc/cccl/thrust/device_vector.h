// Under nvcc this header brings those below too, and programs count on them.
#pragma once

#include_next <thrust/device_vector.h>

#include <thrust/execution_policy.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/swap.h>
#include <thrust/system_error.h>

#include <array>
#include <chrono>
#include <iostream>
