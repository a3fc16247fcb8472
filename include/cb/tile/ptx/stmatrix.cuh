// Stores a warp's fragments to shared memory, eight rows of 16 bytes at a time.
#pragma once

#include <cb/core/operand/register_array.cuh>
#include <cb/tile/ptx/common.cuh>

#if !CB_CUDA
#include <cb/emulator/instructions/warp_matrix.cuh>
#endif

namespace cb::detail::ptx {

/// Stores the transposes of four 8 by 8 matrices of 16-bit units. A lane has two neighbours of
/// each, and names one row of shared memory.
template <class T>
  requires(sizeof(T) == 2)
__device__ void store_transposed_matrices(
    [[maybe_unused]] unsigned row,
    [[maybe_unused]] const register_array<register_array<T, 2>, 4>& pairs,
    [[maybe_unused]] call_site site = {}) {
#ifdef CB_FROM_SM_90
  unsigned words[4];
  memcpy(words, &pairs, sizeof(words));
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),
               "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
               : "memory");
#elif !CB_CUDA
  matrix_units units{};
  memcpy(&units, &pairs, sizeof(units));
  emulate_store_matrices(row, units, /*is_transposed=*/true, site);
#endif
}

}  // namespace cb::detail::ptx
