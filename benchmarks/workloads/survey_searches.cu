// The survey's merges, bounds and groups. Thrust gives each right answer.
#include <cb/group.cuh>
#include <cb/merge.cuh>
#include <cb/reduce.cuh>
#include <cb/search.cuh>

#include <thrust/binary_search.h>
#include <thrust/merge.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include "sort_keys.cuh"

namespace bench {
namespace {

/// Calls `f(policy)`, with scratch from cb's pool, so that Thrust spends no time allocating.
template <class F>
void by_thrust(cb::stream_view stream, const F& f) {
  cb::detail::with_thrust({.call = "compare", .stream = stream}, f);
}

template <class T>
key_array<T> sorted_keys(index_t count, bool are_few, std::uint64_t seed) {
  key_array<T> keys(count, are_few ? key_spread::few_valued : key_spread::uniform, seed);
  cb::sort(keys.all, 0, keys.all, cb::discard);
  return keys;
}

/// Two sizes that add up to a case's, of which either may be a hundred times the other.
template <class T>
std::pair<index_t, index_t> draw_two_sizes(shape_source& draw) {
  const index_t less = draw.between(most_keys<T> / 100.0, most_keys<T> / 2.0),
                more = most_keys<T> - less;
  return draw.one_of(2) == 0 ? std::pair{less, more} : std::pair{more, less};
}

template <class T>
void race_merge(family_races& races) {
  const auto [m, n] = draw_two_sizes<T>(races.draw);
  const bool are_few = races.draw.one_of(4) == 0;
  const auto a = sorted_keys<T>(m, are_few, 1), b = sorted_keys<T>(n, are_few, 2);
  const array<T> out(m + n), expected(m + n);
  by_thrust({}, [&](auto policy) {
    thrust::merge(policy, a.all.data(), a.all.data() + a.all.size(), b.all.data(),
                  b.all.data() + b.all.size(), expected.all.data());
  });
  heat race = races.start(cb::detail::concatenate("merge ", m, " and ", n, " ", a.text()),
                          2.0 * double(out.bytes()));
  race.expect(out.all, expected.all);
  race.add(std::tuple{cb::via::best}, [&](auto via) { cb::merge(via, a.all, b.all, out.all); });
  races.finish_beside_copy(race);
}

template <class T>
void race_bounds(family_races& races, const key_array<T>& sorted, const key_array<T>& x,
                 bool beside_copy) {
  const array<int> out(x.all.size()), expected(x.all.size());
  const auto thrust_into = [&](const array<int>& bounds, cb::stream_view stream) {
    by_thrust(stream, [&](auto policy) {
      thrust::lower_bound(policy, sorted.all.data(), sorted.all.data() + sorted.all.size(),
                          x.all.data(), x.all.data() + x.all.size(), bounds.all.data());
    });
  };
  thrust_into(expected, {});
  heat race = races.start(
      cb::detail::concatenate(x.all.size(), " needles in ", sorted.all.size(), " ", sorted.text()),
      double(sorted.bytes() + x.bytes() + out.bytes()));
  race.expect(out.all, expected.all);
  race.add(std::tuple{cb::via::best},
           [&](auto via) { cb::lower_bound(via, sorted.all, x.all, out.all); });
  if (beside_copy) return races.finish_beside_copy(race);
  race.add("thrust", [&](cb::stream_view stream) { thrust_into(out, stream); });
  race.finish({"thrust"});
}

template <class T>
void race_sorted_lists(family_races& races) {
  race_merge<T>(races);
  const auto [m, n] = draw_two_sizes<T>(races.draw);
  const bool are_few = races.draw.one_of(4) == 0;
  race_bounds(races, sorted_keys<T>(m, are_few, 1), sorted_keys<T>(n, are_few, 2), true);
}

template <class T>
void race_random_needles(family_races& races) {
  const index_t length = races.draw.between(16, most_keys<T>),
                needles = races.draw.between(1 << 20, most_keys<T> / 2.0);
  race_bounds(races, sorted_keys<T>(length, false, 1),
              key_array<T>(needles, key_spread::uniform, 2), false);
}

/// Thrust sorts in place, so it first copies its inputs, which cb leaves as they are.
template <class T>
void race_groups(family_races& races, bool has_values) {
  const index_t n = races.draw.between(1 << 20, most_keys<T>);
  const key_array<T> keys(n, races.draw);
  const array<T> own_keys(n), keys_out(n), expected_keys(n);
  const array<int> x(n, random_values<int>{2}), own_x(n), out(n), expected(n);
  const auto thrust_into = [&](T* distinct, int* largest, cb::stream_view stream) {
    T *const first = own_keys.all.data(), *end = nullptr;
    copy_bytes(first, keys.all.data(), keys.bytes(), stream);
    by_thrust(stream, [&](auto policy) {
      if (has_values) {
        copy_bytes(own_x.all.data(), x.all.data(), x.bytes(), stream);
        thrust::sort_by_key(policy, first, first + n, own_x.all.data());
        end = thrust::reduce_by_key(policy, first, first + n, own_x.all.data(), distinct, largest,
                                    cuda::std::equal_to<>{}, cb::maximum{})
                  .first;
      } else {
        thrust::sort(policy, first, first + n);
        end = thrust::unique_copy(policy, first, first + n, distinct);
      }
    });
    return end - distinct;
  };
  const index_t groups = thrust_into(expected_keys.all.data(), expected.all.data(), {});
  heat race = races.start(
      cb::detail::concatenate(has_values ? "group_by " : "unique ", n, " ", keys.text()),
      double(keys.bytes()));
  has_values ? race.expect(out.as(groups), expected.as(groups))
             : race.expect(keys_out.as(groups), expected_keys.as(groups));
  race.add(std::tuple{cb::via::best}, [&](auto via) {
    has_values ? cb::group_by(via, keys.all, x.all, keys_out.all, out.all, cb::max)
               : cb::unique(via, keys.all, keys_out.all);
  });
  race.add("thrust", [&](cb::stream_view stream) {
    thrust_into(keys_out.all.data(), out.all.data(), stream);
  });
  race.finish({"thrust"});
}

}  // namespace

void survey_searches(const request& s) {
  run_family(s, "any-merges", [](family_races& races) {
    for (int round = 0; round < 6; ++round) {
      race_sorted_lists<float>(races);
      race_sorted_lists<std::int64_t>(races);
    }
  });
  run_family(s, "any-random-bounds", [](family_races& races) {
    for (int round = 0; round < 10; ++round) {
      race_random_needles<float>(races);
      race_random_needles<std::int64_t>(races);
    }
  });
  run_family(s, "any-groups", [](family_races& races) {
    for (int round = 0; round < 12; ++round) {
      race_groups<float>(races, round % 2 == 0);
      race_groups<std::int64_t>(races, round % 2 == 0);
    }
  });
}

}  // namespace bench
