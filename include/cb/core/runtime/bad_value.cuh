// Some bad arguments lie in device memory, where only a kernel can see them. A kernel can't throw,
// so it writes what it found to host memory, and the host throws after it has waited.
#pragma once

#include <cb/core/runtime/error.cuh>

#include <cstdint>
#include <string>
#include <type_traits>

namespace cb::detail {

/// What is wrong with a value, given some limit.
enum class defect : std::uint8_t {
  none,
  index,
  key,
  offset,
  falling_offset,
  long_line,
  count,
  length,
  neighbour
};

struct bad_value {
  defect what = defect::none;
  bool is_unsigned = false;
  index_t value = 0, limit = 0;

  CB_HOST_DEVICE explicit operator bool() const { return what != defect::none; }

  std::string text() const {
    const std::string it =
        is_unsigned ? to_text(static_cast<std::uint64_t>(value)) : to_text(value);
    switch (what) {
      case defect::index:
        return concatenate("take has the index ", it, ", but its axis has ", limit, " elements");
      case defect::key:
        return concatenate("the key ", it, " is neither -1 nor one of the ", limit, " rows of out");
      case defect::offset:
        return concatenate("the offset ", it, " lies outside x, which has ", limit, " elements");
      case defect::falling_offset: return concatenate("the offsets fall from ", limit, " to ", it);
      case defect::length: return concatenate("the key length ", it, " is outside 0 to ", limit);
      case defect::neighbour:
        return concatenate("f asks for the neighbour at ", it, ", but that axis has the radius ",
                           limit);
      case defect::long_line:
        return concatenate("an index may reach ", it, ", but the output's type holds none over ",
                           limit);
      default:
        return concatenate("the count ", it,
                           " doesn't fit the output's type, which holds none over ", limit);
    }
  }
};

/// `value` is an integer of any type.
template <class Integer>
CB_HOST_DEVICE bad_value bad_value_if(bool is_bad, defect what, const Integer& value,
                                      index_t limit) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
  return {is_bad ? what : defect::none, std::is_unsigned_v<Integer>, static_cast<index_t>(value),
          limit};
}

/// A negative number becomes a huge one, in as few bits as will do.
template <class Integer>
CB_HOST_DEVICE auto as_unsigned(const Integer& value) {
  using bits =
      std::conditional_t<(sizeof(Integer) <= 4), std::uint32_t,
                         std::conditional_t<(sizeof(Integer) <= 8), std::uint64_t, __uint128_t>>;
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
  return static_cast<bits>(value);
}

/// Whether an integer of any type is at least 0 and below `end`. One test serves for both.
template <class Integer>
CB_HOST_DEVICE bool is_index_below(const Integer& value, index_t end) {
  if constexpr (std::is_signed_v<Integer> && sizeof(Integer) <= 4) {
    constexpr index_t first_negative = index_t{1} << 31;
    return detail::as_unsigned(value) <
           static_cast<std::uint32_t>(end < first_negative ? end : first_negative);
  } else {
    return detail::as_unsigned(value) < detail::as_unsigned(end);
  }
}

/// A `bad_value` in host memory. Many threads may write one at once. Each half is a single store,
/// so the value and its limit always come from the same thread.
struct mailbox {
  struct alignas(16) {
    index_t value;
    std::uint64_t limit : 59, is_unsigned : 1, what : 4;
  } found;
  struct alignas(16) {
    const char* call;
    std::uint64_t recipient;
  } envelope;
};

}  // namespace cb::detail
