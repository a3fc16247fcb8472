#pragma once

#include "verdict.cuh"

/// If `opposed`, every dot product is negative.
inline bool finds_nearest(int count, int length, bool opposed) {
  thrust::device_vector<std::int8_t> points(64 * length), centres(count * length);
  for (int e = 0; e < 64 * length; ++e) points[e] = static_cast<std::int8_t>(1 + e * e / 7 % 23);
  for (int e = 0; e < count * length; ++e)
    centres[e] = static_cast<std::int8_t>((opposed ? -20 : -9) + e * 7 % 19);
  thrust::device_vector<int> found(64, -1);
  const matrix p = cb::view(points, 64, length), c = cb::view(centres, count, length);
  cb::launch({1, 128, tile::shared_bytes<pipeline, tile::writer<4>>}, nearest, p, c,
             cb::view(found, 64, 1));
  for (int i = 0; i < 64; ++i) {
    std::vector<int> dots(count);
    for (int e = 0; e < count * length; ++e)
      dots[e / length] += p(i, e % length) * c(e / length, e % length);
    if (found[i] != std::ranges::max_element(dots) - dots.begin()) return false;
  }
  return true;
}

inline void checks() {
  expect(finds_nearest(most_centres, 4 * depth + 16, false),
         "a point has the wrong centre: fill, wait for, multiply and release each step of k");
  expect(finds_nearest(11, depth - 3, true),
         "a column past the last centre won: give those the least int before the reduction");
}

int main() { return judge(checks); }  // NOLINT(misc-definitions-in-headers)
