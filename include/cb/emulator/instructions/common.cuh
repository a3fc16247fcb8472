// What the emulated PTX instructions share.
#pragma once

#include <cb/emulator/intrinsics.cuh>
#include <cb/emulator/meetings.cuh>

namespace cb::detail {

inline emulator& running_emulator(const call_site& at = {}) {
  return emulator::inside_kernel("a PTX instruction", at);
}

inline unsigned emulate_shared_address(const void* pointer, const call_site& at) {
  const unobserved quiet;
  const std::optional<unsigned> address = running_emulator(at).shared().address_of(pointer);
  require_in_kernel(address.has_value(), "a pointer is not to shared memory", at);
  return address.value_or(0);
}

/// Those bytes of shared memory, whose start must be a multiple of `alignment`.
inline unsigned char* shared_bytes_at(unsigned address, std::size_t bytes, unsigned alignment,
                                      const call_site& at) {
  const unobserved quiet;
  unsigned char* const found = running_emulator(at).shared().bytes_at(address, bytes);
  require_in_kernel(found != nullptr, "an access outside shared memory", at);
  require_in_kernel(address % alignment == 0, "a misaligned address in shared memory", at);
  return found;
}

/// The same in a block of the cluster.
inline unsigned char* shared_bytes_in(int block, unsigned address, std::size_t bytes,
                                      unsigned alignment, const call_site& at) {
  return static_cast<unsigned char*>(
      running_emulator(at).in_block(block, shared_bytes_at(address, bytes, alignment, at), at));
}

/// TMA and `wgmma` spread a column over the banks: bits 7 to 9 of an address flip bits 4 to 6. With
/// rows of 64 or 32 bytes, only the first two of those do, or one.
constexpr unsigned swizzled_address(unsigned address, unsigned row_bytes) {
  return address ^ (address >> 3 & (row_bytes - 16));
}

/// For a tracer, what follows comes after all that other threads have fenced.
CB_UNTRACED inline void emulate_acquire(const void* word) {
  observer* const who = access_observer;
  const unobserved quiet;
  if (who != nullptr) who->access(word, 1, access_kind::atomic_read, __builtin_return_address(0));
}

/// For all 32 lanes. The first calls `f(lanes)`, with a pointer to each one's `operands`, while the
/// others wait.
template <class Operands, class F>
void by_whole_warp(std::string_view operation, Operands& operands, const call_site& at,
                   const F& f) {
  const unobserved quiet;
  emulator& machine = emulator::inside_kernel(operation, at);
  const auto meet = [&] {
    return machine.meet_warp({operation, at, ~0U, std::bit_cast<std::uintptr_t>(&operands)});
  };
  if (meet().present != ~0U)
    machine.fail(detail::concatenate(operation, " at ", at, " needs all 32 lanes of a warp"));
  if (machine.lane() == 0) {
    std::array<Operands*, warp_size> lanes{};
    for (int lane = 0; lane < warp_size; ++lane)
      lanes[lane] = std::bit_cast<Operands*>(machine.value_of(lane));
    f(lanes);
  }
  meet();
}

/// One member of each lane's operands.
template <class Operands, class Member>
std::array<Member, warp_size> of_each(const std::array<Operands*, warp_size>& lanes,
                                      Member Operands::* member) {
  std::array<Member, warp_size> all{};
  for (int lane = 0; lane < warp_size; ++lane) all[lane] = lanes[lane]->*member;
  return all;
}

}  // namespace cb::detail
