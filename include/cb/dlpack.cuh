// Views of other libraries' tensors. PyTorch, NumPy, JAX and CuPy all export DLPack. This header
// needs DLPack's own, so it is apart from `<cb/cb.cuh>`.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/core/functor/number.cuh>
#include <cb/core/runtime/backend.cuh>
#include <cb/operand.cuh>

#include <dlpack/dlpack.h>

namespace cb {
namespace detail {

/// DLPack's type codes. Its older headers lack some of the names, but the numbers never change.
enum class dlpack_code : std::uint8_t {
  signed_integer = kDLInt,
  unsigned_integer = kDLUInt,
  real = kDLFloat,
  bfloat = kDLBfloat,
  complex = kDLComplex,
  boolean = 6,
  float8_e4m3fn = 10,
  float8_e5m2 = 12
};

/// A `long double` takes 128 bits, but on x86 it isn't DLPack's float128.
template <class T>
concept dlpack_element =
    (std::is_arithmetic_v<T> && !std::same_as<T, long double>) || narrow_float<T> ||
    (standard_complex<T> && !std::same_as<typename T::value_type, long double>);

/// `DLManagedTensorVersioned`, which DLPack's headers before 1.0 lack.
template <class Managed>
concept versioned_tensor = requires(const Managed& managed) {
  managed.version.major;
  managed.flags;
  { managed.dl_tensor } -> std::convertible_to<const DLTensor&>;
};

template <dlpack_element T>
constexpr dlpack_code dlpack_code_of() {
  using enum dlpack_code;
  if (std::same_as<T, bool>) return boolean;
  if (std::integral<T>) return std::is_signed_v<T> ? signed_integer : unsigned_integer;
  if (std::same_as<T, __nv_bfloat16>) return bfloat;
  if (std::same_as<T, __nv_fp8_e4m3>) return float8_e4m3fn;
  if (std::same_as<T, __nv_fp8_e5m2>) return float8_e5m2;
  return standard_complex<T> ? complex : real;
}

/// As NumPy and PyTorch name it, such as "float32".
inline std::string dlpack_type_name(dlpack_code code, int bits, int lanes) {
  const std::string size = to_text(bits) + (lanes == 1 ? "" : concatenate("x", lanes));
  switch (code) {
    case dlpack_code::signed_integer: return "int" + size;
    case dlpack_code::unsigned_integer: return "uint" + size;
    case dlpack_code::real: return "float" + size;
    case dlpack_code::bfloat: return "bfloat" + size;
    case dlpack_code::complex: return "complex" + size;
    case dlpack_code::boolean: return "bool" + size;
    case dlpack_code::float8_e4m3fn: return "float" + size + "_e4m3fn";
    case dlpack_code::float8_e5m2: return "float" + size + "_e5m2";
  }
  return concatenate("type ", static_cast<int>(code), " of ", size, " bits");
}

inline void check_dlpack_device(const char* call, const DLDevice& device) {
  const DLDeviceType type = device.device_type;
  if (type == kDLCUDAHost || type == kDLCUDAManaged) return;  // either processor reaches these
  const std::string place = type == kDLCPU ? "the CPU"
                            : type == kDLCUDA
                                ? concatenate("GPU ", device.device_id)
                                : concatenate("a device of type ", static_cast<int>(type));
#if CB_CUDA
  int current = 0;
  check(cudaGetDevice(&current), call);
  require(type == kDLCUDA && device.device_id == current, call, "the tensor is on ", place,
          ", but cb is running on GPU ", current);
#else
  require(type == kDLCPU, call, "the tensor is on ", place, ", but cb is running on the CPU");
#endif
}

}  // namespace detail

/// A view of a DLPack tensor's memory, with its shape and strides. The tensor's owner must keep
/// that memory alive. `T` is a number, a complex number or `bool`, and may be const; it can't be
/// `long double`. A tensor with no axes is one element of rank 1.
/// \throws argument_error if the tensor has another type or rank, is misaligned for `T`, or is on a
/// device that this back end's kernels can't reach.
///
/// ```cpp
/// std::int64_t shape[] = {m, k};
/// const DLDevice device{cb::on_gpu ? kDLCUDA : kDLCPU, 0};
/// const DLTensor tensor{a.data().get(), device, 2, {kDLFloat, 32, 1}, shape, nullptr, 0};
/// assert(cb::sum(cb::from_dlpack<const float, 2>(tensor)) == m * k);
/// ```
template <class T, int Rank>
  requires detail::dlpack_element<std::remove_const_t<T>>
tensor_view<T, Rank> from_dlpack(const DLTensor& tensor) {
  using namespace detail;
  const char* const call = "from_dlpack";
  const DLDataType& type = tensor.dtype;
  const std::string given = dlpack_type_name(dlpack_code{type.code}, type.bits, type.lanes),
                    wanted = dlpack_type_name(dlpack_code_of<std::remove_const_t<T>>(),
                                              8 * sizeof(T), 1);
  require(given == wanted, call, "the tensor holds ", given, ", but the view is of ", wanted);
  const bool is_scalar = tensor.ndim == 0 && Rank == 1;
  require(tensor.ndim == Rank || is_scalar, call, "the tensor has rank ", tensor.ndim,
          ", but the view has rank ", Rank);
  require(tensor.shape != nullptr || is_scalar, call, "the tensor's shape is null");
  check_dlpack_device(call, tensor.device);

  coords<Rank> shape{1};
  std::copy_n(tensor.shape, tensor.ndim, shape.values);
  coords<Rank> strides = row_major_strides(checked_shape(call, shape));
  if (tensor.strides != nullptr) std::copy_n(tensor.strides, tensor.ndim, strides.values);
  char* const first =
      tensor.data == nullptr ? nullptr : static_cast<char*>(tensor.data) + tensor.byte_offset;
  require(reinterpret_cast<std::uintptr_t>(first) % alignof(T) == 0, call,
          "the tensor's data isn't aligned to ", alignof(T), " bytes");
  return detail::view_with_strides(call, reinterpret_cast<T*>(first), shape, strides);
}

/// The same, for a `DLManagedTensorVersioned`. cb doesn't call its deleter.
/// \throws argument_error also if its major version isn't 1, or if it is read-only and `T` isn't
/// const.
template <class T, int Rank, detail::versioned_tensor Managed>
  requires detail::dlpack_element<std::remove_const_t<T>>
tensor_view<T, Rank> from_dlpack(const Managed& managed) {
  const char* const call = "from_dlpack";
  constexpr std::uint64_t read_only_flag = 1;
  // Under another major version, the fields after the version may lie elsewhere.
  detail::require(managed.version.major == 1, call, "the tensor is of DLPack ",
                  managed.version.major, ", but cb knows only DLPack 1");
  detail::require(std::is_const_v<T> || (managed.flags & read_only_flag) == 0, call,
                  "the tensor is read-only, so the view's elements must be const");
  return cb::from_dlpack<T, Rank>(managed.dl_tensor);
}

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
