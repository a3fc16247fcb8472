// A block's shared memory. On a GPU it starts out holding whatever was there, so here every bit is
// set before each block. What is read too early is then NaN, or -1.
//
// A `__shared__` variable is a `static` one with a tag in its name, by which the symbol table finds
// it.
#pragma once

#include <cb/runtime/arithmetic.cuh>
#include <cb/runtime/cpu/symbols.cuh>

#include <algorithm>
#include <vector>

namespace cb::detail {

struct tagged_variable {
  std::string mangled_name;
  byte_span bytes;
};

/// In the order of their addresses.
inline std::vector<tagged_variable> variables_tagged(std::string_view tag,
                                                     const loaded_file& file) {
  std::vector<tagged_variable> found;
  detail::for_each_symbol(file, STT_OBJECT, [&](std::string_view name, byte_span bytes) {
    const bool is_guard = name.starts_with("_ZG");  // of a variable's construction
    if (!name.starts_with("_Z") || is_guard || name.find(tag) == name.npos) return;
#ifdef CB_ADDRESS_SANITIZER
    // Clang counts the red zone in a variable's size.
    if (void* const zone = __asan_region_is_poisoned(bytes.data(), bytes.size()))
      bytes = {bytes.data(), static_cast<unsigned char*>(zone)};
#endif
    if (!bytes.empty()) found.push_back({std::string(name), bytes});
  });
  std::ranges::sort(found, {}, [](const tagged_variable& v) { return v.bytes.data(); });
  return found;
}

class shared_memory {
 public:
  explicit shared_memory(std::size_t most_dynamic_bytes) : room_(most_dynamic_bytes) {}

  void begin_kernel(const void* kernel, std::size_t dynamic_bytes) {
    // As near the guard as alignment allows.
    dynamic_ = room_.bytes().last(round_up(dynamic_bytes, alignment)).first(dynamic_bytes);
    room_.allow_only(dynamic_);
    if (loaded_file file = file_holding(kernel);
        file.path != file_.path || file.unloads != file_.unloads) {
      variables_ = variables_tagged("cb_shared", file);
      file_ = std::move(file);
    }
    in_use_.clear();
    for (const tagged_variable& variable : variables_) in_use_.push_back(variable.bytes);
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
  const std::vector<tagged_variable>& variables() const { return variables_; }

 private:
  static constexpr std::size_t alignment = 128;

  static void poison(byte_span bytes) { std::memset(bytes.data(), 0xff, bytes.size()); }
  static bool is_poison(byte_span bytes) {
    return bytes[0] == 0xff && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
  }

  guarded_memory room_;
  byte_span dynamic_;
  loaded_file file_;
  std::vector<tagged_variable> variables_;
  std::vector<byte_span> in_use_;
};

}  // namespace cb::detail
