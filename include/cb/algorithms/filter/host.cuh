// A filter with no GPU. Each host thread compacts a chunk within its cache. Once all have, each
// knows where its elements go.
#pragma once

#include <cb/algorithms/filter/algorithm.cuh>
#include <cb/cpu/runs.cuh>
#include <cb/cpu/threads.cuh>

#include <array>
#include <bit>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

/// For each set of lanes, those lanes in order.
template <class Index, int Lanes>
inline constexpr auto lanes_of_set = [] {
  std::array<std::array<Index, Lanes>, 1 << Lanes> table{};
  for (int set = 0; set < 1 << Lanes; ++set)
    for (int lane = 0, place = 0; lane < Lanes; ++lane)
      if ((set >> lane & 1) != 0) table[set][place++] = lane;
  return table;
}();

/// Copies the chosen values to `to`, and returns their end. All are stored, and only the chosen
/// stay, since a branch would be mispredicted.
template <class Unit, class T>
T* compact(const T* values, const std::uint8_t* chosen, int count, T* to) {
  int i = 0;
#if __has_builtin(__builtin_shuffle) && !defined(__NVCC__)
  if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
    using word = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    constexpr int bytes = lesser(Unit::bytes, 32), lanes = bytes / sizeof(T);
    // A few vectors at a time, since a load may wait for the address of each store before it.
    constexpr int batch = 8;

    for (; i + batch * lanes <= count; i += batch * lanes) {
      host_vector<word, bytes> packed[batch], order;
      std::uint64_t flags[batch] = {};
      CB_HOST_UNROLL(8)
      for (int v = 0; v < batch; ++v) {
        std::memcpy(&flags[v], chosen + i + v * lanes, lanes);
        const std::uint64_t set = flags[v] * 0x0102040810204080 >> 56;  // a bit from each byte
        detail::load_vector(order, lanes_of_set<word, lanes>[set].data());
        detail::load_vector(packed[v], values + i + v * lanes);
        packed[v] = __builtin_shuffle(packed[v], order);
      }
      CB_HOST_UNROLL(8)
      for (int v = 0; v < batch; ++v) {
        detail::store_vector(to, packed[v]);
        to += flags[v] * 0x0101010101010101 >> 56;  // the sum of the bytes
      }
    }
  }
#endif
  for (; i < count; ++i) to = std::construct_at(to, values[i]) + chosen[i];
  return to;
}

template <class Unit, class X, class T>
T* compact_chunk(const flat<X>& x, index_t first, index_t last, T* to) {
  constexpr int run = items_within(1024, sizeof(T));
  register_array<T, run> values;
  std::uint8_t chosen[run];
  for (index_t start = first; start < last; start += run) {
    const auto count = static_cast<int>(lesser<index_t>(last - start, run));
    detail::for_each_of_run(x, start, count, [&](const auto& line, int i, int place) {
      chosen[place] = line(i).is_chosen;
      values.set(place, line(i).value);
    });
    to = detail::compact<Unit>(values.items, chosen, count, to);
  }
  return to;
}

template <class X, class Kept>
void filter_on_host(const flat<X>& x, const Kept& kept) {
  using element = typename value_t<X>::value_type;
  const auto chunk = lesser<index_t>(items_within(512 << 10, sizeof(element)), x.size());
  const auto threads = static_cast<int>(lesser<index_t>(host_threads(), ceil_div(x.size(), chunk)));
  const host_buffer<element> buffers(threads * chunk);
  std::vector<index_t> counts(threads), places(threads);
  index_t total = 0;
  detail::parallel_rounds(
      x.size(), chunk, threads,
      [&](index_t thread, index_t first, index_t last) {
        element* const own = buffers.data() + thread * chunk;
        counts[thread] = detail::with_vector_unit([&]<class Unit>(Unit /*unit*/) {
          return detail::compact_chunk<Unit>(x, first, last, own) - own;
        });
      },
      [&](index_t thread) { places[thread] = std::exchange(total, total + counts[thread]); },
      [&](index_t thread, index_t /*first*/, index_t /*last*/) {
        const auto count =
            static_cast<int>(clamped(kept.out.size() - places[thread], 0, counts[thread]));
        detail::for_each_of_run(
            kept.out, places[thread], count,
            [own = buffers.data() + thread * chunk](const auto& line, int i, int place) {
              line.store(coords<1, int>{i}, Kept::converted(own[place]));
            });
      });
  kept.store_count(total);
}

}  // namespace detail
}  // namespace cb
