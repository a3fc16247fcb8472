// What cb throws.
#pragma once

#include <cb/core/runtime/config.cuh>

#include <charconv>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace cb {

/// The base of all that cb throws. Its message names the call and the values.
///
/// ```cpp
/// try {
///   cb::add(x, a, z);
/// } catch (const cb::error& failure) {
///   assert(std::string(failure.what()).starts_with("cb::add: "));
/// }
/// ```
struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The arguments make no sense together. Nothing was written, unless only the device could see it,
/// as with a bad index: the outputs are then unspecified.
struct argument_error : error {
  using error::error;
};

/// The arguments are sound, but this strategy or device can't serve them. Nothing was written.
struct unsupported_error : error {
  using error::error;
};

#if CB_CUDA
using error_code = cudaError_t;
#else
/// `cudaError_t` on the GPU, and a number with the same meaning on the CPU.
using error_code = int;
#endif

/// The CUDA runtime, or a library on top of it, failed, or scratch ran out. `code` says how.
class cuda_error : public error {
 public:
  cuda_error(error_code code, const std::string& what) : error(what), code_(code) {}
  error_code code() const noexcept { return code_; }

 private:
  error_code code_;
};

namespace detail {

/// `cudaErrorMemoryAllocation`, on either back end.
inline constexpr auto out_of_memory = static_cast<error_code>(2);

template <class T>
std::string to_text(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    char text[32];  // the fewest digits that read back as the same number
    return {text, std::to_chars(text, text + sizeof(text), value).ptr};
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::to_string(value);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return std::string(value);
  } else {
    return value.text();
  }
}

template <class... Parts>
std::string concatenate(const Parts&... parts) {
  std::string text;
  (text.append(to_text(parts)), ...);
  return text;
}

/// "cb::matmul: a is 3x4 but b is 5x2", from its parts.
template <class... Parts>
std::string message(const char* call, const Parts&... parts) {
  return detail::concatenate("cb::", call, ": ", parts...);
}

/// Out of line, so that a check costs its caller little code, and little time to compile.
template <class Error, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void throw_error(const char* call, const Parts&... parts) {
  throw Error(detail::message(call, parts...));
}

template <class Error = argument_error, class... Parts>
void require(bool holds, const char* call, const Parts&... parts) {
  // As pointers, texts of any length share one instance.
  if (!holds) detail::throw_error<Error, std::decay_t<const Parts>...>(call, parts...);
}

}  // namespace detail
}  // namespace cb
