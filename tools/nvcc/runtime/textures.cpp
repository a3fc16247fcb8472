// Textures and surfaces, by the rules of the CUDA programming guide's "Texture Fetching".
#include "array.cuh"
#include "memory.cuh"
#include "watcher.cuh"

#include <cb_nvcc/texture_fetch.h>

#include <cmath>

namespace cb::nvcc {
namespace {

using detail::texture_sample;

/// What a texture object or a surface object points to.
struct texture {
  cudaArray texels;
  cudaTextureDesc sampling;
};

const texture& texture_of(unsigned long long handle) {
  if (handle == 0) {
    const detail::unobserved quiet;
    stop_program(calling_line() + ": that texture or surface was never created");
  }
  return *std::bit_cast<const texture*>(handle);
}

bool is_supported(const cudaChannelFormatDesc& format) {
  return format.x == 32 ||
         (format.f != cudaChannelFormatKindFloat && (format.x == 8 || format.x == 16));
}

cudaError_t make_texture(unsigned long long* handle, const cudaResourceDesc& resource,
                         const cudaTextureDesc& sampling) {
  CB_REQUIRE_DEVICE();
  cudaArray texels{};
  if (resource.resType == cudaResourceTypePitch2D) {
    const auto& plane = resource.res.pitch2D;
    texels = {static_cast<char*>(plane.devPtr),
              plane.desc,
              {plane.width, plane.height, 1},
              plane.pitchInBytes};
  } else if (resource.resType == cudaResourceTypeLinear) {
    const auto& line = resource.res.linear;
    texels = {static_cast<char*>(line.devPtr), line.desc, {0, 1, 1}, line.sizeInBytes};
    texels.extents[0] = line.sizeInBytes / std::max<std::size_t>(texels.texel_bytes(), 1);
  } else if (resource.res.array.array != nullptr) {
    texels = *resource.res.array.array;
  }
  const std::size_t bytes = (texels.extents[1] * texels.extents[2] - 1) * texels.pitch +
                            texels.extents[0] * texels.texel_bytes();
  if (const std::string objection = objection_to_device_use(texels.data, bytes); !objection.empty())
    return refuse(cudaErrorInvalidValue, "a texture's pointer " + objection, loss::work);
  if (!is_supported(texels.format))
    return refuse(cudaErrorInvalidChannelDescriptor,
                  "the emulator's textures hold integers, or floats of 32 bits", loss::work);
  *handle = std::bit_cast<unsigned long long>(new texture{texels, sampling});
  return cudaSuccess;
}

template <class Channel>
texture_sample channels_at(const texture& from, const char* texel) {
  const bool is_normalized =
      from.sampling.readMode == cudaReadModeNormalizedFloat && std::is_integral_v<Channel>;
  texture_sample sample{};
  for (std::size_t c = 0; c < from.texels.texel_bytes() / sizeof(Channel); ++c) {
    const double value = reinterpret_cast<const Channel*>(texel)[c];
    sample.channels[c] =
        is_normalized ? std::max(value / double(std::numeric_limits<Channel>::max()), -1.0) : value;
  }
  return sample;
}

texture_sample texel_at(const texture& from, index_t x, index_t y, index_t z) {
  const char* const texel = from.texels.at(x * from.texels.texel_bytes(), y, z);
  const auto [bits, y_bits, z_bits, w_bits, kind] = from.texels.format;
  if (kind == cudaChannelFormatKindFloat) return channels_at<float>(from, texel);
  if (kind == cudaChannelFormatKindSigned)
    return bits == 8    ? channels_at<std::int8_t>(from, texel)
           : bits == 16 ? channels_at<std::int16_t>(from, texel)
                        : channels_at<std::int32_t>(from, texel);
  return bits == 8    ? channels_at<std::uint8_t>(from, texel)
         : bits == 16 ? channels_at<std::uint16_t>(from, texel)
                      : channels_at<std::uint32_t>(from, texel);
}

/// -1 for the border. Only normalized coordinates wrap or mirror.
index_t addressed(index_t at, index_t extent, cudaTextureAddressMode mode, bool is_normalized) {
  if (mode == cudaAddressModeBorder) return at >= 0 && at < extent ? at : -1;
  if (mode == cudaAddressModeClamp || !is_normalized) return std::clamp<index_t>(at, 0, extent - 1);
  const index_t turn = (at % (2 * extent) + 2 * extent) % (2 * extent);
  return mode == cudaAddressModeMirror && turn >= extent ? 2 * extent - 1 - turn : turn % extent;
}

texture_sample filtered(const texture& from, const cudaTextureDesc& how, int axes,
                        const float (&coordinates)[3]) {
  const bool is_linear = how.filterMode == cudaFilterModeLinear;
  texture_sample sum{};
  // Bit `axis` of a corner says which of two neighbours it takes.
  for (int corner = 0; corner < (is_linear ? 1 << axes : 1); ++corner) {
    index_t place[3];
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const auto extent = static_cast<index_t>(from.texels.extents[axis]);
      const bool is_filtered = axis < axes,
                 is_normalized = is_filtered && how.normalizedCoords != 0;
      double at = std::isfinite(coordinates[axis]) ? coordinates[axis] : 0;
      if (is_normalized) at = static_cast<float>(at * double(extent));
      if (is_filtered && is_linear) {
        at = std::round((at - 0.5) * 256) / 256;  // the hardware's weights have eight bits
        const bool is_upper = (corner >> axis & 1) != 0;
        weight *= is_upper ? at - std::floor(at) : 1 - (at - std::floor(at));
        at += is_upper ? 1 : 0;
      }
      place[axis] =
          addressed(static_cast<index_t>(std::floor(std::clamp(at, -1e15, 1e15))), extent,
                    is_filtered ? how.addressMode[axis] : cudaAddressModeClamp, is_normalized);
    }
    if (weight == 0) continue;
    const bool is_border = std::ranges::min(place) < 0;
    const texture_sample texel =
        is_border ? texture_sample{} : texel_at(from, place[0], place[1], place[2]);
    for (int c = 0; c < 4; ++c)
      sum.channels[c] += weight * (is_border ? how.borderColor[c] : texel.channels[c]);
  }
  return sum;
}

}  // namespace
}  // namespace cb::nvcc

namespace cb::detail {

texture_sample sample_texture(cudaTextureObject_t texture, int axes, float x, float y, float z) {
  const nvcc::texture& from = nvcc::texture_of(texture);
  return nvcc::filtered(from, from.sampling, axes, {x, y, z});
}

/// The longest of the three picks a face, and the other two a place on it.
texture_sample sample_cubemap(cudaTextureObject_t texture, float x, float y, float z) {
  struct on_face {
    float face, length, s, t;
  };
  const float longest = std::max({std::abs(x), std::abs(y), std::abs(z)});
  const on_face at =
      std::abs(z) == longest   ? (z >= 0 ? on_face{4, z, x, -y} : on_face{5, -z, -x, -y})
      : std::abs(y) == longest ? (y >= 0 ? on_face{2, y, x, z} : on_face{3, -y, x, -z})
                               : (x >= 0 ? on_face{0, x, -z, -y} : on_face{1, -x, z, -y});
  const nvcc::texture& from = nvcc::texture_of(texture);
  cudaTextureDesc how = from.sampling;
  how.normalizedCoords = 1;
  std::ranges::fill(how.addressMode, cudaAddressModeClamp);
  return nvcc::filtered(from, how, 2,
                        {(at.s / at.length + 1) / 2, (at.t / at.length + 1) / 2, at.face});
}

texture_sample fetch_texel(cudaTextureObject_t texture, int index) {
  const nvcc::texture& from = nvcc::texture_of(texture);
  return std::cmp_less(unsigned(index), from.texels.extents[0]) ? nvcc::texel_at(from, index, 0, 0)
                                                                : texture_sample{};
}

void* surface_bytes(cudaSurfaceObject_t surface, std::size_t bytes, int x, int y, int z,
                    cudaSurfaceBoundaryMode mode) {
  const cudaArray& texels = nvcc::texture_of(surface).texels;
  const index_t across = std::clamp<index_t>(x, 0, index_t(texels.pitch - bytes)),
                down = std::clamp<index_t>(y, 0, index_t(texels.extents[1]) - 1),
                deep = std::clamp<index_t>(z, 0, index_t(texels.extents[2]) - 1);
  if (mode == cudaBoundaryModeClamp || (across == x && down == y && deep == z))
    return texels.at(across, down, deep);
  if (mode == cudaBoundaryModeZero) return nullptr;
  nvcc::watcher* const launch = nvcc::watcher::active();
  const unobserved quiet;
  launch->fail(cudaErrorIllegalAddress, "an access outside a surface, at " + nvcc::calling_line());
}

}  // namespace cb::detail

using namespace cb::nvcc;

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent extent, unsigned /*flags*/) {
  cudaArray made{nullptr,
                 *format,
                 {extent.width, std::max<std::size_t>(extent.height, 1),
                  std::max<std::size_t>(extent.depth, 1)},
                 0};
  made.pitch = extent.width * made.texel_bytes();
  if (const cudaError_t failure =
          cudaMalloc(&made.data, made.pitch * made.extents[1] * made.extents[2]))
    return failure;
  *array = new cudaArray(made);
  return cudaSuccess;
}
cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                            std::size_t width, std::size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}
cudaError_t cudaFreeArray(cudaArray_t array) {
  const std::unique_ptr<cudaArray> owned(array);
  return cudaFree(owned ? owned->data : nullptr);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const void* /*view*/) {
  return make_texture(texture, *resource, *sampling);
}
cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface,
                                    const cudaResourceDesc* resource) {
  return make_texture(surface, *resource, {});
}
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  delete std::bit_cast<const cb::nvcc::texture*>(texture);
  return device_status();
}
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return cudaDestroyTextureObject(surface);
}
