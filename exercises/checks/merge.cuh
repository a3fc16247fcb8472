#pragma once

#include <vector>

#include "verdict.cuh"

inline void check_path(const thrust::device_vector<int>& a, const thrust::device_vector<int>& b,
                       const std::vector<int>& right, const char* hint) {
  thrust::device_vector<int> path(right.size());
  const auto kernel =
      +[](const int* first, int first_count, const int* second, int second_count, int* out) {
        out[threadIdx.x] =
            taken_from_a(first, first_count, second, second_count, static_cast<int>(threadIdx.x));
      };
  cb::launch({1, std::ssize(right)}, kernel, a.data().get(), static_cast<int>(a.size()),
             b.data().get(), static_cast<int>(b.size()), path.data().get());
  for (std::size_t d = 0; d < right.size(); ++d) expect(path[d] == right[d], hint);
}

inline void checks() {
  check_path({1, 4, 6}, {2, 3, 9}, {0, 1, 1, 1, 2, 3, 3},
             "of 1 4 6 and 2 3 9, the first three results have one from a");
  check_path({7, 8}, {1, 2, 3}, {0, 0, 0, 0, 1, 2}, "once b has run out, all the rest come from a");
  check_path({1}, {2, 3, 4}, {0, 1, 1, 1, 1}, "a can't give more than it has");
  check_path({5, 5}, {5, 5}, {0, 1, 2, 2, 2}, "of equal elements, a's should come first");
}

int main() { return judge(checks); }  // NOLINT(misc-definitions-in-headers)
