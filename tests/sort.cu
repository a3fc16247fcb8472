#include <cb/graph.cuh>
#include <cb/group.cuh>
#include <cb/reduce.cuh>
#include <cb/sort.cuh>

#if __has_include(<cuda_bf16.h>)
#include <cuda_bf16.h>
#endif

#include <map>

#include "support/offsets.cuh"
#include "support/sorting.cuh"

using namespace testing;
TEST_SUITE_BEGIN("sort");

namespace {

/// Long enough for several blocks' pieces, and on a GPU for a radix sort.
constexpr index_t long_line = cb::on_gpu ? 150000 : 13000;

/// Works out on the host what the outputs should hold. Either may be null.
template <class T, int Rank, class Order>
void expect_sorted(const cb::tensor_view<T, Rank>& x, int axis, const mirrored<T, Rank>* values,
                   const mirrored<int, Rank>* indices, const Order& order) {
  for_each_point(x.shape().with(axis, 1), [&](const auto& at) {
    std::vector<T> line;
    for (index_t i = 0; i < x.extent(axis); ++i) line.push_back(x[at.with(axis, i)]);
    const auto sources = stable_order(x.extent(axis), [&](int i) -> T { return line[i]; }, order);
    for (index_t i = 0; i < x.extent(axis); ++i) {
      if (values != nullptr) values->host[at.with(axis, i)] = line[sources[i]];
      if (indices != nullptr) indices->host[at.with(axis, i)] = sources[i];
    }
  });
}

template <class T, int Rank, class Expected, class... Order>
bool sorts_with_indices(auto via, trial& t, const mirrored<T, Rank>& x, int axis,
                        const Expected& expected, const Order&... order) {
  const mirrored<T, Rank> values(layout<Rank>::random(t, x.host.shape()));
  const auto indices = t.output<int>(x.host.shape());
  cb::sort(via, x.device, axis, values.device, indices.device, order...);
  expect_sorted(x.host, axis, &values, &indices, expected);
  return values.matches() && indices.matches();
}

template <class T, class Expected, class... Order>
bool sorts_in_place(auto via, const mirrored<T, 2>& x, int axis, const Expected& expected,
                    const Order&... order) {
  cb::sort(via, x.device, axis, x.device, cb::discard, order...);
  expect_sorted<T, 2>(x.host, axis, &x, nullptr, expected);
  return x.matches();
}

/// Rows of every size of team, or else a few long ones.
coords<2> rows_of_any_length(trial& t) {
  const index_t length =
      t.one_in(4) ? t.roll(long_line / 8, long_line) : t.extent(t.pick({4, 9, 17, 70, 600, 3000}));
  return {t.roll(1, 2 + long_line / 4 / length), length};
}

template <class T, class Expected, class... Order>
void check_keys_alone(const Expected& expected, const Order&... order) {
  for_each_trial("sort", only_best, [&](auto via, trial& t) {
    const mirrored<T, 2> x(layout<2>::random(t, rows_of_any_length(t)), awkward_numbers<T>(t));
    return sorts_in_place(via, x, 1, expected, order...);
  });
}

template <class T, bool HasIndices = true, class Expected, class... Order>
bool sorts_segments(auto via, trial& t, index_t most, const Expected& expected,
                    const Order&... order) {
  const coords<1> shape{t.roll(most / 2, most)};
  const auto x = t.input<T>(shape, awkward_numbers<T>(t));
  const auto values = t.output<T>(shape);
  const auto indices = t.output<int>(shape);
  const auto offsets = ragged_offsets(t, shape[0]);
  cb::sort_segments(via, x.device, offsets.device, values.device,
                    std::get<HasIndices ? 0 : 1>(std::tie(indices.device, cb::discard)), order...);
  for (index_t s = 0; s + 1 < offsets.host.size(); ++s) {
    const int first = offsets.host(s);
    const auto sources = stable_order(
        offsets.host(s + 1) - first, [&](int i) { return x.host(first + i); }, expected);
    for (int i = 0; i < std::ssize(sources); ++i) {
      values.host(first + i) = x.host(first + sources[i]);
      if (HasIndices) indices.host(first + i) = sources[i];
    }
  }
  return values.matches() && indices.matches();
}

struct by_first_word {
  template <int Words>
  __host__ __device__ bool operator()(const record<Words>& a, const record<Words>& b) const {
    return a.words[0] < b.words[0];
  }
};

}  // namespace

TEST_CASE("every rung is stable, puts NaN last, and takes the zeros for equal") {
  for_each_trial("sort", cb::sort_strategies, [](auto via, trial& t) {
    if (is_one_of(via, cb::via::split) && !cb::on_gpu && !t.one_in(4)) return true;
    const auto x = t.input<float>(t.matrix(cb::on_gpu ? 20000 : 200), awkward_numbers<float>(t));
    return sorts_with_indices(via, t, x, static_cast<int>(t.roll(0, 1)), rising{});
  });
}

TEST_CASE("lines of any length and layout are sorted, with their indices") {
  for_each_trial("sort", only_best, [](auto via, trial& t) {
    const auto x = t.input<float>(rows_of_any_length(t), awkward_numbers<float>(t));
    return sorts_with_indices(via, t, x, 1, falling{}, cb::descending);
  });
  for_each_trial("sort", only_best, [](auto via, trial& t) {
    const auto x = t.input<std::int16_t>(rows_of_any_length(t), awkward_numbers<std::int16_t>(t));
    return sorts_with_indices(via, t, x, 1, rising{});
  });
  for_each_trial("sort", only_best, [](auto via, trial& t) {
    const auto x = t.input<int>(coords<3>{t.extent(12), t.extent(60), t.extent(12)},
                                [&] { return t.roll(0, 999); });
    return sorts_with_indices(via, t, x, static_cast<int>(t.roll(0, 2)), by_last_digit{},
                              by_last_digit{});
  });
}

TEST_CASE("keys of every width are sorted in place") {
  check_keys_alone<std::int8_t>(falling{}, cb::descending);
  check_keys_alone<std::uint32_t>(rising{});
  check_keys_alone<double>(rising{});
#if __has_include(<cuda_bf16.h>)
  check_keys_alone<__nv_bfloat16>(falling{}, cb::descending);
#endif
}

TEST_CASE("plain numbers are merged as keys, however many the last thread has") {
  dice die(4);
  for (const index_t length : {18, 25, 26, 33, 34, 35, 69, 544, 545, 561, 1089}) {
    INFO("rows of ", length);
    const mirrored<float, 2> x(dense(5, length),
                               [&] { return (die.roll(-300, 300) + 0.5) * 0x1p-140; });
    CHECK(sorts_in_place(kernels_best, x, 1, rising{}));
    const mirrored<std::int8_t, 2> bytes(dense(5, length), [&] { return die.roll(-128, 127); });
    CHECK(sorts_in_place(kernels_best, bytes, 1, falling{}, cb::descending));
  }
}

TEST_CASE("long stretches of one narrow key keep their order") {
  for_each_trial("sort", only_best, [](auto via, trial& t) {
    const auto x = t.input<std::int16_t>(
        coords<2>{2, t.roll(long_line / 4, long_line)},
        [i = 0, stretch = t.roll(600, 3000)]() mutable { return i++ / stretch % 3 * 300; });
    return sorts_with_indices(via, t, x, 1, rising{});
  });
}

TEST_CASE("the length and the layout pick the kernels") {
  dice die(1);
  const auto kernels_for = [&](index_t rows, index_t columns, int axis) {
    const mirrored<std::uint32_t, 2> x(dense(rows, columns), awkward_numbers<std::uint32_t>(die));
    return cb::explain([&] { CHECK(sorts_in_place(kernels_best, x, axis, rising{})); });
  };
  for (const int axis : {0, 1}) CHECK(kernels_for(100, 30, axis).kernels.size() == 1);
  CHECK(ran(kernels_for(2, long_line, 1), "merge_pieces"));
  CHECK(kernels_for(2500, 3, 0).kernels.size() == 3);  // columns become rows, and back
  if (cb::on_gpu) CHECK(ran(kernels_for(1, long_line, 1), "CUB"));
}

TEST_CASE("one long line of floats has its NaNs in order") {
  for_each_trial("sort", only_best, [](auto via, trial& t) {
    if (!cb::on_gpu && picks_kernels(via)) return true;  // only CUB has a way of its own for it
    const coords<2> shape{1, t.roll(70000, 80000)};
    const auto x = t.input<float>(shape, awkward_numbers<float>(t));
    return t.one_in(2) ? sorts_with_indices(via, t, x, 1, rising{})
                       : sorts_with_indices(via, t, x, 1, falling{}, cb::descending);
  });
}

TEST_CASE("lines that are in order already, or in the opposite one, keep their ties in order") {
  for_each_trial("sort", only_best, [](auto via, trial& t) {
    const auto x =
        t.input<float>(coords<2>{2, t.roll(5, 400)},
                       [i = 0, step = t.pick({-1, 1})]() mutable { return step * (i++ / 3); });
    return sorts_with_indices(via, t, x, 1, rising{});
  });
}

TEST_CASE("elements may be large, and have no default constructor") {
  for_each_trial("sort", only_best, [](auto via, trial& t) {
    const coords<2> shape{t.roll(1, 3), t.extent(1500)};
    const auto x = t.input<record<20>>(shape, [&] { return t.roll(0, 300); });
    return sorts_with_indices(via, t, x, 1, by_first_word{}, by_first_word{});
  });
}

TEST_CASE("segments of any lengths are sorted, and what lies outside them is left alone") {
  for_each_trial("sort_segments", only_best, [](auto via, trial& t) {
    return sorts_segments<float>(via, t, long_line, rising{});
  });
  for_each_trial("sort_segments", only_best, [](auto via, trial& t) {
    return sorts_segments<std::uint8_t>(via, t, long_line, falling{}, cb::descending);
  });
  for_each_trial("sort_segments", only_best, [](auto via, trial& t) {
    return sorts_segments<float, false>(via, t, long_line, falling{}, cb::descending);
  });
  for_each_trial("sort_segments", cb::sort_strategies, [](auto via, trial& t) {
    return sorts_segments<std::uint8_t>(via, t, 200, falling{}, cb::descending);
  });
}

TEST_CASE("a comparator that is no order still gives a permutation") {
  for_each_runnable(std::tuple{cb::via::bitonic, cb::via::merge_path, cb::via::best}, [](auto via) {
    const bool is_best = is_one_of(via, cb::via::best, gpu_best);
    for (const index_t length : {index_t{30}, index_t{300}, is_best ? long_line : 1,
                                 index_t{is_one_of(via, cb::via::best) ? 100000 : 1}}) {
      mirrored<int, 2> x(dense(2, length), [i = 0]() mutable { return i++; }),
          indices(dense(2, length));
      cb::sort(via, x.device, 1, x.device, indices.device, by_chance{});
      std::vector<int> values = x.values(), places = indices.values(), all(values.size());
      for (index_t i = length; i < 2 * length; ++i) places[i] += static_cast<int>(length);
      CHECK(places == values);
      std::iota(all.begin(), all.end(), 0);
      CHECK(std::ranges::equal(all, (std::ranges::sort(values), values)));
    }
  });
}

TEST_CASE("values and rows follow their keys, in place too") {
  for_each_trial("sort_by_key", only_best, [](auto via, trial& t) {
    const index_t n = t.one_in(3) ? long_line : t.extent(500);
    const mirrored<int> keys(dense(n), awkward_numbers<int>(t)),
        x(dense(n), [&] { return t.roll(0, 9999); });
    const auto rows = t.input<int>(coords<2>{n, t.roll(1, 3)}),
               rows_out = t.output<int>(rows.host.shape());
    cb::sort_by_key(via, keys.device, rows.device, cb::discard, rows_out.device);
    cb::sort_by_key(via, keys.device, x.device, keys.device, x.device);

    const std::vector<int> old_keys(keys.host.data(), keys.host.data() + n),
        old(x.host.data(), x.host.data() + n);
    const auto sources = stable_order(n, [&](int i) { return old_keys[i]; }, rising{});
    for (index_t i = 0; i < n; ++i) {
      keys.host(i) = old_keys[sources[i]];
      x.host(i) = old[sources[i]];
      for (index_t j = 0; j < rows.host.extent(1); ++j)
        rows_out.host(i, j) = rows.host(sources[i], j);
    }
    return keys.matches() && x.matches() && rows_out.matches();
  });
}

TEST_CASE("values may read the keys that the call replaces") {
  for_each_runnable(only_best, [](auto via) {
    for (const index_t n : {index_t{5}, long_line}) {
      const mirrored<int> keys(dense(n), [i = n]() mutable { return --i; }), out(dense(n));
      cb::sort_by_key(via, keys.device, keys.device, keys.device, out.device);
      for (int i = 0; i < n; ++i) keys.host(i) = out.host(i) = i;
      CHECK((keys.matches() && out.matches()));
    }
  });
}

TEST_CASE("groups come in rising order of key, and keep their values' order") {
  for_each_trial("group_by", only_best, [](auto via, trial& t) {
    const coords<1> shape{cb::on_gpu && t.one_in(8) ? 1100000 : t.extent(long_line / 2)};
    const auto keys =
        t.input<float>(shape, [any = awkward_numbers<float>(t), sign = t.one_in(2)]() mutable {
          return sign ? any() : std::abs(any());
        });
    const auto x = t.input<affine>(shape, [&] { return affine::random(t); });
    std::map<float, affine, rising> groups;
    for (index_t i = 0; i < shape[0]; ++i) {
      affine& total = groups.try_emplace(keys.host(i), affine{1, 0}).first->second;
      total = compose{}(total, x.host(i));
    }
    const index_t room = std::max<index_t>(std::ssize(groups) + t.roll(-2, 2), 0);
    const mirrored<float> keys_out(dense(room)), distinct(dense(room));
    const mirrored<affine> out(dense(room));
    const index_t count = cb::group_by(via, keys.device, x.device, keys_out.device, out.device,
                                       cb::fold(affine{1, 0}, compose{}));
    for (index_t i = 0; const auto& [key, total] : groups) {
      if (i == room) break;
      keys_out.host(i) = distinct.host(i) = key;
      out.host(i++) = total;
    }
    return count == std::ssize(groups) && cb::unique(via, keys.device, distinct.device) == count &&
           keys_out.matches() && distinct.matches() && out.matches();
  });
}

TEST_CASE("unique takes any rank, and keys that are in order, or differ only in a few bits") {
  for_each_runnable(only_best, [](auto via) {
    const index_t rows = cb::on_gpu ? 2000 : 20;
    mirrored<int> out(dense(4));
    CHECK(cb::unique(via, cb::reshaped((cb::iota(rows * 700) % 4 - 2) * 1024, rows, 700),
                     out.device) == 4);
    CHECK(out.values() == std::vector{-2048, -1024, 0, 1024});
    CHECK(cb::unique(via, cb::iota(rows * 700) / (rows * 175), out.device) == 4);
    CHECK(out.values() == std::vector{0, 1, 2, 3});
    CHECK(cb::unique(via, cb::reshaped(cb::iota(0), 0, 3), out.device) == 0);
  });
}

TEST_CASE("a graph captures sorts of rows, of segments and of one array") {
  dice die(3);
  const index_t n = cb::on_gpu ? 2 * long_line : 400;
  mirrored<float> x(dense(n), [&] { return die.real(); }), rows(dense(n)), segments(dense(n)),
      all(dense(n));
  const mirrored<index_t> offsets{0, n / 2, n};
  cb::graph sorts([&](auto on) {
    cb::sort(on, cb::view(x.device, 2, n / 2), 1, cb::view(rows.device, 2, n / 2), cb::discard);
    cb::sort_segments(on, x.device, offsets.device, segments.device, cb::discard);
    cb::sort(on, x.device, 0, all.device, cb::discard);
  });
  for (int launch = 0; launch < 2; ++launch) {
    for (index_t i = 0; i < n; ++i) x.host(i) = die.real();
    x.upload();
    sorts.launch();
    std::vector<float> expected = x.values();
    std::sort(expected.begin(), expected.begin() + n / 2);
    std::sort(expected.begin() + n / 2, expected.end());
    CHECK((rows.values() == expected && segments.values() == expected));
    std::ranges::sort(expected);
    CHECK(all.values() == expected);
  }
}

TEST_CASE("a sort's mistakes are argument errors") {
  const mirrored<int, 2> x(dense(2, 300)), other(dense(2, 299));
  const mirrored<std::int8_t, 2> bytes(dense(2, 300));
  CHECK_THROWS_WITH_AS(cb::sort(x.device, 1, other.device, cb::discard),
                       "cb::sort: x is 2x300 but values is 2x299", cb::argument_error);
  CHECK_THROWS_AS(cb::sort(x.device, 2, x.device, cb::discard), cb::argument_error);
  CHECK_THROWS_AS(cb::sort(x.device, 1, cb::reversed(x.device, 1), cb::discard),
                  cb::argument_error);
  CHECK_THROWS_AS(cb::sort(x.device, 1, x.device, bytes.device), cb::argument_error);
  CHECK_THROWS_AS(cb::sort(cb::via::split, x.device, 1, x.device, cb::discard, by_last_digit{}),
                  cb::unsupported_error);
  CHECK_THROWS_WITH_AS(
      cb::sort(cb::take(x.device, 1, cb::iota(300) + 1), 1, bytes.device, cb::discard),
      doctest::Contains("take has the index 300"), cb::argument_error);
}

TEST_CASE("bad offsets are an error, and nothing is touched out of bounds") {
  for_each_runnable(cb::sort_strategies, [](auto via) {
    const int n = is_one_of(via, cb::via::best, gpu_best) ? long_line : 100;
    dice die(2);
    const mirrored<std::uint8_t> x(dense(n), awkward_numbers<std::uint8_t>(die));
    for (const auto& offsets : {mirrored<int>{0, n, 5, n - 9, 3, 7}, mirrored<int>{-1, 4, n + 1},
                                mirrored<int>{0, n, 0, n, 0, n, 0, n}}) {
      mirrored<std::uint8_t> values(dense(n));
      mirrored<int> indices(dense(n));
      CHECK_THROWS_AS(cb::sort_segments(via, x.device, offsets.device, values.device,
                                        indices.device, cb::descending),
                      cb::argument_error);
      CHECK((values.guards_hold() && indices.guards_hold()));
    }
  });
}

TEST_SUITE_END();
