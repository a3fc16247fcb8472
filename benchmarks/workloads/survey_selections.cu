// The survey's filters and top-k.
#include <cb/filter.cuh>
#include <cb/top_k.cuh>
#include <cb/transform.cuh>

#include "survey.cuh"

namespace bench {
namespace {

struct is_under {
  float limit;
  __device__ bool operator()(float x) const { return x < limit; }
};

/// The mask is a comparison of x itself, so it adds no bytes.
void race_filters(family_races& races) {
  const array<float> x(4 * survey_size<float>, random_values<float>{1, 0});
  const array<index_t> count(1);
  for (const int percent :
       {1, 2 + races.draw.one_of(23), 25 + races.draw.one_of(25), 50 + races.draw.one_of(49), 99}) {
    const auto mask = x.all < 0.01F * static_cast<float>(percent);
    const auto filter = [&](auto via, const auto& out) {
      cb::copy_if_into(via, x.all, mask, out, count.all);
    };
    const index_t kept = cb::copy_if(cb::via::cub, x.all, mask, x.as(0));
    races.beside_copy<float>(std::to_string(percent) + "% kept", 4.0 * double(x.all.size() + kept),
                             kept, cb::via::cub, filter);
  }
}

/// As with sums, a contender makes several calls back to back, each on operands of its own.
void race_filter_sizes(family_races& races) {
  constexpr index_t calls = 6, room = calls * survey_size<float>;
  const array<float> a(room, random_values<float>{1, 0}), b(room), expected(survey_size<float>);
  const array<index_t> count(1);
  const array<char> storage(index_t{8} << 20);
  for (int i = 0; i < 30; ++i) {
    const index_t n = races.draw.between(1024, survey_size<float>),
                  apart = cb::detail::round_up(n, 256);
    const auto part = [&](const array<float>& x, index_t call, index_t size) {
      return cb::view(x.all.data() + call * apart, size);
    };
    const is_under chosen{0.01F * static_cast<float>(1 + races.draw.one_of(99))};
    const auto last = part(a, calls - 1, n);
    const index_t kept = cb::copy_if(cb::via::cub, last, last < chosen.limit, expected.all);
    heat race = races.start(text_of({n}), 4.0 * double(calls * (n + kept)));
    race.expect(part(b, calls - 1, kept), expected.as(kept));
    race.add("cub", [&](cb::stream_view stream) {
      std::size_t bytes = storage.bytes();
      for (index_t call = 0; call < calls; ++call)
        cub::DeviceSelect::If(storage.all.data(), bytes, part(a, call, n).data(),
                              part(b, call, n).data(), count.all.data(), n, chosen, stream);
    });
    race.add("best", [&](cb::stream_view stream) {
      for (index_t call = 0; call < calls; ++call)
        cb::copy_if_into(cb::on(stream), part(a, call, n), part(a, call, n) < chosen.limit,
                         part(b, call, n), count.all);
    });
    race.finish({"cub"});
  }
}

enum class arrangement : std::uint8_t { random, rising, falling, equal };

struct arranged_values {
  arrangement how;
  __device__ float operator()(index_t i) const {
    if (how == arrangement::random) return random_values<float>{1}(i);
    const auto step = static_cast<int>(how == arrangement::equal    ? 0
                                       : how == arrangement::rising ? i
                                                                    : -i);
    return __int_as_float(__float_as_int(1.0F) + step);  // each the float next to the one before
  }
};

void race_top_k(family_races& races, index_t length, index_t k, arrangement how) {
  constexpr const char* names[] = {"", ", rising", ", falling", ", equal"};
  const index_t rows = 4 * survey_size<float> / length;
  const array<float> x(rows * length), values(rows * k);
  cb::copy(cb::via::naive, cb::generate(arranged_values{how}, rows * length), x.all);
  races.beside_copy<index_t>(
      text_of({rows, length}) + ", k " + std::to_string(k) + names[static_cast<int>(how)],
      double(rows) * double(4 * length + 12 * k), rows * k, cb::via::radix_select,
      [&](auto via, const auto& out) {
        cb::top_k(via, x.as(rows, length), 1, values.as(rows, k), cb::view(out, rows, k));
      });
}

void race_small_k(family_races& races) {
  race_top_k(races, 2000, 64, arrangement::random);
  for (int i = 0; i < 8; ++i) {
    const index_t length = races.draw.between(2000, 1e6);
    race_top_k(races, length, races.draw.between(1, 64), arrangement::random);
  }
}

void race_hard_k(family_races& races) {
  for (const arrangement how :
       {arrangement::random, arrangement::rising, arrangement::falling, arrangement::equal}) {
    race_top_k(races, 4 * survey_size<float>, races.draw.between(1, 2048), how);
    for (const double least_k : {1, 65, 512}) {
      const index_t k = races.draw.between(least_k, 2048);
      race_top_k(races, races.draw.between(std::max(2000.0, 2.0 * double(k)), 1e6), k, how);
    }
  }
}

}  // namespace

void survey_selections(const request& s) {
  run_family(s, "f32-filters", race_filters);
  run_family(s, "f32-filter-sizes", race_filter_sizes);
  run_family(s, "f32-top-64", race_small_k);
  run_family(s, "f32-top-2048", race_hard_k);
}

}  // namespace bench
