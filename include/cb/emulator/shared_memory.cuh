// A block's shared memory. On a GPU it starts out holding whatever was there, so here every bit is
// set before each block. What is read too early is then NaN, or -1.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>
#include <cb/emulator/tagged_variables.cuh>

namespace cb::detail {

class shared_memory {
 public:
  explicit shared_memory(std::size_t most_dynamic_bytes) : room_(most_dynamic_bytes) {}

  void begin_kernel(const void* kernel, std::size_t dynamic_bytes) {
    // As near the guard as alignment allows.
    dynamic_ = room_.bytes().last(round_up(dynamic_bytes, alignment)).first(dynamic_bytes);
    room_.allow_only(dynamic_);
    variables_.find_beside(kernel);
    in_use_.clear();
    for (const auto& variable : variables_.all()) in_use_.push_back(variable.bytes);
  }

  void begin_block() const {
    poison(dynamic_);
    for (const byte_span bytes : in_use_) poison(bytes);
  }

  /// A program may have thousands of variables, so later blocks attend only to those that the first
  /// one wrote. Returns their size.
  std::size_t end_first_block() {
    std::erase_if(in_use_, is_poison);
    std::size_t total = 0;
    for (const byte_span bytes : in_use_) total += bytes.size();
    return total;
  }

  byte_span dynamic() const { return dynamic_; }
  bool is_beside_dynamic(const void* address) const { return room_.guards(address); }
  const tagged_variables& variables() const { return variables_; }

 private:
  static constexpr std::size_t alignment = 128;

  static void poison(byte_span bytes) { std::memset(bytes.data(), 0xff, bytes.size()); }
  static bool is_poison(byte_span bytes) {
    return bytes[0] == 0xff && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
  }

  guarded_memory room_;
  byte_span dynamic_;
  tagged_variables variables_{"cb_shared"};
  std::vector<byte_span> in_use_;
};

}  // namespace cb::detail
