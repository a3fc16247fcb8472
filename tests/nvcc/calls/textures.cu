// Texture and surface objects.
#include "support.cuh"

TEST_SUITE_BEGIN("textures");

namespace {

__global__ void sample(cudaTextureObject_t texture, const float2* places, float* out) {
  out[threadIdx.x] = tex2D<float>(texture, places[threadIdx.x].x, places[threadIdx.x].y);
}

__global__ void fetch(cudaTextureObject_t texture, float* out) {
  const auto pair = tex1Dfetch<float2>(texture, 1);
  out[0] = pair.x, out[1] = pair.y;
}

__global__ void swap_corners(cudaSurfaceObject_t surface) {
  const auto first = surf2Dread<float>(surface, 0, 0), last = surf2Dread<float>(surface, 12, 1);
  surf2Dwrite(last, surface, 0, 0);
  surf2Dwrite(first, surface, 12, 1);
  surf2Dwrite(first, surface, 16, 0, cudaBoundaryModeZero);
}

/// Two rows of four, which count from 1.
struct image {
  static constexpr std::size_t row = 4 * sizeof(float);
  cudaResourceDesc resource{};

  image() {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    resource.resType = cudaResourceTypeArray;
    OK(cudaMallocArray(&resource.res.array.array, &format, 4, 2, cudaArraySurfaceLoadStore));
    OK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, counting<float>(8, 1).data(), row, row,
                           2, cudaMemcpyHostToDevice));
  }
  image(const image&) = delete;
  image& operator=(const image&) = delete;
  ~image() { cudaFreeArray(resource.res.array.array); }

  floats at(const std::vector<float2>& places, cudaTextureAddressMode mode,
            cudaTextureFilterMode filter, bool is_normalized) const {
    cudaTextureDesc how{};
    how.addressMode[0] = how.addressMode[1] = mode;
    how.filterMode = filter;
    how.normalizedCoords = is_normalized ? 1 : 0;
    cudaTextureObject_t texture = 0;
    OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
    const on_device<float2> wanted(places);
    const on_device<float> out(places.size());
    sample<<<1, unsigned(places.size())>>>(texture, wanted.get(), out.get());
    floats seen = out.read();
    OK(cudaDestroyTextureObject(texture));
    return seen;
  }
};

}  // namespace

TEST_CASE("a texture clamps, wraps, mirrors and filters") {
  const image x;
  CHECK(x.at({{1.5F, 1.5F}, {-3, 0}, {9, 9}}, cudaAddressModeClamp, cudaFilterModePoint, false) ==
        floats{6, 1, 8});
  CHECK(x.at({{3.5F, 0}, {4.5F, 0}}, cudaAddressModeBorder, cudaFilterModePoint, false) ==
        floats{4, 0});
  CHECK(x.at({{1.125F, 0}, {-0.125F, 0}}, cudaAddressModeWrap, cudaFilterModePoint, true) ==
        floats{1, 4});
  CHECK(x.at({{1.125F, 0}, {-0.125F, 0}}, cudaAddressModeMirror, cudaFilterModePoint, true) ==
        floats{4, 1});
  CHECK(x.at({{0.75F, 0.5F}, {2, 1}}, cudaAddressModeClamp, cudaFilterModeLinear, false) ==
        floats{1.25F, 4.5F});
}

TEST_CASE("a texture of bytes reads as fractions") {
  const on_device<unsigned char> bytes({9, 9, 255, 0});
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {bytes.get(), cudaCreateChannelDesc<uchar2>(), 4};
  cudaTextureDesc how{};
  how.readMode = cudaReadModeNormalizedFloat;
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  const on_device<float> out(2);
  fetch<<<1, 1>>>(texture, out.get());
  CHECK(out.read() == floats{1, 0});
  OK(cudaDestroyTextureObject(texture));
}

TEST_CASE("a surface is read and written") {
  const image x;
  cudaSurfaceObject_t surface = 0;
  OK(cudaCreateSurfaceObject(&surface, &x.resource));
  swap_corners<<<1, 1>>>(surface);
  floats seen(8);
  OK(cudaMemcpy2DFromArray(seen.data(), x.row, x.resource.res.array.array, 0, 0, x.row, 2,
                           cudaMemcpyDeviceToHost));
  CHECK(seen == floats{8, 2, 3, 4, 5, 6, 7, 1});
  OK(cudaDestroySurfaceObject(surface));
}
