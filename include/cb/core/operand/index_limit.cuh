// Whether an output's type can hold the indices that a call will store in it.
#pragma once

#include <cb/core/operand/output.cuh>
#include <cb/core/runtime/bad_value.cuh>

#include <limits>

namespace cb::detail {

/// A T holds every whole number from 0 up to this one.
template <class T>
inline constexpr index_t largest_count = [] {
  if constexpr (std::integral<T> && sizeof(T) < sizeof(index_t)) {
    return index_t{std::numeric_limits<T>::max()};
  } else if constexpr (std::floating_point<single_t<T>>) {
    return index_t{1} << lesser(significant_bits<T>, 62);
  } else {
    return index_t{INT64_MAX};
  }
}();

/// The greatest index in a reducer's `Result` that is still itself when stored as a `Stored`.
template <class Result, class Stored>
inline constexpr index_t largest_index = INT64_MAX;

template <class T, class Value, class Index>
inline constexpr index_t largest_index<indexed<T>, parts<Value, Index>> = largest_count<Index>;

template <class... Results, class... Stored>
  requires(sizeof...(Results) == sizeof...(Stored))
inline constexpr index_t largest_index<cuda::std::tuple<Results...>, parts<Stored...>> =
    std::min({largest_index<Results, Stored>...});

/// For the reduction of lines of `length` elements.
template <class Result, node_like Out>
void require_room_for_indices(const char* call, const Out& out, index_t length) {
  constexpr index_t limit = largest_index<Result, value_t<Out>>;
  const bad_value bad =
      detail::bad_value_if(length - 1 > limit, defect::long_line, length - 1, limit);
  require(!bad || out.size() == 0, call, bad);
}

}  // namespace cb::detail
