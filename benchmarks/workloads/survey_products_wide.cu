// The types are shared between two files, so that they compile side by side.
#include "any_product.cuh"

template void bench::survey_any_product<float>(const request& s);
template void bench::survey_any_product<double>(const request& s);
