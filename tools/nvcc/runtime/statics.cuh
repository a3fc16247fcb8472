// The program's own static memory, where `__device__`, `__constant__` and `__shared__` variables
// lie among the host's. A table has a byte for each of its bytes, to say whose it is.
#pragma once

#include "arena.cuh"

#include <cb/emulator/symbols.cuh>
#include <cb/emulator/thread_calls.cuh>

#include <memory>

namespace cb::nvcc {

enum class owner : std::uint8_t {
  nobody,  // between variables
  host,
  anyone,  // literals, tables and the like, which a GPU's compiler would copy
  managed,
  device,
  constant,
  shared
};

class statics {
 public:
  /// Each `__shared__` variable starts on such a boundary, and is smaller, so a gap follows it.
  static constexpr std::size_t shared_spacing = 64 << 10;

  struct variable {
    std::uintptr_t start;
    std::size_t bytes;
    std::string name;
    owner kind;
  };

  static bool contains(std::uintptr_t address) { return address - begin < size; }
  /// For an address that it contains.
  static owner owner_of(std::uintptr_t address) { return owners[address - begin]; }

  static void give(std::uintptr_t start, std::size_t bytes, owner kind) {
    if (contains(start)) std::fill_n(owners + (start - begin), bytes, kind);
  }

  static void add(const variable& v) {
    give(v.start, v.bytes, v.kind);
    variables()[v.start] = v;
  }

  /// The last variable that starts at or before the address. Null if there is none.
  static const variable* before(std::uintptr_t address) {
    const auto after = variables().upper_bound(address);
    return contains(address) && after != variables().begin() ? &std::prev(after)->second : nullptr;
  }

  /// The `__shared__` variable in whose gap, or just before which, the address lies.
  static const variable* shared_beside(std::uintptr_t address) {
    for (const std::uintptr_t probe : {address + shared_spacing / 8, address})
      for (const auto& [start, v] : variables())
        if (v.kind == owner::shared && probe - start < shared_spacing) return &v;
    return nullptr;
  }

  static void find_all() {
    const detail::loaded_file program = detail::file_holding(&begin);
    std::uintptr_t end = 0;
    begin = UINTPTR_MAX;
    for (const auto& segment : program.segments) {
      if (segment.p_type != PT_LOAD) continue;
      begin = std::min(begin, program.base + segment.p_vaddr);
      end = std::max(end, program.base + segment.p_vaddr + segment.p_memsz);
    }
    owners = static_cast<owner*>(reserve_zeros(end - begin + shared_spacing));
    size = end - begin;

    bool has_symbols = false;
    detail::for_each_symbol(
        program, STT_OBJECT, [&](std::string_view name, detail::byte_span bytes) {
          has_symbols = true;
          if (!bytes.empty()) add_symbol(std::string(name), number_of(bytes.data()), bytes.size());
        });
    if (!has_symbols) give(begin, size, owner::anyone);
    for (const auto& segment : program.segments)
      if ((segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0) ||
          segment.p_type == PT_GNU_RELRO)
        give(program.base + segment.p_vaddr, segment.p_memsz, owner::anyone);
    for (const void* const built_in :
         std::initializer_list<const void*>{&threadIdx, &blockIdx, &blockDim, &gridDim})
      give(number_of(built_in), sizeof(dim3), owner::anyone);
  }

 private:
  /// Unless it turns out to be registered. A function's static may be a kernel's, a template's
  /// variable is never registered, and libraries have tables for kernels.
  static bool is_hosts_variable(const std::string& name) {
    if (!name.starts_with("_Z") || name.starts_with("_ZZ4main")) return true;
    for (const char* const library : {"_ZNSt", "_ZN4cuda", "_ZN6thrust", "_ZN4__cb", "_ZN9__gnu"})
      if (name.starts_with(library)) return false;
    if (!name.starts_with("_ZL") && !name.starts_with("_ZN")) return false;
    const std::unique_ptr<char, void (*)(void*)> plain(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    return plain != nullptr && std::strchr(plain.get(), '<') == nullptr;
  }

  static void add_symbol(const std::string& name, std::uintptr_t start, std::size_t bytes) {
    if (name.find("cb_shared") != name.npos && !name.starts_with("_ZG"))
      return add({start, bytes, detail::short_name(name), owner::shared});
    const bool is_hosts = is_hosts_variable(name);
    // The host's arrays may be huge, and a kernel that is given one soon touches its start.
    give(start, is_hosts ? std::min(bytes, shared_spacing) : bytes,
         is_hosts ? owner::host : owner::anyone);
  }

  static std::map<std::uintptr_t, variable>& variables() {
    static auto& by_start = *new std::map<std::uintptr_t, variable>;
    return by_start;
  }

  static inline std::uintptr_t begin = 0;
  static inline std::size_t size = 0;
  static inline owner* owners = nullptr;
};

}  // namespace cb::nvcc
