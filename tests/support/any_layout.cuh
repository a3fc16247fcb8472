// Seeded trials of one call, on operands of any layout. `CB_SEED` is the first trial's seed, and
// `CB_TRIALS` is how many there are.
#pragma once

#include "testing.cuh"

#include <array>
#include <cstdlib>

namespace testing {

inline index_t from_environment(const char* name, index_t otherwise) {
  const char* const text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoll(text);
}

/// Draws the shapes, layouts and values of one trial.
class trial : public dice {
 public:
  explicit trial(index_t seed) : dice(seed), next_kind_(seed % kinds) {}

  /// Often a whole number of vectors or tiles, or just off one.
  index_t extent(index_t most) {
    const index_t any = roll(1, one_in(2) ? std::min<index_t>(most, 40) : most);
    const index_t round = cb::detail::round_up(any, pick({1, 1, 4, 16, 32}));
    return one_in(10) ? 1 : round + (one_in(8) ? 1 : 0);
  }

  /// Of about `most` elements at most.
  coords<2> matrix(index_t most) {
    const index_t first = extent(most / pick({2, 16, 64})), second = extent(most / first + 1);
    return one_in(2) ? coords<2>{first, second} : coords<2>{second, first};
  }

  /// It ends where its memory does. Each element is `next()`.
  template <class T, int Rank, class Next>
  mirrored<T, Rank> input(const coords<Rank>& shape, Next next) {
    layout<Rank> where = any_layout(shape, true);
    where.guard = 0;
    return {where, next};
  }

  /// Of small whole numbers, whose sums are exact in any order.
  template <class T, int Rank>
  mirrored<T, Rank> input(const coords<Rank>& shape) {
    return input<T>(shape, [&] { return element<T>(); });
  }

  template <class T, int Rank>
  mirrored<T, Rank> output(const coords<Rank>& shape) {
    return {any_layout(shape, false), [&] { return element<T>(); }};
  }

  const std::string& story() const { return story_; }

 private:
  enum kind : std::uint8_t {
    offset,
    pitched,
    strided,
    reversed,
    column_major,
    broadcast,
    mixed,
    plain,
    kinds
  };

  template <class T>
  T element() {
    if constexpr (cb::detail::complex_number<T>) {
      const auto real = static_cast<double>(roll(1, 4));
      return T(real, static_cast<double>(roll(5, 6)));
    } else {
      return convert<T>(roll(1, 7));
    }
  }

  /// Consecutive seeds give the first operand each kind in turn. The others often share it, since a
  /// kernel's fast path may need them all to agree.
  template <int Rank>
  layout<Rank> any_layout(const coords<Rank>& shape, bool may_broadcast) {
    const layout<Rank> where =
        of_kind(shape, next_kind_ == broadcast && !may_broadcast ? index_t{plain} : next_kind_);
    if (one_in(2)) next_kind_ = one_in(2) ? index_t{plain} : roll(0, kinds - 1);
    story_ += cb::detail::concatenate(" [", shape, ", strides ", where.strides, ", offset ",
                                      where.offset, "]");
    return where;
  }

  template <int Rank>
  layout<Rank> of_kind(const coords<Rank>& shape, index_t which) {
    if (which == mixed) return layout<Rank>::random(*this, shape);
    constexpr int last = Rank - 1;
    const auto axis = static_cast<int>(roll(0, last));
    layout<Rank> where{shape};
    if (which == offset) where.offset = roll(1, 15);
    if (which == pitched) {
      const index_t pitch =
          one_in(2) ? cb::detail::round_up(shape[last] + 1, 16) : shape[last] + roll(1, 3);
      where.strides = cb::detail::row_major_strides(shape.with(last, pitch));
    }
    if (which == strided) {
      const index_t step = roll(2, 3);
      for (index_t& stride : where.strides.values) stride *= step;
    }
    if (which == reversed) {
      where.offset = where.strides[axis] * (shape[axis] - 1);
      where.strides[axis] *= -1;
    }
    if (which == column_major && Rank > 1) {
      where.strides[last] = shape[std::max(last - 1, 0)];
      where.strides[std::max(last - 1, 0)] = 1;
    }
    if (which == broadcast) where.strides[axis] = 0;
    return where;
  }

  index_t next_kind_;
  std::string story_;
};

/// Calls `test(via, trial)` for each strategy and seed. It returns whether the outputs are right.
/// Only `best` may never refuse.
template <class Strategies, class Test>
void for_each_trial(const char* call, const Strategies& strategies, Test test) {
  const index_t first = from_environment("CB_SEED", 0),
                trials = from_environment("CB_TRIALS", cb::on_gpu ? 64 : 8);
  for_each_runnable(strategies, [&](auto via) {
    for (index_t seed = first; seed < first + trials; ++seed) {
      trial t(seed);
      INFO(std::string(call), ": to repeat this, set CB_SEED=", seed, " CB_TRIALS=1");
      try {
        const bool is_right = test(via, t);
        CHECK_MESSAGE(is_right, t.story());
      } catch (const cb::unsupported_error& refusal) {
        if (is_one_of(via, cb::via::best, gpu_best))
          FAIL_CHECK(std::string(refusal.what()), t.story());
      } catch (const cb::error& failure) {
        FAIL_CHECK(std::string(failure.what()), t.story());
      }
    }
  });
}

}  // namespace testing
