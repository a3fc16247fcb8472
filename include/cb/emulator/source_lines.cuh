// From addresses in the code to lines of the source, by binutils' `addr2line`.
#pragma once

#include <cb/emulator/symbols.cuh>

#include <algorithm>
#include <cstdio>
#include <initializer_list>
#include <map>
#include <mutex>
#include <vector>

namespace cb::detail {

/// "file:line" for each address that is in `file`, and for each call that was inlined there.
inline std::vector<std::string> source_lines(const loaded_file& file,
                                             std::span<const void* const> addresses) {
  std::string command = "addr2line 2>/dev/null </dev/null -i -e '";
  for (const char c : file.path) command += c == '\'' ? "'\\''" : std::string(1, c);
  command += '\'';
  char text[4096];
  for (const void* address : addresses) {
    std::snprintf(text, sizeof(text), " %zx",
                  reinterpret_cast<std::uintptr_t>(address) - file.base);
    if (file.holds(address)) command += text;
  }

  std::vector<std::string> lines;
  // NOLINTNEXTLINE(bugprone-command-processor): the one word that varies is quoted
  std::FILE* const output = popen(command.c_str(), "r");
  if (output == nullptr) return lines;
  while (std::fgets(text, sizeof(text), output) != nullptr) {
    const std::string_view line(text);
    if (line.find('?') == line.npos)
      lines.emplace_back(line.substr(0, std::min(line.find(" (discriminator"), line.find('\n'))));
  }
  pclose(output);
  return lines;
}

/// The same, and each answer is kept: `addr2line` takes a while, and launches repeat.
inline std::vector<std::string> known_source_lines(const loaded_file& file,
                                                   std::span<const void* const> addresses) {
  using question = std::pair<std::uint64_t, std::vector<const void*>>;
  static auto& answers = *new std::map<question, std::vector<std::string>>;
  static std::mutex guard;
  const std::scoped_lock lock(guard);
  const auto [entry, is_new] =
      answers.try_emplace({file.unloads, {addresses.begin(), addresses.end()}});
  if (is_new) entry->second = source_lines(file, addresses);
  return entry->second;
}

/// The line to blame in a chain of calls, which starts with the innermost. It is the user's, if any
/// is: `x(i)` says more than the line in cb that it calls.
inline std::string line_to_blame(const void* kernel, std::span<const void* const> calls) {
  const auto lines = known_source_lines(file_holding(kernel), calls);
  for (const char* const passed_over : {"include/cb/", "include/cb/core/operand/"}) {
    const auto found = std::ranges::find_if(lines, [&](const std::string& line) {
      return std::ranges::none_of(
          std::initializer_list<const char*>{
              passed_over, "include/cb/core/runtime/", "include/cb/emulator/", "/nvcc/include/",
              "/usr/include/", "/c++/", "/cuda/std/", "/cuda/__", "/thrust/", "/cub/"},
          [&](const char* folder) { return line.find(folder) != line.npos; });
    });
    if (found != lines.end()) return *found;
  }
  return "a line that -g would show";
}

}  // namespace cb::detail
