// The survey's sorts of one array, of rows, of segments and of columns, and its medians.
#include <cb/quantile.cuh>
#include <cb/sort.cuh>

#include <cub/device/device_segmented_sort.cuh>

#include "sort_keys.cuh"

namespace bench {
namespace {

/// `sort(storage, bytes, stream)` is one of CUB's. It gets its scratch ahead of the race, and has
/// run once on return.
template <class Sort>
void add_cub(heat& race, const Sort& sort) {
  std::size_t needed = 0;
  sort(nullptr, needed, cudaStream_t{});
  const array<char> storage(static_cast<index_t>(needed));
  const auto run = [=](cb::stream_view stream) {
    std::size_t bytes = storage.bytes();
    sort(storage.all.data(), bytes, stream);
  };
  run({});
  race.add("cub", run);
}

/// What `out` holds now is right.
template <class T>
array<T> expect_as_it_is(heat& race, const array<T>& out) {
  array<T> expected(out.all.size());
  copy_bytes(expected.all.data(), out.all.data(), out.bytes());
  race.expect(out.all, expected.all);
  return expected;
}

template <class T>
void race_one_array(family_races& races, bool has_values) {
  const auto n = static_cast<int>(races.draw.between(1 << 20, most_keys<T>));
  const key_array<T> keys(n, races.draw);
  const array<T> sorted(n);
  const array<int> values(n, random_values<int>{2}), out(n);
  heat race = races.start(cb::detail::concatenate(n, " ", keys.text(), has_values ? " pairs" : ""),
                          2.0 * double(keys.bytes() + (has_values ? values.bytes() : 0)));
  add_cub(race, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    constexpr int bits = 8 * sizeof(T);
    has_values
        ? cub::DeviceRadixSort::SortPairs(storage, bytes, keys.all.data(), sorted.all.data(),
                                          values.all.data(), out.all.data(), n, 0, bits, stream)
        : cub::DeviceRadixSort::SortKeys(storage, bytes, keys.all.data(), sorted.all.data(), n, 0,
                                         bits, stream);
  });
  const auto kept =
      std::pair{expect_as_it_is(race, sorted), has_values ? expect_as_it_is(race, out) : out};
  race.add(std::tuple{cb::via::best}, [&](auto via) {
    has_values ? cb::sort_by_key(via, keys.all, values.all, sorted.all, out.all)
               : cb::sort(via, keys.all, 0, sorted.all, cb::discard);
  });
  race.finish({"cub"});
}

template <class... Types>
void race_arrays(family_races& races) {
  for (int round = 0; round < 8; ++round) (race_one_array<Types>(races, round % 2 == 1), ...);
}

/// CUB's segmented sort is given the indices as values, ready made.
template <class T, bool HasIndices>
void race_segment_sorts(family_races& races, bool is_ragged) {
  const index_t length = races.draw.between(2, 1e6), rows = most_keys<T> / length;
  const auto n = static_cast<int>(rows * length);
  const bool is_skewed = races.draw.one_of(2) == 0;
  const std::vector<int> cuts =
      is_ragged ? draw_offsets(races.draw, n, length, is_skewed)
                : on_host<int>(rows + 1, [&](index_t r) { return static_cast<int>(r * length); });
  std::vector<int> within(HasIndices ? n : 0);
  for (std::size_t s = 1; HasIndices && s < cuts.size(); ++s)
    std::iota(within.begin() + cuts[s - 1], within.begin() + cuts[s], 0);
  const key_array<T> keys(n, races.draw);
  const array<T> sorted(n);
  const array<int> offsets(cuts), places(within), indices(std::ssize(within));

  heat race = races.start(
      cb::detail::concatenate(!is_ragged  ? "rows"
                              : is_skewed ? "skewed segments"
                                          : "segments",
                              " of ", length, " ", keys.text(), HasIndices ? " with indices" : ""),
      2.0 * double(keys.bytes()) + double(indices.bytes()));
  add_cub(race, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    const int *starts = offsets.all.data(), segments = static_cast<int>(cuts.size()) - 1;
    if constexpr (HasIndices) {
      cub::DeviceSegmentedSort::StableSortPairs(storage, bytes, keys.all.data(), sorted.all.data(),
                                                places.all.data(), indices.all.data(), n, segments,
                                                starts, starts + 1, stream);
    } else {
      cub::DeviceSegmentedSort::StableSortKeys(storage, bytes, keys.all.data(), sorted.all.data(),
                                               n, segments, starts, starts + 1, stream);
    }
  });
  const auto kept = expect_as_it_is(race, std::get<HasIndices ? 1 : 0>(std::tie(sorted, indices)));
  const auto indices_as = [&]([[maybe_unused]] auto... extents) {
    if constexpr (HasIndices) {
      return indices.as(extents...);
    } else {
      return cb::discard;
    }
  };
  race.add(std::tuple{cb::via::best}, [&](auto via) {
    is_ragged ? cb::sort_segments(via, keys.all, offsets.all, sorted.all, indices_as(n))
              : cb::sort(via, keys.as(rows, length), 1, sorted.as(rows, length),
                         indices_as(rows, length));
  });
  race.finish({"cub"});
}

void race_all_segments(family_races& races) {
  for (int round = 0; round < 12; ++round) {
    const bool is_ragged = round % 2 == 1;
    race_segment_sorts<int, false>(races, is_ragged);
    race_segment_sorts<float, false>(races, is_ragged);
    race_segment_sorts<float, true>(races, is_ragged);
    race_segment_sorts<std::int64_t, false>(races, is_ragged);
    race_segment_sorts<__nv_bfloat16, false>(races, is_ragged);
  }
}

/// The rows are the same lines, transposed ahead of the race.
template <class T>
void race_columns(family_races& races) {
  const index_t length = races.draw.between(2, 1e6), lines = most_keys<T> / length;
  const key_array<T> keys(lines * length, races.draw);
  const array<T> columns(lines * length), out(lines * length), expected(lines * length);
  const auto as_columns = [&](const array<T>& x) { return x.as(length, lines); };
  cb::copy(cb::transposed(keys.as(lines, length)), as_columns(columns));
  cb::sort(keys.as(lines, length), 1, out.as(lines, length), cb::discard);
  cb::copy(cb::transposed(out.as(lines, length)), as_columns(expected));

  heat race = races.start(cb::detail::concatenate("columns of ", length, " ", keys.text()),
                          2.0 * double(keys.bytes()));
  race.expect(out.all, expected.all);
  race.add(std::tuple{cb::via::best},
           [&](auto via) { cb::sort(via, as_columns(columns), 0, as_columns(out), cb::discard); });
  race.add("sort",
           [&](cb::stream_view stream) {
             cb::sort(cb::on(stream), keys.as(lines, length), 1, out.as(lines, length),
                      cb::discard);
           })
      .yardstick_work = 2.0 * double(keys.bytes());
  race.finish({"sort"});
}

template <class T>
void race_medians(family_races& races) {
  const index_t length = races.draw.between(1000, 1e7), lines = most_keys<T> / length;
  const key_array<T> keys(lines * length, races.draw);
  const array<T> sorted(lines * length);
  const array<double> out(lines), expected(lines);
  const auto sort = [&](cb::stream_view stream) {
    cb::sort(cb::on(stream), keys.as(lines, length), 1, sorted.as(lines, length), cb::discard);
  };
  sort({});
  const auto at = [&](index_t rank) {
    return cb::map(cb::cast<double>{}, cb::select(sorted.as(lines, length), 1, rank));
  };
  cb::copy((at((length - 1) / 2) + at(length / 2)) / 2, expected.all);

  heat race = races.start(cb::detail::concatenate("lines of ", length, " ", keys.text()),
                          double(keys.bytes()));
  race.expect(out.all, expected.all, 1e-12);
  race.add(std::tuple{cb::via::best},
           [&](auto via) { cb::quantile(via, keys.as(lines, length), 1, 0.5, out.all); });
  race.add("sort", sort).yardstick_work = double(keys.bytes());
  race.finish({"sort"});
}

}  // namespace

void survey_sorts(const request& s) {
  run_family(s, "integer-sorts", race_arrays<int, std::int64_t>);
  run_family(s, "float-sorts", race_arrays<float, __nv_bfloat16>);
  run_family(s, "any-segment-sorts", race_all_segments);
  run_family(s, "any-column-sorts", [](family_races& races) {
    for (int round = 0; round < 8; ++round) {
      race_columns<float>(races);
      race_columns<std::int64_t>(races);
      race_columns<__nv_bfloat16>(races);
    }
  });
  run_family(s, "any-medians", [](family_races& races) {
    for (int round = 0; round < 8; ++round) {
      race_medians<float>(races);
      race_medians<std::int64_t>(races);
      race_medians<__nv_bfloat16>(races);
    }
  });
}

}  // namespace bench
