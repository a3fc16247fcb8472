// A summed-area table holds, at each pixel, the sum of all above it and to its left. That is a scan
// along each axis. The sum of any rectangle then takes four reads, however large it is.
#include <cb/scan.cuh>
#include <cb/tensor.cuh>

#include "example.cuh"

constexpr int height = 240, width = 320;

struct pixel {
  __host__ __device__ int operator()(cb::index_t y, cb::index_t x) const {
    return int((y * x + y) % 256);
  }
};

bool summed_area() {
  // The scans are exclusive, so the table needs one more row and column.
  cb::tensor<int, 2> table(height + 1, width + 1);
  cb::scan_axis(cb::generate(pixel{}, height + 1, width + 1), 1, table, cb::exclusive(cb::sum));
  cb::scan_axis(table, 0, table, cb::exclusive(cb::sum));

  bool right = true;
  for (const auto& [top, left, bottom, end] :
       {std::tuple{0, 0, height, width}, {17, 100, 200, 133}}) {
    int sum = 0;
    for (int y = top; y < bottom; ++y)
      for (int x = left; x < end; ++x) sum += pixel{}(y, x);
    right = right &&
            sum == table(bottom, end) - table(top, end) - table(bottom, left) + table(top, left);
  }
  return right;
}

int main() { return run(summed_area); }
