// A matrix product to race, and its check against the host.
#pragma once

#include <cb/cublas.cuh>
#include <cb/matmul.cuh>

#include <cuda/std/complex>

#include "families.cuh"
#include "harness.cuh"

namespace bench {

/// Which operands are stored transposed, in BLAS's letters, of row-major matrices.
enum class layout : std::uint8_t { nn, nt, tn, tt };

template <class T>
using result_of = std::conditional_t<std::integral<T>, std::int32_t,
                                     std::conditional_t<cb::detail::float8<T>, __nv_bfloat16, T>>;

template <class T, class B = T>
struct product {
  static constexpr int reals = cb::detail::reals_in<T>;
  using exact = std::conditional_t<reals == 2, cuda::std::complex<double>, double>;

  index_t batches, m, n, k;
  layout order;
  random_values<T> first;
  random_values<B> second{2};
  array<T> a_storage;
  array<B> b_storage;
  array<result_of<T>> c_storage;
  cb::tensor_view<T, 3> a;
  cb::tensor_view<B, 3> b;
  cb::tensor_view<result_of<T>, 3> c;

  /// `size` is m, n, k, and perhaps a number of batches.
  static cb::workload job(std::string name, const shape& size, layout order = layout::nn) {
    constexpr const char* letters[] = {"", " nt", " tn", " tt"};
    const double batches = size.size() > 3 ? double(size[3]) : 1, m = double(size[0]),
                 n = double(size[1]), k = double(size[2]);
    const std::string matrices =
        text_of({size[0], size[1], size[2]}) + letters[static_cast<int>(order)];
    return {std::move(name), type_name<T>(),
            size.size() > 3 ? std::to_string(size[3]) + " of " + matrices : matrices,
            batches * ((m * sizeof(T) + n * sizeof(B)) * k + m * n * sizeof(result_of<T>)),
            2 * reals * reals * batches * m * n * k};
  }

  explicit product(const shape& size, layout stored = layout::nn, memory placement = memory::device,
                   random_values<T> of_a = {1})
      : batches(size.size() > 3 ? size[3] : 1),
        m(size[0]),
        n(size[1]),
        k(size[2]),
        order(stored),
        first(of_a),
        a_storage(batches * m * k, first, placement),
        b_storage(batches * k * n, second, placement),
        c_storage(batches * m * n, placement),
        a(order >= layout::tn ? cb::transposed(a_storage.as(batches, k, m))
                              : a_storage.as(batches, m, k)),
        b(order == layout::nt || order == layout::tt ? cb::transposed(b_storage.as(batches, n, k))
                                                     : b_storage.as(batches, k, n)),
        c(c_storage.as(batches, m, n)) {}

  /// Checks that all of c was written, and a sample of it against sums that the host works out in
  /// `double`: `finish(fold(step, start, ...), j, place in memory)`. The sample has the corners,
  /// and is spread over every part of the tiles.
  template <class Step, class Finish>
  void expect_in(cb::race& race, double tolerance, exact start, Step step, Finish finish) const {
    const index_t samples =
        std::min<index_t>(c.size(), std::max<index_t>((index_t{1} << 24) / k, 64));
    const auto places = on_host<index_t>(samples, [&](index_t s) {
      const index_t corners[] = {0, n - 1, c.size() - n, c.size() - 1};
      return samples == c.size() ? s
             : s < 4
                 ? corners[s]
                 : static_cast<index_t>((static_cast<std::uint64_t>(s) * 0x9e3779b97f4a7c15U >> 8) %
                                        static_cast<std::uint64_t>(c.size()));
    });
    const array<exact> expected(on_host<exact>(samples, [&](index_t s) {
      const index_t place = places[static_cast<std::size_t>(s)], batch = place / (m * n),
                    i = place / c.stride(1) % m, j = place / c.stride(2) % n;
      exact sum = start;
      for (index_t l = 0; l < k; ++l)
        sum = step(sum, convert<exact>(first(&a(batch, i, l) - a.data())),
                   convert<exact>(second(&b(batch, l, j) - b.data())));
      return finish(sum, j, place);
    }));
    const double typical =
        std::sqrt(double(k)) / 3 * (std::integral<B> && !std::integral<T> ? 128 : 1);
    race.expect_error(
        c_storage.all,
        [=, all = c_storage.all, at = array<index_t>(places)] {
          if (cb::detail::is_nan(cb::max_error(all, all))) return std::nan("");
          return cb::max_error(cb::map(all, at.all), expected.all, typical);
        },
        tolerance);
  }

  void expect_in(cb::race& race, double tolerance) const {
    expect_in(
        race, tolerance, 0, [](exact sum, exact x, exact y) { return sum + x * y; },
        [](exact sum, index_t /*j*/, index_t /*place*/) { return sum; });
  }

  /// Rounding the result, or else the error of a long sum.
  double usual_tolerance() const {
    if (std::integral<T>) return 0;
    if (sizeof(T) <= 2) return 8e-3;
    return reals * (sizeof(T) == 4 * reals ? 3e-7 : 1e-15) * (std::sqrt(double(k)) + 8);
  }
};

struct survey_job {
  cb::workload job;
  layout order;
  index_t calls;
};

/// A contender of the survey multiplies several sets of operands back to back, as a program would.
/// One call of a few microseconds would mostly measure the timer.
template <class T>
survey_job survey_product(const request& s, const family& of, const survey_case& c) {
  const auto order = static_cast<layout>((c.a_by_columns ? 2 : 0) + (c.nt ? 1 : 0));
  shape size{c.m, c.n, c.k};
  if (c.batches > 1) size.push_back(c.batches);
  cb::workload job = product<T>::job(of.race_name_prefix() + std::to_string(s.seed), size, order);
  const auto calls = static_cast<index_t>(std::clamp(0x1p30 / job.bytes, 1.0, 6.0));
  job.bytes *= double(calls);
  job.flops *= double(calls);
  require_room(s, job);
  return {job, order, calls};
}

inline constexpr double tf32_tolerance = 4e-3;

}  // namespace bench
