#pragma once

#include "verdict.cuh"

inline void checks() {
  const thrust::device_vector<float> out_of(std::vector{0.5F, 0.75F, 1.0F}),
      into(std::vector{0.5F, 0.5F, 0.25F});
  thrust::device_vector<float> chance(1);
  cb::matmul(cb::via::tiled, cb::view(out_of, 1, 0), cb::view(into, 0, 1), cb::view(chance, 1, 1),
             likeliest{});
  expect(chance[0] == 0, "with no route, the chance is 0");
  cb::matmul(cb::via::tiled, cb::view(out_of, 1, 3), cb::view(into, 3, 1), cb::view(chance, 1, 1),
             likeliest{});
  expect(chance[0] == 0.375F, "the routes work with chances 0.25, 0.375 and 0.25");
}

int main() { return judge(checks); }  // NOLINT(misc-definitions-in-headers)
