// `best` with no GPU. The host can read the offsets, so each group is a product of its own.
#pragma once

#include <cb/algorithms/matmul/host.cuh>
#include <cb/algorithms/matmul_segments/algorithm.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::matmul_segments, detail::best_on_cpu> {
  template <class Product, class Offsets>
  static void run(const context& /*ctx*/, const Product& p, const Offsets& offsets) {
    using namespace detail;
    const index_t groups = offsets.segments(), n = p.out.n();
    for (index_t g = 0; g < groups; ++g)
      if (const bad_value problem = offsets.problem_at(g + 1)) return offsets.report(problem);

    // Threads share out the small groups, and then the tiles of each large one.
    constexpr double least_work_to_share = 1 << 24;
    const auto multiply = [&](index_t g, bool if_large) {
      const index_t top = offsets[g], rows = offsets[g + 1] - top;
      if (rows == 0 || (double(rows * n) * double(p.k()) >= least_work_to_share) != if_large)
        return;
      if (p.k() == 0) {
        for (index_t e = 0; e < rows * n; ++e)
          p.out.store(p.dot(g, top + e / n, e % n), g, top + e / n, e % n);
        return;
      }
      detail::multiply_along_output(
          Product{cb::slice(cb::slice(p.a, 0, g, g + 1), 1, top, top + rows),
                  cb::slice(p.b, 0, g, g + 1), p.math, p.out.piece({g, top, 0}, {1, rows, n})});
    };
    detail::parallel_for(groups, [&](index_t g) { multiply(g, false); });
    for (index_t g = 0; g < groups; ++g) multiply(g, true);
  }
};

}  // namespace cb
