// The workloads and strategies that cb-compare knows.
#pragma once

#include <cb/matmul.cuh>
#include <cb/reduce.cuh>
#include <cb/transpose.cuh>

#include "../../benchmarks/workloads/suite.cuh"

namespace bench {

template <class... Strategies>
std::vector<std::string> names_of(const std::tuple<Strategies...>& /*list*/) {
  return {Strategies::name...};
}

inline const std::vector<workload>& catalogue() {
  static const std::vector<workload> all = [] {
    using words = std::vector<std::string>;
    const words elements =
        cb::on_gpu ? words{"u8", "f16", "f32", "f64"} : words{"u8", "f32", "f64"};
#if __has_include(<cuda_bf16.h>)
    const words products{"bf16", "f32", "f64"};
#else
    const words products{"f32", "f64"};
#endif
    words exact = names_of(cb::matmul_strategies);
    std::erase(exact, "tf32");
    return std::vector<workload>{
        {"add", "z = x + y, of N elements", add, 1, elements, names_of(cb::transform_strategies)},
        {"sum", "the sum of N elements", sum, 1, elements, names_of(cb::reduce_strategies)},
        {"transpose", "a matrix of ROWSxCOLUMNS", transpose, 2, elements,
         names_of(cb::transpose_strategies)},
        {"matmul", "a product of MxNxK", matmul, 3, products, exact},
#if CB_CUDA
        {"reductions", "argmax, variance, folds and histograms", reductions},
        {"axes", "row and column sums of many widths", axes},
        {"layouts", "transposes, permutations and broadcasts of many shapes", layouts},
        {"tensor-cores", "products of bf16, f16, tf32, f64 and i8", tensor_cores},
        {"product-kinds", "FP8, narrow weights, several batch axes, and matmul_reduce",
         product_kinds},
        {"float-products", "products of f32, and min-plus", float_products},
        {"host-data", "pipelines over 4 GiB of host memory, and unified memory", host_data},
#endif
        {"survey", "products and memory-bound work, of shapes drawn from --seed", survey},
    };
  }();
  return all;
}

}  // namespace bench
