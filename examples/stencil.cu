// Thresholds a volume, then counts each voxel's filled neighbours with one thread for each point in
// three dimensions.
#include <cb/reduce.cuh>
#include <cb/tensor.cuh>
#include <cb/transform.cuh>

#include "example.cuh"

using cb::index_t;

bool stencil() {
  constexpr int n = 24;
  cb::tensor<int, 3> filled(n, n, n), counts(n, n, n);
  // A device lambda captures by value, and a tensor's copy would be deep.
  const auto mask = cb::view(filled), neighbours = cb::view(counts);

  // The distance from the centre along the farthest axis. Under 5, it makes a cube of side 9.
  const auto distance = cb::generate(
      [] __device__(index_t z, index_t y, index_t x) -> index_t {
        const auto away = [](index_t i) { return cb::absolute{}(i - n / 2); };
        return cb::maximum{}(away(z), cb::maximum{}(away(y), away(x)));
      },
      n, n, n);
  cb::copy(distance < 5, mask);

  cb::for_each_index(
      cb::via::naive,
      [=] __device__(index_t i, index_t j, index_t k) {
        const index_t z = i + 1, y = j + 1, x = k + 1;
        neighbours(z, y, x) = mask(z - 1, y, x) + mask(z + 1, y, x) + mask(z, y - 1, x) +
                              mask(z, y + 1, x) + mask(z, y, x - 1) + mask(z, y, x + 1);
      },
      n - 2, n - 2, n - 2);

  const auto volume = cb::sum(mask), exposed_faces = cb::sum(mask * (6 - neighbours));
  return volume == 729 && exposed_faces == 486;  // 9^3, and 6 * 9^2
}

int main() { return run(stencil); }
