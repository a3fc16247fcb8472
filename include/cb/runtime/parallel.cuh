// Host threads, through OpenMP where the build has it.
#pragma once

#include <cb/runtime/arithmetic.cuh>

#include <exception>

namespace cb::detail {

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

}  // namespace cb::detail
