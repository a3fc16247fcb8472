// The survey with no GPU. The simple rungs are emulated, and too slow to check against, so plain
// loops give the right answers.
#include <cb/attention.cuh>
#include <cb/filter.cuh>
#include <cb/normalize.cuh>
#include <cb/reduce.cuh>
#include <cb/scan.cuh>
#include <cb/transform.cuh>
#include <cb/transpose.cuh>

#include <numeric>

#include "openblas.cuh"
#include "survey.cuh"

namespace bench {
namespace {

template <class T>
void race_host_product(const request& s, const family& of, const survey_case& c, layout order) {
  const shape size{c.m, c.n, c.k};
  const product<T> p(size, order);
  const cb::workload job =
      product<T>::job(of.race_name_prefix() + std::to_string(s.seed), size, order);
  heat race(s, job, {.noise = 0.01, .seconds = 0.05});
  const auto multiply = [&](cb::stream_view /*stream*/) { cb::matmul(p.a, p.b, p.c); };
  if (of.against.contender == std::string("openblas")) {
    p.expect_in(race, p.usual_tolerance());
    add_openblas(race, p);
    race.add("best", multiply);
  } else if constexpr (std::same_as<T, float>) {
    p.expect_in(
        race, 1e-6, INFINITY, [](double best, double x, double y) { return std::min(best, x + y); },
        [](double best, index_t /*j*/, index_t /*place*/) { return best; });
    race.add("product", multiply).yardstick_work = job.flops;
    race.add("best",
             [&](cb::stream_view /*stream*/) { cb::matmul(p.a, p.b, p.c, cb::min_plus{}); });
  }
  race.finish({of.against.contender});
}

/// Memory-bound work on arrays of floats, too large for the cache.
class host_races {
 public:
  explicit host_races(family_races& races) : races_(races) {}

  void add() {
    each_length([&](index_t n) {
      race(
          std::to_string(n), 3 * n, n, [&](index_t i) { return x_.all(i) + y_.all(i); },
          [&] { cb::add(x_.as(n), y_.as(n), out_.as(n)); });
    });
  }

  void sum() {
    each_length([&](index_t n) {
      race(
          std::to_string(n), n, 1,
          [&](index_t /*only*/) { return std::accumulate(x(), x() + n, 0.0); },
          [&] { out_.all(0) = cb::sum(x_.as(n)); });
    });
  }

  void max() {
    each_length([&](index_t n) {
      race(
          std::to_string(n), n, 1,
          [&](index_t /*only*/) { return *std::max_element(x(), x() + n); },
          [&] { out_.all(0) = cb::max(x_.as(n)); });
    });
  }

  void argmax() {
    // A float can't hold the whole index.
    each_length([&](index_t n) {
      race(
          std::to_string(n), n, 1,
          [&](index_t /*only*/) { return (std::max_element(x(), x() + n) - x()) % 1009; },
          [&] { out_.all(0) = static_cast<float>(cb::argmax(x_.as(n)).index % 1009); });
    });
  }

  void row_sums() {
    each_matrix([&](const std::string& text, index_t rows, index_t columns) {
      race(
          text, rows * columns + rows, rows,
          [&](index_t i) {
            return std::accumulate(x() + i * columns, x() + (i + 1) * columns, 0.0);
          },
          [&] { cb::reduce_axis(x_.as(rows, columns), 1, out_.as(rows), cb::sum); });
    });
  }

  void column_sums() {
    each_matrix([&](const std::string& text, index_t rows, index_t columns) {
      std::vector<double> sums(columns);
      for (index_t i = 0; i < rows; ++i)
        for (index_t j = 0; j < columns; ++j) sums[j] += x()[i * columns + j];
      race(
          text, rows * columns + columns, columns, [&](index_t j) { return sums[j]; },
          [&] { cb::reduce_axis(x_.as(rows, columns), 0, out_.as(columns), cb::sum); });
    });
  }

  void transposes() {
    each_matrix([&](const std::string& text, index_t rows, index_t columns) {
      race(
          text, 2 * rows * columns, rows * columns,
          [&](index_t i) { return x()[i % rows * columns + i / rows]; },
          [&] { cb::transpose(x_.as(rows, columns), out_.as(columns, rows)); });
    });
  }

  void scans() {
    each_length([&](index_t n) {
      race(
          std::to_string(n), 2 * n, n,
          [&, total = 0.0](index_t i) mutable { return total += x()[i]; },
          [&] { cb::scan(x_.as(n), out_.as(n), cb::sum); });
    });
  }

  void filters() {
    each_length([&](index_t n) {
      const auto percent = races_.draw.one_of(99) + 1;
      const auto is_kept = [limit = 0.01F * static_cast<float>(percent)](float value) {
        return value < limit;
      };
      const index_t kept = std::count_if(x(), x() + n, is_kept);
      race(
          std::to_string(percent) + "% of " + std::to_string(n), n + kept, kept,
          [&, next = x()](index_t /*i*/) mutable {
            return next = std::find_if(next, x() + n, is_kept), *next++;
          },
          [&] { cb::copy_if(x_.as(n), out_.as(kept), is_kept); });
    });
  }

  void softmax() {
    each_matrix([&](const std::string& text, index_t rows, index_t columns) {
      const auto expected = [&, total = 0.0](index_t i) mutable {
        if (i % columns == 0)
          total = std::accumulate(x() + i, x() + i + columns, 0.0,
                                  [](double sum, float value) { return sum + std::exp(value); });
        return std::exp(x()[i]) / total;
      };
      race(
          text, 2 * rows * columns, rows * columns, expected,
          [&] { cb::softmax(x_.as(rows, columns), 1, out_.as(rows, columns)); },
          1 / double(columns));
    });
  }

  /// Many calls, since one would mostly measure the timer.
  void short_sum() {
    constexpr index_t n = 1000, calls = 100;
    for (index_t i = 0; i < calls; ++i)
      expected_.all(i) = std::accumulate(x() + i, x() + i + n, 0.0F);
    heat race = races_.start("100 of 1000", 4.0 * n * calls);
    race.expect(out_.as(calls), expected_.as(calls), 1e-5);
    race.add("accumulate", [&](cb::stream_view /*stream*/) {
      for (index_t i = 0; i < calls; ++i) out_.all(i) = std::accumulate(x() + i, x() + i + n, 0.0F);
    });
    race.add("best", [&](cb::stream_view /*stream*/) {
      for (index_t i = 0; i < calls; ++i) out_.all(i) = cb::sum(cb::view(x() + i, n));
    });
    race.finish({"accumulate"});
  }

 private:
  static constexpr index_t size = survey_size<float>;

  const float* x() const { return x_.all.data(); }

  void each_length(const auto& f) {
    for (int i = 0; i < 4; ++i) f(races_.draw.between(size / 2.0, size));
  }

  void each_matrix(const auto& f) {
    for (int i = 0; i < 16; ++i) {
      const index_t columns = races_.draw.between(32, size / 32.0), rows = size / columns;
      f(text_of({rows, columns}), rows, columns);
    }
  }

  /// `call` moves so many `floats`. It leaves `expected(i)`, asked in order, in each of its
  /// `results`.
  void race(const std::string& text, index_t floats, index_t results, auto expected,
            const auto& call, double typical = 1) {
    for (index_t i = 0; i < results; ++i) expected_.all(i) = static_cast<float>(expected(i));
    heat race = races_.start(text, 4 * double(floats));
    race.expect(out_.as(results), expected_.as(results), 1e-4, typical);
    race.add("best", [&](cb::stream_view /*stream*/) { call(); });
    races_.finish_beside_copy(race);
  }

  family_races& races_;
  array<float> x_{size, random_values<float>{1, 0}}, y_{size, random_values<float>{2}}, out_{size},
      expected_{size};
};

/// Scales a score, and hides the keys that lie more than `after` past its query's own.
struct scale_and_mask {
  float scale;
  index_t after;

  float operator()(float sum, index_t /*head*/, index_t i, index_t j) const {
    return j <= i + after ? sum * scale : -INFINITY;
  }
};

/// A third each are full, causal, and of one to four queries.
void race_attention(family_races& races) {
  for (int number = 0; number < 18; ++number) {
    const bool is_causal = number % 3 == 1, is_step = number % 3 == 2;
    const index_t d = 32 << races.draw.one_of(4), n = races.draw.between(128, 2048),
                  m = is_step ? 1 + races.draw.one_of(4) : n,
                  heads = (is_step ? 32 : 1) * std::max<index_t>(4096 / n, 1);
    const array<float> q(heads * m * d, random_values<float>{1}),
        k(heads * n * d, random_values<float>{2}), v(heads * n * d, random_values<float>{3}),
        out(heads * m * d), expected(heads * m * d), scores(heads * m * n);
    const index_t after = is_causal ? 0 : n;
    const auto by_three_calls = [&](const array<float>& to) {
      const auto all = scores.as(heads, m, n);
      cb::matmul(q.as(heads, m, d), cb::transposed(k.as(heads, n, d)), all,
                 cb::epilogue(scale_and_mask{1 / std::sqrt(static_cast<float>(d)), after}));
      cb::softmax(all, -1, all);
      cb::matmul(all, v.as(heads, n, d), to.as(heads, m, d));
    };
    by_three_calls(expected);
    heat race = races.start(text_of({heads, m, n, d}) + (is_causal ? " causal" : ""),
                            8.0 * double(heads * (m + n) * d));
    race.expect(out.all, expected.all, 1e-5, 1);
    race.add("three calls", [&](cb::stream_view /*stream*/) { by_three_calls(out); });
    race.add("best", [&](cb::stream_view /*stream*/) {
      cb::attention(q.as(heads, m, d), k.as(heads, n, d), v.as(heads, n, d), out.as(heads, m, d),
                    cb::band(n, after));
    });
    race.finish({"three calls"});
  }
}

}  // namespace

void survey(const request& s) {
  for (const family& f : families()) {
    if (f.products == nullptr || !announce_if_chosen(s, f)) continue;
    if (f.against.contender == std::string("openblas") && !why_no_openblas().empty()) {
      std::cerr << "    skipped: " << why_no_openblas() << '\n';
      continue;
    }
    for (int turn = 0; const survey_case& c : f.product_cases(s.seed))
      for_each_type<float, double>(s, {f.type()}, [&]<class T>(T /*type*/) {
        race_host_product<T>(s, f, c, static_cast<layout>(turn++ % 4));
      });
  }
  for (const auto& [name, race] : {std::pair{"add", &host_races::add},
                                   {"sum", &host_races::sum},
                                   {"max", &host_races::max},
                                   {"argmax", &host_races::argmax},
                                   {"row-sums", &host_races::row_sums},
                                   {"column-sums", &host_races::column_sums},
                                   {"transposes", &host_races::transposes},
                                   {"scans", &host_races::scans},
                                   {"filters", &host_races::filters},
                                   {"softmax", &host_races::softmax},
                                   {"short-sum", &host_races::short_sum}})
    run_family(s, std::string("f32-cpu-") + name,
               [job = race](family_races& races) { (host_races(races).*job)(); });
  run_family(s, "f32-cpu-attention", race_attention);
  survey_stencils(s);
  survey_host_convolutions(s);
  survey_host_sorts(s);
}

}  // namespace bench
