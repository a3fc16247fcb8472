// `wgmma`, one warp's 16 rows at a time. Its accumulators have every bit set until the warp waits
// for it. A GPU may read the operands at any time until then, so an element that changes meanwhile
// counts as NaN.
#pragma once

#include <cb/emulator/instructions/warp_matrix.cuh>

#include <limits>

namespace cb::detail {

/// How to find and to read the elements of a or of b.
struct wgmma_source {
  int element_bytes;
  element_reader value_of;
  std::uint64_t descriptor = 0;
  bool is_mn_major = false;
  const void* fragment = nullptr;  // in place of a descriptor, for an a that is in registers
};

/// Some rows of a, or columns of b, in shared memory. Each has 32 bytes of k.
class wgmma_operand {
 public:
  wgmma_operand(const wgmma_source& how, int first, int count, const call_site& at)
      : how_(how), first_(first), count_(count), at_(at) {
    require_in_kernel(how.descriptor >> 62 != 0, "wgmma is emulated only with a swizzle", at);
    for_each_chunk([&](const unsigned char* chunk, int /*i*/, int /*k*/) {
      at_start_.insert(at_start_.end(), chunk, chunk + chunk_bytes);
    });
  }

  /// Row by row, with k along each.
  std::vector<double> operator()() const {
    const int size = how_.element_bytes;
    std::vector<double> all(at_start_.size() / size);
    const unsigned char* before = at_start_.data();
    for_each_chunk([&](const unsigned char* now, int i, int k) {
      for (int e = 0; e < chunk_bytes / size; ++e, now += size, before += size)
        all[i * depth() + k + e * (how_.is_mn_major ? depth() : 1)] =
            std::memcmp(now, before, size) == 0 ? how_.value_of(now)
                                                : std::numeric_limits<double>::quiet_NaN();
    });
    return all;
  }

 private:
  static constexpr int chunk_bytes = 16;

  int depth() const { return 32 / how_.element_bytes; }

  /// Shared memory's lines come in groups of 8. They run along k, unless the operand is MN-major.
  unsigned address_of(int i, int k) const {
    const auto field = [&](int bit) { return unsigned(how_.descriptor >> bit & 0x3fff) << 4; };
    const unsigned start = field(0), to_next_panel = field(16), to_next_group = field(32),
                   swizzle = 256U >> (how_.descriptor >> 62);
    const unsigned line = how_.is_mn_major ? k : i,
                   byte = (how_.is_mn_major ? i : k) * how_.element_bytes;
    return swizzled_address(start + byte / swizzle * to_next_panel + line / 8 * to_next_group +
                                line % 8 * swizzle + byte % swizzle,
                            swizzle);
  }

  /// Calls `f(bytes, i, k)` for each stretch that the swizzle keeps together.
  template <class F>
  void for_each_chunk(const F& f) const {
    const int together = chunk_bytes / how_.element_bytes;
    for (int i = 0; i < count_; i += how_.is_mn_major ? together : 1)
      for (int k = 0; k < depth(); k += how_.is_mn_major ? 1 : together)
        f(shared_bytes_at(address_of(first_ + i, k), chunk_bytes, chunk_bytes, at_), i, k);
  }

  wgmma_source how_;
  int first_, count_;
  call_site at_;
  std::vector<unsigned char> at_start_;
};

/// One warp's part of an instruction.
template <class Accumulator>
struct wgmma_job {
  std::function<std::vector<double>()> a, b;
  int columns;
  bool adds;
  std::array<Accumulator*, warp_size> lanes;

  /// Takes the accumulators from the lanes, unless an earlier job has them already.
  void start(const call_site& at) const {
    busy_accumulators& sums = running_emulator(at).block().accumulators[lanes[0]];
    const std::size_t size = std::size_t{16} * columns;
    if (sums.users++ > 0)
      return require_in_kernel(sums.values.size() == size,
                               "wgmma of another width has these accumulators", at);
    sums.values.resize(size);
    for_each_accumulator([&](Accumulator& mine, int i, int j) {
      sums.values[i * columns + j] = adds ? mine : 0;
      std::memset(&mine, 0xff, sizeof(mine));
    });
  }

  void operator()() const {
    busy_accumulators& sums = running_emulator().block().accumulators[lanes[0]];
    const std::vector<double> of_a = a(), of_b = b();
    --sums.users;
    for_each_accumulator([&](Accumulator& mine, int i, int j) {
      double& sum = sums.values[i * columns + j];
      sum = add_products(adds ? sum : 0, of_a, i, of_b, j, static_cast<int>(of_a.size() / 16));
      if (std::floating_point<Accumulator>) sum = detail::as_accumulator<Accumulator>(sum);
      if (sums.users == 0) mine = detail::as_accumulator<Accumulator>(sum);
    });
  }

  /// Calls `f(accumulator, row, column)`.
  template <class F>
  void for_each_accumulator(const F& f) const {
    for (int lane = 0; lane < warp_size; ++lane) {
      for (int e = 0; e < columns / 2; ++e) {
        const auto [i, j] = place_of_accumulator(lane, e);
        f(lanes[lane][e], i, j);
      }
    }
  }
};

/// A warp's first lane keeps its jobs.
template <class Accumulator>
[[gnu::noinline]] void emulate_wgmma(Accumulator* d, const wgmma_source& a, const wgmma_source& b,
                                     int columns, bool adds, const call_site& at) {
  struct operands {
    Accumulator* d;
    const void* a;
  } mine{d, a.fragment};
  detail::by_whole_warp("wgmma.mma_async", mine, at, [&](const auto& lanes) {
    emulator& machine = running_emulator(at);
    wgmma_job<Accumulator> job{
        {}, wgmma_operand(b, 0, columns, at), columns, adds, detail::of_each(lanes, &operands::d)};
    if (a.fragment == nullptr) {
      job.a = wgmma_operand(a, machine.warp() % 4 * 16, 16, at);
    } else {
      job.a = [values = gather_fragments(detail::of_each(lanes, &operands::a), 16, a.element_bytes,
                                         a.value_of)] { return values; };
    }
    job.start(at);
    machine.thread().products.start(std::move(job));
  });
}

inline void emulate_commit_wgmma() {
  const unobserved quiet;
  running_emulator().thread().products.commit();
}

inline void emulate_wait_for_wgmma(int still_pending, const call_site& at) {
  detail::by_whole_warp("wgmma.wait_group", still_pending, at, [&](const auto& /*lanes*/) {
    emulator& machine = running_emulator(at);
    if (machine.thread().products.has_jobs_before(still_pending)) machine.give_way();
    machine.thread().products.finish_all_but(still_pending);
  });
}

}  // namespace cb::detail
