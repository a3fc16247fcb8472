#pragma once

#include <cb/algorithms/common/scan_results.cuh>
#include <cb/strategy.cuh>

namespace cb {

// clang-format off
namespace tag {
struct hillis_steele : kind::textbook { static constexpr auto name = "hillis_steele"; };
struct blelloch      : kind::textbook { static constexpr auto name = "blelloch"; };
}  // namespace tag
// clang-format on

namespace via {
/// A scan in log n steps, and n log n work.
inline constexpr strategy<tag::hillis_steele> hillis_steele;
/// A scan that goes up a tree and down again.
inline constexpr strategy<tag::blelloch> blelloch;
}  // namespace via

}  // namespace cb

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, x, reducer, results)`, where `x` has any rank, and isn't empty. At row-major
/// position i, `results.store(i, total)` takes the `running` total of the elements up to i: with i
/// itself, unless `results.exclusive`. The output may be x.
struct scan {};

}  // namespace algorithm
}  // namespace cb
