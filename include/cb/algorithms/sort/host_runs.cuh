// One host thread's stable sort of an array. `std::stable_sort` would allocate for each call, and
// may leave the array if its order isn't a real one.
#pragma once

#include <cb/algorithms/common/sorting/host_merge.cuh>
#include <cb/cpu/vector.cuh>

#include <algorithm>
#include <memory>
#include <numeric>

namespace cb::detail {

template <class T, class Index>
struct host_entry {
  T value;
  [[no_unique_address]] Index index;
};

template <class Order>
struct by_value {
  const Order& order;

  template <class T, class Index>
  bool operator()(const host_entry<T, Index>& a, const host_entry<T, Index>& b) const {
    return order(a.value, b.value);
  }
};

template <class Entry>
auto entries_from(const Entry* first) {
  return [first](index_t i) -> const Entry& { return first[i]; };
}

template <class Entry>
auto entries_into(Entry* first) {
  return [first](index_t i, const Entry& entry) { detail::construct(first + i, entry); };
}

template <class Entry, class Order>
void insertion_sort(Entry* entries, index_t count, const Order& order) {
  for (index_t next = 1; next < count; ++next) {
    const Entry entry = entries[next];
    index_t place = next;
    for (; place > 0 && order(entry, entries[place - 1]); --place)
      detail::construct(entries + place, entries[place - 1]);
    detail::construct(entries + place, entry);
  }
}

/// One pass of a merge sort, on all threads.
template <class Entry, class Order>
void merge_runs_on_host(const Entry* from, Entry* to, index_t count, index_t run, index_t share,
                        const Order& order) {
  for (index_t first = 0; first < count; first += 2 * run) {
    const index_t middle = lesser(first + run, count), last = lesser(middle + run, count);
    detail::merge_on_host(detail::entries_from(from + first), middle - first,
                          detail::entries_from(from + middle), last - middle,
                          greater(share * (last - first) / count, 1), order,
                          detail::entries_into(to + first));
  }
}

// Each of these three returns whichever array has the result.

template <class Entry, class Order>
Entry* merge_sort(Entry* from, Entry* to, index_t count, const Order& order) {
  constexpr index_t inserted = 8;
  for (index_t first = 0; first < count; first += inserted)
    detail::insertion_sort(from + first, lesser(count - first, inserted), order);
  for (index_t run = inserted; run < count; run *= 2, std::swap(from, to)) {
    for (index_t first = 0; first < count; first += 2 * run) {
      const index_t middle = lesser(first + run, count);
      detail::merge_on_one_thread(detail::entries_from(from + first), 0, middle - first,
                                  detail::entries_from(from + middle), 0,
                                  lesser(count - middle, run), order,
                                  detail::entries_into(to + first));
    }
  }
  return from;
}

/// Up to so many elements for each byte of a key, a radix sort's counters cost more than it saves.
inline constexpr int most_for_counting = 32;

/// Each key's place follows from how many are less. That compares every pair, but a vector of them
/// at a time, and with no branch to guess.
template <class Order, class Entry>
Entry* sort_by_counting(const Entry* from, Entry* to, index_t count) {
  using key = decltype(Order::key_of(from->value));
  constexpr int most = round_up<int>(most_for_counting * sizeof(key), 64);
  key keys[most], below[most];
  std::uint16_t placed[most];
  detail::with_vector_unit([&]<class Unit>(Unit /*unit*/) {
    constexpr int lanes = Unit::bytes / sizeof(key);
    for (index_t i = 0; i < round_up<index_t>(count, lanes); ++i) {
      keys[i] = Order::key_of(from[lesser(i, count - 1)].value);
      placed[i] = 0;
    }
    for (index_t first = 0; first < count; first += lanes) {
      host_vector<key, Unit::bytes> own, less{};
      detail::load_vector(own, keys + first);
      for (index_t i = 0; i < count; ++i) less = keys[i] < own ? less + 1 : less;
      detail::store_vector(below + first, less);
    }
  });
  for (index_t i = 0; i < count; ++i) to[below[i] + placed[below[i]]++] = from[i];
  return to;
}

/// From the lowest byte up. It skips those that all the keys share.
template <class Order, class Entry>
Entry* radix_sort_bytes(Entry* from, Entry* to, index_t count) {
  constexpr int bytes = sizeof(from->value);
  const auto digit = [](const Entry& entry, int byte) {
    return static_cast<std::uint8_t>(Order::key_of(entry.value) >> 8 * byte);
  };
  index_t places[bytes][256] = {};
  for (index_t i = 0; i < count; ++i) {
    CB_HOST_UNROLL(8)
    for (int byte = 0; byte < bytes; ++byte) ++places[byte][digit(from[i], byte)];
  }
  for (int byte = 0; byte < bytes; ++byte) {
    index_t* const place = places[byte];
    if (place[digit(from[0], byte)] == count) continue;
    std::exclusive_scan(place, place + 256, place, index_t{0});
    for (index_t i = 0; i < count; ++i) {
      const Entry entry = from[i];
      to[place[digit(entry, byte)]++] = entry;
    }
    std::swap(from, to);
  }
  return from;
}

/// Returns false unless they were in order, or in the opposite one.
template <class Entry, class Order>
bool sort_if_monotonic(Entry* entries, index_t count, const Order& order) {
  const auto never = [&](const auto& is_wrong) {
    return std::adjacent_find(entries, entries + count, is_wrong) == entries + count;
  };
  if (never([&](const Entry& a, const Entry& b) { return order(b, a); })) return true;
  if (!never(order)) return false;
  const auto reverse = [&](index_t first, index_t last) {
    for (--last; first < last; ++first, --last) {
      const Entry entry = entries[first];
      detail::construct(entries + first, entries[last]);
      detail::construct(entries + last, entry);
    }
  };
  reverse(0, count);
  for (index_t first = 0, last = 1; first < count; first = last++) {  // equal ones turn back
    while (last < count && !order(entries[first], entries[last])) ++last;
    reverse(first, last);
  }
  return true;
}

template <class T, class Index, class Order>
void sort_run(host_entry<T, Index>* entries, host_entry<T, Index>* spare, index_t count,
              const Order& given) {
  const by_value<Order> order{given};
  if (count <= 4) return detail::insertion_sort(entries, count, order);
  if (detail::sort_if_monotonic(entries, count, order)) return;
  const auto* const sorted = [&] {
    if constexpr (orders_by_key<Order, T>) {
      return count <= most_for_counting * index_t{sizeof(T)}
                 ? detail::sort_by_counting<Order>(entries, spare, count)
                 : detail::radix_sort_bytes<Order>(entries, spare, count);
    } else {
      return detail::merge_sort(entries, spare, count, order);
    }
  }();
  if (sorted != entries) std::uninitialized_copy_n(sorted, count, entries);
}

}  // namespace cb::detail
