// Moving elements one by one, at any alignment, for few instructions each.
#pragma once

#include <cb/tile/cache_hints.cuh>
#include <cb/tile/warp.cuh>

namespace cb::detail {

/// Calls `use(k, load(x, k))` for k below `count`, which is `Most` at most, with `Batch` loads
/// started together. So that they need no branches, a batch is always whole: past `count`, it
/// repeats the last load, and `use` must ignore that or do no harm with it.
template <int Most, int Batch, class X, class Load, class Use>
__device__ void load_then_use(const X& x, int count, const Load& load, const Use& use) {
  CB_UNROLL
  for (int first = 0; first < Most; first += Batch) {
    if (first >= count) break;
    const auto load_kth = [&](const auto& from, int k) {
      return load(from, lesser<unsigned>(k, count - 1));
    };
    const auto values = [&] {
      if constexpr (is_checked<X>) {
        return detail::load_together<Batch>(
            x, [&](const auto& from, int e) { return load_kth(from, first + e); });
      } else {
        pack<decltype(load_kth(x, 0)), Batch> loaded;
        CB_UNROLL
        for (int k = first; k < lesser(first + Batch, Most); ++k)
          loaded.set(k - first, load_kth(x, k));
        return loaded;
      }
    }();
    CB_UNROLL
    for (int k = first; k < lesser(first + Batch, Most); ++k) use(k, values[k - first]);
  }
}

/// Whether the caches may drop what has been read before anything else.
enum class reading : bool { ordinary, for_last_time };

/// The same for the elements of x from `at`, `every` apart along the last axis.
template <int Most, int Batch, reading How = reading::ordinary, class X, class Use>
__device__ void load_line(const X& x, const coords<X::rank>& at, int every, int count,
                          const Use& use) {
  const auto load = [&](const auto& line, int so_many) {
    detail::load_then_use<Most, Batch>(
        line, so_many,
        [](const auto& from, unsigned k) {
          if constexpr (How == reading::for_last_time) {
            return detail::read_for_last_time(from, {k});
          } else {
            return from(k);
          }
        },
        use);
  };
  if (count >= Most && x.has_unit_stride()) {
    load(x.template line<true>(at, every), Most);  // here every offset is a constant
  } else if (count > 0) {
    load(x.line(at, every), count);
  }
}

/// For a whole warp: each lane calls `f(k, slot(k))` for k below its `count`, or `Most` if that is
/// less. Usually all have the most, and then no k is tested. A slot past `count` may be read.
template <int Most, class Slot, class F>
__device__ void visit_slots(int count, const Slot& slot, const F& f) {
  const bool has_some = count > 0, has_all = count >= Most;
  if (__all_sync(all_lanes, has_some == has_all ? 1 : 0) != 0) {
    if (!has_some) return;
    CB_UNROLL
    for (int k = 0; k < Most; ++k) f(k, slot(k));
  } else if (has_some) {
    count = detail::opaque(count);
    constexpr int batch = lesser(Most, 8);
    CB_UNROLL
    for (int first = 0; first < Most; first += batch) {
      // Otherwise each load would move behind its test, and be waited for alone.
      const auto held = detail::make_pack<std::decay_t<decltype(slot(0))>, batch>([&](int e) {
        return detail::by_words(slot(lesser(first + e, Most - 1)),
                                [](unsigned word) { return opaque(word); });
      });
      CB_UNROLL
      for (int k = first; k < lesser(first + batch, Most); ++k)
        if (k < count) f(k, held[k - first]);
    }
  }
}

/// A warp stores `value(0)` to `value(count - 1)` from a row-major position, as far as `out` has
/// room.
template <class Out, class Get>
__device__ void store_by_warp(const flat<Out>& out, index_t first, int count, const Get& value) {
  constexpr int last = Out::rank - 1;
  count = static_cast<int>(clamped(out.size() - first, 0, count));
  if (out.node().extent(last) != out.size()) {
    for (int i = lane(); i < count; i += warp_size) out.store(first + i, value(i));
    return;
  }
  // Each lane keeps to one place in a cache line, so that only the run's ends fill part of one.
  const auto start = static_cast<int>((lane() - first) & (warp_size - 1));
  if (start >= count) return;
  const auto line = out.node().line(coords<Out::rank>{}.with(last, first + start), warp_size);
  const int mine = ceil_div(count - start, warp_size);
  CB_UNROLL_BY(4)
  for (index_t k = 0; k < mine; ++k)
    line.store(coords<1>{k}, value(start + static_cast<int>(k) * warp_size));
}

}  // namespace cb::detail
