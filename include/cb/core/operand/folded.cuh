// The kernels of a product know one batch axis. An operand with several has them folded into one,
// whatever their strides. All its matrices start a whole number of slots into the array, where a
// slot is the greatest common divisor of those strides. So a folded operand is a plain batch of
// slots, which TMA can address, and a map that says which slot each matrix is in.
#pragma once

#include <cb/core/operand/box.cuh>
#include <cb/core/operand/slices.cuh>

#include <numeric>

namespace cb::detail {

/// From the number of a matrix, row-major over the batch axes, to its slot. Numbers fit an `int`,
/// which divides faster.
template <int Axes>
struct batch_map {
  coords<Axes> steps;
  unravel<Axes, int> place;
  index_t first_slot = 0;  // negative strides put others ahead of the first matrix's
  int first_batch = 0;     // of a slice

  /// For a plain batch of `count`. A single matrix serves any number.
  explicit batch_map(index_t count) : steps{count > 1 ? 1 : 0}, place(unit_box<Axes>()) {}
  batch_map(const coords<Axes>& shape, const coords<Axes>& slots_apart, index_t slots_ahead)
      : steps(slots_apart), place(shape), first_slot(slots_ahead) {}

  CB_HOST_DEVICE index_t operator()(index_t batch) const {
    const coords<Axes, int> at = place(first_batch + static_cast<int>(batch));
    return first_slot + detail::offset_of(steps, at);
  }
};

template <>
struct batch_map<1> {
  bool batched;

  explicit batch_map(index_t count) : batched(count > 1) {}

  template <class I>
  CB_HOST_DEVICE I operator()(I batch) const {
    return batched ? batch : 0;
  }
};

/// A leaf of rank 3. Planners see its slots.
template <class Source, int Axes>
class folded : public node<folded<Source, Axes>, 3> {
  using plain = leaf<Source, 3>;

 public:
  using value_type = value_t<plain>;
  static constexpr bool writable = plain::writable;
  static constexpr int arrays = plain::arrays;
  static constexpr std::size_t widest_element = plain::widest_element;

  folded(const plain& slots, const batch_map<Axes>& map, index_t batches)
      : slots_(slots), map_(map), shape_(slots.shape().with(0, batches)) {}

  CB_HOST_DEVICE const plain& slots() const { return slots_; }
  CB_HOST_DEVICE const batch_map<Axes>& map() const { return map_; }
  CB_HOST_DEVICE const coords<3>& shape() const { return shape_; }
  CB_HOST_DEVICE index_t stride(int axis) const { return slots_.stride(axis); }

  CB_HOST_DEVICE decltype(auto) operator[](const coords<3>& at) const {
    return slots_[at.with(0, map_(at[0]))];
  }
  template <class ValueOrArray>
  CB_HOST_DEVICE void store(const coords<3>& at, const ValueOrArray& x) const {
    slots_.store(at.with(0, map_(at[0])), x);
  }

  /// It must leave the batch axis first.
  folded through(reindexing<3> w) const {
    batch_map<Axes> map = map_;
    map.first_batch += static_cast<int>(std::exchange(w.origin[0], 0));
    const index_t batches = std::exchange(w.shape[0], slots_.extent(0));
    return {slots_.through(w), map, batches};
  }

  template <class F>
  void for_each_leaf(F&& f) const {
    f(slots_);
  }
  template <class F>
  auto with_leaves(const F& f) const {
    return f(*this);
  }

 private:
  plain slots_;
  batch_map<Axes> map_;
  coords<3> shape_;
};

template <class Source, int Rank>
folded<Source, Rank - 2> fold_leaf(const leaf<Source, Rank>& x) {
  constexpr int axes = Rank - 2;
  coords<axes> shape{}, steps{};
  index_t slot = 0, ahead = 0, count = 1;
  for (int axis = 0; axis < axes; ++axis) {
    shape[axis] = x.extent(axis);
    steps[axis] = shape[axis] > 1 && x.size() > 0 ? x.stride(axis) : 0;
    slot = std::gcd(slot, steps[axis]);
  }
  for (int axis = 0; axis < axes; ++axis) {
    steps[axis] /= greater(slot, 1);
    ahead -= lesser(steps[axis] * (shape[axis] - 1), 0);
    count += std::abs(steps[axis]) * (shape[axis] - 1);
  }
  return {{x.data() + -ahead * slot,
           {count, x.extent(axes), x.extent(axes + 1)},
           {slot, x.stride(axes), x.stride(axes + 1)}},
          {shape, steps, ahead},
          shape.product()};
}

/// `x`, which is of rank 2 or more, as (batches, rows, columns).
template <node_like Node>
auto with_one_batch_axis(const Node& x) {
  if constexpr (Node::rank <= 3) {
    return detail::as_batch(x);
  } else {
    return x.with_leaves([](const auto& leaf) { return detail::fold_leaf(leaf); });
  }
}

template <class Node>
inline constexpr bool is_folded_view = false;
template <class T, int Axes>
inline constexpr bool is_folded_view<folded<T*, Axes>> = true;

/// A view, folded or not: each matrix has an address and two strides.
template <class Node>
concept stored_matrices = is_view<Node> || is_folded_view<Node>;

template <stored_matrices Node>
const auto& slots_of(const Node& x) {
  if constexpr (is_view<Node>) {
    return x;
  } else {
    return x.slots();
  }
}

template <stored_matrices Node>
auto batch_map_of(const Node& x) {
  if constexpr (is_view<Node>) {
    return batch_map<1>(x.extent(0));
  } else {
    return x.map();
  }
}

}  // namespace cb::detail
