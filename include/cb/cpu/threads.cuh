// Host threads, through OpenMP where the build has it.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>

#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace cb::detail {

inline int host_threads() {
#ifdef _OPENMP
  return omp_get_max_threads();
#else
  return 1;
#endif
}

/// Calls `task(i)` for each i below `count`. If tasks throw, one of their exceptions comes out.
template <class Task>
void parallel_for(index_t count, const Task& task) {
  std::exception_ptr failure;
#ifdef _OPENMP
#pragma omp parallel for schedule(static) if (count > 1)
#endif
  for (index_t i = 0; i < count; ++i) {
    try {
      task(i);
    } catch (...) {
#ifdef _OPENMP
#pragma omp critical(cb_failure)
#endif
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

/// Calls `task(first, last)` for pieces of [0, n) that are `chunk` long.
template <class Task>
void parallel_chunks(index_t n, index_t chunk, const Task& task) {
  detail::parallel_for(ceil_div(n, chunk),
                       [&](index_t i) { task(i * chunk, lesser(n, (i + 1) * chunk)); });
}

/// For work in which each piece needs something of those before it. The threads each take a piece,
/// and call `prepare(thread, first, last)`. Then `pass_on(thread)` runs for each in order, and then
/// `finish(thread, first, last)`, while the piece is still in that thread's cache.
template <class Prepare, class PassOn, class Finish>
void parallel_rounds(index_t n, index_t chunk, int threads, const Prepare& prepare,
                     const PassOn& pass_on, const Finish& finish) {
  for (index_t start = 0; start < n; start += threads * chunk) {
    const index_t size = lesser(n - start, threads * chunk);
    const auto each = [&](const auto& step) {
      detail::parallel_chunks(size, chunk, [&](index_t first, index_t last) {
        step(first / chunk, start + first, start + last);
      });
    };
    each(prepare);
    for (index_t thread = 0; thread < ceil_div(size, chunk); ++thread) pass_on(thread);
    each(finish);
  }
}

}  // namespace cb::detail
