// Emulated threads, and the rules by which they meet: lanes at a shuffle or its kin, and a whole
// block at a barrier.
#pragma once

#include <cb/emulator/async_groups.cuh>
#include <cb/emulator/fiber.cuh>

#include <cb/core/runtime/types.cuh>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

namespace cb::detail {

inline std::string text_of_index(uint3 at) {
  return concatenate("(", at.x, ", ", at.y, ", ", at.z, ")");
}

inline uint3 index_in(dim3 size, index_t flat) {
  return {unsigned(flat % size.x), unsigned(flat / size.x % size.y),
          unsigned(flat / size.x / size.y)};
}

inline std::string to_text(const call_site& at) {
  return concatenate(at.place.file_name(), ":", at.place.line());
}

inline bool operator==(const call_site& a, const call_site& b) {
  return a.place.line() == b.place.line() && a.place.column() == b.place.column() &&
         std::strcmp(a.place.file_name(), b.place.file_name()) == 0;
}

/// What a thread brings to a meeting.
struct arrival {
  std::string_view operation;
  call_site at;
  unsigned mask = 0;  // of the lanes that it waits for; none for `__activemask`
  std::uint64_t value = 0;
};

struct emulated_thread {
  enum state : std::uint8_t {
    ready,
    in_warp,
    at_barrier,
    polling,     // it looks again whenever others have run
    giving_way,  // it goes on once nobody else can
    ended
  };

  state status = ready;
  uint3 index;
  std::unique_ptr<fiber> stack;
  arrival brought;
  meeting learnt;
  const std::function<std::string()>* polls_for = nullptr;  // in words

  async_groups copies, bulk_stores, products;  // of `cp.async`, TMA and `wgmma`
  int cluster_arrivals = 0;

  void begin() {
    status = ready;
    copies.clear();
    products.clear();
    cluster_arrivals = 0;
  }

  /// Whether it may yet come to a meeting, though it doesn't run now.
  bool is_delayed() const { return status == polling || status == giving_way; }

  std::string whereabouts() const {
    if (status == ended) return "has returned";
    return concatenate("waits in ", brought.operation, " at ", brought.at);
  }
};

inline bool has_lane(unsigned lanes, std::integral auto lane) { return (lanes >> lane & 1U) != 0; }

/// The meeting that `leader` waits for, and the lanes that keep it waiting. As on a GPU, lanes may
/// come from different lines, but must bring the same operation and the same mask.
inline std::pair<meeting, unsigned> roll_call(std::span<const emulated_thread> warp,
                                              const arrival& leader) {
  meeting met;
  unsigned absent = 0;
  for (std::size_t lane = 0; lane < warp.size(); ++lane) {
    const emulated_thread& t = warp[lane];
    const unsigned bit = 1U << lane;
    if (t.status == t.in_warp && t.brought.mask == leader.mask &&
        t.brought.operation == leader.operation &&
        (leader.mask == 0 ? t.brought.at == leader.at : has_lane(leader.mask, lane))) {
      met.present |= bit;
      if (t.brought.value != 0) met.votes |= bit;
    } else {
      (t.status == t.ended ? met.returned : absent) |= bit & leader.mask;
    }
  }
  return {met, absent};
}

/// The meeting to hold next, in a warp where no lane can run. It has no lanes if there is none.
inline meeting next_meeting(std::span<const emulated_thread> warp) {
  // `__activemask` waits for nobody, so it goes last and by the earliest line, to gather the most.
  const arrival* unmasked = nullptr;
  for (const emulated_thread& t : warp) {
    if (t.status != t.in_warp) continue;
    if (t.brought.mask != 0) {
      if (const auto [met, absent] = roll_call(warp, t.brought); absent == 0) return met;
    } else if (unmasked == nullptr || t.brought.at.place.line() < unmasked->at.place.line()) {
      unmasked = &t.brought;
    }
  }
  return unmasked != nullptr ? roll_call(warp, *unmasked).first : meeting{};
}

/// For a warp with no meeting to hold: what is wrong with it, if anything.
inline std::string divergence_in_warp(std::span<const emulated_thread> warp) {
  const auto stuck = std::ranges::find(warp, emulated_thread::in_warp, &emulated_thread::status);
  if (stuck == warp.end() || std::ranges::any_of(warp, &emulated_thread::is_delayed)) return {};
  const int lane = std::countr_zero(roll_call(warp, stuck->brought).second);
  const emulated_thread& other = warp[static_cast<std::size_t>(lane)];
  return concatenate(
      "divergent warp: lane ", stuck - warp.begin(), " ", stuck->whereabouts(), " for lane ", lane,
      ", which ", other.whereabouts(),
      other.brought.operation == stuck->brought.operation ? " with another mask" : "");
}

/// For a block in which `first` waits at a barrier: what is wrong with it, if anything.
inline std::string divergence_in_block(std::span<const emulated_thread> block,
                                       const emulated_thread& first, bool may_return) {
  const auto other = std::ranges::find_if(block, [&](const emulated_thread& t) {
    if (t.status == t.ended) return !may_return;
    return t.status != t.at_barrier || t.brought.at != first.brought.at;
  });
  if (other == block.end()) return {};
  return concatenate("divergent barrier: thread ", other - block.begin(), " ", other->whereabouts(),
                     ", but thread ", &first - block.data(), " ", first.whereabouts());
}

}  // namespace cb::detail
