// A block's shared memory. On a GPU it starts out holding whatever was there, so here every bit is
// set before each block. What is read too early is then NaN, or -1.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>
#include <cb/core/runtime/error.cuh>
#include <cb/emulator/tagged_variables.cuh>

#include <optional>

namespace cb::detail {

class shared_memory {
 public:
  explicit shared_memory(std::size_t most_dynamic_bytes) : room_(most_dynamic_bytes) {}

  void begin_kernel(const void* kernel, std::size_t dynamic_bytes, unsigned char* fixed_place) {
    // As near the guard as alignment allows.
    dynamic_ = room_.bytes().last(round_up(dynamic_bytes, alignment)).first(dynamic_bytes);
    room_.allow_only(dynamic_);
    if (fixed_place != nullptr) dynamic_ = {fixed_place, dynamic_bytes};
    variables_.find_beside(kernel);
    in_use_.clear();
    addressed_.assign(1, {alignment, dynamic_});
    for (const auto& variable : variables_.all()) in_use_.push_back(variable.bytes);
  }

  bool finds_variables_of(const void* kernel) {
    variables_.find_beside(kernel);
    return !variables_.is_stripped();
  }

  void begin_block() const {
    poison(dynamic_);
    for (const byte_span bytes : in_use_) poison(bytes);
  }

  /// The size of the variables that have been written.
  std::size_t static_bytes() const {
    std::size_t total = 0;
    for (const byte_span bytes : in_use_) total += is_poison(bytes) ? 0 : bytes.size();
    return total;
  }

  /// A program may have thousands of variables, so later blocks attend only to those that the first
  /// one wrote.
  void forget_unwritten() { std::erase_if(in_use_, is_poison); }

  /// Copies all of it out, so that another block of a cluster can run.
  void park(std::vector<unsigned char>& parked) const {
    for_each_part([&](byte_span part, std::size_t offset) {
      parked.resize(greater(parked.size(), offset + part.size()));
      std::ranges::copy(part, parked.data() + offset);
    });
  }
  void unpark(const std::vector<unsigned char>& parked) const {
    for_each_part([&](byte_span part, std::size_t offset) {
      std::copy_n(parked.data() + offset, part.size(), part.data());
    });
  }

  /// Null unless `own` is in shared memory.
  void* within_parked(std::vector<unsigned char>& parked, const void* own) const {
    void* found = nullptr;
    for_each_part([&](byte_span part, std::size_t offset) {
      if (contains(part, own))
        found = parked.data() + offset + (static_cast<const unsigned char*>(own) - part.data());
    });
    return found;
  }

  /// PTX names shared memory by small numbers. A variable gets its own when it is first asked for.
  std::optional<unsigned> address_of(const void* pointer) {
    auto found = std::ranges::find_if(
        addressed_, [&](const addressed& part) { return contains(part.bytes, pointer); });
    if (found == addressed_.end()) {
      const auto* const variable = variables_.at(pointer);
      if (variable == nullptr) return std::nullopt;
      const std::size_t free = addressed_.back().first + addressed_.back().bytes.size();
      found =
          addressed_.insert(found, {aligned_like(variable->bytes, free, 1024), variable->bytes});
    }
    return found->first + (static_cast<const unsigned char*>(pointer) - found->bytes.data());
  }

  /// Null unless they all lie in one variable, or in dynamic shared memory.
  unsigned char* bytes_at(unsigned address, std::size_t count) const {
    for (const addressed& part : addressed_)
      if (address >= part.first && address + count <= part.first + part.bytes.size())
        return part.bytes.data() + (address - part.first);
    return nullptr;
  }

  std::string name_of(unsigned address) const {
    const unsigned char* const byte = bytes_at(address, 1);
    const auto* const variable = variables_.at(byte);
    return variable != nullptr
               ? concatenate("byte ", byte - variable->bytes.data(), " of __shared__ ",
                             short_name(variable->mangled_name))
               : concatenate("byte ", byte - dynamic_.data(), " of dynamic shared memory");
  }

  byte_span dynamic() const { return dynamic_; }
  bool is_beside_dynamic(const void* address) const { return room_.guards(address); }
  const tagged_variables& variables() const { return variables_; }

 private:
  static constexpr std::size_t alignment = 128;

  struct addressed {
    std::size_t first;
    byte_span bytes;
  };

  /// The first number from `least` on that is aligned as the bytes are.
  static std::size_t aligned_like(byte_span bytes, std::size_t least, std::size_t modulus) {
    return least + (reinterpret_cast<std::uintptr_t>(bytes.data()) - least) % modulus;
  }

  /// Calls `f(bytes, where they are parked)`.
  template <class F>
  void for_each_part(const F& f) const {
    f(dynamic_, 0);
    std::size_t end = dynamic_.size();
    for (const byte_span bytes : in_use_) {
      const std::size_t offset = aligned_like(bytes, end, alignof(std::max_align_t));
      f(bytes, offset);
      end = offset + bytes.size();
    }
  }

  static void poison(byte_span bytes) { std::memset(bytes.data(), 0xff, bytes.size()); }
  static bool is_poison(byte_span bytes) {
    return bytes[0] == 0xff && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
  }

  guarded_memory room_;
  byte_span dynamic_;
  tagged_variables variables_{"cb_shared"};
  std::vector<byte_span> in_use_;
  std::vector<addressed> addressed_;
};

}  // namespace cb::detail
