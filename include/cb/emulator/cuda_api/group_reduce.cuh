// Reductions of cooperative groups. As in CUDA they have a header of their own, since many programs
// have a `reduce` too.
#pragma once

#include <cb/emulator/cuda_api/cooperative_groups.cuh>
#include <cb/emulator/cuda_api/group_operators.cuh>

namespace cooperative_groups {

template <class T, class Op>
T reduce(const coalesced_group& group, T value, Op op, cb::detail::call_site at = {}) {
  return group.shfl(cb::detail::scan_group(group, value, op, at), group.size() - 1, at);
}

}  // namespace cooperative_groups
