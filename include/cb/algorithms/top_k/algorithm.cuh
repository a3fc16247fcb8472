#pragma once

#include <cb/core/operand/output.cuh>
#include <cb/core/operand/row.cuh>
#include <cb/strategy.cuh>

namespace cb {

// clang-format off
namespace tag {
struct radix_select : kind::kernel { static constexpr auto name = "radix_select"; };
struct threshold    : kind::kernel { static constexpr auto name = "threshold"; };
}  // namespace tag
// clang-format on

namespace via {
/// Finds the k-th element digit by digit.
inline constexpr strategy<tag::radix_select> radix_select;
/// Turns away what is below the best k so far.
inline constexpr strategy<tag::threshold> threshold;
}  // namespace via

}  // namespace cb

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, rows, ranking)` stores the k best of each of the `top_k_rows`, best first. There
/// is a row, and k is at least 1.
struct top_k {};

}  // namespace algorithm

namespace detail {

/// Turns an element and its index into one unsigned number, its entry, which is greater the better
/// the element is. No two entries of a row are equal, so nothing else need think of ties, NaN or
/// signs.
struct ranking {
  bool smallest_first;

  template <class T>
  using key_t = std::conditional_t<(sizeof(T) <= 4), std::uint32_t, std::uint64_t>;

  template <class T>
  CB_HOST_DEVICE key_t<T> key_of(const T& x) const {
    using key = key_t<T>;
    constexpr key middle = key{1} << (8 * sizeof(key) - 1);
    key bits = 0;
    if constexpr (std::integral<T>) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
      bits = static_cast<key>(x) + (std::is_signed_v<T> ? middle : 0);
    } else {
      // Floats of one sign are in the order of their bits.
      const auto value = detail::convert<single_t<T>>(x);
      memcpy(&bits, &value, sizeof(key));
      bits = detail::is_nan(value) ? ~key{0} : bits >= middle ? 0 - bits : middle + bits;
    }
    return bits ^ (smallest_first ? ~key{0} : 0);
  }

  /// A key of 16 bits, for an integer or a float of no more.
  template <class T>
  CB_HOST_DEVICE std::uint32_t short_key_of(const T& x) const {
    constexpr std::uint32_t middle = 0x8000;
    std::uint32_t key = 0;
    if constexpr (std::integral<T>) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
      key = static_cast<std::uint32_t>(x) + (std::is_signed_v<T> ? middle : 0);
    } else {
      std::uint16_t bits = 0;
      memcpy(&bits, &x, sizeof(bits));
      key = detail::is_nan(x) ? UINT16_MAX : bits >= middle ? 2 * middle - bits : middle + bits;
    }
    return key ^ (smallest_first ? UINT16_MAX : 0);
  }

  /// The key is the upper half. The index is the lower, inverted so that the first wins a tie.
  template <class Entry, class Key>
  CB_HOST_DEVICE static Entry entry_of(Key key, index_t index) {
    return Entry{key} << (4 * sizeof(Entry)) | ~static_cast<half_of<Entry>>(index);
  }

  template <class Entry>
  CB_HOST_DEVICE static index_t index_in(Entry entry) {
    const auto index = static_cast<half_of<Entry>>(~entry);
    return static_cast<index_t>(index);
  }

  /// The element at index i, whose entry this is. Most keys can be undone, which spares a read.
  template <class Entry, class Row>
  CB_HOST_DEVICE value_t<Row> value_in(Entry entry, const Row& row, index_t i) const {
    using T = value_t<Row>;
    using key = key_t<T>;
    constexpr key middle = key{1} << (8 * sizeof(key) - 1);
    key bits = static_cast<key>(entry >> (4 * sizeof(Entry))) ^ (smallest_first ? ~key{0} : 0);
    if constexpr (std::integral<T>) {
      return static_cast<T>(bits - (std::is_signed_v<T> ? middle : 0));
    } else {
      if (bits == middle || bits == ~key{0}) return row[i];  // a zero's sign, or a NaN's payload
      bits = bits > middle ? bits - middle : 0 - bits;
      single_t<T> value;
      memcpy(&value, &bits, sizeof(key));
      return detail::convert<T>(value);
    }
  }

  template <class Entry, class Row>
  CB_HOST_DEVICE Entry entry_at(const Row& row, index_t index) const {
    return entry_of<Entry>(key_of(row[index]), index);
  }

 private:
  template <class Entry>
  using half_of = std::conditional_t<sizeof(Entry) == 8, std::uint32_t, std::uint64_t>;
};

using wide_entry = __uint128_t;

/// For rows of up to 2^32 elements.
template <class T>
using entry_t = std::conditional_t<(sizeof(T) <= 4), std::uint64_t, wide_entry>;

/// The rows of x, and where their winners go.
template <class X, class Out>
struct top_k_rows {
  static constexpr int last = X::rank - 1;
  X x;
  Out out;
  unravel<X::rank> row_at{x.shape().with(last, 1)};

  CB_HOST_DEVICE index_t count() const { return x.shape().with(last, 1).product(); }
  CB_HOST_DEVICE index_t length() const { return x.extent(last); }
  CB_HOST_DEVICE index_t k() const { return out.extent(last); }
  CB_HOST_DEVICE row_of<X> operator[](index_t r) const { return {x, row_at(r)}; }

  /// A key has lost the sign of a zero and the payload of a NaN, so the element is read again.
  CB_HOST_DEVICE void store(const row_of<X>& row, index_t place, index_t index) const {
    store(row, place, {row[index], index});
  }
  CB_HOST_DEVICE void store(const row_of<X>& row, index_t place,
                            const indexed<value_t<X>>& winner) const {
    out.store(row.at.with(last, place), value_t<Out>(winner));
  }
};

}  // namespace detail
}  // namespace cb
