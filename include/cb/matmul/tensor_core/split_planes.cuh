// Splits an operand of floats into three planes of bf16, and notes any float that the method can't
// take.
#pragma once

#include <cb/matmul/tensor_core/operands.cuh>
#include <cb/operand/row.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Rounds to nearest, and leaves in x what that misses, which is exact.
__device__ inline bf16_bits take_leading_part(float& x) {
  const unsigned bits = __float_as_uint(x);
  const unsigned rounded = (bits + 0x7fffU + (bits >> 16 & 1U)) & 0xffff0000U;
  x -= __uint_as_float(rounded);
  return {static_cast<std::uint16_t>(rounded >> 16)};
}

/// Within these bounds the parts are exact, and neither their products nor sums of 2^29 of them
/// leave float's range.
__device__ inline bool splits_safely(float x) {
  return x == 0 || (fabsf(x) >= 0x1p-52F && fabsf(x) < 0x1p48F);
}

inline constexpr int split_width = 8;

/// The planes lie as the operand does, each step of k becoming three. A last, short step is filled
/// with zeros.
template <class Node>
static __global__ void split_into_planes(oriented<Node> x, bool packs,
                                         tensor_view<bf16_bits, 3> planes, unravel<3> place,
                                         index_t tasks, unsigned* unsafe) {
  constexpr int depth = step_depth<bf16_bits>;
  if (thread_in_grid() >= tasks) return;
  auto at = place(thread_in_grid());
  at[2] *= split_width;
  const row_of<Node> row{x.node, at.with(1, lesser(at[1], x.node.extent(1) - 1))};
  auto values = packs ? row.template load_clamped<split_width, true>(at[2])
                      : row.template load_clamped<split_width, false>(at[2]);

  const index_t count = at[1] < x.node.extent(1) ? row.size() - at[2] : 0;
  bool safe = true;
  CB_UNROLL
  for (int e = 0; e < split_width; ++e) {
    if (e >= count) values[e] = 0;
    safe = safe && splits_safely(values[e]);
  }
  if (!safe) *unsafe = 1;

  const index_t k = x.k_major ? at[2] : at[1];
  CB_UNROLL
  for (int plane = high_plane; plane >= low_plane; --plane) {
    const index_t spread = (k / depth * split_planes + plane) * depth + k % depth;
    planes.store(x.k_major ? at.with(2, spread) : at.with(1, spread),
                 detail::make_pack<bf16_bits, split_width>(
                     [&](int e) { return take_leading_part(values[e]); }));
  }
}

/// The planes of `batches` by `span` of an operand.
inline coords<3> planes_shape(index_t batches, index_t span, index_t k, bool k_major) {
  const index_t spread = split_planes * round_up(k, step_depth<bf16_bits>);
  return k_major ? coords<3>{batches, span, spread}
                 : coords<3>{batches, spread, padded_row(span, sizeof(bf16_bits))};
}

/// Scratch for the planes of one piece of an operand at a time.
class split_operand {
 public:
  split_operand(const context& ctx, index_t most_elements, bool k_major)
      : k_major_(k_major), storage_(ctx, most_elements) {}

  /// `unsafe` is set if the planes don't hold the piece.
  template <class Node>
  void split(const context& ctx, const Node& by_span, unsigned* unsafe) {
    shape_ = planes_shape(by_span.extent(0), by_span.extent(1), by_span.extent(2), k_major_);
    const oriented<Node> x(by_span, k_major_);
    const int k_axis = k_major_ ? 2 : 1;
    coords<3> tasks = shape_.with(k_axis, shape_[k_axis] / split_planes);
    tasks[2] /= split_width;
    detail::enqueue(ctx, {"split_into_planes"}, {ceil_div(tasks.product(), 256), 256},
                    split_into_planes, x, detail::all_packs<split_width>(x.node),
                    row_major(storage_.data(), shape_), unravel(tasks), tasks.product(), unsafe);
  }

  tensor_operand<bf16_bits> get() const {
    const tensor_view<const bf16_bits, 3> planes = row_major(storage_.data(), shape_);
    return {k_major_ ? planes : cb::transposed(planes), k_major_};
  }

 private:
  bool k_major_;
  coords<3> shape_{};
  scratch<bf16_bits> storage_;
};

}  // namespace detail
}  // namespace cb
