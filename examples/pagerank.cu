// PageRank: each page passes its rank on, in equal shares, along its links. With the links sorted
// by the page that they lead to, a step is a sparse product: a gather, and a sum of each segment.
#include <cb/reduce.cuh>
#include <cb/segments.cuh>
#include <cb/tensor.cuh>
#include <cb/transform.cuh>

#include "example.cuh"

constexpr int pages = 3000, steps = 40;
constexpr float damping = 0.85F;

bool pagerank() {
  // Each page links to the next, and to the page with half its number. All link to page 0.
  constexpr float links_from_each = 3;
  std::vector<int> from, offsets{0};
  for (int page = 0; page < pages; ++page) {
    from.push_back((page + pages - 1) % pages);
    for (int other = 2 * page; other < std::min(2 * page + 2, pages); ++other)
      from.push_back(other);
    for (int other = 0; page == 0 && other < pages; ++other) from.push_back(other);
    offsets.push_back(static_cast<int>(from.size()));
  }

  const cb::tensor sources(from), starts(offsets);
  cb::tensor<float, 1> rank(pages), received(pages);
  cb::fill(rank, 1.0F / pages);
  for (int step = 0; step < steps; ++step) {
    cb::reduce_segments(cb::take(rank, 0, sources) / links_from_each, starts, received, cb::sum);
    cb::copy(damping * received + (1 - damping) / pages, rank);
  }

  // At the end, one more step changes nothing.
  const std::vector<float> found = rank.to_host();
  bool right = cb::argmax(rank).index == 0 && std::abs(cb::sum(rank) - 1) < 1e-3F;
  for (int page = 0; page < pages; ++page) {
    float next = (1 - damping) / pages;
    for (int link = offsets[page]; link < offsets[page + 1]; ++link)
      next += damping * found[from[link]] / links_from_each;
    right = right && std::abs(next / found[page] - 1) < 1e-3F;
  }
  return right;
}

int main() { return run(pagerank); }
