// Checks each access that a program makes, in its kernels and on its host. The compiler calls a
// hook before every one: see `emulator/tracing/hooks.cuh`.
#include "memory.cuh"
#include "statics.cuh"
#include "watcher.cuh"

#include <cb/emulator/tracing/hooks.cuh>

#include <set>

namespace cb::nvcc {
namespace {

using detail::access_kind;

constexpr std::size_t dynamic_shared_room = 256 << 10;  // more than a block may have

thread_local int device_accesses = 0;

bool writes(access_kind kind) {
  return kind == access_kind::write || kind == access_kind::atomic_write;
}

/// Such as "4 bytes past the end of ...".
std::string place_beside(std::uintptr_t address, std::uintptr_t start, std::size_t bytes,
                         const std::string& what) {
  if (address < start) return concatenate(start - address, " bytes before the start of ", what);
  return concatenate("past the end of ", what, ", at byte ", address - start, " of its ", bytes);
}

std::string place_in_arena(std::uintptr_t address) {
  const std::optional<allocation> found = arena::near(address);
  return found ? place_beside(address, found->start, found->bytes, "an allocation")
               : "in memory that has been freed, or is far outside its allocation";
}

std::string name_of(const statics::variable& v) {
  constexpr const char* keywords[] = {
      "", "", "", "__managed__ ", "__device__ ", "__constant__ ", "__shared__ "};
  return keywords[static_cast<int>(v.kind)] + v.name;
}

/// Empty unless the address is just outside something that kernels may use.
std::string place_out_of_bounds(const watcher& launch, std::uintptr_t address) {
  constexpr std::size_t nearby = 256;
  if (arena::contains(address)) return place_in_arena(address);
  const statics::variable* v = statics::before(address);
  if (v == nullptr || address - v->start >= v->bytes + nearby) {
    const std::uintptr_t dynamic = number_of(detail::dynamic_shared_bytes);
    if (address + nearby - dynamic < dynamic_shared_room)
      return place_beside(address, dynamic, launch.dynamic_shared_bytes, "dynamic shared memory") +
             " (the third number in <<< >>>)";
    v = statics::shared_beside(address);
  }
  const bool is_hosts = statics::contains(address) && statics::owner_of(address) == owner::host;
  return v != nullptr && !is_hosts ? place_beside(address, v->start, v->bytes, name_of(*v)) : "";
}

/// Returns whether the access is to memory that a trace counts.
[[gnu::noinline]] bool check_unusual_access(watcher& launch, const void* at, access_kind kind,
                                            const void* code) {
  const detail::unobserved quiet;
  const std::uintptr_t address = number_of(at);
  if (allocation_at(at).space == memory_space::pinned && !arena::contains(address)) return true;
  static auto& warned = *new std::set<const void*>;  // of reading too far
  const bool is_out_of_bounds =
      arena::contains(address) ||
      (statics::contains(address) && statics::owner_of(address) != owner::host);
  if (!writes(kind) && is_out_of_bounds && warned.contains(code)) return false;
  const std::string action = writes(kind) ? "a write" : "a read";

  if (statics::contains(address) && statics::owner_of(address) == owner::constant && writes(kind))
    launch.fail(cudaSuccess, concatenate("a write to ", name_of(*statics::before(address)),
                                         ", which kernels may only read, at ", calling_line()));
  if (const std::string place = place_out_of_bounds(launch, address); !place.empty()) {
    if (writes(kind))
      launch.fail(cudaSuccess, concatenate("a write ", place, ", at ", calling_line()));
    // Many kernels read a little too far, and don't use what they find. A GPU lets them.
    warned.insert(code);
    say_once(concatenate(calling_line(), ": warning: a kernel reads ", place));
    return false;
  }
  // The C library has tables of its own.
  if (!statics::contains(address) && !detail::file_holding(at).path.empty()) return false;
  constexpr std::uintptr_t near_null = 1 << 22;
  launch.fail(cudaErrorIllegalAddress,
              concatenate(action,
                          address < near_null ? " through a null pointer"
                                              : " through a pointer to host memory, or a wild one,",
                          " at ", calling_line()));
}

/// Returns whether the access is to memory that a trace counts.
[[gnu::always_inline]] inline bool check_kernel_access(watcher& launch, const void* at,
                                                       std::size_t bytes, access_kind kind,
                                                       const void* code) {
  const std::uintptr_t address = number_of(at);
  if (arena::contains(address)) {
    if (arena::allows(address, bytes, true)) return true;
  } else if (statics::contains(address)) {
    const owner first = statics::owner_of(address);
    if (first > owner::host && statics::owner_of(address + bytes - 1) == first &&
        (first != owner::constant || !writes(kind)))
      return first != owner::anyone && first != owner::constant;
  } else if (detail::contains(launch.stack, at) || detail::contains(launch.arguments, at)) {
    return false;
  }
  return check_unusual_access(launch, at, kind, code);
}

[[gnu::noinline]] void check_unusual_host_access(const void* at, access_kind kind) {
  if (device_accesses > 0) return;
  const detail::device_access allowed;  // or the making of the message would be checked too
  const allocation found = allocation_at(at);
  const char* const action = writes(kind) ? "writes " : "reads ";
  if (found.space != memory_space::device)
    stop_program(concatenate(calling_line(), ": the host ", action, place_in_arena(number_of(at))));
  stop_program(concatenate(
      calling_line(), ": the host ", action,
      found.name == nullptr
          ? "device memory: copy it with cudaMemcpy, or allocate it with cudaMallocManaged"
          : name_of(*statics::before(number_of(at))) +
                ", which is in device memory: copy it with cudaMemcpyToSymbol or "
                "cudaMemcpyFromSymbol"));
}

[[gnu::always_inline]] inline void check_host_access(const void* at, std::size_t bytes,
                                                     access_kind kind) {
  const std::uintptr_t address = number_of(at);
  if (arena::contains(address)
          ? !arena::allows(address, bytes, false)
          : statics::contains(address) && statics::owner_of(address) >= owner::device)
    check_unusual_host_access(at, kind);
}

/// Threads aren't preempted, so one that waits in a loop must let the others run.
void give_way_if_polling(watcher& launch, const void* at, std::size_t bytes) {
  constexpr index_t patience = 64, hopeless = 1 << 24;
  std::uint64_t value = 0;
  std::copy_n(static_cast<const char*>(at), std::min(bytes, sizeof(value)),
              reinterpret_cast<char*>(&value));
  watcher::poll& last = launch.last_poll();
  if (last.address != at || last.value != value) last = {at, value, 0};
  if (++last.repeats % patience != 0) return;
  if (last.repeats == hopeless)
    say_once(calling_line() +
             ": a thread seems to wait for another block, but blocks run one at a time, unless "
             "cudaLaunchCooperativeKernel starts them");
  detail::emulator::if_inside_kernel()->give_way();
}

/// Older kernels trust a warp's lanes to keep in step, if they share `volatile` memory.
void on_volatile_access(const void* at, std::size_t bytes, access_kind kind, const void* code) {
  watcher* const launch = watcher::active();
  if (launch == nullptr) return check_host_access(at, bytes, kind);
  if (!check_kernel_access(*launch, at, bytes, kind, code)) return;
  // All lanes that wait here go on together, and before any at an `__activemask`.
  detail::emulate_convergence("a volatile access", detail::source_location{"", 0});
  if (!writes(kind)) {
    const detail::unobserved quiet;
    give_way_if_polling(*launch, at, bytes);
  }
  if (launch->tracer != nullptr) launch->tracer->access(at, bytes, kind, code);
}

}  // namespace

void watcher::access(const void* address, std::size_t bytes, access_kind kind, const void* code) {
  if (!check_kernel_access(*this, address, bytes, kind, code)) return;
  if (kind >= access_kind::atomic_read) {
    const detail::unobserved quiet;
    give_way_if_polling(*this, address, bytes);
  }
  if (tracer != nullptr) tracer->access(address, bytes, kind, code);
}

void watcher::begin_kernel(const detail::emulated_launch& launch,
                           const detail::shared_memory& shared) {
  ++grid_phase;
  threads_.resize(launch.shape.block.count());
  arguments = launch.arguments;
  dynamic_shared_bytes = launch.shape.shared_bytes;
  static std::size_t given_before = 0;
  const std::uintptr_t dynamic = number_of(detail::dynamic_shared_bytes);
  statics::give(dynamic, std::exchange(given_before, dynamic_shared_bytes), owner::nobody);
  statics::give(dynamic, dynamic_shared_bytes, owner::shared);
  forward(&observer::begin_kernel, launch, shared);
}

void check_bytes(const void* address, std::size_t bytes, access_kind kind) {
  if (bytes == 0) return;
  for (const std::size_t offset : {std::size_t{0}, bytes - 1}) {
    const void* const at = static_cast<const char*>(address) + offset;
    if (watcher* const launch = watcher::active()) {
      check_kernel_access(*launch, at, 1, kind, nullptr);
    } else {
      check_host_access(at, 1, kind);
    }
  }
}

}  // namespace cb::nvcc

namespace cb::detail {

// The linker sorts by alignment, so this parts the `__shared__` variables from all the others.
alignas(nvcc::statics::shared_spacing /
        2) unsigned char dynamic_shared_bytes[nvcc::dynamic_shared_room];

device_access::device_access() { ++nvcc::device_accesses; }
device_access::~device_access() { --nvcc::device_accesses; }

bool is_in_kernel() { return nvcc::watcher::active() != nullptr; }

[[gnu::always_inline]] CB_UNTRACED inline void on_access(const volatile void* address,
                                                         std::size_t bytes, access_kind kind,
                                                         const void* code) {
  const void* const at = const_cast<const void*>(address);
  nvcc::watcher* const launch = nvcc::watcher::active();
  if (launch == nullptr) return nvcc::check_host_access(at, bytes, kind);
  if (launch->tracer != nullptr || kind >= access_kind::atomic_read)
    return launch->access(at, bytes, kind, code);
  nvcc::check_kernel_access(*launch, at, bytes, kind, code);
}

/// The host's are checked too.
CB_UNTRACED inline bool wants_accesses() { return true; }

CB_UNTRACED inline void on_call(const void* caller) {
  const nvcc::watcher* const launch = nvcc::watcher::active();
  if (launch != nullptr && launch->tracer != nullptr) launch->tracer->calls().enter(caller);
}

CB_UNTRACED inline void on_return() {
  const nvcc::watcher* const launch = nvcc::watcher::active();
  if (launch != nullptr && launch->tracer != nullptr) launch->tracer->calls().leave();
}

}  // namespace cb::detail

#define CB_VOLATILE_HOOKS(bytes)                                                        \
  CB_HOOK void __tsan_volatile_read##bytes(void* at) {                                  \
    cb::nvcc::on_volatile_access(at, bytes, cb::detail::access_kind::read, CB_CALLER);  \
  }                                                                                     \
  CB_HOOK void __tsan_volatile_write##bytes(void* at) {                                 \
    cb::nvcc::on_volatile_access(at, bytes, cb::detail::access_kind::write, CB_CALLER); \
  }
CB_VOLATILE_HOOKS(1)
CB_VOLATILE_HOOKS(2)
CB_VOLATILE_HOOKS(4)
CB_VOLATILE_HOOKS(8)
CB_VOLATILE_HOOKS(16)

CB_HOOK void __ubsan_handle_missing_return(void* /*details*/) {
  const cb::detail::unobserved quiet;
  cb::nvcc::stop_program(cb::nvcc::calling_line() +
                         ": this function has a result type, but ended with no return");
}
