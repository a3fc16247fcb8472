// Finds the edges in a noisy picture of a disc: a blur, then Sobel's gradient, then only its
// ridges. It writes the picture beside its edges to edges.pgm, which image viewers open.
#include <cb/reduce.cuh>
#include <cb/stencil.cuh>
#include <cb/tensor.cuh>
#include <cb/transform.cuh>

#include <fstream>

#include "example.cuh"

constexpr int side = 128;
constexpr float disc_radius = 40;

struct distance_from_centre {
  __device__ float operator()(cb::index_t y, cb::index_t x) const {
    return hypotf(static_cast<float>(y) - side / 2.0F, static_cast<float>(x) - side / 2.0F);
  }
};

/// How steep the picture is, and whether that is more across than down.
struct sobel {
  __device__ cuda::std::tuple<float, bool> operator()(auto at) const {
    const float down = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1),
                across =
                    at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    return {hypotf(down, across), fabsf(across) > fabsf(down)};
  }
};

/// White where the slope is steep, and steeper than a little way up or down it.
struct ridge {
  __device__ int operator()(auto slope, bool goes_across) const {
    const float beside =
        goes_across ? fmaxf(slope(0, -1), slope(0, 1)) : fmaxf(slope(-1, 0), slope(1, 0));
    return slope(0, 0) > 150 && slope(0, 0) >= beside ? 255 : 0;
  }
};

bool write_pgm(const char* name, const cb::tensor<std::uint8_t, 2>& picture) {
  const auto pixels = picture.to_host();
  std::ofstream file(name, std::ios::binary);
  file << "P5 " << picture.extent(1) << ' ' << picture.extent(0) << " 255\n";
  file.write(reinterpret_cast<const char*>(pixels.data()), std::ssize(pixels));
  return file.flush().good();
}

bool edges() {
  cb::tensor<std::uint8_t, 2> sheet(side, 2 * side);
  const auto picture = cb::slice(sheet, 1, 0, side), found = cb::slice(sheet, 1, side, 2 * side);
  const auto distance = cb::generate(distance_from_centre{}, side, side);
  const auto noise = cb::random_uniform<float>(/*seed=*/1, side, side);
  cb::copy(cb::where(distance < disc_radius, 170, 40) + 40 * noise, picture);

  // The blur is the mean of each pixel's window.
  cb::tensor<float, 2> blurred(side, side), slope(side, side);
  const auto framed =
      cb::padded(cb::padded(picture, 0, 1, 1, cb::border::clamp), 1, 1, 1, cb::border::clamp);
  cb::reduce_axis(cb::windows(cb::windows(framed, 0, 3), 1, 3), {-2, -1}, blurred, cb::mean);

  cb::tensor<bool, 2> goes_across(side, side);
  cb::stencil(blurred, cb::radius<1, 1>, cb::border::clamp, cb::zip(slope, goes_across), sobel{});
  cb::stencil(slope, cb::radius<1, 1>, cb::border::constant(0), goes_across, found, ridge{});

  // A thin line round the disc has about 4√2 pixels for each one of its radius.
  const auto on_rim = cb::map(cb::absolute{}, distance - disc_radius) < 1.5F;
  const auto length = static_cast<float>(cb::sum(found > 0));
  return write_pgm("edges.pgm", sheet) && !cb::any(found > 0 && !on_rim) &&
         5 * disc_radius < length && length < 7 * disc_radius;
}

int main() { return run(edges); }
