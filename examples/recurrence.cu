// A moving average, y[i] = keep * y[i - 1] + (1 - keep) * x[i], seems to need one step after
// another. But each step is a map y -> scale * y + shift, and two such maps make a third. So it is
// a scan.
#include <cb/scan.cuh>
#include <cb/tensor.cuh>

#include "example.cuh"

constexpr int n = 100000;
constexpr float keep = 0.9F;

struct moving_average {
  struct step {
    float scale, shift;
  };

  __device__ static step lift(float x, cb::index_t /*index*/) { return {keep, (1 - keep) * x}; }
  __device__ static step combine(step first, step then) {
    return {then.scale * first.scale, then.scale * first.shift + then.shift};
  }
  __device__ static float finish(step all) { return all.shift; }  // what it makes of 0
};

bool recurrence() {
  cb::tensor<float, 1> averages(n);
  cb::scan(cb::iota(n) % 50, averages, moving_average{});

  const std::vector<float> found = averages.to_host();
  bool right = true;
  float y = 0;
  for (int i = 0; i < n; ++i) {
    y = keep * y + (1 - keep) * float(i % 50);
    right = right && std::abs(found[i] - y) < 1e-3F;
  }
  return right;
}

int main() { return run(recurrence); }
