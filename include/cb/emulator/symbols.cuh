// What a program knows about itself: the names in its ELF symbol table, which a stripped one lacks.
#pragma once

#include <cb/emulator/guarded_memory.cuh>

#include <cxxabi.h>

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

namespace cb::detail {

/// The program, or a shared library, as it lies in memory.
struct loaded_file {
  std::string path;
  std::uintptr_t base = 0;  // what its addresses have been moved by
  std::span<const ElfW(Phdr)> segments;
  std::uint64_t unloads = 0;  // of any library so far, after which addresses may be used again

  bool holds(const void* address) const {
    return std::ranges::any_of(segments, [&](const auto& segment) {
      return segment.p_type == PT_LOAD &&
             reinterpret_cast<std::uintptr_t>(address) - base - segment.p_vaddr < segment.p_memsz;
    });
  }
};

inline loaded_file file_holding(const void* address) {
  struct search {
    const void* address;
    loaded_file found;
  } wanted{address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        auto& [sought, found] = *static_cast<search*>(data);
        loaded_file file{{}, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}, info->dlpi_subs};
        if (!file.holds(sought)) return 0;
        found = file;
        found.path =
            *info->dlpi_name != 0 ? info->dlpi_name : "/proc/" + std::to_string(getpid()) + "/exe";
        return 1;
      },
      &wanted);
  return wanted.found;
}

/// Calls `f(mangled name, bytes)` for each function or each variable: `STT_FUNC` or `STT_OBJECT`.
template <class F>
void for_each_symbol(const loaded_file& file, int type, const F& f) {
  std::FILE* const opened = std::fopen(file.path.c_str(), "re");
  if (opened == nullptr) return;
  const auto size = static_cast<std::size_t>(lseek(fileno(opened), 0, SEEK_END));
  void* const mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(opened), 0);
  std::fclose(opened);
  if (mapped == MAP_FAILED) return;

  const char* const image = static_cast<const char*>(mapped);
  const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(image);
  // The file may have been built again since it was loaded.
  const bool is_same =
      size >= sizeof(header) && header.e_shoff + header.e_shnum * sizeof(ElfW(Shdr)) <= size &&
      header.e_phoff + file.segments.size_bytes() <= size &&
      std::memcmp(image + header.e_phoff, file.segments.data(), file.segments.size_bytes()) == 0;
  const std::span sections(reinterpret_cast<const ElfW(Shdr)*>(image + header.e_shoff),
                           is_same ? header.e_shnum : 0U);
  for (const auto& table : sections) {
    if (table.sh_type != SHT_SYMTAB) continue;
    const char* const names = image + sections[table.sh_link].sh_offset;
    for (const auto& symbol : std::span(reinterpret_cast<const ElfW(Sym)*>(image + table.sh_offset),
                                        table.sh_size / sizeof(ElfW(Sym))))
      if (ELF64_ST_TYPE(symbol.st_info) == type)
        f(std::string_view(names + symbol.st_name),
          // NOLINTNEXTLINE(performance-no-int-to-ptr): a symbol's address is a number
          byte_span(reinterpret_cast<unsigned char*>(file.base + symbol.st_value), symbol.st_size));
  }
  munmap(mapped, size);
}

/// "tile", from the mangled form of "void ns::kernel<float>(float*)::tile".
inline std::string short_name(const std::string& mangled) {
  char* const whole = abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr);
  if (whole == nullptr) return mangled;
  std::string name;
  int depth = 0;  // of brackets
  for (const char c : std::string_view(whole)) {
    if (std::strchr("<([{", c) != nullptr) ++depth;
    if (depth == 0) name += c;
    if (std::strchr(">)]}", c) != nullptr) --depth;
  }
  std::free(whole);
  return name.substr(name.find_last_of(": ") + 1);
}

struct function_symbol {
  std::string mangled_name;
  const void* start = nullptr;
};

/// Empty if it isn't known.
inline function_symbol function_holding(const void* address) {
  function_symbol found;
  detail::for_each_symbol(file_holding(address), STT_FUNC,
                          [&](std::string_view name, byte_span code) {
                            if (contains(code, address)) found = {std::string(name), code.data()};
                          });
  return found;
}

/// Empty if it isn't known.
inline std::string name_of_function(const void* address) {
  const std::string mangled = function_holding(address).mangled_name;
  return mangled.starts_with("_Z") ? short_name(mangled) : mangled;
}

}  // namespace cb::detail
