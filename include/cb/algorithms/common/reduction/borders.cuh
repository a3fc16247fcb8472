// A reduction of a padded operand takes its interior as a plain one. Where order is free it may cut
// its lines too: each part leaves a state, and a last pass combines them.
#pragma once

#include <cb/algorithms/common/reduction/parts.cuh>
#include <cb/core/operand/interior.cuh>
#include <cb/core/operand/windows.cuh>
#include <cb/core/runtime/scratch.cuh>

#include <vector>

namespace CB_LOCAL cb {
namespace detail {

/// The parts' launches take some tens of microseconds, and tiles find their own borders at about
/// half speed. So only a large call gains.
inline constexpr index_t smallest_interior_of_cut_lines = 8 * smallest_interior;

/// A line is cut only if its interior has so many bytes for each that its parts' states take.
inline constexpr index_t interior_bytes_for_state_byte = 128;

/// Returns false unless a border crosses the lines, and they are worth cutting. `sink` is the
/// output, for states.
template <int Count, class X, class Reducer, class Sink, class Reduce>
bool reduce_cut_lines(const context& ctx, const X& x, const Reducer& reducer, const Sink& sink,
                      const Reduce& reduce) {
  using state = state_t<Reducer, X>;
  constexpr int kept = X::rank - Count;
  const region<X::rank> all{{}, x.shape()};
  region<X::rank> interior = all;
  const auto plain = detail::without_borders(x, interior);
  const index_t elements = interior.shape().product();
  if (elements < smallest_interior_of_cut_lines) return false;

  const region<X::rank> lines = interior.spanning(all, kept);
  std::vector<region<X::rank>> ends;
  lines.for_each_slab_around(interior, [&](const region<X::rank>& end) { ends.push_back(end); });
  const Sink results = lines.template of<kept>(sink);
  const index_t parts = std::ssize(ends) + 1, count = parts * results.size();
  if (ends.empty() ||
      count * sizeof(state) * interior_bytes_for_state_byte > elements * sizeof(value_t<X>))
    return false;

  // Each part's states lie together, where its sink stores them.
  const scratch<state> states(ctx, count);
  const auto part = [&](index_t number) {
    return detail::row_major(sink.data().keeping_in(states.data() + number * results.size()),
                             results.shape());
  };
  reduce(interior.of(plain), unfinished<Reducer>{reducer}, part(0));
  for (index_t number = 1; number < parts; ++number)
    reduce(ends[number - 1].of(x), unfinished<Reducer>{reducer}, part(number));
  all.for_each_slab_around(lines, [&](const region<X::rank>& slab) {
    reduce(slab.of(x), unfinished<Reducer>{reducer}, slab.template of<kept>(sink));
  });

  coords<X::rank> shape = unit_box<X::rank>();
  std::copy_n(results.shape().values, kept, shape.values);
  const tensor_view<const state, X::rank> by_line(
      states.data(), shape.with(X::rank - 1, parts),
      row_major_strides(shape).with(X::rank - 1, results.size()));
  reduce(by_line, detail::resume(unfinished<Reducer>{reducer}), results);
  return true;
}

/// Reduces the last `Count` axes of x by `reduce(x, reducer, out)`, which is called for each part.
template <int Count, class X, class Reducer, class Out, class Reduce>
void reduce_apart_from_borders(const context& ctx, const X& x, const Reducer& reducer,
                               const Out& out, const Reduce& reduce) {
  const auto by_whole_lines = [&](const auto& by, const auto& results) {
    detail::apart_from_borders<Count>(
        [&](const auto& part, const auto& to) { reduce(part, by, to); }, x, results);
  };
  if constexpr (!has_padding<X> || is_windows<X>) {
    // Bare windows are nearly always pooled, so more kernels for them would only slow the build.
    reduce(x, reducer, out);
  } else if constexpr (order_for<Reducer, X> == line_order::any && !has_windows<X>) {
    const auto sink = detail::row_major(
        state_sink<state_t<Reducer, X>, Reducer, Out>{nullptr, reducer, flat(out)}, out.shape());
    bool is_done = false;
    detail::had_scratch(
        [&] { is_done = detail::reduce_cut_lines<Count>(ctx, x, reducer, sink, reduce); });
    if (!is_done) by_whole_lines(unfinished<Reducer>{reducer}, sink);
  } else {
    by_whole_lines(reducer, out);
  }
}

}  // namespace detail
}  // namespace cb
