// How long one plan took for one product, and that as a line of text.
#pragma once

#include <cb/algorithms/matmul/plan.cuh>

#include <algorithm>
#include <istream>
#include <ostream>

namespace bench {

struct CB_LOCAL plan_timing {
  int product;  // the same for plans that compete
  cb::detail::product_traits traits;
  cb::detail::product_plan plan;
  double nanoseconds;

  /// Whether the cost model can take it.
  bool makes_sense() const {
    const auto& [batches, m, n, k, fewest_slices] = traits.size;
    return plan.family <= cb::detail::kernel_family::ampere_complex &&
           traits.epilogue <= cb::detail::epilogue_kind::by_lanes && nanoseconds > 0 &&
           double(batches) * double(m) * double(n) * double(k) < 0x1p48 &&
           std::min({batches, m, n, k}) > 0 &&
           std::min({plan.tile.rows, plan.tile.columns, plan.tile.depth, plan.warps,
                     plan.stages - 1, plan.blocks_per_multiprocessor, plan.planes, plan.slices,
                     traits.stored_bytes}) > 0;
  }

  /// Calls `f` with each field in turn.
  template <class F>
  void for_each_field(F f) {
    const auto each = [&](auto&... fields) { (f(fields), ...); };
    auto& [size, a, b, c_is_aligned, element_bytes, accumulator_bytes, stored_bytes, epilogue,
           is_complex, reduces_rows, transposes_by_tma, may_pair] = traits;
    each(product, size.batches, size.m, size.n, size.k, a.k_major, a.aligned, b.k_major, b.aligned,
         c_is_aligned, element_bytes, accumulator_bytes, stored_bytes);
    each(plan.family, plan.tile.rows, plan.tile.columns, plan.tile.depth, plan.warps, plan.stages,
         plan.blocks_per_multiprocessor, plan.slices, plan.pair, plan.swapped, nanoseconds,
         plan.planes, transposes_by_tma, is_complex, epilogue);
  }
};

inline std::ostream& operator<<(std::ostream& out, plan_timing timing) {
  timing.for_each_field([&](auto field) { out << static_cast<cb::index_t>(field) << ' '; });
  return out;
}

inline std::istream& operator>>(std::istream& in, plan_timing& timing) {
  timing.for_each_field([&]<class Field>(Field& field) {
    cb::index_t number = 0;
    in >> number;
    field = static_cast<Field>(number);
  });
  if (in && !timing.makes_sense()) in.setstate(std::ios::failbit);
  return in;
}

}  // namespace bench
