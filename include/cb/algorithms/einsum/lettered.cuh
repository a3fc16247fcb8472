// Operands whose axes go by their letters. Diagonals, permutations and broadcasts all only change
// the leaves' strides.
#pragma once

#include <cb/algorithms/einsum/subscripts.cuh>
#include <cb/core/operand/plan.cuh>

#include <string>

namespace cb::detail {

/// A number for each letter, such as its extent.
class by_letter {
 public:
  index_t& operator[](char letter) { return values_[letter - 'A']; }
  index_t operator[](char letter) const { return values_[letter - 'A']; }

  index_t product(const letters& of) const {
    index_t all = 1;
    for (const char letter : of) all *= (*this)[letter];
    return all;
  }

  /// Those of some letters, and then ones.
  template <int Rank>
  coords<Rank> shape(const letters& of) const {
    coords<Rank> extents = unit_box<Rank>();
    std::ranges::transform(of, extents.values, [&](char letter) { return (*this)[letter]; });
    return extents;
  }

 private:
  std::array<index_t, 'z' - 'A' + 1> values_{};
};

/// Adds an input's extents to those of the letters that are `known`. As in NumPy, an extent of 1
/// broadcasts between inputs.
template <int Rank>
void add_extents(const char* call, by_letter& extents, const letters& known, const letters& own,
                 const coords<Rank>& shape) {
  for (int axis = 0; axis < Rank; ++axis) {
    const char letter = own.of[axis];
    const index_t extent = shape[axis], first = shape[own.place_of(letter)],
                  before = known.has(letter) ? extents[letter] : 1;
    require(extent == first, call, "a diagonal needs equal extents, but ", std::string(1, letter),
            " is both ", first, " and ", extent, " in ", shape);
    require(extent == before || extent == 1 || before == 1, call, std::string(1, letter), " is ",
            before, " in a, but ", extent, " in b, which is ", shape);
    extents[letter] = extent == 1 ? before : extent;
  }
}

/// An array's stride along each letter. One that it lacks has 0, and one that it repeats has the
/// sum.
template <class Leaf>
by_letter strides_by_letter(const Leaf& x, const letters& own) {
  by_letter strides;
  for (int axis = 0; axis < own.size; ++axis)
    strides[own.of[axis]] += x.extent(axis) > 1 ? x.stride(axis) : 0;
  return strides;
}

/// x, whose axes have its `own` letters, with an axis for each `wanted` one. Any more have
/// extent 1.
template <int Rank, class X>
auto by_letters(const X& x, const letters& own, const letters& wanted, const by_letter& extents) {
  return x.with_leaves([&]<class Source, int OldRank>(const leaf<Source, OldRank>& each) {
    return leaf<Source, Rank>(each.data(), extents.shape<Rank>(wanted),
                              detail::strides_by_letter(each, own).template shape<Rank>(wanted));
  });
}

}  // namespace cb::detail
