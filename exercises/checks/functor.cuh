#pragma once

#include "verdict.cuh"

inline void checks() {
  thrust::device_vector<int> out(5);
  cb::transform(cb::via::naive, cb::iota(5), out, clamp_to<cb::index_t>{1, 3});
  expect(out[0] == 1, "a value below `low` should become `low`");
  expect(out[2] == 2, "a value within the limits should stay");
  expect(out[4] == 3, "a value above `high` should become `high`");
  expect(cb::pipe(cb::square{}, clamp_to<double>{0, 0.5})(3.0) == 0.5,
         "it should work for any type");
}

int main() { return judge(checks); }  // NOLINT(misc-definitions-in-headers)
