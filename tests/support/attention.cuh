// Random attention, its results in double, and the checks that every strategy and type must pass.
#pragma once

#include <cb/attention.cuh>
#include <cb/graph.cuh>

#include <cfloat>

#include "testing.cuh"

namespace testing {

/// Hides a pattern of keys, and all of every `blind`-th query.
struct patterned_mask {
  int period, blind;
  bool hides_middle = false;
  index_t only_key = -1;  // that only the last of three queries sees

  __host__ __device__ bool operator()(index_t a, index_t b, index_t i, index_t j) const {
    if (only_key >= 0) return i == 2 && j == only_key;
    if (hides_middle) return j < 100 || j >= 1900;
    return (period == 0 || (a + 2 * b + 3 * i + j) % period != 0) && (blind == 0 || i % blind != 0);
  }
};

/// Depends on every index. It is NaN for a query or a key that doesn't exist.
struct tilted_scores {
  index_t m, n;
  float shift = 0;
  index_t shifted_keys = 0;

  template <class Real>
  __host__ __device__ Real operator()(Real score, index_t a, index_t b, index_t i,
                                      index_t j) const {
    if (i < 0 || i >= m || j < 0 || j >= n) return NAN;
    return j < shifted_keys ? shift : score / 2 + Real((a + 3 * b + 5 * i + 7 * j) % 11) / 4;
  }
};

struct attention_size {
  coords<2> batches;
  index_t m, n, d, e;
  coords<2> key_batches = batches;
};

template <class T, class Out = T>
class attention_case {
 public:
  /// If it is `untidy`, the operands have any layout.
  attention_case(dice& die, const attention_size& given, bool untidy = false)
      : size(given),
        q(lay_out(die, size.batches, size.m, size.d, untidy), [&] { return 4 * die.real() - 2; }),
        k(lay_out(die, size.key_batches, size.n, size.d, untidy),
          [&] { return 4 * die.real() - 2; }),
        v(lay_out(die, size.key_batches, size.n, size.e, untidy),
          [&] { return 2 * die.real() - 1; }),
        out(lay_out(die, size.batches, size.m, size.e, untidy)),
        lengths(dense(size.key_batches[0], size.key_batches[1]), [&] { return size.n; }) {}

  /// Gives each batch a length, and fills its padding with NaN.
  void shorten(dice& die) {
    for_each_point(size.key_batches, [&](const coords<2>& at) {
      lengths.host[at] = static_cast<int>(die.one_in(6) ? 0 : die.roll(0, size.n));
    });
    for (auto* x : {&k, &v}) {
      for_each_point(x->host.shape(), [&](const coords<4>& at) {
        if (at[2] >= lengths.host(at[0], at[1])) x->host[at] = convert<T>(not_a_number);
      });
      x->upload();
    }
    lengths.upload();
  }

  void run_plain(auto via) {
    cb::attention(via, q.device, k.device, v.device, out.device, cb::scaled(scale),
                  cb::band(before, after));
    has_functors_ = false;
  }

  void run_with_all(auto via) {
    cb::attention(via, q.device, k.device, v.device, out.device, cb::scores(scores),
                  cb::band(before, after), cb::key_lengths(lengths.device), cb::scaled(scale),
                  cb::mask(mask));
    has_functors_ = true;
  }

  /// The `mask` must hide nothing.
  void run_unmasked(auto via) {
    cb::attention(via, q.device, k.device, v.device, out.device, cb::key_lengths(lengths.device),
                  cb::scaled(scale), cb::band(before, after), cb::scores(scores));
    has_functors_ = true;
  }

  /// Of the last run.
  void check() {
    INFO("q is ", q.host.shape().text(), " by ", q.host.strides().text(), ", v is ",
         v.host.shape().text(), " by ", v.host.strides().text(), ", band ", before, " ", after);
    REQUIRE(out.guards_hold());
    std::string fault;
    for_each_point(out.host.shape().with(3, 1), [&](const coords<4>& at) {
      const std::vector<double> expected = row_in_double(at[0], at[1], at[2]);
      for (index_t c = 0; c < size.e; ++c) {
        const auto found = convert<double>(out.host[at.with(3, c)]);
        const bool is_right = std::isnan(expected[c]) ? std::isnan(found)
                              : expected[c] == 0      ? found == 0
                                                      : std::abs(found - expected[c]) <= tolerance;
        if (!is_right && fault.empty())
          fault = at.with(3, c).text() + " is " + std::to_string(found) + ", but should be " +
                  std::to_string(expected[c]);
      }
    });
    CHECK_MESSAGE(fault.empty(), fault);
    out.wipe_device();  // for the next run
  }

  attention_size size;
  mirrored<T, 4> q, k, v;
  mirrored<Out, 4> out;
  mirrored<int, 2> lengths;
  double scale = 1 / std::sqrt(double(size.d) + 1);
  index_t before = INT64_MAX, after = INT64_MAX;
  patterned_mask mask{0, 0};
  tilted_scores scores{size.m, size.n};
  /// Values are within 1, and both weights and results are rounded.
  double tolerance = std::ldexp(sizeof(T) == 2 ? 2 : 32, -cb::detail::significant_bits<T>);

 private:
  static layout<4> lay_out(dice& die, coords<2> batches, index_t rows, index_t columns,
                           bool untidy) {
    const coords<4> shape{batches[0], batches[1], rows, columns};
    return untidy ? layout<4>::random(die, shape) : layout<4>{shape};
  }

  std::vector<double> row_in_double(index_t a, index_t b, index_t i) const {
    const index_t key_a = a % size.key_batches[0], key_b = b % size.key_batches[1],
                  n = has_functors_ ? lengths.host(key_a, key_b) : size.n, own = i + n - size.m;
    std::vector<std::pair<double, index_t>> seen;
    double greatest = -DBL_MAX, weights = 0;
    for (index_t j = 0; j < n; ++j) {
      if (own - j > before || j - own > after || (has_functors_ && !mask(a, b, i, j))) continue;
      double dot = 0;
      for (index_t l = 0; l < size.d; ++l)
        dot += convert<double>(q.host(a, b, i, l)) * convert<double>(k.host(key_a, key_b, j, l));
      seen.emplace_back(has_functors_ ? scores(dot * scale, a, b, i, j) : dot * scale, j);
      greatest = std::max(greatest, seen.back().first);
    }
    std::vector<double> row(size.e);
    for (const auto& [score, j] : seen) {
      const double weight = std::exp(score - greatest);
      weights += weight;
      for (index_t c = 0; c < size.e; ++c)
        row[c] += weight * convert<double>(v.host(key_a, key_b, j, c));
    }
    for (double& result : row) result = weights == 0 ? 0 : result / weights;
    return row;
  }

  bool has_functors_ = false;
};

/// One case of any shape and layout, first with only a band, and then with every option.
template <class T>
void check_random_attention(auto via, std::uint64_t seed, index_t most_m, index_t most_n,
                            index_t most_width) {
  INFO("seed ", seed);
  dice die(seed);
  const coords<2> batches{die.roll(1, 2), die.roll(1, 3)};
  const index_t step = die.one_in(2) ? 8 : 1, d = die.roll(1, most_width / step) * step;
  attention_case<T> c(die,
                      {batches,
                       die.one_in(3) ? die.roll(1, 4) : die.roll(1, most_m),
                       die.roll(1, most_n),
                       d,
                       die.one_in(2) ? d : die.roll(1, most_width),
                       {die.pick({1, batches[0]}), die.pick({1, batches[1]})}},
                      /*untidy=*/step == 1);
  c.before = die.pick({INT64_MAX, INT64_MAX, die.roll(0, most_n)});
  c.after = die.pick({INT64_MAX, 0, die.roll(0, most_m)});
  c.run_plain(via);
  c.check();

  c.shorten(die);
  c.mask = {static_cast<int>(die.roll(2, 5)), 7};
  c.run_with_all(via);
  c.check();
}

/// With equal scores and the value j for key j, a query gives the middle of the keys that it sees.
template <class T>
void check_causal_alignment(auto via) {
  for (const auto& [m, n] : {std::pair{3, 70}, {70, 3}}) {
    dice die(1);
    attention_case<T> c(die, {{1, 1}, m, n, 8, 8});
    for_each_point(c.q.host.shape(), [&](const auto& at) { c.q.host[at] = convert<T>(0.0F); });
    for_each_point(c.v.host.shape(),
                   [&](const auto& at) { c.v.host[at] = convert<T>(float(at[2] + 1)); });
    c.q.upload();
    c.v.upload();
    cb::attention(via, c.q.device, c.k.device, c.v.device, c.out.device, cb::causal);
    c.out.download();
    for (int i = 0; i < m; ++i) {
      const int keys = i + n - m + 1;
      CHECK(convert<double>(c.out.host(0, 0, i, 7)) ==
            doctest::Approx(keys > 0 ? (keys + 1) / 2.0 : 0));
    }
  }
}

/// Programs often hide keys by a huge negative score, which must not spoil the others.
template <class T>
void check_extreme_scores(auto via) {
  dice die(2);
  attention_case<T> c(die, {{1, 1}, 5, 300, 8, 8});
  for (const float shift : {-1e9F, 1e9F, -FLT_MAX, FLT_MAX, -infinity}) {
    for (const index_t keys : {200, 300}) {
      INFO(keys, " scores of ", shift);
      c.scores = {5, 300, shift, keys};
      c.run_with_all(via);
      c.check();
    }
  }
  c.scale = 1e12;  // the best key takes all the weight
  c.run_plain(via);
  c.check();

  c.scale = 1;
  c.q.host(0, 0, 2, 3) = convert<T>(not_a_number);  // which spoils only its own row
  c.q.upload();
  c.run_plain(via);
  c.check();
}

/// Scores that keep rising make each step shrink the sums before it.
template <class T>
void check_rising_scores(auto via) {
  dice die(3);
  attention_case<T> c(die, {{1, 4}, 2, 600, 8, 8});
  for_each_point(c.k.host.shape().with(3, 1),
                 [&](const auto& at) { c.k.host[at] = convert<T>(float(at[2]) / 8); });
  c.k.upload();
  c.run_plain(via);
  c.check();
}

/// The values of keys that no query sees, and that are far from any that do, are NaN.
template <class T>
void check_that_hidden_keys_are_skipped(auto via) {
  dice die(4);
  attention_case<T> c(die, {{1, 1}, 3, 2000, 8, 8});
  for_each_point(c.v.host.shape(), [&](const auto& at) {
    if (at[2] >= 600 && at[2] < 1400) c.v.host[at] = convert<T>(not_a_number);
  });
  c.v.upload();
  c.before = 100;
  c.run_plain(via);
  c.check();

  c.before = INT64_MAX;
  c.mask.hides_middle = true;
  c.run_with_all(via);
  c.check();

  for (const index_t key : {0, 79, 1745, 1999}) {
    c.mask.only_key = key;
    c.run_with_all(via);
    c.check();
  }
}

template <class T>
void check_repeats_and_capture(auto via) {
  dice die(5);
  attention_case<T> c(die, {{2, 2}, 3, 700, 16, 16, {2, 1}});
  c.shorten(die);
  c.run_with_all(via);
  c.check();
  const cb::graph replay([&](cb::graph::strategy on) { c.run_with_all(via.on(on)); });
  for (int launch = 0; launch < 2; ++launch) {
    c.out.wipe_device();
    replay.launch();
    CHECK(c.out.matches());
  }
}

/// Of each width, in one block and in a cluster.
template <class T>
void check_lone_queries() {
  constexpr index_t width = 16 / sizeof(T);
  dice die(7);
  for (const auto& [d, e, n] : {std::tuple{1, 1, 700}, {3, 5, 30}, {8, 8, 500}, {32, 17, 100}}) {
    attention_case<T> c(die, {{2, 2}, 1, n, d * width, e * width});
    CHECK(ran(cb::explain([&] { c.run_plain(kernels_best); }), "attention_lone_query"));
    c.check();
    c.shorten(die);
    c.before = n / 2;
    c.scores = {1, n, -1e9F, n / 3};
    const auto seen = cb::explain([&] { c.run_unmasked(kernels_best); });
    CHECK(ran(seen, "attention_lone_query"));
    if (n == 500) CHECK(ran_in_slices(seen, "attention_lone_query") == has_clusters());
    c.check();
  }
}

template <class T>
void check_bad_lengths(auto via) {
  dice die(6);
  attention_case<T> c(die, {{1, 2}, 3, 9, 8, 8});
  for (const int length : {10, -1}) {
    c.lengths.host(0, 1) = length;
    c.lengths.upload();
    const std::string complaint =
        "cb::attention: the key length " + std::to_string(length) + " is outside 0 to 9";
    CHECK_THROWS_WITH_AS(c.run_with_all(via), complaint.c_str(), cb::argument_error);
    CHECK(c.out.guards_hold());
  }
}

}  // namespace testing
