// Finds races. Each word of memory has a shadow, with its last write and two of its reads. A new
// access races with any of those that touched the same bytes, if one of the two writes, they aren't
// both atomic, and nothing orders them.
#pragma once

#include <cb/emulator/observer.cuh>
#include <cb/emulator/tracing/ordering.cuh>

#include <memory>

namespace cb::detail {

struct past_access {
  static constexpr int last_site = 0xffff;

  ordering::time when;
  std::uint32_t site : 16, thread : 10;
  std::uint32_t bytes : 4;  // a bit for each in the word; none if there was no access
  std::uint32_t kind : 2;

  bool writes() const { return kind % 2 == 1; }
  bool is_atomic() const { return kind >= static_cast<unsigned>(access_kind::atomic_read); }
};

class shadow_memory {
 public:
  static constexpr std::uintptr_t word_bytes = 4;

  /// Records an access to a word, and calls `found(earlier)` for each that it races with.
  template <class Found>
  void record(std::uintptr_t word, const past_access& now, bool is_shared, const ordering& order,
              const Found& found) {
    shadow& s = shadow_of(word);
    // Each block has shared memory of its own, though here it has the same address.
    const auto still_counts = [&](const past_access& earlier) {
      return earlier.bytes != 0 && (!is_shared || order.is_in_this_block(earlier.when));
    };
    const auto check = [&](const past_access& earlier) {
      if ((earlier.bytes & now.bytes) != 0 && still_counts(earlier) &&
          !(earlier.is_atomic() && now.is_atomic()) &&
          !order.orders(earlier.thread, earlier.when, earlier.is_atomic(), now.thread))
        found(earlier);
    };
    check(s.write);
    if (now.writes()) {
      check(s.read);
      check(s.other_read);
      s.write = now;
      return;
    }
    // Another block's read is the likeliest to race, so it stays.
    const bool is_same_thread = s.read.thread == now.thread && order.is_in_this_block(s.read.when);
    if (!is_same_thread &&
        (!still_counts(s.other_read) || order.is_in_this_block(s.other_read.when)))
      s.other_read = s.read;
    s.read = now;
  }

 private:
  struct shadow {
    past_access write, read, other_read;
  };
  static constexpr std::uintptr_t words_in_page = 1024;

  shadow& shadow_of(std::uintptr_t word) {
    auto& page = pages_[word / words_in_page];
    if (!page) page = std::make_unique<shadow[]>(words_in_page);
    return page[word % words_in_page];
  }

  std::unordered_map<std::uintptr_t, std::unique_ptr<shadow[]>> pages_;
};

}  // namespace cb::detail
