// What the distributed tests share. Every rank draws the same data from the same seed, and passes
// on only its share. Checks are `CHECK`, since a rank that left at a `REQUIRE` would hang the rest.
#pragma once

#include <cb/algorithms/distributed/algorithms.cuh>

#include <thrust/device_vector.h>

#include "../support/testing.cuh"

namespace testing {

/// Set by `main`.
inline const cb::detail::group* group_under_test = nullptr;
inline const cb::detail::group& group() { return *group_under_test; }

/// This rank's part of an axis that is cut at random. Shares are uneven, and often empty.
class cut {
 public:
  cut(dice& die, index_t extent) {
    std::vector<index_t> edges{0, extent};
    for (int rank = 1; rank < group().size(); ++rank)
      edges.push_back(die.one_in(3) ? edges[die.roll(0, rank)] : die.roll(0, extent));
    std::ranges::sort(edges);
    first_ = edges[group().rank()];
    last_ = edges[group().rank() + 1];
  }

  template <class X>
  auto operator()(const X& whole) const {
    return cb::slice(whole, 0, first_, last_);
  }

  /// Whether `out` has this rank's share of `expected`, and nothing else was written.
  template <class T, int Rank>
  bool holds(const mirrored<T, Rank>& out, mirrored<T, Rank>& expected) const {
    expected.download();
    const auto from = (*this)(expected.host), to = (*this)(out.host);
    for_each_point(to.shape(), [&](const auto& at) { to[at] = from[at]; });
    return out.matches();
  }

 private:
  index_t first_, last_;
};

}  // namespace testing
