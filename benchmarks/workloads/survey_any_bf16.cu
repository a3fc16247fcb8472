// Each type has a file of its own, so that they compile side by side.
#include "any_call.cuh"

template void bench::survey_any_call<__nv_bfloat16>(const request& s);
