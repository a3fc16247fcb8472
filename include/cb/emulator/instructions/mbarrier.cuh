// `mbarrier`. The bytes that TMA owes a barrier come only when nothing else is lacking, and some
// thread needs the phase to end.
#pragma once

#include <cb/emulator/instructions/common.cuh>

namespace cb::detail {

/// A barrier in some block of the cluster.
class emulated_mbarrier {
 public:
  emulated_mbarrier(int block, unsigned address, const call_site& at)
      : machine_(running_emulator(at)),
        state_(*reinterpret_cast<state*>(shared_bytes_in(block, address, 8, 8, at))),
        block_(block),
        address_(address),
        at_(at) {}

  void init(int arrivals) const {
    if (arrivals < 1 || arrivals >= 1 << 20) fail("must expect from 1 to 2^20 - 1 arrivals");
    state_ = {.expected = arrivals, .pending = arrivals, .bytes = 0, .is_odd = 0};
  }

  /// The last arrival is likely to release a stage. It then gives way, so that one which is
  /// released too soon is overwritten at once.
  void arrive(int bytes) const {
    settle();
    if (state_.pending == 0) fail("has an arrival too many in a phase that waits for bytes");
    state_.bytes += bytes;
    --state_.pending;
    if (end_phase_if_complete()) machine_.give_way();
  }

  /// It arrives at once, but the running thread's copies count as one byte that is owed.
  void arrive_after_copies() const {
    arrive(1);
    async_groups copies = std::exchange(machine_.thread().copies, {});
    copies.commit();
    machine_.cluster().block(block_).loads.push_back(
        {address_, 1, [copies]() mutable { copies.finish_all_but(0); }});
  }

  /// A parity names the running phase, or the one before, which has ended.
  void wait(int parity) const {
    const auto has_ended = [&] { return (state_.is_odd != 0) != (parity % 2 != 0); };
    machine_.wait_until(
        "mbarrier.try_wait", at_,
        [&] {
          require_initialized();
          if (!has_ended()) settle();
          return has_ended();
        },
        [&] {
          return concatenate("phase ", parity % 2, " of ", name(), ", which lacks ",
                             index_t{state_.pending}, " arrivals and ", index_t{state_.bytes},
                             " bytes");
        });
  }

 private:
  struct __attribute__((may_alias)) state {
    std::int64_t expected : 21, pending : 21, bytes : 21, is_odd : 1;
  };
  static_assert(sizeof(state) == 8);

  void require_initialized() const {
    if (state_.expected < 1) fail("is used before its init");
  }

  bool end_phase_if_complete() const {
    if (state_.pending != 0 || state_.bytes != 0) return false;
    state_.pending = state_.expected;
    state_.is_odd = ~state_.is_odd;
    return true;
  }

  /// Delivers loads until the phase ends, if all its arrivals have come.
  void settle() const {
    require_initialized();
    std::vector<bulk_load>& loads = machine_.cluster().block(block_).loads;
    while (state_.pending == 0 && !end_phase_if_complete()) {
      const auto next = std::ranges::find(loads, address_, &bulk_load::barrier);
      if (next == loads.end()) return;
      next->deliver();
      state_.bytes -= next->bytes;
      loads.erase(next);
    }
  }

  std::string name() const { return "the mbarrier at " + machine_.shared().name_of(address_); }

  [[noreturn]] void fail(const char* what) const {
    std::string text = concatenate(name(), " ", what, ", at ", at_);
    machine_.fail(std::move(text));
  }

  emulator& machine_;
  state& state_;
  int block_;
  unsigned address_;
  call_site at_;
};

inline int own_block_in_cluster() {
  const unobserved quiet;
  return running_emulator().cluster().rank();
}

inline void emulate_mbarrier_init(unsigned address, int arrivals, const call_site& at) {
  const unobserved quiet;
  emulated_mbarrier(own_block_in_cluster(), address, at).init(arrivals);
}

inline void emulate_mbarrier_arrive(int block, unsigned address, int bytes, const call_site& at) {
  emulate_fence();
  const unobserved quiet;
  emulated_mbarrier(block, address, at).arrive(bytes);
}

inline void emulate_mbarrier_arrive_after_copies(unsigned address, const call_site& at) {
  const unobserved quiet;
  emulated_mbarrier(own_block_in_cluster(), address, at).arrive_after_copies();
}

inline void emulate_mbarrier_wait(unsigned address, int parity, const call_site& at) {
  {
    const unobserved quiet;
    emulated_mbarrier(own_block_in_cluster(), address, at).wait(parity);
  }
  emulate_acquire(shared_bytes_at(address, 8, 8, at));
}

}  // namespace cb::detail
