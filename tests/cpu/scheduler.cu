// The suites are built unoptimised, which is quickest, but then spend most of their time in the
// emulator's scheduler. This file is optimised, and comes first, so the linker keeps its copies.
#include <cb/core/runtime/backend.cuh>
#include <cb/emulator/instructions/wgmma.cuh>

#include <tuple>

using cb::detail::emulator;

[[gnu::used]] static const std::tuple kept{&emulator::run,
                                           &emulator::meet_warp,
                                           &cb::detail::emulate_barrier,
                                           &cb::detail::emulate_vote,
                                           &cb::detail::emulate_shuffle,
                                           &cb::detail::fiber::suspend,
                                           &cb::detail::emulate_wgmma<float>,
                                           &cb::detail::gather_fragments,
                                           &cb::detail::add_products};
