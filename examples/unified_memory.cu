// One array that the host and the GPU both use, with no copy in the program.
#include <cb/memory.cuh>
#include <cb/reduce.cuh>
#include <cb/transform.cuh>

#include <thrust/universal_vector.h>

#include "example.cuh"

bool unified_memory() {
  constexpr int n = cb::on_gpu ? 1 << 20 : 1 << 12;
  thrust::universal_vector<int> x(n);
  thrust::universal_vector<std::int64_t> total(1);
  const auto shared = cb::view(x);
  for (int i = 0; i < n; ++i) shared(i) = i % 2 + 1;  // on the host

  cb::prefetch(x);  // without this, the kernel would stop at every page for a fault
  cb::transform(x, x, cb::square{});
  cb::reduce_into(cb::via::system_atomic, x, total, cb::sum);
  cb::prefetch(x, cb::location::host);

  return shared(1) == 4 && cb::view(total)(0) == std::int64_t{n} / 2 * 5;
}

int main() { return run(unified_memory); }
