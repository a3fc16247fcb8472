// Compiled twice, for different GPUs, into one program. Each copy has a product of its own type,
// but the linker keeps only one copy of the function that says which kernels there are.
#include <cb/core/memory/vectors.cuh>
#include <cb/matmul.cuh>
#include <cb/reduce.cuh>

#include <cstdio>
#include <string_view>

namespace {

constexpr int side = 256;

/// 0 if the product is right, or its error names the cause.
template <class Sum>
int multiply() {
  try {
    cb::uninitialized_vector<Sum> c(std::size_t{side} * side);
    const auto ones = cb::map(cb::cast<std::int8_t>{},
                              cb::reshaped(cb::iota(cb::index_t{side} * side) >= 0, side, side));
    cb::matmul(cb::via::tensor_core, ones, ones, cb::view(c, side, side));
    return cb::min(c) == side ? 0 : 1;
  } catch (const cb::error& failure) {
    std::puts(failure.what());
    return std::string_view(failure.what()).find("-gencode") == std::string_view::npos ? 1 : 0;
  }
}

}  // namespace

int multiply_in_other_file();

#ifdef CB_OTHER_FILE
int multiply_in_other_file() { return multiply<unsigned>(); }
#else
int main() {
  constexpr int skipped = 77;
  try {
    if (cb::device_info().compute_capability != 90) return skipped;
  } catch (const cb::cuda_error&) {
    return skipped;
  }
  return multiply<int>() | multiply_in_other_file();
}
#endif
