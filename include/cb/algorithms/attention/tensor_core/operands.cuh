// The kernel on tensor cores takes only views that TMA can read. Any other operand is first copied
// to scratch, which is linear in the length, and keeps the quadratic part at full speed.
#pragma once

#include <cb/algorithms/attention/heads.cuh>
#include <cb/algorithms/common/copy.cuh>
#include <cb/core/operand/folded.cuh>
#include <cb/tile/matrix/tma_boxes.cuh>

#include <optional>

namespace CB_LOCAL cb {
namespace detail {

/// Which of a plain batch of matrices a group has: see `folded.cuh`.
template <int Axes>
struct matrix_numbers {
  int first;
  coords<Axes, int> steps;

  CB_HOST_DEVICE int operator()(const coords<Axes, int>& batch) const {
    return first + detail::offset_of(batch, steps);
  }
};

template <class T, int Rank>
struct group_matrices {
  tensor_view<T, 3> all{};
  matrix_numbers<Rank - 2> numbers{};

  group_matrices() = default;
  explicit group_matrices(const tensor_view<T, Rank>& by_group) {
    const auto batch = detail::with_one_batch_axis(by_group);
    all = detail::slots_of(batch);
    if constexpr (Rank == 3) {
      numbers = {0, {1}};
    } else {
      numbers = {static_cast<int>(batch.map().first_slot), narrowed(batch.map().steps)};
    }
  }
};

enum class attention_operand : std::uint8_t { queries, keys_or_values };

template <class T, int Rank>
class aligned_operand {
 public:
  template <node_like X>
  aligned_operand(const context& ctx, const X& x, const head_groups<Rank, int>& groups,
                  attention_operand role) {
    const bool is_stacked = role == attention_operand::queries;
    const auto by_group = [&](const tensor_view<const T, Rank>& view) {
      return group_matrices<const T, Rank>(is_stacked ? groups.stacked(view) : groups.shared(view));
    };
    if constexpr (is_view<X>) {
      if (!is_stacked || groups.lies_stacked(x)) {
        matrices_ = by_group(x);
        if (detail::suits_tma(matrices_.all)) return;
      }
    }
    record_hint(
        "an operand of attention was copied first: the quickest are views whose rows are "
        "contiguous, and start on 16 bytes");

    // A group's heads come one after another, and what is repeated is stored once.
    coords<Rank> stored = x.shape(), strides{};
    index_t size = round_up(x.extent(Rank - 1), widest_access / sizeof(T));
    const auto lay_out = [&](int axis) {
      strides[axis] = std::exchange(size, size * stored[axis]);
    };
    strides[Rank - 1] = 1;
    lay_out(Rank - 2);
    if (is_stacked && groups.axis() < Rank - 2) lay_out(groups.axis());
    for (int axis = Rank - 3; axis >= 0; --axis) {
      if (strides[axis] != 0) continue;
      detail::repeats_along(x, axis) ? void(stored[axis] = 1) : lay_out(axis);
    }
    T* const data = copy_.emplace(ctx, size).data();
    detail::copy_operand(ctx, x.through(whole(stored)),
                         tensor_view<T, Rank>(data, stored, strides));
    matrices_ = by_group({data, x.shape(), strides});
  }

  const group_matrices<const T, Rank>* operator->() const { return &matrices_; }

 private:
  std::optional<scratch<T>> copy_;
  group_matrices<const T, Rank> matrices_;
};

}  // namespace detail
}  // namespace cb
