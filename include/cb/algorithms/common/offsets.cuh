// A user's offsets, which may be wrong. Kernels clamp them, so that they stay within x, and report
// the wrong ones.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/core/operand/checked.cuh>

namespace CB_LOCAL cb {
namespace detail {

auto as_offsets(const char* call, operand_like auto& given) {
  const auto offsets = detail::as_input(given);
  static_assert(offsets.rank == 1 && integer<value_t<decltype(offsets)>>,
                "cb: offsets must be a row of integers");
  require(offsets.size() > 0, call, "offsets is empty, but needs one more than there are segments");
  return offsets;
}

template <class Offsets>
struct bounded_offsets {
  using value_type = index_t;
  Offsets given;
  index_t elements;
  reporter report;

  CB_HOST_DEVICE index_t size() const { return given.size(); }
  CB_HOST_DEVICE index_t segments() const { return size() - 1; }

  // Of the segments, as given.
  CB_HOST_DEVICE auto starts() const { return given.line({0}, 1); }
  CB_HOST_DEVICE auto ends() const { return given.line({1}, 1); }

  /// Forced into [0, elements], or into a part of that.
  CB_HOST_DEVICE index_t operator[](index_t j) const { return within(j, 0, elements); }
  CB_HOST_DEVICE index_t within(index_t j, index_t low, index_t high) const {
    const value_t<Offsets> offset = given(j);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
    return clamped(static_cast<index_t>(offset), low, high);
  }

  /// Reports offset j, or the one before, if either lies outside x or they fall.
  CB_HOST_DEVICE void check(index_t j) const { report(problem_at(j)); }

  CB_HOST_DEVICE bad_value problem_at(index_t j) const {
    const value_t<Offsets> before = given(greater(j - 1, 0)), offset = given(j);
    const auto outside = [&](const value_t<Offsets>& x) {
      return detail::bad_value_if(!detail::is_index_below(x, elements + 1), defect::offset, x,
                                  elements);
    };
    return detail::first_problem(outside(before), outside(offset),
                                 detail::bad_value_if(offset < before, defect::falling_offset,
                                                      offset, detail::convert<index_t>(before)));
  }
};

/// Checks each offset, and that no segment has an index over `largest_index`.
template <class Offsets>
struct offset_checker {
  Offsets offsets;
  index_t largest_index;

  CB_HOST_DEVICE void operator()(index_t j) const {
    const index_t last = offsets[j] - offsets[greater(j - 1, 0)] - 1;
    offsets.report(
        detail::bad_value_if(last > largest_index, defect::long_line, last, largest_index));
    offsets.check(j);
  }
};

template <class Offsets>
void check_offsets(const context& ctx, const Offsets& offsets, index_t largest_index = INT64_MAX) {
  detail::each_index(ctx, "check_offsets", offsets.size(),
                     offset_checker<Offsets>{offsets, largest_index});
}

/// Whether an element lies in some segment. Those that don't are padding.
template <class Offsets>
struct in_some_segment {
  Offsets offsets;

  /// For element i, or any of row i.
  template <class... Others>
  CB_HOST_DEVICE bool operator()(index_t i, Others... /*along_row*/) const {
    return offsets[0] <= i && i < offsets[offsets.segments()];
  }
};

}  // namespace detail
}  // namespace cb
