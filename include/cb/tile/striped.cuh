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

/// Calls `use(place, value)` for this thread's share of so many elements, with several loads in
/// flight.
template <class X, class PlaceOf, class Use>
__device__ __forceinline__ void for_each_striped(const X& x, int count, const PlaceOf& place_of,
                                                 const Use& use) {
  using T = value_t<X>;
  constexpr int batch = lesser(items_within(64, sizeof(T)), 8);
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
      if (places[k].exists) use(places[k], values[k]);
  }
}

/// Calls `f(place)` for the same share.
template <class PlaceOf, class F>
__device__ __forceinline__ void for_each_place(int count, const PlaceOf& place_of, const F& f) {
  constexpr int batch = 4;
  const auto threads = static_cast<int>(blockDim.x);
  const auto visit = [&](int e) {
    const auto place = place_of(e);
    if (place.exists) f(place);
  };
  // Left to unroll it, the compiler would first divide to count the steps.
  int e = thread_x();
  CB_UNROLL_BY(1)
  for (; e + (batch - 1) * threads < count; e += batch * threads) {
    CB_UNROLL
    for (int k = 0; k < batch; ++k) visit(e + k * threads);
  }
  CB_UNROLL_BY(1)
  for (; e < count; e += threads) visit(e);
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
    detail::for_each_striped(x, count, place_of, [&](const auto& place, const value_t<X>& value) {
      detail::construct(room + place.slot, value);
    });
  }
}

}  // namespace detail
}  // namespace cb
