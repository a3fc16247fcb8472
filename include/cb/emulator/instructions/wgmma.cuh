// `wgmma`, one warp's 16 rows at a time. Its accumulators have every bit set until the warp waits
// for it. A GPU may read the operands at any time until then, so an element that changes meanwhile
// counts as NaN.
#pragma once

#include <cb/emulator/instructions/warp_matrix.cuh>

#include <limits>

namespace cb::detail {

/// Some rows of a, or columns of b, with 128 bytes of k in each.
class wgmma_operand {
 public:
  /// How to find and to read its elements.
  struct form {
    std::uint64_t descriptor;
    bool is_mn_major;
    int element_bytes;
    double (*value_of)(const void* element);
  };

  wgmma_operand(const form& how, int first, int count, const call_site& at)
      : how_(how), first_(first), count_(count), at_(at) {
    require_in_kernel(how.descriptor >> 62 == 1, "wgmma is emulated only for the 128-byte swizzle",
                      at);
    at_start_ = read();
  }

  int depth() const { return row_bytes / how_.element_bytes; }

  /// Row by row, with k along each.
  std::vector<double> values() const {
    const std::vector<unsigned char> now = read();
    std::vector<double> all;
    for (std::size_t byte = 0; byte < now.size(); byte += how_.element_bytes)
      all.push_back(std::memcmp(&now[byte], &at_start_[byte], how_.element_bytes) == 0
                        ? how_.value_of(&now[byte])
                        : std::numeric_limits<double>::quiet_NaN());
    return all;
  }

 private:
  static constexpr int row_bytes = 128;

  /// Shared memory's rows come in groups of 8. They run along k, unless the operand is MN-major.
  unsigned address_of(int i, int k) const {
    const auto field = [&](int bit) { return unsigned(how_.descriptor >> bit & 0x3fff) << 4; };
    const unsigned start = field(0), to_next_tile = field(16), to_next_group = field(32);
    const int row = how_.is_mn_major ? k : i, along = how_.is_mn_major ? i : k;
    return swizzle_128(start + along / depth() * to_next_tile + row / 8 * to_next_group +
                       row % 8 * row_bytes + along % depth() * how_.element_bytes);
  }

  std::vector<unsigned char> read() const {
    const int size = how_.element_bytes, together = how_.is_mn_major ? size : 16;
    std::vector<unsigned char> bytes(std::size_t{row_bytes} * count_);
    for (std::size_t b = 0; b < bytes.size(); b += together) {
      const unsigned address = address_of(first_ + int(b / row_bytes), int(b % row_bytes) / size);
      std::memcpy(&bytes[b], shared_bytes_at(address, together, together, at_), together);
    }
    return bytes;
  }

  form how_;
  int first_, count_;
  call_site at_;
  std::vector<unsigned char> at_start_;
};

/// One warp's part of an instruction.
template <class Accumulator>
struct wgmma_job {
  wgmma_operand a, b;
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
    for_each_accumulator([&](Accumulator& mine, int place) {
      sums.values[place] = adds ? mine : 0;
      std::memset(&mine, 0xff, sizeof(mine));
    });
  }

  void operator()() const {
    busy_accumulators& sums = running_emulator().block().accumulators[lanes[0]];
    const std::vector<double> of_a = a.values(), of_b = b.values();
    const std::ptrdiff_t depth = a.depth();
    --sums.users;
    for_each_accumulator([&](Accumulator& mine, int place) {
      const double *const row = &of_a[place / columns * depth], *const column =
                                                                    &of_b[place % columns * depth];
      double& sum = sums.values[place];
      if (!adds) sum = 0;
      for (std::ptrdiff_t k = 0; k < depth; ++k) sum += row[k] * column[k];
      if (std::floating_point<Accumulator>) sum = detail::as_accumulator<Accumulator>(sum);
      if (sums.users == 0) mine = detail::as_accumulator<Accumulator>(sum);
    });
  }

  /// Calls `f(accumulator, row-major place)`.
  template <class F>
  void for_each_accumulator(const F& f) const {
    for (int lane = 0; lane < warp_size; ++lane) {
      for (int e = 0; e < columns / 2; ++e) {
        const auto [i, j] = place_of_accumulator(lane, e);
        f(lanes[lane][e], i * columns + j);
      }
    }
  }
};

/// A warp's first lane keeps its jobs.
template <class Accumulator>
void emulate_wgmma(Accumulator* d, const wgmma_operand::form& a, const wgmma_operand::form& b,
                   int columns, bool adds, const call_site& at) {
  detail::by_whole_warp("wgmma.mma_async", *d, at, [&](const auto& lanes) {
    emulator& machine = running_emulator(at);
    const wgmma_job<Accumulator> job{
        {a, machine.warp() % 4 * 16, 16, at}, {b, 0, columns, at}, columns, adds, lanes};
    job.start(at);
    machine.thread().products.start(job);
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
