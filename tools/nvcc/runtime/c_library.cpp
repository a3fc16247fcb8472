// The calls of the C library that do something else in a kernel, or that must be checked. The
// linker's `--wrap=f` sends a program's `f` to `__wrap_f`, and `__real_f` to the library.
#include "device.cuh"
#include "memory.cuh"
#include "streams.cuh"
#include "watcher.cuh"

#include <cb_nvcc/kernel_calls.h>

#include <sys/time.h>

#include <atomic>
#include <cstdarg>

extern "C" {
void* __real_malloc(std::size_t bytes);
void __real_free(void* data);
void* __real_memcpy(void* to, const void* from, std::size_t bytes);
void* __real_memmove(void* to, const void* from, std::size_t bytes);
void* __real_memset(void* to, int byte, std::size_t bytes);
int __real_memcmp(const void* a, const void* b, std::size_t bytes);
std::size_t __real_fread(void* to, std::size_t size, std::size_t count, std::FILE* file);
std::size_t __real_fwrite(const void* from, std::size_t size, std::size_t count, std::FILE* file);
[[noreturn]] void __real___assert_fail(const char* claim, const char* file, unsigned line,
                                       const char* function);
std::clock_t __real_clock();
int __real_clock_gettime(clockid_t clock, std::timespec* now);
int __real_gettimeofday(timeval* now, void* zone);
// The `now` of two clocks in <chrono>, which is a count of nanoseconds.
std::int64_t __real__ZNSt6chrono3_V212steady_clock3nowEv();
std::int64_t __real__ZNSt6chrono3_V212system_clock3nowEv();
}

namespace cb::nvcc {
namespace {

using detail::access_kind;

std::atomic<std::size_t> heap_bytes = 0;  // that kernels hold

void* allocate_in_kernel(std::size_t bytes) {
  const detail::unobserved quiet;
  if (bytes == 0 || bytes > limit_of(cudaLimitMallocHeapSize) - heap_bytes) return nullptr;
  void* const data = arena::allocate(bytes, memory_space::device);
  if (data != nullptr) heap_bytes += bytes;
  return data;
}

void free_in_arena(void* data) {
  const bool is_in_kernel = detail::is_in_kernel();
  const detail::unobserved quiet;
  const allocation found = allocation_at(data);
  if (!is_in_kernel)
    stop_program(calling_line() + ": free or delete was given CUDA's memory: use cudaFree, or " +
                 "cudaFreeHost if it is pinned");
  if (found.start != number_of(data))
    stop_program(calling_line() + ": a kernel frees what isn't allocated");
  heap_bytes -= std::min(found.bytes, heap_bytes.load());
  arena::free(found);
}

/// One reading may be a seed, or the date. It takes two to time something.
void note_clock_reading() {
  static std::atomic<std::uint64_t> readings = 0;
  if (++readings == 2) say_that_times_are_not_a_gpus();
}

}  // namespace
}  // namespace cb::nvcc

using namespace cb::nvcc;

extern "C" {

int __wrap_printf(const char* format, ...) {  // NOLINT(modernize-avoid-variadic-functions)
  watcher* const launch = watcher::active();
  const cb::detail::unobserved quiet;
  std::va_list values;
  va_start(values, format);
  char* text = nullptr;
  const int length =
      launch != nullptr ? vasprintf(&text, format, values) : std::vprintf(format, values);
  va_end(values);
  if (launch != nullptr && length >= 0) {
    keep_kernel_output(launch->order_of_next_print(), text);
    std::free(text);
  }
  return length;
}

void __wrap___assert_fail(const char* claim, const char* file, unsigned line,
                          const char* function) {
  watcher* const launch = watcher::active();
  if (launch == nullptr) __real___assert_fail(claim, file, line, function);
  const cb::detail::unobserved quiet;
  launch->fail(cudaErrorAssert, concatenate(file, ":", line, ": Assertion `", claim, "` failed"));
}

void* __wrap_malloc(std::size_t bytes) {
  return cb::detail::is_in_kernel() ? allocate_in_kernel(bytes) : __real_malloc(bytes);
}
void __wrap_free(void* data) {
  if (arena::contains(number_of(data))) return free_in_arena(data);
  __real_free(data);
}

void* __wrap_memcpy(void* to, const void* from, std::size_t bytes) {
  check_bytes(from, bytes, access_kind::read);
  check_bytes(to, bytes, access_kind::write);
  return __real_memcpy(to, from, bytes);
}
void* __wrap_memmove(void* to, const void* from, std::size_t bytes) {
  check_bytes(from, bytes, access_kind::read);
  check_bytes(to, bytes, access_kind::write);
  return __real_memmove(to, from, bytes);
}
void* __wrap_memset(void* to, int byte, std::size_t bytes) {
  check_bytes(to, bytes, access_kind::write);
  return __real_memset(to, byte, bytes);
}
int __wrap_memcmp(const void* a, const void* b, std::size_t bytes) {
  check_bytes(a, bytes, access_kind::read);
  check_bytes(b, bytes, access_kind::read);
  return __real_memcmp(a, b, bytes);
}
std::size_t __wrap_fread(void* to, std::size_t size, std::size_t count, std::FILE* file) {
  check_bytes(to, std::min<std::size_t>(size * count, 1), access_kind::write);  // it may end early
  return __real_fread(to, size, count, file);
}
std::size_t __wrap_fwrite(const void* from, std::size_t size, std::size_t count, std::FILE* file) {
  check_bytes(from, size * count, access_kind::read);
  return __real_fwrite(from, size, count, file);
}

std::clock_t __wrap_clock() {
  if (cb::detail::is_in_kernel()) return clock64();
  note_clock_reading();
  return __real_clock();
}
int __wrap_clock_gettime(clockid_t clock, std::timespec* now) {
  note_clock_reading();
  return __real_clock_gettime(clock, now);
}
int __wrap_gettimeofday(timeval* now, void* zone) {
  note_clock_reading();
  return __real_gettimeofday(now, zone);
}
std::int64_t __wrap__ZNSt6chrono3_V212steady_clock3nowEv() {
  note_clock_reading();
  return __real__ZNSt6chrono3_V212steady_clock3nowEv();
}
std::int64_t __wrap__ZNSt6chrono3_V212system_clock3nowEv() {
  note_clock_reading();
  return __real__ZNSt6chrono3_V212system_clock3nowEv();
}
}

void cb::detail::wait_for_next_phase(const unsigned* phase, unsigned old, const call_site& at) {
  const unobserved quiet;
  emulator::inside_kernel("cuda::barrier", at)
      .wait_until(
          "cuda::barrier", at, [&] { return *phase != old; },
          [] { return std::string("threads that never arrive"); });
}

long long clock64() {
  const cb::detail::unobserved quiet;
  note_clock_reading();
  return __real__ZNSt6chrono3_V212steady_clock3nowEv();
}

void __nanosleep(unsigned /*nanoseconds*/) {
  const cb::detail::unobserved quiet;
  cb::detail::emulator::inside_kernel("__nanosleep", {}).give_way();
}

void __trap() {
  watcher* const launch = watcher::active();
  const cb::detail::unobserved quiet;
  if (launch == nullptr) stop_program(calling_line() + ": __trap is only for kernels");
  launch->fail(cudaErrorLaunchFailure, "a call of __trap at " + calling_line());
}

// So that `new` in a kernel takes the device's memory, as `malloc` does. The library's other forms
// call these.
// NOLINTBEGIN(misc-new-delete-overloads)
[[gnu::weak]] void* operator new(std::size_t bytes) {
  void* const data = __wrap_malloc(std::max<std::size_t>(bytes, 1));
  if (data != nullptr) return data;
  watcher* const launch = watcher::active();
  if (launch == nullptr) throw std::bad_alloc();
  const cb::detail::unobserved quiet;
  launch->fail(cudaErrorIllegalAddress,
               "no room for new, within cudaLimitMallocHeapSize, at " + calling_line());
}
[[gnu::weak]] void operator delete(void* data) noexcept { __wrap_free(data); }
[[gnu::weak]] void operator delete(void* data, std::size_t /*bytes*/) noexcept {
  operator delete(data);
}
// NOLINTEND(misc-new-delete-overloads)
