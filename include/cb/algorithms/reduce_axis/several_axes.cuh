// The rungs reduce one axis. Here the last few axes of an operand are made to look like one.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/common/reduction/parts.cuh>
#include <cb/core/functor/indexed.cuh>
#include <cb/core/operand/flat.cuh>
#include <cb/core/operand/state.cuh>
#include <cb/tile/patch.cuh>
#include <cb/tile/thread_reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X>
struct element_at_position {
  flat<X> x;

  CB_HOST_DEVICE value_t<X> operator()(index_t position) const { return x[position]; }
};

/// x, in row-major order, cut into a row for each element of `out`. It works for any strides, at
/// the price of some divisions for each element.
template <class X, class Out>
auto lazy_rows(const X& x, const Out& out) {
  return detail::apply_lazily(
      element_at_position<X>{flat(x)},
      detail::row_major(counter{}, out.shape().with(Out::rank - 1, x.size() / out.size())));
}

/// Where the last `Count` axes are short, one thread takes each result. Neighbouring threads read
/// the same cache lines.
template <int Count, class X, class Reducer, class Out>
struct reduce_few {
  static constexpr int kept = X::rank - Count, most = 256;
  X x;
  Reducer reducer;
  flat<Out> out;
  unravel<Count, int> within;
  int length;

  __device__ void operator()(index_t i) const {
    const coords<Out::rank> result = out.place(i);
    const auto place_of = [&](int element) {
      const coords<Count, int> inner = within(element);
      coords<X::rank> at{};
      CB_UNROLL
      for (int axis = 0; axis < kept; ++axis) at[axis] = result[axis];
      CB_UNROLL
      for (int axis = 0; axis < Count; ++axis) at[kept + axis] = inner[axis];
      return at;
    };
    running<state_t<Reducer, X>> total;
    detail::in_batches<sizeof(total) <= 32 ? 8 : 1>(length, [&](int done, auto batch) {
      const auto values =
          detail::load_patch<1, batch.value, 0>(x, [&](int e) { return place_of(done + e); });
      total.add(reducer, detail::reduce_batch<batch.value>(reducer, done, 1,
                                                           [&](int e) { return values[e][0]; }));
    });
    detail::store_result(out.node(), result, reducer, total.total());
  }
};

/// Returns false unless the results are many, and each has few elements.
template <int Count, class X, class Reducer, class Out>
bool reduce_by_single_threads(const context& ctx, const X& x, const Reducer& reducer,
                              const Out& out) {
  using each = reduce_few<Count, X, Reducer, Out>;
  const index_t length = x.size() / out.size();
  if (length > each::most || out.size() < length * warp_size) return false;
  auto order = row_major_order<X::rank>();
  std::ranges::copy_if(detail::memory_order(x).values, order.values,
                       [](int axis) { return axis < each::kept; });
  auto of_results = row_major_order<Out::rank>();
  std::copy_n(order.values, each::kept, of_results.values);
  coords<Count> reduced{};
  std::copy_n(x.shape().values + each::kept, Count, reduced.values);
  const each f{detail::reorder(x, order), reducer, flat(detail::reorder(out, of_results)),
               unravel<Count, int>(reduced), static_cast<int>(length)};
  constexpr int threads = 256;
  detail::enqueue(ctx, {.name = "reduce_few", .dependent_launch = true},
                  {blocks_to_fill(out.size(), threads), threads}, call_for_each_index, out.size(),
                  f);
  return true;
}

/// Of the axes from `first` on, joins those that lie in memory as one, and picks the longest of
/// these. If order must be kept, it can only be the last.
template <class X>
struct first_pass_axis {
  reindexing<X::rank> joined;
  int axis = X::rank - 1;

  first_pass_axis(const X& x, int first, bool keeps_order) : joined(whole(x.shape())) {
    for (int outer = X::rank - 2, inner = X::rank - 1; outer >= first; --outer) {
      bool joins = true;
      x.for_each_leaf([&](const auto& leaf) {
        joins = joins && leaf.stride(outer) == leaf.stride(inner) * joined.shape[inner];
      });
      if (joins || x.extent(outer) == 1) {
        joined.shape[inner] *= std::exchange(joined.shape[outer], 1);
      } else {
        inner = outer;
      }
    }
    for (int other = X::rank - 2; other >= first; --other)
      if (joined.shape[other] > length() && (!keeps_order || length() == 1)) axis = other;
  }

  index_t length() const { return joined.shape[axis]; }
};

struct beside_index {
  template <class T>
  CB_HOST_DEVICE indexed<T> operator()(const T& x, index_t index) const {
    return {x, index};
  }
};

/// As `unfinished`, for elements that bring their own indices.
template <class Reducer>
struct unfinished_with_indices {
  Reducer reducer;

  template <class T>
  CB_HOST_DEVICE reducer_state_t<Reducer, T> lift(const indexed<T>& x, index_t /*index*/) const {
    return reducer.lift(x.value, x.index);
  }
  template <class State, class T>
    requires accumulates<Reducer, T>
  CB_HOST_DEVICE void accumulate(State& state, const indexed<T>& x, index_t /*index*/) const {
    reducer.accumulate(state, x.value, x.index);
  }
  template <class State>
  CB_HOST_DEVICE State combine(const State& a, const State& b) const {
    return reducer.combine(a, b);
  }
  template <class State>
  CB_HOST_DEVICE static State finish(const State& state) {
    return state;
  }
};

template <class Reducer, class State>
inline constexpr bool commutes<unfinished_with_indices<Reducer>, State> = commutes<Reducer, State>;

/// An operand and a reducer that give the states of parts of x, whose axes from `first` on are to
/// be reduced.
template <class X, class Reducer>
auto for_first_pass(const X& x, int first, const Reducer& reducer) {
  if constexpr (ignores_index<Reducer>) {
    return std::pair(x, unfinished<Reducer>{reducer});
  } else {
    auto strides = row_major_strides(x.shape());
    std::fill_n(strides.values, first, 0);
    return std::pair(
        detail::apply_lazily(beside_index{}, x, leaf<counter, X::rank>({}, x.shape(), strides)),
        unfinished_with_indices<Reducer>{reducer});
  }
}

}  // namespace detail
}  // namespace cb
