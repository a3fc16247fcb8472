// CUDA's complex numbers, which are pairs of reals.
#pragma once

#include <cuda_runtime.h>

#include <cmath>

using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using cuComplex = cuFloatComplex;

#define CB_COMPLEX(Complex, Real, suffix)                                                \
  inline Complex make_##Complex(Real re, Real im) { return {re, im}; }                   \
  inline Real cuCreal##suffix(Complex a) { return a.x; }                                 \
  inline Real cuCimag##suffix(Complex a) { return a.y; }                                 \
  inline Real cuCabs##suffix(Complex a) { return std::hypot(a.x, a.y); }                 \
  inline Complex cuConj##suffix(Complex a) { return {a.x, -a.y}; }                       \
  inline Complex cuCadd##suffix(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; } \
  inline Complex cuCsub##suffix(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; } \
  inline Complex cuCmul##suffix(Complex a, Complex b) {                                  \
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                               \
  }                                                                                      \
  inline Complex cuCdiv##suffix(Complex a, Complex b) {                                  \
    const Real size = cuCabs##suffix(b);                                                 \
    const Complex turned = cuCmul##suffix(a, {b.x / size, -b.y / size});                 \
    return {turned.x / size, turned.y / size};                                           \
  }
CB_COMPLEX(cuFloatComplex, float, f)
CB_COMPLEX(cuDoubleComplex, double, )
#undef CB_COMPLEX

inline cuComplex make_cuComplex(float re, float im) { return {re, im}; }
