// What the survey's races have in common.
#pragma once

#include <iostream>

#include "families.cuh"
#include "harness.cuh"

namespace bench {

inline bool announce_if_chosen(const request& s, const family& f) {
  const auto was_named = [&](const std::string& word) {
    return std::ranges::count(s.families, word) > 0;
  };
  if (!f.runs_here()) return false;
  if (!s.families.empty() && !was_named(f.name) && !was_named(f.type())) return false;
  std::cerr << "  " << f.name << '\n';
  return true;
}

/// A memory-bound case's largest operand has about so many elements.
template <class T>
inline constexpr index_t survey_size = (index_t{cb::on_gpu ? 256 : 128} << 20) / sizeof(T);

/// One of 0 to `count - 1`, as a function of i.
struct random_index {
  index_t count;
  __device__ index_t operator()(index_t i) const {
    const auto bits = static_cast<std::uint64_t>(i) * 0x9e3779b97f4a7c15U;
    return static_cast<index_t>((bits ^ bits >> 32) * 0xd6e8feb86659fd93U >> 24) % count;
  }
};

/// The races of one family of memory-bound work.
class family_races {
 public:
  family_races(const request& s, const family& of)
      : draw(of.source(s.seed)), request_(s), of_(of) {}

  heat start(const std::string& shape, double bytes) const {
    return {request_,
            {of_.race_name_prefix() + std::to_string(request_.seed), of_.type(), shape, bytes},
            {.noise = 0.005, .seconds = 0.02}};
  }

  /// Races `call(via, out)`, which fills so many `results`, against a copy. A `simple` strategy
  /// gives the right answer.
  template <class Result, class Call>
  void beside_copy(const std::string& shape, double bytes, index_t results, auto simple,
                   const Call& call) const {
    const array<Result> out(results), expected(results);
    call(simple, expected.all);
    heat race = start(shape, bytes);
    race.expect(out.all, expected.all, tolerance);
    race.add(std::tuple{cb::via::best}, [&](auto via) { call(via, out.all); });
    finish_beside_copy(race);
  }

  void finish_beside_copy(heat& race) const {
    race.add_copy(copied_, copy_);
    race.finish({"copy"});
  }

  shape_source draw;
  double tolerance = 0;

 private:
  const request& request_;
  const family& of_;
  array<float> copied_{survey_size<float>, random_values<float>{3}}, copy_{survey_size<float>};
};

/// Calls `race(family_races)` if the user chose the family of that name.
template <class Race>
void run_family(const request& s, const std::string& name, const Race& race) {
  const family& of = *std::ranges::find(families(), name, &family::name);
  if (!announce_if_chosen(s, of)) return;
  family_races races(s, of);
  race(races);
}

void survey_sizes(const request& s);
void survey_scans(const request& s);
void survey_segments(const request& s);
void survey_sparse(const request& s);
void survey_selections(const request& s);
void survey_norms(const request& s);
void survey_axes(const request& s);
void survey_layouts(const request& s);
void survey_operands(const request& s);
void survey_scatters(const request& s);
void survey_stencils(const request& s);
void survey_windows(const request& s);
void survey_padded(const request& s);
void survey_sorts(const request& s);
void survey_searches(const request& s);
void survey_host_sorts(const request& s);
void survey_host_convolutions(const request& s);
template <class T>
void survey_any_call(const request& s);
template <class T>
void survey_any_product(const request& s);

}  // namespace bench
