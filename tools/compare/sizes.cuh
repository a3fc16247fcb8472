// Sizes as people type them: 1e6, 2^28, 64M, 1,000,000, 4096x4096.
#pragma once

#include <charconv>
#include <cmath>
#include <stdexcept>

#include "../../benchmarks/workloads/suite.cuh"

namespace bench {

/// A mistake on the command line.
struct usage_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline std::vector<std::string> split(const std::string& text,
                                      const std::vector<std::string>& separators) {
  std::vector<std::string> parts(1);
  for (std::size_t at = 0; at < text.size();) {
    const auto found = std::ranges::find_if(
        separators, [&](const std::string& s) { return text.compare(at, s.size(), s) == 0; });
    if (found != separators.end()) parts.emplace_back();
    if (found == separators.end()) parts.back() += text[at];
    at += found != separators.end() ? found->size() : 1;
  }
  return parts;
}

/// Takes a number off the front of `text`. NaN if there is none.
inline double take_number(std::string_view& text) {
  double value = std::nan("");
  text.remove_prefix(static_cast<std::size_t>(
      std::from_chars(text.data(), text.data() + text.size(), value).ptr - text.data()));
  return value;
}

inline index_t parse_size(const std::string& typed) {
  const auto refuse = [&](const char* why) { return usage_error("'" + typed + "' " + why); };
  const auto groups = split(typed, {",", "_", "'"});
  std::string digits;
  for (const std::string& group : groups) {
    if (groups.size() > 1 &&
        (&group == groups.data() ? group.empty() || group.size() > 3 : group.size() != 3))
      throw refuse("isn't one size: separators go between thousands");
    digits += group;
  }
  std::erase(digits, ' ');

  std::string_view rest = digits;
  double value = take_number(rest);
  if (rest.starts_with('^')) {
    rest.remove_prefix(1);
    const double exponent = take_number(rest);
    value = std::isnan(exponent) ? exponent : std::pow(value, exponent);
  }
  if (rest.ends_with('B') || rest.ends_with('b'))
    throw refuse("is in bytes, but sizes count elements: try 64M");
  if (const std::size_t prefix =
          rest.empty() ? std::string::npos : std::string_view("KkMmGgTt").find(rest.front());
      prefix != std::string::npos) {
    value = std::ldexp(value, 10 * static_cast<int>(prefix / 2 + 1));
    rest.remove_prefix(rest.substr(1) == "i" ? 2 : 1);
  }
  if (!rest.empty() || std::isnan(value))
    throw refuse("isn't a size: try 1e6, 2^28, 64M or 4096x4096");
  if (value > 0x1p52) throw refuse("is too large");
  if (value < 1 || value != std::floor(value)) throw refuse("isn't a whole number above 0");
  return static_cast<index_t>(value);
}

inline shape parse_shape(const std::string& typed) {
  shape extents;
  for (const std::string& part : split(typed, {"x", "X", "*", "×"})) {
    if (part.empty()) throw usage_error("'" + typed + "' isn't a shape: try 64M or 4096x4096");
    extents.push_back(parse_size(part));
  }
  return extents;
}

/// FROM:TO, or FROM:TO:FACTOR.
inline std::vector<shape> parse_sweep(const std::string& typed) {
  const auto parts = split(typed, {":", ".."});
  if (parts.size() < 2 || parts.size() > 3)
    throw usage_error("'" + typed + "' isn't a sweep: try 1K:64M, or 1K:64M:2");
  const index_t first = parse_size(parts[0]), last = parse_size(parts[1]),
                factor = parts.size() == 3 ? parse_size(parts[2]) : 4;
  if (first > last || factor < 2) throw usage_error("the sweep '" + typed + "' doesn't rise");
  std::vector<shape> sizes{{first}};
  while (sizes.back()[0] <= last / factor) sizes.push_back({sizes.back()[0] * factor});
  return sizes;
}

}  // namespace bench
