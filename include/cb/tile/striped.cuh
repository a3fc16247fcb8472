// Single elements between an operand and any places in shared memory. Neighbouring threads take
// neighbouring elements. It suits a kernel with so much work for each that wider loads gain
// nothing.
#pragma once

#include <cb/tile/pillar.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Where an element is in its operand, and in shared memory.
template <class At>
struct element_slot {
  At at;
  int slot;
  bool exists = true;
};

/// For a stretch of a line, which keeps its order.
struct in_line_order {
  __device__ element_slot<coords<1>> operator()(int e) const { return {{e}, e}; }
};

/// Calls `use(load(i))` for i = first, first + step... below `last`, with a `Batch` of loads in
/// flight.
template <int Batch = 8, class I, class Load, class Use>
__device__ __forceinline__ void for_each_striped(I first, I last, I step, const Load& load,
                                                 const Use& use) {
  // Left to unroll it, the compiler would first divide to count the steps.
  CB_UNROLL_BY(1)
  for (; first + (Batch - 1) * step < last; first += Batch * step) {
    const auto some = detail::make_array<decltype(load(first)), Batch>(
        [&](int k) { return load(first + k * step); });
    CB_UNROLL
    for (int k = 0; k < Batch; ++k) use(some[k]);
  }
  CB_UNROLL_BY(1)
  for (; first < last; first += step) use(load(first));
}

/// Calls `f(line)`. Where the line's elements are neighbours in memory the compiler is told so,
/// which spares each address a multiplication of 64 bits.
template <class Line, class F>
__device__ __forceinline__ void with_known_stride(const Line& line, const F& f) {
  if (line.has_unit_stride()) return f(line.template line<true>({}, 1));
  f(line);
}

/// Calls `f(place)` for this thread's share of so many elements.
template <class PlaceOf, class F>
__device__ __forceinline__ void for_each_place(int count, const PlaceOf& place_of, const F& f) {
  detail::for_each_striped<4>(thread_x(), count, static_cast<int>(blockDim.x), identity{},
                              [&](int e) {
                                const auto place = place_of(e);
                                if (place.exists) f(place);
                              });
}

/// For elements that must pass through registers. The last batch is padded, so that its loads are
/// in flight together too.
template <class X, class PlaceOf>
__device__ __forceinline__ void load_striped(value_t<X>* room, const X& x, int count,
                                             const PlaceOf& place_of) {
  using T = value_t<X>;
  // A sort's 17 for each thread then take two batches, and not three.
  constexpr int batch = lesser(items_within(72, sizeof(T)), 9);
  const auto threads = static_cast<int>(blockDim.x);
  CB_UNROLL_BY(1)
  for (int first = thread_x(); first < count; first += batch * threads) {
    auto places = detail::make_array<decltype(place_of(0)), batch>(
        [&](int k) { return place_of(first + k * threads); });
    auto values = detail::zero_bits<register_array<T, batch>>();
    CB_UNROLL
    for (int k = 0; k < batch; ++k) {
      places[k].exists &= first + k * threads < count;
      if (places[k].exists) values.set(k, x[places[k].at]);
    }
    CB_UNROLL
    for (int k = 0; k < batch; ++k)
      if (places[k].exists) detail::construct(room + places[k].slot, values[k]);
  }
}

/// For every thread of the block. They are there after `wait_for_words` and a barrier.
template <class X, class PlaceOf = in_line_order>
__device__ __forceinline__ void start_loading_striped(value_t<X>* room, const X& x, int count,
                                                      const PlaceOf& place_of = {}) {
  if constexpr (has_async_elements<X>) {
    detail::for_each_place(count, place_of, [&](const auto& place) {
      async_mover<1>::start(room + place.slot, &x[place.at]);
    });
  } else {
    detail::load_striped(room, x, count, place_of);
  }
}

}  // namespace detail
}  // namespace cb
