// A radix sort, from the lowest digit up. A histogram counts the keys with each digit, a scan turns
// those counts into where each digit starts, and a second scan counts the like keys before each
// one. To sort in earnest, call Thrust or CUB.
#include <cb/histogram.cuh>
#include <cb/scan.cuh>
#include <cb/transform.cuh>

#include <algorithm>

#include "example.cuh"

constexpr int n = 20000, key_bits = 16, digit_bits = 4, radix = 1 << digit_bits;

struct digit_at {
  int shift;
  __device__ int operator()(int key) const { return (key >> shift) % radix; }
};

struct move_key {
  const int *from, *starts, *like_before;
  int* to;
  digit_at digit;

  __device__ void operator()(cb::index_t i) const {
    const int d = digit(from[i]);
    to[starts[d] + like_before[i * radix + d]] = from[i];
  }
};

bool radix_sort() {
  thrust::host_vector<int> expected(n);
  for (int i = 0; i < n; ++i) expected[i] = i * 40503 % (1 << key_bits);

  thrust::device_vector<int> keys = expected, moved(n), starts(radix),
                             like_before(cb::index_t{n} * radix);
  for (int shift = 0; shift < key_bits; shift += digit_bits) {
    const auto digits = cb::map(digit_at{shift}, cb::view(keys, n, 1));
    cb::histogram(digits, starts, 0, radix);
    cb::scan(starts, starts, cb::exclusive(cb::sum));
    cb::scan_axis(digits == cb::iota(radix), 0, cb::view(like_before, n, radix),
                  cb::exclusive(cb::sum));
    cb::for_each_index(move_key{keys.data().get(),
                                starts.data().get(),
                                like_before.data().get(),
                                moved.data().get(),
                                {shift}},
                       n);
    keys.swap(moved);
  }

  std::sort(expected.data(), expected.data() + n);
  return thrust::host_vector<int>(keys) == expected;
}

int main() { return run(radix_sort); }
