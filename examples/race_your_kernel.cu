// A handwritten sum against all of cb's rungs and CUB.
#include <cb/compare.cuh>
#include <cb/reduce.cuh>
#include <cb/tensor.cuh>
#include <cb/transform.cuh>

#include <iostream>

#include "example.cuh"

__global__ void my_sum(cb::tensor_view<const float, 1> x, float* total) {
  float mine = 0;
  for (const auto i : cb::grid_stride(x.size())) mine += x(i);
  mine = cb::block_reduce(mine, cb::plus{});
  if (threadIdx.x == 0) atomicAdd(total, mine);
}

bool race_your_kernel() {
  constexpr int n = cb::on_gpu ? 1 << 24 : 1 << 13;
  const auto x = cb::evaluate(cb::iota(n) / float{n});
  const cb::tensor expected({(n - 1) / 2.0}, 1);
  cb::tensor<float, 1> total(1);

  cb::race race({.name = "sum", .type = "f32", .bytes = n * sizeof(float)});
  race.expect(total, expected, 1e-3);
  // My_sum accumulates.
  race.before_each([&](cb::stream_view stream) { cb::fill(cb::on(stream), total, 0); });
  race.add("mine", cb::config{8 * cb::device_info().multiprocessors, 256}, my_sum, x, total.data());
  race.add(cb::reduce_strategies, [&](auto via) { cb::reduce_into(via, x, total, cb::sum); });

  const cb::race_result result = race.run();
  std::cout << result;
  return result.passed();
}

int main() { return run(race_your_kernel); }
