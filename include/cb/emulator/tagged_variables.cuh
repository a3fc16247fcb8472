// A `__shared__` variable is a `static` one here, with a tag in its mangled name, by which the
// symbol table finds it.
#pragma once

#include <cb/emulator/symbols.cuh>

#include <algorithm>
#include <vector>

namespace cb::detail {

class tagged_variables {
 public:
  struct variable {
    std::string mangled_name;
    byte_span bytes;
  };

  explicit tagged_variables(std::string_view tag) : tag_(tag) {}

  /// Finds those of the program or library that holds this kernel.
  void find_beside(const void* kernel) {
    loaded_file file = file_holding(kernel);
    if (file.path == file_.path && file.unloads == file_.unloads) return;
    file_ = std::move(file);
    found_.clear();
    is_stripped_ = true;
    detail::for_each_symbol(file_, STT_OBJECT, [&](std::string_view name, byte_span bytes) {
      is_stripped_ = false;
      const bool is_guard = name.starts_with("_ZG");  // of a variable's construction
      if (!name.starts_with("_Z") || is_guard || name.find(tag_) == name.npos) return;
#ifdef CB_ADDRESS_SANITIZER
      // Clang counts the red zone in a variable's size.
      if (void* const zone = __asan_region_is_poisoned(bytes.data(), bytes.size()))
        bytes = {bytes.data(), static_cast<unsigned char*>(zone)};
#endif
      if (!bytes.empty()) found_.push_back({std::string(name), bytes});
    });
    std::ranges::sort(found_, {}, [](const variable& v) { return v.bytes.data(); });
  }

  bool is_stripped() const { return is_stripped_; }
  const std::vector<variable>& all() const { return found_; }

  /// Null if there is none.
  const variable* at(const void* address) const {
    if (found_.empty() || address > &found_.back().bytes.back()) return nullptr;
    const auto next = std::ranges::partition_point(
        found_, [&](const variable& v) { return &v.bytes.back() < address; });
    return contains(next->bytes, address) ? &*next : nullptr;
  }

 private:
  std::string_view tag_;
  loaded_file file_;
  bool is_stripped_ = true;
  std::vector<variable> found_;  // in the order of their addresses
};

}  // namespace cb::detail
