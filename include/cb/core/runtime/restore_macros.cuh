// Undoes `hide_macros.cuh`.
#pragma pop_macro("I")
#pragma pop_macro("min")
#pragma pop_macro("max")

#if defined(__NVCC__) && defined(__clang__)
#pragma clang diagnostic pop
#endif
