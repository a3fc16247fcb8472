// The barriers at which a thread can arrive without waiting: a block's named ones, and a cluster's.
#pragma once

#include <cb/emulator/instructions/common.cuh>

namespace cb::detail {

/// `bar.sync`, or `bar.arrive` unless it `waits`.
inline void emulate_named_barrier(int number, int threads, bool waits, const call_site& at) {
  require_in_kernel(number >= 1 && number < 16, "a named barrier's number must be from 1 to 15",
                    at);
  const void* word = nullptr;
  emulate_fence();
  {
    const unobserved quiet;
    emulator& machine = running_emulator(at);
    auto& barrier = machine.block().barriers[static_cast<std::size_t>(number)];
    const int phase = barrier.phase;
    if (++barrier.arrived == threads) barrier = {.arrived = 0, .phase = phase + 1};
    if (!waits) return;
    machine.wait_until(
        "bar.sync", at, [&] { return barrier.phase != phase; },
        [&] {
          return concatenate("barrier ", number, ", which has ", barrier.arrived, " of ", threads,
                             " threads");
        });
    word = &barrier;
  }
  emulate_acquire(word);
}

/// `barrier.cluster.arrive`
inline void emulate_cluster_arrive(const call_site& at) {
  emulate_fence();
  const unobserved quiet;
  ++running_emulator(at).thread().cluster_arrivals;
}

/// `barrier.cluster.wait`
inline void emulate_cluster_wait(const call_site& at) {
  const void* word = nullptr;
  {
    const unobserved quiet;
    emulator& machine = running_emulator(at);
    const int arrivals = machine.thread().cluster_arrivals;
    machine.wait_until(
        "barrier.cluster.wait", at, [&] { return machine.cluster().barrier_phase() >= arrivals; },
        [] { return std::string("the cluster's barrier"); });
    word = &machine;
  }
  emulate_acquire(word);
}

}  // namespace cb::detail
