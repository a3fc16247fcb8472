// A radix sort, from the lowest digit up. A histogram counts the keys with each digit, a scan turns
// those counts into where each digit starts, and a second scan counts the like keys before each
// one. To sort in earnest, call Thrust or CUB.
#include <cb/histogram.cuh>
#include <cb/scan.cuh>
#include <cb/scatter.cuh>
#include <cb/tensor.cuh>

#include <algorithm>

#include "example.cuh"

constexpr int n = 20000, key_bits = 16, digit_bits = 4, radix = 1 << digit_bits;

bool radix_sort() {
  std::vector<int> expected(n);
  for (int i = 0; i < n; ++i) expected[i] = i * 40503 % (1 << key_bits);

  cb::tensor<int, 1> keys(expected, n), moved(n), starts(radix);
  cb::tensor<int, 2> like_before(n, radix);
  for (int shift = 0; shift < key_bits; shift += digit_bits) {
    const auto digits = (keys >> shift) % radix;
    cb::histogram(digits, starts, 0, radix);
    cb::scan(starts, starts, cb::exclusive(cb::sum));
    cb::scan_axis(cb::reshaped(digits, n, 1) == cb::iota(radix), 0, like_before,
                  cb::exclusive(cb::sum));
    const auto places = cb::take(starts, 0, digits) +
                        cb::take(cb::reshaped(like_before, -1), 0, cb::iota(n) * radix + digits);
    cb::scatter(keys, places, moved);
    keys.swap(moved);
  }

  std::ranges::sort(expected);
  return keys.to_host() == expected;
}

int main() { return run(radix_sort); }
