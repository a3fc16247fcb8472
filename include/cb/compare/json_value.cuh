// Enough of a JSON parser to read reports back, however an editor or a shell has saved them since.
#pragma once

#include <cb/core/runtime/error.cuh>

#include <algorithm>
#include <charconv>
#include <istream>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace cb::detail {

/// A list or an object stays as text until it is asked for. A tree of values would take fifty times
/// the file's size.
struct json_value {
  struct array {
    std::string_view text;
  };
  struct object {
    std::string_view text;
  };
  std::variant<std::nullptr_t, bool, double, std::string, array, object> content;
};

inline constexpr std::size_t most_json_bytes = std::size_t{64} << 20;
inline constexpr int deepest_json = 64;

inline void append_utf8(std::string& text, unsigned code) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr unsigned lead[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(lead[more] | code >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

inline bool is_high_surrogate(unsigned unit) { return unit >= 0xd800 && unit < 0xdc00; }
inline unsigned join_surrogates(unsigned high, unsigned low) {
  return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

/// Drops a byte-order mark, and converts UTF-16, which is what Windows PowerShell's `>` writes.
inline std::string as_utf8(std::string bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) return bytes.substr(3);
  const bool marked = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  if (bytes.size() < 2 || (!marked && bytes[0] != 0 && bytes[1] != 0)) return bytes;
  const std::size_t high = bytes[0] == '\xfe' || bytes[0] == 0 ? 0 : 1;
  const auto unit = [&](std::size_t at) {
    return 256U * static_cast<unsigned char>(bytes[at + high]) +
           static_cast<unsigned char>(bytes[at + 1 - high]);
  };
  std::string text;
  for (std::size_t at = marked ? 2 : 0; at + 1 < bytes.size(); at += 2) {
    const bool pair = is_high_surrogate(unit(at)) && at + 3 < bytes.size();
    append_utf8(text, pair ? join_surrogates(unit(at), unit(at + 2)) : unit(at));
    if (pair) at += 2;
  }
  return text;
}

/// All that is left in the stream, as UTF-8.
inline std::string read_text(const char* call, std::istream& in) {
  require(in.rdbuf() != nullptr, call, "the stream can't be read");
  std::string bytes;
  try {
    char chunk[1 << 14];
    while (const std::streamsize count = in.rdbuf()->sgetn(chunk, sizeof(chunk))) {
      require(bytes.size() + static_cast<std::size_t>(count) <= most_json_bytes, call,
              "the file is over the limit of 64 MiB");
      bytes.append(chunk, static_cast<std::size_t>(count));
    }
  } catch (const std::ios_base::failure& failure) {
    throw argument_error(message(call, "the file can't be read: ", failure.code().message()));
  }
  return as_utf8(std::move(bytes));
}

class json_parser {
 public:
  /// Checks all of the text, which must outlive the result.
  static json_value parse(const char* call, std::string_view text) {
    json_parser parser(call, text);
    json_value whole = parser.value(0);
    parser.skip_space();
    parser.expect(parser.at_ == parser.text_.size(), "the end of the file");
    return whole;
  }

  /// Calls `f(value)` for each item.
  template <class F>
  static void for_each(const char* call, json_value::array list, F f) {
    json_parser(call, list.text.substr(1)).items(0, f);
  }

  /// Calls `f(name, value)` for each member.
  template <class F>
  static void for_each(const char* call, json_value::object fields, F f) {
    json_parser(call, fields.text.substr(1)).members(0, f);
  }

 private:
  json_parser(const char* call, std::string_view text) : call_(call), text_(text) {}

  void expect(bool found, const char* what) const {
    if (found) return;
    const auto line =
        1 + std::count(text_.begin(), text_.begin() + static_cast<std::ptrdiff_t>(at_), '\n');
    throw argument_error(message(call_, "line ", line, " isn't JSON: expected ", what));
  }

  void skip_space() {
    const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
    while (at_ < text_.size() && is_space(text_[at_])) ++at_;
  }

  bool take(std::string_view token) {
    skip_space();
    if (at_ == text_.size() || text_[at_] != token[0] || !text_.substr(at_).starts_with(token))
      return false;
    at_ += token.size();
    return true;
  }

  template <class Item>
  void list_until(const char* close, Item item) {
    if (take(close)) return;
    do item();
    while (take(","));
    expect(take(close), "a comma or a closing bracket");
  }

  template <class F>
  void items(int depth, F f) {
    list_until("]", [&] { f(value(depth + 1)); });
  }

  template <class F>
  void members(int depth, F f) {
    list_until("}", [&] {
      expect(take("\""), "a name in double quotes");
      std::string name = rest_of_string();
      expect(take(":"), "a colon");
      f(std::move(name), value(depth + 1));
    });
  }

  json_value value(int depth) {
    expect(depth < deepest_json, "fewer than 64 levels of nesting");
    if (take("null")) return {nullptr};
    if (take("true")) return {true};
    if (take("false")) return {false};
    if (take("\"")) return {rest_of_string()};
    const std::size_t start = at_;
    if (take("[")) {
      items(depth, [](const json_value& /*item*/) {});
      return {json_value::array{text_.substr(start, at_ - start)}};
    }
    if (take("{")) {
      members(depth, [](const std::string& /*name*/, const json_value& /*value*/) {});
      return {json_value::object{text_.substr(start, at_ - start)}};
    }
    double number = 0;
    const auto [end, status] =
        std::from_chars(text_.data() + at_, text_.data() + text_.size(), number);
    expect(status == std::errc{}, "a value");
    at_ = static_cast<std::size_t>(end - text_.data());
    return {number};
  }

  char next_in_string() {
    expect(at_ < text_.size(), "a closing quote");
    return text_[at_++];
  }

  unsigned hex_unit() {
    const char digits[] = {next_in_string(), next_in_string(), next_in_string(), next_in_string()};
    unsigned unit = 0;
    expect(std::from_chars(digits, digits + 4, unit, 16).ptr == digits + 4,
           "four hexadecimal digits");
    return unit;
  }

  std::string rest_of_string() {
    constexpr std::string_view escapes = "\"\\/bfnrt", meanings = "\"\\/\b\f\n\r\t";
    std::string text;
    for (char c = next_in_string(); c != '"'; c = next_in_string()) {
      if (c != '\\') {
        text += c;
      } else if (const char escape = next_in_string(); escape == 'u') {
        const unsigned unit = hex_unit();
        append_utf8(text, is_high_surrogate(unit) && take("\\u") ? join_surrogates(unit, hex_unit())
                                                                 : unit);
      } else {
        expect(escapes.find(escape) != std::string_view::npos, "a known escape");
        text += meanings[escapes.find(escape)];
      }
    }
    return text;
  }

  const char* call_;
  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace cb::detail
