// How a kernel reads a texture, and reads or writes a surface.
#pragma once

#include <cb_nvcc/textures.h>

namespace cb::detail {

struct texture_sample {
  double channels[4];
};

/// Filters along the first `axes` of the coordinates. A further one is a layer.
texture_sample sample_texture(cudaTextureObject_t texture, int axes, float x, float y, float z);
texture_sample sample_cubemap(cudaTextureObject_t texture, float x, float y, float z);
texture_sample fetch_texel(cudaTextureObject_t texture, int index);

/// Null if the place is outside, and the mode allows that. `x` counts bytes.
void* surface_bytes(cudaSurfaceObject_t surface, std::size_t bytes, int x, int y, int z,
                    cudaSurfaceBoundaryMode mode);

template <class Texel>
Texel texel_from(const texture_sample& sample) {
  using channel = typename channel_of<Texel>::type;
  channel all[4];
  for (int c = 0; c < 4; ++c) all[c] = static_cast<channel>(sample.channels[c]);
  Texel texel;
  __builtin_memcpy(&texel, all, sizeof(texel));
  return texel;
}

}  // namespace cb::detail

template <class T>
T tex1Dfetch(cudaTextureObject_t texture, int index) {
  return cb::detail::texel_from<T>(cb::detail::fetch_texel(texture, index));
}
template <class T>
T tex1D(cudaTextureObject_t texture, float x) {
  return cb::detail::texel_from<T>(cb::detail::sample_texture(texture, 1, x, 0, 0));
}
template <class T>
T tex2D(cudaTextureObject_t texture, float x, float y) {
  return cb::detail::texel_from<T>(cb::detail::sample_texture(texture, 2, x, y, 0));
}
template <class T>
T tex3D(cudaTextureObject_t texture, float x, float y, float z) {
  return cb::detail::texel_from<T>(cb::detail::sample_texture(texture, 3, x, y, z));
}
template <class T>
T tex2DLayered(cudaTextureObject_t texture, float x, float y, int layer) {
  return cb::detail::texel_from<T>(cb::detail::sample_texture(texture, 2, x, y, float(layer)));
}
template <class T>
T texCubemap(cudaTextureObject_t texture, float x, float y, float z) {
  return cb::detail::texel_from<T>(cb::detail::sample_cubemap(texture, x, y, z));
}

template <class T>
void surf3Dwrite(T value, cudaSurfaceObject_t surface, int x, int y, int z,
                 cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
  if (void* const to = cb::detail::surface_bytes(surface, sizeof(T), x, y, z, mode))
    *static_cast<T*>(to) = value;
}
template <class T>
T surf3Dread(cudaSurfaceObject_t surface, int x, int y, int z,
             cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
  const void* const from = cb::detail::surface_bytes(surface, sizeof(T), x, y, z, mode);
  return from != nullptr ? *static_cast<const T*>(from) : T{};
}
template <class T>
void surf2Dwrite(T value, cudaSurfaceObject_t surface, int x, int y,
                 cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
  surf3Dwrite(value, surface, x, y, 0, mode);
}
template <class T>
T surf2Dread(cudaSurfaceObject_t surface, int x, int y,
             cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
  return surf3Dread<T>(surface, x, y, 0, mode);
}
template <class T>
void surf2Dread(T* to, cudaSurfaceObject_t surface, int x, int y,
                cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
  *to = surf2Dread<T>(surface, x, y, mode);
}
