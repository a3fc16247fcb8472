// Reducing tiles. Each thread reduces what it holds, and the group then combines the threads'
// totals.
#pragma once

#include <cb/tile/fragment.cuh>
#include <cb/tile/packed.cuh>
#include <cb/tile/thread_reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Reduces `vector(0)` to `vector(Count - 1)`, whose first elements have indices `step` apart.
template <int Count, class T, int Width, class Reducer, class Get>
__device__ reducer_state_t<Reducer, T> reduce_vectors(const Reducer& reducer, const Get& vector,
                                                      index_t first, int step) {
  if constexpr (finds_extreme<Reducer> && has_packed_extremes<T, Width>) {
    return detail::packed_extreme<finds_greatest<Reducer>, T, Count>(vector);
  } else if constexpr (plain_sum<Reducer> && std::integral<T> && sizeof(T) == 1 &&
                       is_packed<T, Width>) {
    return detail::pairwise<Count>(reducer, [&](int k) { return detail::packed_sum(vector(k)); });
  } else {
    return detail::reduce_arrays(reducer,
                                 detail::make_array<register_array<T, Width>, Count>(
                                     [&](int k) { return detail::unpacked(vector(k)); }),
                                 first, step);
  }
}

/// `first` is the index of its first element.
template <class Reducer, class T, int Width>
__device__ reducer_state_t<Reducer, T> reduce_vector(const Reducer& reducer,
                                                     const register_vector<T, Width>& values,
                                                     index_t first) {
  return detail::reduce_vectors<1, T, Width>(
      reducer, [&](int /*only*/) { return values; }, first, 0);
}

template <class State, class Reducer, class T, int Width>
__device__ void add_vector(running<State>& total, const Reducer& reducer,
                           const register_vector<T, Width>& values, index_t first) {
  if constexpr (Width == 1) {
    total.add_element(reducer, values[0], first);
  } else {
    total.add(reducer, detail::reduce_vector(reducer, values, first));
  }
}

/// Adds all that a thread holds to its total, out of order.
template <class Reducer, fragment_like Fragment>
__device__ void add_fragment(running<state_t<Reducer, Fragment>>& total, const Reducer& reducer,
                             const Fragment& values) {
  using T = value_t<Fragment>;
  constexpr int width = layout_t<Fragment>::width, count = layout_t<Fragment>::count;
  const auto& layout = values.layout;
  if (layout.has(count - 1)) {
    total.add(reducer, detail::reduce_vectors<count, T, width>(
                           reducer, [&](int k) { return values.vector(k); }, layout.index(0),
                           layout.lanes * width));
  } else {
    CB_UNROLL
    for (int k = 0; k < count - 1; ++k)
      if (layout.has(k))
        total.add(reducer, detail::reduce_vector(reducer, values.vector(k), layout.index(k)));
  }
  detail::for_each_end(layout, [&](int which) {
    total.add_element(reducer, values.end(which), layout.first_index + layout.place_of_end(which));
  });
}

/// For a whole warp, whose stretch is a head, rows of vectors, and a tail. Calls `f(step, total,
/// lanes)` for each of those in order, with this lane's total in it, and the number of lanes that
/// have one. The steps count from 0 for the head.
template <class Reducer, fragment_like Fragment, class F>
__device__ void for_each_step(const Reducer& reducer, const Fragment& values, const F& f) {
  using state = state_t<Reducer, Fragment>;
  constexpr int count = layout_t<Fragment>::count;
  const auto& layout = values.layout;
  const auto take_end = [&](int which) {
    if (layout_t<Fragment>::width == 1 || __any_sync(all_lanes, layout.has_end(which) ? 1 : 0) == 0)
      return;
    f(which * (count + 1),
      layout.has_end(which)
          ? state(reducer.lift(values.end(which), layout.first_index + layout.place_of_end(which)))
          : detail::zero_bits<state>(),
      layout.lanes_with_end(which));
  };
  take_end(0);
  CB_UNROLL
  for (int k = 0; k < count; ++k)
    f(1 + k,
      layout.has(k) ? detail::reduce_vector(reducer, values.vector(k), layout.index(k))
                    : detail::zero_bits<state>(),
      layout.lanes_with(k));
  take_end(1);
}

/// A group's total of the tiles of a line, which are added in order.
template <class Reducer, class T>
class tile_total {
  using state = reducer_state_t<Reducer, T>;

 public:
  __device__ tile_total(const tile::group& g, const Reducer& reducer)
      : group_(g), reducer_(reducer) {}

  template <fragment_like Fragment>
  __device__ void add(const Fragment& values) {
    if constexpr (commutes<Reducer, state>) {
      detail::add_fragment(total_, reducer_, values);  // threads needn't meet until the end
    } else {
      running<state> of_warp;
      detail::for_each_step(reducer_, values, [&](int /*step*/, const state& own, int lanes) {
        const state of_lanes =
            detail::reduce_lanes(own, detail::combiner_of(reducer_), lanes, group_.lanes());
        if (group_.lane() == 0 && lanes > 0) of_warp.add(reducer_, of_lanes);
      });
      const running<state> of_tile =
          group_.reduce_warps(of_warp, running_combiner<Reducer>{reducer_});
      if (group_.rank() == 0) total_.add_any(reducer_, of_tile);
    }
  }

  /// Every thread gets it.
  __device__ running<state> total() const {
    return group_.reduce(total_, running_combiner<Reducer>{reducer_});
  }

 private:
  const tile::group& group_;
  const Reducer& reducer_;
  running<state> total_;
};

}  // namespace detail

namespace tile {

/// The reduction of a tile, for every thread of its group. That of an empty tile is all zero bits.
template <class T, int Width, int Count, reducer_like<T> Reducer>
__device__ reducer_result_t<Reducer, T> reduce(const group& g,
                                               const fragment<T, Width, Count>& values,
                                               const Reducer reducer) {
  detail::tile_total<Reducer, T> sum(g, reducer);
  sum.add(values);
  const auto total = sum.total();
  if (!total.any()) return detail::zero_bits<reducer_result_t<Reducer, T>>();
  return reducer.finish(total.total());
}

}  // namespace tile
}  // namespace cb
