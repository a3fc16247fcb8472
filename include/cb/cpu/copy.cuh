// A copy with no GPU. Host threads share out boxes that fit the cache in the input's layout and the
// output's, so a transpose is blocked and a plain transform runs along long rows.
#pragma once

#include <cb/core/operand/box.cuh>
#include <cb/core/operand/interior.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/core/operand/plan.cuh>
#include <cb/cpu/runs.cuh>
#include <cb/cpu/threads.cuh>
#include <cb/cpu/transpose.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The operands are copies, which no store can change.
template <int Width, class In, class Out>
void copy_row(const In in, const Out out, coords<Out::rank> at, index_t last, prefetcher ahead) {
  index_t& j = at[Out::rank - 1];
  for (; j + Width <= last; j += Width) {
    if ((j & (host_block - 1)) < Width) {
      ahead.reached(in, at);
      ahead.reached(out, at);
    }
    out.store(at, in.template load<Width>(at));
  }
  for (; j < last; ++j) out.store(at, in[at]);
}

/// The same at any alignment, if the compiler can vectorise it.
template <class In, class Out>
[[gnu::flatten]] void copy_unaligned_row(const In& in, const Out& out, const coords<Out::rank>& at,
                                         index_t last, prefetcher ahead) {
  const auto from = in.template line<true>(at, 1);
  const auto to = out.template line<true>(at, 1);
  detail::for_each_lane(
      static_cast<int>(last - at[Out::rank - 1]),
      [&](int i) { to.store(coords<1, int>{i}, from(i)); }, ahead, from, to);
}

template <class In, class Out>
void copy_in_boxes(const In& in, const Out& out) {
  constexpr int rank = Out::rank, last = rank - 1, width = vector_width<In, Out>;
  constexpr index_t side = 32, volume = 16384;
  const auto& shape = out.shape();
  coords<rank> box = lengthened(unit_box<rank>(), shape, detail::memory_order(in), side, volume);
  box = lengthened(box, shape, row_major_order<rank>(),
                   box[last] < lesser(side, shape[last]) ? side : volume, volume);
  const coords<rank> boxes = boxes_over(shape, box);
  const unravel<rank> box_at(boxes), row_at(box.with(last, 1));
  const bool vectors = detail::vectorizable<width>(in) && detail::vectorizable<width>(out) &&
                       (boxes[last] == 1 || box[last] % width == 0);

  const prefetcher ahead(in, out);

  detail::parallel_for(boxes.product(), [&](index_t b) {
    const coords<rank> corner = box_at(b);
    for (index_t row = 0; row < box.product() / box[last]; ++row) {
      coords<rank> at = row_at(row);
      bool inside = true;
      for (int axis = 0; axis < rank; ++axis) {
        at[axis] += corner[axis] * box[axis];
        inside = inside && at[axis] < shape[axis];
      }
      const index_t end = lesser(at[last] + box[last], shape[last]);
      if (!inside) continue;
      if (vectors) {
        detail::copy_row<width>(in, out, at, end, ahead);
      } else if (in.has_unit_stride() && out.has_unit_stride()) {
        detail::copy_unaligned_row(in, out, at, end, ahead);
      } else {
        detail::copy_row<1>(in, out, at, end, ahead);
      }
    }
  });
}

template <class In, class Out>
void copy_by_plan(const In& in, const Out& out) {
  const auto merged = detail::plan_any_order(out, in);
  if constexpr (transposes_by_vectors<In, Out>) {
    if (detail::transpose_on_host(in.through(merged), out.through(merged))) return;
  }
  detail::copy_in_boxes(in.through(merged), out.through(merged));
}

template <class In, class Out>
void copy_on_host(const In& in, const Out& out) {
  detail::apart_from_borders(
      [](const auto& from, const Out& to) { detail::copy_by_plan(from, to); }, in, out);
}

}  // namespace detail
}  // namespace cb
