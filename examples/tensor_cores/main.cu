// Five products on matrix tiles, each one idea on from the last, checked against a plain one.
#include <cb/cb.cuh>

#include "../example.cuh"

#if __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>

#include "steps.cuh"

/// Small whole numbers, whose sums even a `__half` holds exactly.
cb::tensor<__half, 2> whole_numbers(int seed, cb::index_t rows, cb::index_t columns) {
  return cb::evaluate(cb::map(cb::pipe(cb::round{}, cb::cast<__half>{}),
                              cb::random_normal<float>(seed, rows, columns)));
}

bool multiplies(cb::index_t m, cb::index_t n, cb::index_t k) {
  cb::tensor a = whole_numbers(1, m, k), b = whole_numbers(2, k, n);
  cb::tensor<__half, 2> c(m, n), expected(m, n);
  cb::matmul(cb::via::naive, a, b, expected);
  return std::ranges::all_of(steps::all<__half>(), [&](const steps::step<__half>& step) {
    cb::fill(c, 0.5F);
    step.multiply(cb::via::best, cb::view(a), cb::view(b), cb::view(c));
    const bool is_right = cb::all(c == expected);
    if (!is_right) std::printf("%s is wrong\n", step.name);
    return is_right;
  });
}

int main() {
  return run([] {
  // TMA can't take the second's rows, whose lengths are odd.
#if CB_CUDA
    return multiplies(2200, 2120, 328) && multiplies(2201, 2121, 329);
#else
    return std::ranges::all_of(std::array{75, 80, 90}, [](int architecture) {
      cb::emulate_architecture(architecture);
      return multiplies(264, 24, 72) && multiplies(9, 11, 13);
    });
#endif
  });
}
#else
int main() {
  std::puts("skipped: the 16-bit floats come with the CUDA toolkit's headers");
  return 77;
}
#endif
