// Compile errors that say what to write. They must come before the compiler's own, which for a
// template are long, and point into cb.
#pragma once

#include <cb/core/runtime/config.cuh>

#include <string_view>
#include <type_traits>

/// Inside a call's struct: the error for arguments that none of its `run`s takes.
#define CB_USAGE(text)                                 \
  template <class... Args>                             \
  static void misused() {                              \
    static_assert(::cb::detail::never<Args...>, text); \
  }

/// Inside a functor's struct: the error for `cb::exp(view)`, which is how NumPy would write it. The
/// check is in `noexcept`, which a compiler reads at once, so its error comes before any other.
#define CB_FUNCTOR(name, operands)                                                             \
  template <class... Args>                                                                     \
  static constexpr auto misused() {                                                            \
    static_assert(::cb::detail::never<Args...>,                                                \
                  "cb::" #name " is a functor: write cb::map(cb::" #name "{}, " operands ")"); \
    return true;                                                                               \
  }                                                                                            \
  name() = default;                                                                            \
  template <class... Args>                                                                     \
    requires(::cb::detail::has_elements<Args> || ...)                                          \
  explicit name(const Args&... /*operands*/) noexcept(misused<Args...>()) {}

namespace cb::detail {

template <class T>
concept has_elements = requires(const T& x) { x.size(); };

/// False, but not known to be so until a template is used.
template <class... Types>
inline constexpr bool never = false;

/// Such as a `std::vector`. A device container's `data()` is no raw pointer.
template <class T>
concept host_container = requires(T& container) { typename T::allocator_type; } &&
                         std::is_pointer_v<decltype(std::declval<T&>().data())>;

template <class T>
concept pointer_or_iterator = std::is_pointer_v<T> || requires { typename T::iterator_category; };

/// Only its name tells a lambda from a struct, and only nvcc's front end spells it this way.
template <class F>
constexpr bool is_host_lambda() {
#ifdef __CUDACC_EXTENDED_LAMBDA__
  if (__nv_is_extended_device_lambda_closure_type(F) ||
      __nv_is_extended_host_device_lambda_closure_type(F))
    return false;
#endif
#ifdef __NVCC__
  return std::string_view(__PRETTY_FUNCTION__).find("F = lambda [") != std::string_view::npos;
#else
  return false;
#endif
}

// Each check is a compile error if it fails. It also returns whether it passed, so that its caller
// can skip the code that would add more errors.

template <class... Args>
constexpr bool check_lambdas() {
  constexpr bool fine = !(detail::is_host_lambda<std::remove_cvref_t<Args>>() || ...);
  static_assert(
      fine,
      "cb: kernels can't call this lambda: write [=] __device__(...) { ... }, and compile "
      "with --extended-lambda");
  return fine;
}

/// For arguments that were refused: the mistakes that aren't particular to one call.
template <class... Args>
constexpr bool check_habits() {
  constexpr bool on_host = (host_container<std::remove_cvref_t<Args>> || ...),
                 has_no_size = (pointer_or_iterator<std::decay_t<Args>> || ...);
  static_assert(!on_host,
                "cb: kernels can't read a host container: copy it to a thrust::device_vector, or "
                "use <cb/pipeline.cuh>");
  static_assert(on_host || !has_no_size,
                "cb: a pointer or an iterator has no size: pass the container, "
                "cb::view(pointer, n) or cb::range(first, last)");
  return !on_host && !has_no_size;
}

template <class Kernel, class... Args>
constexpr bool check_kernel_arguments() {
  constexpr bool fine = std::is_invocable_v<Kernel, const Args&...>;
  constexpr bool has_device_ptr =
      ((std::is_class_v<std::decay_t<Args>> && pointer_or_iterator<std::decay_t<Args>>) || ...);
  static_assert(fine || !has_device_ptr,
                "cb: a kernel's pointer must be raw: write x.data().get(), or "
                "thrust::raw_pointer_cast(pointer)");
  static_assert(fine || has_device_ptr,
                "cb: these arguments don't fit the kernel's parameters: for a container x, pass "
                "x.data().get() as a pointer, or cb::view(x) as a tensor_view");
  return fine;
}

}  // namespace cb::detail
