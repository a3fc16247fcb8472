// CUB's reductions and scans of a warp and of a block, and its loads and stores of a block. Every
// algorithm that one may name gives the same results, so there is only one here.
#pragma once

#include <cb_nvcc/cub_block.h>
#include <cb_nvcc/cub_load_store.h>
#include <cb_nvcc/cub_warp.h>
