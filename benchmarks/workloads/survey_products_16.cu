// The types are shared between two files, so that they compile side by side.
#include "any_product.cuh"

template void bench::survey_any_product<__nv_bfloat16>(const request& s);
template void bench::survey_any_product<__half>(const request& s);
