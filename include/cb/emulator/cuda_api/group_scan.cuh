// Scans of cooperative groups.
#pragma once

#include <cb/emulator/cuda_api/cooperative_groups.cuh>
#include <cb/emulator/cuda_api/group_operators.cuh>

namespace cooperative_groups {

template <class T, class Op = plus<T>>
T inclusive_scan(const coalesced_group& group, T value, Op op = {}, cb::detail::call_site at = {}) {
  return cb::detail::scan_group(group, value, op, at);
}

template <class T, class Op = plus<T>>
T exclusive_scan(const coalesced_group& group, T value, Op op = {}, cb::detail::call_site at = {}) {
  const T before = group.shfl_up(cb::detail::scan_group(group, value, op, at), 1, at);
  return group.thread_rank() == 0 ? T{} : before;
}

}  // namespace cooperative_groups
