// Thrust's algorithms run on the host here, and must reach device memory. Each calls `derived_cast`
// in the statement that starts its work, so a default argument lives just as long as that work.
#pragma once

#include <cuda_runtime.h>

#include <thrust/detail/config.h>

#define derived_cast(policy) derived_cast(policy, const ::cb::detail::device_access& = {})
#include_next <thrust/detail/execution_policy.h>
#undef derived_cast
