// Copies and fills. Each is of a box: some slices, of some rows, of some bytes.
#include "array.cuh"
#include "memory.cuh"
#include "streams.cuh"

#include <cstring>

namespace cb::nvcc {
namespace {

/// Where a box lies.
struct box_place {
  char* first;
  std::size_t row_pitch = 0, slice_pitch = 0;

  box_place(const void* data, std::size_t row = 0, std::size_t slice = 0)
      : first(static_cast<char*>(const_cast<void*>(data))), row_pitch(row), slice_pitch(slice) {}

  char* row(std::size_t y, std::size_t z) const { return first + z * slice_pitch + y * row_pitch; }
  std::size_t span_of(const cudaExtent& box) const {
    return (box.depth - 1) * slice_pitch + (box.height - 1) * row_pitch + box.width;
  }
};

bool is_empty(const cudaExtent& box) { return box.width == 0 || box.height == 0 || box.depth == 0; }

constexpr const char* kind_names[] = {"cudaMemcpyHostToHost", "cudaMemcpyHostToDevice",
                                      "cudaMemcpyDeviceToHost", "cudaMemcpyDeviceToDevice"};

/// `side` is "source" or "destination".
cudaError_t check_side(const char* call, const char* side, const box_place& place,
                       const cudaExtent& box) {
  if (box.height > 1 && place.row_pitch < box.width)
    return refuse(cudaErrorInvalidPitchValue,
                  concatenate(call, "'s rows have ", box.width, " bytes, but its ", side,
                              "'s pitch is ", place.row_pitch),
                  loss::work);
  // Nothing is known of the size of pageable memory.
  if (place.first != nullptr && !arena::contains(number_of(place.first)) &&
      allocation_at(place.first).space == memory_space::pageable)
    return cudaSuccess;
  const std::string objection = objection_to_device_use(place.first, place.span_of(box));
  if (objection.empty()) return cudaSuccess;
  return refuse(cudaErrorInvalidValue, concatenate(call, "'s ", side, " ", objection), loss::work);
}

/// A GPU refuses pageable memory that is said to be the device's. It may forgive the reverse.
cudaError_t check_direction(const char* call, const void* to, const void* from,
                            cudaMemcpyKind kind) {
  if (kind == cudaMemcpyDefault) return cudaSuccess;
  if (static_cast<unsigned>(kind) > cudaMemcpyDefault)
    return refuse(cudaErrorInvalidMemcpyDirection, concatenate(call, " has no such kind"),
                  loss::work);
  const memory_space spaces[] = {allocation_at(to).space, allocation_at(from).space};
  const bool said_device[] = {(kind & 1) != 0, (kind & 2) != 0};
  const auto wrong = [&](int side, const char* truth) {
    return concatenate(call, " goes in the wrong direction: it says ", kind_names[kind],
                       ", but its ", side == 0 ? "destination" : "source", " is ", truth,
                       " memory");
  };
  for (const int side : {0, 1})
    if (said_device[side] && spaces[side] == memory_space::pageable)
      return refuse(cudaErrorInvalidValue, wrong(side, "host"), loss::work);
  for (const int side : {0, 1})
    if (!said_device[side] && spaces[side] == memory_space::device)
      complain(calling_line() + ": " + wrong(side, "device"));
  return cudaSuccess;
}

cudaError_t copy_box(const char* call, const box_place& to, const box_place& from,
                     const cudaExtent& box, cudaMemcpyKind kind, cudaStream_t stream) {
  CB_REQUIRE_DEVICE();
  if (is_empty(box)) return cudaSuccess;
  if (const cudaError_t failure = check_side(call, "destination", to, box)) return failure;
  if (const cudaError_t failure = check_side(call, "source", from, box)) return failure;
  if (const cudaError_t failure = check_direction(call, to.first, from.first, kind)) return failure;
  return enqueue(stream, [=] {
    const detail::device_access allowed;
    for (std::size_t z = 0; z < box.depth; ++z)
      for (std::size_t y = 0; y < box.height; ++y)
        std::memmove(to.row(y, z), from.row(y, z), box.width);
  });
}

/// For a copy that waits.
cudaError_t and_wait(cudaError_t status) {
  const cudaError_t of_device = finish_waiting();
  return status != cudaSuccess ? status : of_device;
}

/// An array's positions count texels, and other memory's count bytes.
box_place place_of(cudaArray_const_t array, const cudaPitchedPtr& memory, const cudaPos& at) {
  if (array != nullptr)
    return {array->at(at.x * array->texel_bytes(), at.y, at.z), array->pitch,
            array->pitch * array->extents[1]};
  const box_place whole(memory.ptr, memory.pitch, memory.pitch * memory.ysize);
  return {whole.row(at.y, at.z) + at.x, whole.row_pitch, whole.slice_pitch};
}

}  // namespace
}  // namespace cb::nvcc

using namespace cb::nvcc;

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy_box("cudaMemcpyAsync", to, from, {bytes, 1, 1}, kind, stream);
}
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return and_wait(copy_box("cudaMemcpy", to, from, {bytes, 1, 1}, kind, nullptr));
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_box("cudaMemcpy2D", {to, to_pitch}, {from, from_pitch}, {width, height, 1}, kind,
                  stream);
}
cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return and_wait(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind));
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  cudaExtent box = copy->extent;
  if (const cudaArray* const array = copy->dstArray != nullptr ? copy->dstArray : copy->srcArray)
    box.width *= array->texel_bytes();
  return copy_box("cudaMemcpy3D", place_of(copy->dstArray, copy->dstPtr, copy->dstPos),
                  place_of(copy->srcArray, copy->srcPtr, copy->srcPos), box, copy->kind, stream);
}
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return and_wait(cudaMemcpy3DAsync(copy));
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, std::size_t x, std::size_t y, const void* from,
                              std::size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpy(to->at(x, y, 0), from, bytes, kind);
}
cudaError_t cudaMemcpy2DToArray(cudaArray_t to, std::size_t x, std::size_t y, const void* from,
                                std::size_t pitch, std::size_t width, std::size_t height,
                                cudaMemcpyKind kind) {
  return cudaMemcpy2D(to->at(x, y, 0), to->pitch, from, pitch, width, height, kind);
}
cudaError_t cudaMemcpy2DFromArray(void* to, std::size_t pitch, cudaArray_const_t from,
                                  std::size_t x, std::size_t y, std::size_t width,
                                  std::size_t height, cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, pitch, from->at(x, y, 0), from->pitch, width, height, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes,
                                    std::size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  void* to = nullptr;
  if (const cudaError_t failure = cudaGetSymbolAddress(&to, symbol)) return failure;
  return copy_box("cudaMemcpyToSymbol", static_cast<char*>(to) + offset, from, {bytes, 1, 1}, kind,
                  stream);
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes,
                                      std::size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  void* from = nullptr;
  if (const cudaError_t failure = cudaGetSymbolAddress(&from, symbol)) return failure;
  return copy_box("cudaMemcpyFromSymbol", to, static_cast<char*>(from) + offset, {bytes, 1, 1},
                  kind, stream);
}
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes,
                               std::size_t offset, cudaMemcpyKind kind) {
  return and_wait(cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, nullptr));
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes,
                                 std::size_t offset, cudaMemcpyKind kind) {
  return and_wait(cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind, nullptr));
}

cudaError_t cudaMemset2DAsync(void* to, std::size_t pitch, int byte, std::size_t width,
                              std::size_t height, cudaStream_t stream) {
  CB_REQUIRE_DEVICE();
  const cudaExtent box{width, height, 1};
  if (is_empty(box)) return cudaSuccess;
  const box_place place(to, pitch);
  if (const std::string objection = objection_to_device_use(to, place.span_of(box));
      !objection.empty())
    return refuse(cudaErrorInvalidValue, "cudaMemset's pointer " + objection, loss::work);
  return enqueue(stream, [=] {
    const cb::detail::device_access allowed;
    for (std::size_t y = 0; y < height; ++y) std::memset(place.row(y, 0), byte, width);
  });
}
cudaError_t cudaMemset2D(void* to, std::size_t pitch, int byte, std::size_t width,
                         std::size_t height) {
  return cudaMemset2DAsync(to, pitch, byte, width, height);
}
cudaError_t cudaMemsetAsync(void* to, int byte, std::size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(to, bytes, byte, bytes, 1, stream);
}
cudaError_t cudaMemset(void* to, int byte, std::size_t bytes) {
  return cudaMemsetAsync(to, byte, bytes);
}
