// One host thread's tile of a product. For each stretch of k it packs a panel of b, which stays in
// the L2 cache. Each strip of a, in the L1 cache, then meets the whole panel.
#pragma once

#include <cb/algorithms/common/product/microkernel.cuh>
#include <cb/algorithms/common/product/panels.cuh>
#include <cb/core/operand/box.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int host_panel_depth = 256;

/// The sums of a tile: `rows` of one operand by `columns` of the other, each (batches, span, k).
template <class Math>
class host_tile {
  using accumulator = typename Math::accumulator;

 public:
  /// Of the tile's corner, and then its size.
  struct place {
    index_t batch, top, left;
    int rows, columns;
  };

  template <class A, class B>
  host_tile(const Math& math, const A& a, const B& b, const place& at, index_t first, index_t last)
      : math_(math),
        at_(at),
        pitch_(round_up(at.columns, width_)),
        sums_(round_up(at.rows, patch_rows) * pitch_) {
    const auto depth =
        static_cast<int>(even_side(greater<index_t>(last - first, 1), host_panel_depth));
    const host_buffer<typename Math::left> of_a(round_up(at.rows, patch_rows) * depth);
    const host_buffer<typename Math::right> of_b(pitch_ * depth);
    const panel_source<A> from_a(a, at.rows, depth);
    const panel_source<B> from_b(b, at.columns, depth);
    for (index_t step = first; step < last; step += depth) {
      const auto steps = static_cast<int>(lesser(last - step, depth));
      add_panels(from_a.read({at.batch, at.top, step, at.rows, steps}),
                 from_b.read({at.batch, at.left, step, at.columns, steps}), of_a.data(),
                 of_b.data(), step == first);
    }
  }

  accumulator* row(int i) const { return sums_.data() + i * pitch_; }
  int pitch() const { return pitch_; }

  void add(const host_tile& later) {
    for (int i = 0; i < at_.rows; ++i)
      for (int e = i * pitch_; e < i * pitch_ + at_.columns; ++e)
        std::construct_at(sums_.data() + e,
                          math_.semiring.add(sums_.data()[e], later.sums_.data()[e]));
  }

 private:
  template <class A, class B>
  void add_panels(const panel<A>& left, const panel<B>& right, typename Math::left* of_a,
                  typename Math::right* of_b, bool is_first) {
    const auto& [a, part] = left;
    const int steps = part.steps;
    // Rows of a that run along k are as good as packed.
    bool in_place = false;
    if constexpr (needs_no_preparing<A, Math> && !may_drop_nan<Math>) in_place = a.stride(2) == 1;
    if (!in_place) detail::pack_panel<patch_rows>(of_a, patch_rows, a, part, math_);
    detail::pack_panel<scalar_patch_columns<Math>>(of_b, width_, right.x, right.part, math_);

    if constexpr (may_drop_nan<Math>) {
      using edges = std::span<const accumulator>;
      may_have_nan_ =
          may_have_nan_ ||
          detail::may_make_nan(math_, edges(of_a, round_up(at_.rows, patch_rows) * steps)) ||
          detail::may_make_nan(math_, edges(of_b, pitch_ * steps));
    }

    for (int top = 0; top < at_.rows; top += patch_rows) {
      strip_product<Math> job{.a = {},
                              .a_step = in_place ? 1 : patch_rows,
                              .b = of_b,
                              .width = width_,
                              .columns = at_.columns,
                              .steps = steps,
                              .sums = sums_.data() + top * pitch_,
                              .pitch = pitch_,
                              .is_first = is_first};
      for (int r = 0; r < patch_rows; ++r) {
        job.a[r] = of_a + top * steps + r;
        if constexpr (needs_no_preparing<A, Math>) {
          if (in_place)
            job.a[r] = &a(part.batch, part.first + lesser(top + r, at_.rows - 1), part.first_step);
        }
      }
      multiply(job);
    }
  }

  void multiply(const strip_product<Math>& job) const {
    if constexpr (has_vector_kernel<Math>) {
      if (!may_have_nan_) return detail::multiply_by_vectors(math_, job);
    }
    if constexpr (!has_vector_kernel<Math> || may_drop_nan<Math>)
      detail::multiply_by_scalars(math_, job);
  }

  Math math_;
  place at_;
  int width_ = strip_width<Math>(), pitch_;
  host_buffer<accumulator> sums_;
  bool may_have_nan_ = false;
};

/// Over all of k. A running total would stall over a long one, so its stretches are added as a
/// tree.
template <class Math, class A, class B>
host_tile<Math> multiply_tile(const Math& math, const A& a, const B& b,
                              const typename host_tile<Math>::place& at, index_t first,
                              index_t last) {
  if (last - first <= longest_serial_sum) return {math, a, b, at, first, last};
  const index_t middle = first + power_of_two_above(last - first) / 2;
  auto sums = detail::multiply_tile(math, a, b, at, first, middle);
  sums.add(detail::multiply_tile(math, a, b, at, middle, last));
  return sums;
}

}  // namespace detail
}  // namespace cb
