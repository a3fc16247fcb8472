// A program's macros would break cb's headers, and those that they include: `I` comes with
// <complex.h>, and `min` and `max` with many C libraries. Each public header starts with this file,
// and ends with `restore_macros.cuh`. Neither has an include guard, since the pairs nest.
#pragma push_macro("I")
#pragma push_macro("min")
#pragma push_macro("max")
#undef I
#undef min
#undef max

// nvcc hands `.member = value` to clang in an older spelling, of which clang then warns.
#if defined(__NVCC__) && defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgnu-designator"
#endif
