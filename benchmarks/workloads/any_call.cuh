// The survey's families that draw the call, the shape, the size and the layout together.
#pragma once

#include <cb/filter.cuh>
#include <cb/histogram.cuh>
#include <cb/normalize.cuh>
#include <cb/reduce.cuh>
#include <cb/scan.cuh>
#include <cb/segments.cuh>
#include <cb/top_k.cuh>
#include <cb/transform.cuh>

#include <array>

#include "survey.cuh"

namespace bench {

/// A matrix of 8 to 256 MiB, an axis of it, and how its operands lie in memory.
struct drawn_case {
  enum class layout : std::uint8_t { dense, offset, pitched, column_major, crossed, reversed };
  static constexpr std::array layout_names{"dense",        "offset",          "pitched",
                                           "column-major", "column-major in", "reversed"};
  index_t rows, columns, shift;
  int axis;
  layout how;

  drawn_case(shape_source& draw, std::size_t element_bytes)
      : shift(1 + draw.one_of(7)),
        axis(draw.one_of(2)),
        how(layout(draw.one_of(layout_names.size()))) {
    const index_t elements = draw.between(8 << 20, 256 << 20) / static_cast<index_t>(element_bytes);
    columns = draw.between(16, double(elements) / 16);
    rows = elements / columns;
  }

  index_t size() const { return rows * columns; }
  index_t lines() const { return axis == 1 ? rows : columns; }
  /// The elements from one operand's start to the next one's.
  index_t spacing() const { return cb::detail::round_up(rows * (columns + shift) + shift, 1024); }

  std::string name() const {
    return text_of({rows, columns}) + ", axis " + std::to_string(axis) + ", " +
           layout_names.at(static_cast<std::size_t>(how));
  }

  template <class T>
  cb::tensor_view<T, 2> output(T* at) const {
    if (how == layout::offset) return cb::view(at + shift, rows, columns);
    if (how == layout::pitched) return cb::strided(at, {rows, columns}, {columns + shift, 1});
    if (how == layout::column_major) return cb::column_major(at, rows, columns);
    return cb::view(at, rows, columns);
  }

  template <class T>
  cb::tensor_view<T, 2> input(T* at) const {
    if (how == layout::crossed) return cb::column_major(at, rows, columns);
    return how == layout::reversed ? cb::reversed(output(at), 1) : output(at);
  }

  /// For a call that takes one row, which has only three of the layouts.
  template <class T>
  cb::tensor_view<T, 1> row(T* at) const {
    const auto all =
        cb::view(at + (how == layout::offset || how == layout::pitched ? shift : 0), size());
    return how == layout::reversed ? cb::reversed(all, 0) : all;
  }
};

/// Whether a running maximum differs from the greater of its element and the one before.
template <class T>
struct breaks_running_maximum {
  cb::tensor_view<T, 2> x, out;
  int axis;

  __device__ float operator()(index_t i, index_t j) const {
    const cb::coords<2> at{i, j};
    const T before = at[axis] > 0 ? out[at.with(axis, at[axis] - 1)] : x[at];
    return out[at] == cb::maximum{}(before, x[at]) ? 0 : 1;
  }
};

template <class T>
class any_call_races {
 public:
  explicit any_call_races(family_races& races) : races_(races) {}

  void race_each_call() {
    race_elementwise();
    race_reductions();
    race_scans();
    race_selections();
    race_segments();
    if constexpr (!std::integral<T>) race_norms();
  }

 private:
  static constexpr index_t room = 2 * survey_size<T>;
  static constexpr double bytes = sizeof(T), top = std::integral<T> ? 256 : 1;
  static constexpr double rounding = sizeof(T) == 2 ? 1e-2 : 1e-4;

  /// A contender makes several calls back to back, each on operands of its own.
  static index_t calls_for(const drawn_case& c) { return std::min<index_t>(room / c.spacing(), 6); }

  template <class Fits>
  drawn_case draw_until(const Fits& fits) {
    while (true)
      if (const drawn_case c(races_.draw, sizeof(T)); fits(c)) return c;
  }
  drawn_case draw() { return {races_.draw, sizeof(T)}; }

  /// `call(via, at, out)` takes its inputs `at` elements into the arrays, and fills
  /// `shaped(pointer)`. `expect(race, at, out)` says what is right.
  template <class Result, class Shaped, class Call, class Expect>
  void race_checked(const std::string& name, const drawn_case& c, double bytes_of_call,
                    const Shaped& shaped, const Call& call, const Expect& expect) {
    const index_t calls = calls_for(c), last = (calls - 1) * c.spacing();
    const auto out = [&](index_t at) {
      return shaped(reinterpret_cast<Result*>(out_.all.data() + at));
    };
    heat race = races_.start(name + " " + c.name(), double(calls) * bytes_of_call);
    expect(race, last, out(last));
    race.add("best", [&](cb::stream_view stream) {
      for (index_t at = 0; at <= last; at += c.spacing()) call(cb::on(stream), at, out(at));
    });
    // As many bytes in all, and as many calls.
    const auto half = static_cast<index_t>(bytes_of_call / 2),
               apart = cb::detail::round_up(half, 1024);
    race.add("copy",
             [&](cb::stream_view stream) {
               for (index_t k = 0; k < calls; ++k)
                 copy_bytes(copy_.all.data() + k * apart, copied_.all.data() + k * apart, half,
                            stream);
             })
        .yardstick_work = 2.0 * double(calls * half);
    race.finish({"copy"});
  }

  /// The same, where a `simple` strategy says what is right.
  template <class Result, class Shaped, class Call>
  void race(const std::string& name, const drawn_case& c, double bytes_of_call, auto simple,
            double tolerance, const Shaped& shaped, const Call& call) {
    race_checked<Result>(
        name, c, bytes_of_call, shaped, call, [&](heat& of, index_t at, const auto& out) {
          const auto expected = shaped(reinterpret_cast<Result*>(expected_.all.data()));
          call(simple, at, expected);
          of.expect(out, expected, tolerance);
        });
  }

  static auto in_row(index_t count) {
    return [count](auto* at) { return cb::view(at, count); };
  }
  static auto as_output_of(const drawn_case& c) {
    return [c](T* at) { return c.output(at); };
  }
  T* x(index_t at) const { return x_.all.data() + at; }
  T* y(index_t at) const { return y_.all.data() + at; }

  void race_elementwise() {
    const drawn_case c = draw();
    race<T>("add", c, 3 * bytes * double(c.size()), cb::via::naive, 0, as_output_of(c),
            [&](auto via, index_t at, const auto& out) {
              cb::add(via, c.input(x(at)), c.input(y(at)), out);
            });
  }

  void race_reductions() {
    drawn_case c = draw();
    race<double>("sum of products", c, 2 * bytes * double(c.size()), cb::via::reproducible, 1e-4,
                 in_row(1), [&](auto via, index_t at, const auto& out) {
                   cb::reduce_into(via, c.input(x(at)) * c.input(y(at)), out, cb::sum);
                 });
    c = draw();
    race<T>("max along", c, bytes * double(c.size() + c.lines()), cb::via::warp_shuffle, 0,
            in_row(c.lines()), [&](auto via, index_t at, const auto& out) {
              cb::reduce_axis(via, c.input(x(at)), c.axis, out, cb::max);
            });
    c = draw();
    race<int>("argmin along", c, bytes * double(c.size()) + 4 * double(c.lines()),
              cb::via::warp_shuffle, 0, in_row(c.lines()),
              [&](auto via, index_t at, const auto& out) {
                cb::reduce_axis(via, c.input(x(at)), c.axis, cb::zip(cb::discard, out), cb::argmin);
              });
    c = draw();
    race<int>("histogram", c, bytes * double(c.size()), cb::via::atomic, 0, in_row(100),
              [&](auto via, index_t at, const auto& out) {
                cb::histogram(via, c.input(x(at)), out, 0, static_cast<int>(top));
              });
  }

  void race_scans() {
    drawn_case c = draw();
    race<T>(
        "scan", c, 2 * bytes * double(c.size()), cb::via::blelloch, 0, in_row(c.size()),
        [&](auto via, index_t at, const auto& out) { cb::scan(via, c.row(x(at)), out, cb::max); });
    c = draw();
    race_checked<T>(
        "scan along", c, 2 * bytes * double(c.size()), as_output_of(c),
        [&](auto via, index_t at, const auto& out) {
          cb::scan_axis(via, c.input(x(at)), c.axis, out, cb::max);
        },
        [&](heat& of, index_t at, const auto& out) {
          const auto errors = cb::generate(breaks_running_maximum<T>{c.input(x(at)), out, c.axis},
                                           c.rows, c.columns);
          of.expect_error(out, [errors] { return cb::max(errors); }, 0);
        });
  }

  void race_selections() {
    drawn_case c = draw();
    const T middle(top / 2);
    const auto last = c.row(x((calls_for(c) - 1) * c.spacing()));
    const index_t kept = cb::copy_if(cb::via::cub, last, last < middle, x_.as(0));
    race<T>("filter", c, bytes * double(c.size() + kept), cb::via::cub, 0, in_row(kept),
            [&](auto via, index_t at, const auto& out) {
              cb::copy_if_into(via, c.row(x(at)), c.row(x(at)) < middle, out, count_.all);
            });

    constexpr index_t k = 8;
    c = draw_until([](const drawn_case& drawn) { return drawn.size() / drawn.lines() >= 256; });
    const auto winners = [&](auto* at) {
      return c.axis == 1 ? cb::view(at, c.rows, k) : cb::view(at, k, c.columns);
    };
    race<int>("top 8", c, bytes * double(c.size()) + (bytes + 4) * double(k * c.lines()),
              cb::via::threshold, 0, winners, [&](auto via, index_t at, const auto& out) {
                cb::top_k(via, c.input(x(at)), c.axis, winners(winners_.all.data()), out);
              });
  }

  /// There is a segment for each row, of as many elements on average.
  void race_segments() {
    const drawn_case c =
        draw_until([](const drawn_case& drawn) { return drawn.columns <= 100000; });
    const array<int> offsets(on_host<int>(c.rows + 1, [&](index_t s) {
      const index_t early =
          s > 0 && s < c.rows ? std::abs(random_values<int>{5}(s) * 7919) % c.columns : 0;
      return static_cast<int>(s * c.columns - early);
    }));
    race<T>("segments", c, bytes * double(c.size() + c.rows) + 4 * double(c.rows), cb::via::cub, 0,
            in_row(c.rows), [&](auto via, index_t at, const auto& out) {
              cb::reduce_segments(via, c.row(x(at)), offsets.all, out, cb::max);
            });
  }

  void race_norms() {
    drawn_case c = draw();
    race<T>("softmax", c, 2 * bytes * double(c.size()), cb::via::naive, rounding, as_output_of(c),
            [&](auto via, index_t at, const auto& out) {
              cb::softmax(via, c.input(x(at)), c.axis, out);
            });
    c = draw();
    c.axis = 1;
    race<T>("rms_norm", c, 2 * bytes * double(c.size()), cb::via::naive, rounding, as_output_of(c),
            [&](auto via, index_t at, const auto& out) {
              cb::rms_norm(via, c.input(x(at)), y_.as(c.columns), out, 1e-5F);
            });
  }

  family_races& races_;
  array<T> x_{room, random_values<T>{1, 0}}, y_{room, random_values<T>{2, 0}}, out_{room},
      expected_{room}, winners_{room / 32};
  array<std::uint8_t> copied_{2 * room * index_t{sizeof(T)}, random_values<std::uint8_t>{3}},
      copy_{copied_.all.size()};
  array<index_t> count_{1};
};

template <class T>
void survey_any_call(const request& s) {
  run_family(s, std::string(type_name<T>()) + "-any-call", [](family_races& races) {
    any_call_races<T> all(races);
    for (int round = 0; round < 14; ++round) all.race_each_call();
  });
}

}  // namespace bench
