// Starting a kernel on the emulator.
#pragma once

#include <cb/runtime/cpu/device.cuh>
#include <cb/runtime/cpu/emulator.cuh>

namespace cb {

/// The block's `config::shared_bytes` of shared memory.
template <class T>
T* dynamic_shared() {
  return static_cast<T*>(detail::emulator::instance().shared_memory());
}

/// Picks the order in which the emulator runs blocks and threads from now on.
inline void seed_emulator(std::uint64_t seed) { detail::emulator::instance().reseed(seed); }

namespace detail {

/// The emulator runs one block at a time.
template <class... Params>
bool may_form_clusters(const char* /*call*/, void (* /*kernel*/)(Params...)) {
  return false;
}

template <class... Params>
void start_kernel(const context& ctx, const launch_options& /*options*/, const config& shape,
                  void (*kernel)(Params...), std::type_identity_t<Params>... args) {
  const std::size_t limit = device_info().shared_bytes_per_block;
  ctx.supports(shape.shared_bytes <= limit, "the kernel needs ", shape.shared_bytes,
               " bytes of dynamic shared memory, but this device has ", limit);
  emulator::instance().run(ctx.call, shape, [&] { kernel(args...); });
}

}  // namespace detail
}  // namespace cb
