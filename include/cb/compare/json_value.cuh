// Enough of a JSON parser to read reports back, however an editor or a shell has saved them since.
#pragma once

#include <cb/runtime/error.cuh>

#include <algorithm>
#include <charconv>
#include <string>
#include <variant>
#include <vector>

namespace cb::detail {

struct json_value {
  using array = std::vector<json_value>;
  struct object {
    std::vector<std::string> keys;
    array values;
  };
  std::variant<std::nullptr_t, bool, double, std::string, array, object> content;
};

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
inline std::string as_utf8(const std::string& bytes) {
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

class json_parser {
 public:
  static json_value parse(const char* call, const std::string& bytes) {
    json_parser parser(call, as_utf8(bytes));
    json_value whole = parser.value(0);
    parser.skip_space();
    parser.expect(parser.at_ == parser.text_.size(), "the end of the file");
    return whole;
  }

 private:
  json_parser(const char* call, std::string text) : call_(call), text_(std::move(text)) {}

  void expect(bool found, const char* what) const {
    if (found) return;
    const auto line =
        1 + std::count(text_.begin(), text_.begin() + static_cast<std::ptrdiff_t>(at_), '\n');
    throw argument_error(message(call_, "line ", line, " isn't JSON: expected ", what));
  }

  void skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(std::string_view token) {
    skip_space();
    if (!std::string_view(text_).substr(at_).starts_with(token)) return false;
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

  json_value value(int depth) {
    expect(depth < 64, "less nesting");
    if (take("null")) return {nullptr};
    if (take("true")) return {true};
    if (take("false")) return {false};
    if (take("\"")) return {rest_of_string()};
    if (take("[")) {
      json_value::array items;
      list_until("]", [&] { items.push_back(value(depth + 1)); });
      return {std::move(items)};
    }
    if (take("{")) {
      json_value::object members;
      list_until("}", [&] {
        expect(take("\""), "a name in double quotes");
        members.keys.push_back(rest_of_string());
        expect(take(":"), "a colon");
        members.values.push_back(value(depth + 1));
      });
      return {std::move(members)};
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
  std::string text_;
  std::size_t at_ = 0;
};

}  // namespace cb::detail
