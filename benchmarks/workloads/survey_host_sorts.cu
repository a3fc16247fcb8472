// The survey's sorts with no GPU, beside `std::stable_sort` on as many threads.
#include <cb/sort.cuh>

#include "sort_keys.cuh"

namespace bench {
namespace {

/// The threads share out the rows. Where those are too few, each thread sorts a part of a row, and
/// the parts are merged in pairs.
template <class T>
void stable_sort_rows(const T* x, T* out, index_t rows, index_t length) {
  const index_t threads = cb::detail::host_threads();
  const auto sort = [&](index_t first, index_t last) {
    std::stable_sort(out + first, std::copy(x + first, x + last, out + first));
  };
  if (rows >= threads)
    return cb::detail::parallel_for(rows, [&](index_t r) { sort(r * length, (r + 1) * length); });
  for (index_t start = 0; start < rows * length; start += length) {
    index_t run = cb::detail::ceil_div(length, threads);
    cb::detail::parallel_chunks(
        length, run, [&](index_t first, index_t last) { sort(start + first, start + last); });
    for (T* const row = out + start; run < length; run *= 2)
      cb::detail::parallel_chunks(length, 2 * run, [&](index_t first, index_t last) {
        std::inplace_merge(row + first, row + std::min(first + run, last), row + last);
      });
  }
}

template <class T>
void race_host_sort(family_races& races) {
  constexpr index_t most = 1 << 21;
  const index_t length = races.draw.between(2, most), rows = most / length;
  const key_array<T> keys(rows * length, races.draw);
  const array<T> out(rows * length), expected(rows * length);
  stable_sort_rows(keys.all.data(), expected.all.data(), rows, length);
  heat race = races.start(cb::detail::concatenate("rows of ", length, " ", keys.text()),
                          2.0 * double(keys.bytes()));
  race.expect(out.all, expected.all);
  race.add(std::tuple{cb::via::best}, [&](auto via) {
    cb::sort(via, keys.as(rows, length), 1, out.as(rows, length), cb::discard);
  });
  race.add("stable_sort", [&](cb::stream_view /*stream*/) {
    stable_sort_rows(keys.all.data(), out.all.data(), rows, length);
  });
  race.finish({"stable_sort"});
}

}  // namespace

void survey_host_sorts(const request& s) {
  run_family(s, "any-cpu-sorts", [](family_races& races) {
    for (int round = 0; round < 8; ++round) {
      race_host_sort<int>(races);
      race_host_sort<float>(races);
      race_host_sort<double>(races);
    }
  });
}

}  // namespace bench
