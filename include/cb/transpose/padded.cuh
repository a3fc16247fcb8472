// Shared memory has 32 banks, each serving one 4-byte word at a time. A column of a tile 32 words
// wide lies all in one bank, so a warp reads it in 32 turns. One unused element at the end of each
// row moves the next row along by a bank, and the same column takes one turn.
#pragma once

#include <cb/transpose/tiled.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::transpose, tag::padded> : detail::tiled_transpose<1> {};

}  // namespace cb
