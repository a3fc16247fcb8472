// An einsum's string, such as "bij,bjk->bik", which is read as the program compiles.
#pragma once

#include <cb/core/runtime/config.cuh>

#include <algorithm>
#include <array>
#include <string_view>

namespace cb::detail {

/// A string that can be a template's argument.
template <std::size_t N>
struct fixed_string {
  char text[N]{};

  // NOLINTNEXTLINE(google-explicit-constructor): it is written as a plain literal
  constexpr fixed_string(const char (&given)[N]) { std::copy_n(given, N, text); }
};

/// The letters of an operand's axes, or some of them.
struct letters {
  char of[max_rank]{};
  int size = 0;

  constexpr const char* begin() const { return of; }
  constexpr const char* end() const { return of + size; }
  constexpr void add(char letter) { of[size++] = letter; }

  constexpr bool has(char letter) const { return place_of(letter) < size; }
  constexpr int place_of(char letter) const {
    return static_cast<int>(std::ranges::find(begin(), end(), letter) - begin());
  }

  /// Those that are `wanted`, each once.
  template <class Wanted>
  constexpr letters where(const Wanted& wanted) const {
    letters found;
    for (const char letter : *this)
      if (wanted(letter) && !found.has(letter)) found.add(letter);
    return found;
  }
  constexpr letters shared_with(const letters& other) const {
    return where([&](char letter) { return other.has(letter); });
  }
  constexpr letters without(const letters& other) const {
    return where([&](char letter) { return !other.has(letter); });
  }
  constexpr letters distinct() const { return without({}); }

  /// These, and then those of `other` that are new.
  constexpr letters followed_by(const letters& other) const {
    letters all = distinct();
    for (const char letter : other.without(all)) all.add(letter);
    return all;
  }
};

enum class subscript_error : std::uint8_t {
  none,
  no_arrow,
  ellipsis,
  not_a_letter,
  many_inputs,
  empty_input,
  many_axes,
  repeated_in_result,
  only_in_result
};

struct subscripts {
  letters a, b, out;
  int inputs = 1;
  subscript_error error = subscript_error::none;

  constexpr explicit subscripts(std::string_view text) : error(read(text)) {}

 private:
  constexpr subscript_error read(std::string_view text) {
    using enum subscript_error;
    // Under -fsanitize=undefined, g++ can't run `text.find` as it compiles.
    std::size_t arrow = 0;
    while (arrow + 1 < text.size() && (text[arrow] != '-' || text[arrow + 1] != '>')) ++arrow;
    if (arrow + 1 >= text.size()) return no_arrow;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const char c = text[i];
      if (c == ' ' || i == arrow || i == arrow + 1) continue;
      if (c == ',' && i < arrow) {
        if (++inputs > 2) return many_inputs;
        continue;
      }
      if (c == '.') return ellipsis;
      const bool is_letter = ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z');
      if (!is_letter) return not_a_letter;
      letters& operand = i > arrow ? out : inputs == 1 ? a : b;
      if (operand.size == max_rank) return many_axes;
      operand.add(c);
    }
    if (a.size == 0 || (inputs == 2 && b.size == 0)) return empty_input;
    if (out.distinct().size < out.size) return repeated_in_result;
    return out.without(a).without(b).size > 0 ? only_in_result : none;
  }
};

/// Says what is wrong, if anything is.
template <subscript_error Error>
constexpr bool check_subscripts() {
  using enum subscript_error;
  static_assert(Error != no_arrow,
                "cb::einsum: the string must name its result, after an arrow, as in ij,jk->ik");
  static_assert(Error != ellipsis,
                "cb::einsum: the string has no ellipsis: give each axis a letter");
  static_assert(
      Error != not_a_letter,
      "cb::einsum: the string may have only letters, spaces, one arrow, and a comma before that");
  static_assert(Error != many_inputs,
                "cb::einsum: the string has over two inputs: contract them two at a time");
  static_assert(Error != empty_input, "cb::einsum: an input in the string has no letters");
  static_assert(Error != many_axes, "cb::einsum: an operand in the string has over 6 axes");
  static_assert(Error != repeated_in_result,
                "cb::einsum: a letter comes twice in the string's result");
  static_assert(Error != only_in_result,
                "cb::einsum: a letter of the string's result is in no input");
  return Error == none;
}

}  // namespace cb::detail
