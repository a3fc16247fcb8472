#pragma once

#include <cb/algorithms/common/sorting/order.cuh>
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

  /// T, made as wide as a key.
  template <class T, class Key>
  using widened =
      std::conditional_t<std::integral<T>,
                         std::conditional_t<std::is_signed_v<T>, std::make_signed_t<Key>, Key>,
                         single_t<T>>;

  template <class T>
  CB_HOST_DEVICE key_t<T> key_of(const T& x) const {
    return detail::order_key(detail::convert<widened<T, key_t<T>>>(x)) ^
           (smallest_first ? ~key_t<T>{0} : 0);
  }

  /// A key of 16 bits, for an integer or a float of no more.
  template <class T>
  CB_HOST_DEVICE std::uint32_t short_key_of(const T& x) const {
    using wide = std::conditional_t<std::integral<T>, widened<T, std::uint16_t>, T>;
    return std::uint32_t{detail::order_key(detail::convert<wide>(x))} ^
           (smallest_first ? UINT16_MAX : 0);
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
    const key bits =
        static_cast<key>(entry >> (4 * sizeof(Entry))) ^ (smallest_first ? ~key{0} : 0);
    // A key has lost a zero's sign, and a NaN's payload.
    if (!std::integral<T> && (bits == top_bit<key> || bits == ~key{0})) return row[i];
    return detail::convert<T>(detail::from_order_key<widened<T, key>>(bits));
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
