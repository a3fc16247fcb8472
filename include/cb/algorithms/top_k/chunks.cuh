// A line's k best elements all lie in the k chunks whose own best are best. So a search need put
// only one element of each chunk in a list, and then look into those k chunks.
#pragma once

#include <cb/algorithms/common/reduction/tuning.cuh>
#include <cb/algorithms/top_k/algorithm.cuh>
#include <cb/algorithms/top_k/sorted_list.cuh>
#include <cb/tile/patch.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Long chunks need fewer insertions, and short ones leave less to read again. Both are odd, so
/// that lanes with neighbouring chunks read different banks.
inline constexpr int short_chunk = 5, long_chunk = 15;

/// Calls `f` with one of those, as a constant.
template <class F>
__device__ void with_chunk(int length, const F& f) {
  detail::with_constant<short_chunk, long_chunk, long_chunk - short_chunk>(length, f);
}

template <class T>
concept has_short_key = sizeof(T) <= 2 && !float8<T>;

/// A key and a place in one number, as in `ranking`. One that `IsShort` fits a register, which
/// makes an insertion three times quicker.
template <class T, bool IsShort = has_short_key<T>>
struct list_entry {
  using type = std::conditional_t<IsShort, std::uint32_t, entry_t<T>>;
  using key = ranking::key_t<T>;
  static constexpr int place_bits = 4 * sizeof(type);
  static constexpr index_t longest_line = IsShort ? UINT16_MAX - 1 : UINT32_MAX - 1;

  __device__ static key key_of(ranking order, const T& x) {
    if constexpr (has_short_key<T>) {
      return order.short_key_of(x);
    } else {
      return order.key_of(x);
    }
  }

  __device__ static type of(key k, unsigned place) {
    return type{k} << place_bits | (place_mask - place);
  }
  __device__ static key key_in(type entry) { return static_cast<key>(entry >> place_bits); }
  __device__ static unsigned place_in(type entry) {
    return ~static_cast<unsigned>(entry) & place_mask;
  }

 private:
  static constexpr unsigned place_mask = IsShort ? UINT16_MAX : UINT32_MAX;
};

/// The best of `element(0)` to `element(N - 1)`. Comparing them is quicker than making their keys.
template <int N, class T, class Get>
__device__ T best_element(ranking order, const Get& element) {
  using wide = std::conditional_t<std::integral<T>, T, single_t<T>>;
  wide best = detail::convert<wide>(element(0));
  if (order.smallest_first) {
    CB_UNROLL
    for (int e = 1; e < N; ++e) {
      const auto next = detail::convert<wide>(element(e));
      if constexpr (std::integral<T>) {
        best = lesser(best, next);
      } else {
        best = std::fmin(best, next);  // NaN comes last
      }
    }
  } else {
    CB_UNROLL
    for (int e = 1; e < N; ++e) best = maximum{}(best, detail::convert<wide>(element(e)));
  }
  return detail::convert<T>(best);
}

/// A list for each thread, so many bytes into the block's dynamic shared memory. Thread `member *
/// lines + line` is one of the members that share a line, so those still at work in a merge fill
/// whole warps.
template <int K, class Entry>
class shared_lists {
 public:
  using list = sorted_list<K, Entry>;

  __device__ shared_lists(const divisor<int>& lines, int offset)
      : lines_(lines),
        entries_(detail::opaque_shared(reinterpret_cast<Entry*>(dynamic_shared<char>() + offset))) {
  }

  __device__ int member() const { return lines_.divide(thread_x()); }
  __device__ int line() const { return lines_.split(thread_x()).remainder; }

  __device__ Entry& entry(int thread, int place) const {
    return entries_[place * axis_threads + thread];
  }
  __device__ void set(int thread, const list& entries) const {
    CB_UNROLL
    for (int place = 0; place < K; ++place) entry(thread, place) = entries.entries[place];
  }

  /// For the whole block, once its lists are set. Leaves in the list of each line's first member
  /// the best of so many members'.
  __device__ void merge(int members) const {
    __syncthreads();
    CB_UNROLL_BY(1)
    while (members > 1) {
      const int half = ceil_div(members, 2);
      if (member() + half < members) {
        list mine = get(thread_x());
        mine.merge(get(thread_x() + half * lines_.value()));
        set(thread_x(), mine);
      }
      members = half;
      __syncthreads();
    }
  }

  __device__ list get(int thread) const {
    list found;
    CB_UNROLL
    for (int place = 0; place < K; ++place) found.entries[place] = entry(thread, place);
    return found;
  }

 private:
  divisor<int> lines_;
  Entry* entries_;
};

/// For the whole block, whose first members' lists have the best chunks of their lines. Replaces
/// them by the best elements. This thread's line has `length` of them, or 0 if it doesn't exist.
template <class Entries, int Chunk, int K, class Line>
__device__ void look_into_chunks(const shared_lists<K, typename Entries::type>& lists, int members,
                                 const Line& elements, index_t length, int k, ranking order) {
  members = lesser(members, k);
  sorted_list<K, typename Entries::type> best;
  if (length > 0 && lists.member() < members) {
    const auto floor = Entries::key_in(lists.entry(lists.line(), k - 1));
    CB_UNROLL_BY(1)
    for (int p = lists.member(); p < k && lists.entry(lists.line(), p) != 0; p += members) {
      const unsigned first = Entries::place_in(lists.entry(lists.line(), p));
      const auto count = static_cast<int>(lesser<index_t>(length - first, Chunk));
      const auto chunk = elements.line({first}, 1);
      const auto values = detail::load_patch<1, Chunk, 0>(
          chunk, [&](int e) { return coords<1>{lesser(e, count - 1)}; });
      // A warp waits whenever one of its lanes inserts. So each first notes which are good enough.
      unsigned chosen = 0;
      CB_UNROLL
      for (int e = 0; e < Chunk; ++e)
        chosen |= Entries::key_of(order, values[e][0]) >= floor ? 1U << e : 0;
      for (chosen &= first_lanes(count); chosen != 0; chosen &= chosen - 1) {
        const int e = __ffs(static_cast<int>(chosen)) - 1;
        best.insert(Entries::of(Entries::key_of(order, chunk(e)), first + e));
      }
    }
  }
  __syncthreads();
  lists.set(thread_x(), best);
  lists.merge(members);
}

/// Stores the k best of a line in the output's line that starts at `where`.
template <class Entries, int K, class Line, class Out>
__device__ void store_list(const sorted_list<K, typename Entries::type>& best, const Line& elements,
                           const Out& out, const coords<Out::rank>& where) {
  const auto place = [&](int p) {
    return index_t{p < out.extent(0) ? Entries::place_in(best.entries[p]) : 0};
  };
  const auto values =
      detail::load_patch<1, K, 0>(elements, [&](int p) { return coords<1>{place(p)}; });
  CB_UNROLL
  for (int p = 0; p < K; ++p)
    if (p < out.extent(0))
      out.store(where.with(0, p), value_t<Out>(indexed<value_t<Line>>{values[p][0], place(p)}));
}

}  // namespace detail
}  // namespace cb
