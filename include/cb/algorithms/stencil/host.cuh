// `best` with no GPU. Each row of results is one loop, which the compiler can vectorise.
#pragma once

#include <cb/algorithms/common/halo/host.cuh>
#include <cb/algorithms/stencil/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// For so many results of a row, whose first has its neighbourhood from `corner` on. The `next`
/// lines are fetched meanwhile. The arguments are copies, which no store can change.
template <class Job, class T, class Row, class Functor, class... Next>
void stencil_row(const T* corner, const coords<Job::rank> strides, const Row row, int count,
                 const Functor f, const Next... next) {
  const auto work_out = [&](const T* start, int first, int e) {
    const coords<1> at{first + e};
    row.out().store(
        at, f(row, at, [&](const auto& given) {
          return [&]<int... Axis>(const coords<Job::rank, int>& offsets,
                                  std::integer_sequence<int, Axis...> /*all*/) {
            return (start + ... + ((Job::radius()[Axis] + offsets[Axis]) * strides[Axis]))[e];
          }(Job::with_all_axes(given), std::make_integer_sequence<int, Job::rank>{});
        }));
  };
  // To save a slow tail, the last block overlaps the one before, unless f might then be given its
  // own results.
  constexpr bool may_repeat = std::same_as<Row, results<std::decay_t<decltype(row.out())>>>;
  const int in_blocks = may_repeat && count >= host_block ? count : count - count % host_block;
  for (int start = 0; start < in_blocks; start += host_block) {
    const int first = lesser(start, count - host_block);
    (detail::prefetch_block(next, first), ...);
    // Hidden from g++, which would otherwise add `first` to each neighbour's offset in turn.
    const T* block = corner + first;
    asm("" : "+r"(block));
    CB_INDEPENDENT
    CB_HOST_UNROLL(4)
    for (int e = 0; e < host_block; ++e) work_out(block, first, e);
  }
  CB_HOST_UNROLL(1)
  for (int i = in_blocks; i < count; ++i) work_out(corner + i, i, 0);
}

}  // namespace detail

template <>
struct rung<algorithm::stencil, detail::best_on_cpu> {
  template <class Job>
  static void run(const context& /*ctx*/, const Job& job) {
    using namespace detail;
    using T = typename Job::element;
    constexpr int rank = Job::rank;
    const auto plan = job.plan();
    const host_halos boxes(plan);
    if (!boxes.fits()) {
      const unravel place(job.to.shape());
      return detail::parallel_for(job.to.size(),
                                  [&](index_t i) { job.store_from_global(place(i)); });
    }
    const auto later = detail::starting_at(plan.to, boxes.ahead());
    boxes.for_each_part([&](const halo_part<T, rank>& part) {
      const auto rows = [&](auto is_dense, const coords<rank>& strides) {
        part.for_each_row([&](const T* corner, const coords<rank>& at, int count) {
          detail::stencil_row<Job>(
              corner, strides, plan.to.template line<is_dense.value>(at, 1), count, job.f,
              tensor_view<const T, 1>(corner + part.ahead, {}, {}), later.line(at, 1));
        });
      };
      if (!plan.to.has_unit_stride()) return rows(std::false_type{}, part.callers_strides);
      detail::with_loops_unrolled([&] {
        // Told that x is row-major, the compiler needs a register only for each row of neighbours.
        if (part.callers_strides[rank - 1] == 1)
          return rows(std::true_type{}, part.callers_strides.with(rank - 1, 1));
        rows(std::true_type{}, part.callers_strides);
      });
    });
  }
};

}  // namespace cb
