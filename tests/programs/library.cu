// Built twice, for different GPUs, with every symbol exported that cb allows.
#include <cb/matmul.cuh>
#include <cb/memory.cuh>
#include <cb/reduce.cuh>

/// 0 if all is right, 77 if this GPU can't run this build, else 1.
extern "C" int run() {
  constexpr int side = 256, skipped = 77;
  try {
    if (!cb::available(cb::via::tensor_core)) return 1;
  } catch (const cb::cuda_error&) {
    return skipped;
  }
  const thrust::universal_vector<std::int8_t> ones(std::size_t{side} * side, 1);
  cb::uninitialized_vector<int> c(ones.size());
  cb::matmul(cb::via::tensor_core, cb::view(ones, side, side), cb::view(ones, side, side),
             cb::view(c, side, side));
  return cb::sum(c) == std::int64_t{side} * side * side ? 0 : 1;
}
