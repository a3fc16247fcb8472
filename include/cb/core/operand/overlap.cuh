// Whether two strided views share a byte. The answer is exact, so interleaved slices are allowed.
#pragma once

#include <cb/core/operand/iterator_arrays.cuh>
#include <cb/core/operand/take.cuh>

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace cb::detail {

/// The numbers sum(step[k] * x[k]) + base, as each x[k] ranges over an interval.
class lattice {
 public:
  void add_term(index_t step, index_t lowest, index_t highest) {
    base_ += step * (step < 0 ? highest : lowest);
    step = std::abs(step);
    if (step == 0 || lowest == highest) return;
    int k = 0;
    while (k < size_ && terms_[k].step > step) ++k;
    if (k == size_ || terms_[k].step != step) {
      for (int last = size_++; last > k; --last) terms_[last] = terms_[last - 1];
      terms_[k] = {step, 0};
    }
    terms_[k].count += highest - lowest;
  }

  bool meets(index_t low, index_t high) const { return search(0, low - base_, high - base_); }

 private:
  // Largest steps first: the rest reach so little that real layouts leave one or two choices.
  bool search(int k, index_t low, index_t high) const {
    index_t reach = 0, grain = 0;
    for (int j = k; j < size_; ++j) {
      reach += terms_[j].step * terms_[j].count;
      grain = std::gcd(grain, terms_[j].step);
    }
    if (high < 0 || low > reach) return false;
    if (k == size_) return true;
    if (high / grain * grain < low) return false;
    const auto [step, count] = terms_[k];
    const index_t first = ceil_div(greater(low - (reach - step * count), 0), step);
    for (index_t x = first; x <= lesser(count, high / step); ++x)
      if (search(k + 1, low - x * step, high - x * step)) return true;
    return false;
  }

  struct term {
    index_t step, count;
  };
  term terms_[2 * max_rank] = {};
  int size_ = 0;
  index_t base_ = 0;
};

/// The bytes that a view covers, with its types forgotten.
struct footprint {
  index_t address, element_bytes;
  int rank;
  coords<max_rank> shape{}, steps{};

  template <class T, int Rank>
  explicit footprint(const tensor_view<T, Rank>& v)
      : address(static_cast<index_t>(reinterpret_cast<std::uintptr_t>(v.data()))),
        element_bytes(sizeof(T)),
        rank(Rank) {
    for (int axis = 0; axis < Rank; ++axis) {
      shape[axis] = v.extent(axis);
      steps[axis] = v.extent(axis) > 1 ? v.stride(axis) * element_bytes : 0;
    }
  }

  friend bool operator==(const footprint&, const footprint&) = default;

  bool empty() const { return std::count(shape.values, shape.values + rank, 0) > 0; }

  bool overlaps(const footprint& other) const {
    if (empty() || other.empty()) return false;
    lattice gaps;  // from the start of one of the other's elements to the start of one of ours
    for (int axis = 0; axis < rank; ++axis) gaps.add_term(steps[axis], 0, shape[axis] - 1);
    for (int axis = 0; axis < other.rank; ++axis)
      gaps.add_term(-other.steps[axis], 0, other.shape[axis] - 1);
    const index_t apart = other.address - address;
    return gaps.meets(apart - element_bytes + 1, apart + other.element_bytes - 1);
  }

  bool overlaps_itself() const {
    if (empty()) return false;
    // Two different coordinates have a first axis on which they differ.
    for (int first = 0; first < rank; ++first) {
      if (shape[first] == 1) continue;
      lattice gaps;
      gaps.add_term(steps[first], 1, shape[first] - 1);
      for (int axis = first + 1; axis < rank; ++axis)
        gaps.add_term(steps[axis], 1 - shape[axis], shape[axis] - 1);
      if (gaps.meets(0, 0)) return true;
    }
    return false;
  }
};

template <node_like Node, class F>
void for_each_footprint(const Node& node, F f) {
  node.for_each_leaf([&](const auto& leaf) {
    if (leaf.size() == 0) return;
    detail::for_each_array_behind(leaf.data(), leaf.shape(), leaf.strides(),
                                  [&](const auto& array) { f(footprint(array)); });
  });
}

/// The same for the arrays behind each `take`, which aren't leaves of the tree.
template <node_like Node, class F>
void for_each_gathered_footprint(const Node& node, F f) {
  if constexpr (applies_gather<Node>) {
    detail::for_each_footprint(node.functor().gathered_from(), f);
    detail::for_each_gathered_footprint(node.functor().gathered_from(), f);
  }
  if constexpr (has_children<Node>) {
    [&]<std::size_t... K>(std::index_sequence<K...> /*all*/) {
      (detail::for_each_gathered_footprint(cuda::std::get<K>(node.children()), f), ...);
    }(std::make_index_sequence<cuda::std::tuple_size_v<std::decay_t<decltype(node.children())>>>{});
  }
}

/// Calls `f(first, bytes)` for the stretch of memory that each of the operand's arrays lies in.
template <node_like Node, class F>
void for_each_stretch(const Node& node, F f) {
  node.for_each_leaf([&]<class Leaf>(const Leaf& leaf) {
    if constexpr (Leaf::in_memory) {
      if (leaf.size() == 0) return;
      index_t lowest = 0, highest = 0;
      for (int axis = 0; axis < Leaf::rank; ++axis)
        (leaf.stride(axis) < 0 ? lowest : highest) += (leaf.extent(axis) - 1) * leaf.stride(axis);
      f(leaf.data() + lowest,
        static_cast<std::size_t>(highest - lowest + 1) * sizeof(value_t<Leaf>));
    }
  });
}

/// Whether an output may be one of its inputs, element for element.
enum class in_place : bool { forbidden, allowed };

template <node_like Out, node_like... Ins>
void check_overlap(const char* call, in_place same, const Out& out, const Ins&... ins) {
  detail::for_each_footprint(out, [&](const footprint& written) {
    int sharers = 0;
    detail::for_each_footprint(
        out, [&](const footprint& other) { sharers += written.overlaps(other) ? 1 : 0; });
    require(sharers <= 1 && !written.overlaps_itself(), call, "the output, of shape ", out.shape(),
            ", overlaps itself");
    [[maybe_unused]] const auto check_read = [&](const footprint& read) {
      require((same == in_place::allowed && read == written) || !written.overlaps(read), call,
              "the output, of shape ", out.shape(), ", overlaps an input");
    };
    (detail::for_each_footprint(ins, check_read), ...);
    [[maybe_unused]] const auto check_gathered = [&](const footprint& read) {
      require(!written.overlaps(read), call, "the output, of shape ", out.shape(),
              ", overlaps what a take reads");
    };
    (detail::for_each_gathered_footprint(ins, check_gathered), ...);
  });
}

}  // namespace cb::detail
