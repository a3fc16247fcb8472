// One thread's columns of a few rows of a matrix, which may be any rows. What a row's elements
// share is loaded only once: a value that is broadcast along it, or the index by which a `take`
// finds it.
#pragma once

#include <cb/core/operand/checked.cuh>
#include <cb/tile/patch.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// How a thread's columns lie, from the quickest way to the one that suits any operand.
enum class column_share : std::uint8_t {
  vector,  // side by side, and aligned
  spread,  // so far `apart` that neighbouring threads' coalesce. Those past the `last` repeat it
  single
};

template <int Width, column_share How>
struct own_columns {
  static constexpr int width = Width;
  static constexpr column_share how = How;
  index_t first, last;
  int apart;

  __device__ bool has(int e) const {
    return How != column_share::spread || first + e * apart <= last;
  }
  __device__ index_t operator[](int e) const { return first + from_first(e); }
  __device__ int from_first(int e) const {
    return How != column_share::spread
               ? e
               : lesser(e * apart, static_cast<int>(lesser<index_t>(last - first, INT32_MAX)));
  }
};

/// Rows that are so far `below` the `first`.
template <int Count>
struct row_numbers {
  index_t first;
  register_array<int, Count> below;

  /// Where fewer than `Count` are `left`, the last repeats.
  __device__ static row_numbers from(index_t first, int left) {
    return {first, detail::make_array<int, Count>(
                       [&](int k) { return k == 0 ? 0 : lesser(k, left - 1); })};
  }

  __device__ index_t operator[](int k) const { return first + below[k]; }
};

/// A `take` from a matrix, at the root of an operand that is one.
template <class X>
concept takes_from_matrix =
    applies_gather<X> && X::rank == 2 &&
    cuda::std::tuple_size_v<std::decay_t<decltype(std::declval<X>().children())>> == 2;

/// Whether all that an operand gathers is from one array.
template <class X>
inline constexpr bool takes_one_array = false;
template <class F, class... Children>
inline constexpr bool takes_one_array<expression<F, Children...>> = [] {
  if constexpr (is_gather<F>) {
    return is_view<std::decay_t<decltype(std::declval<F>().gathered_from())>>;
  } else {
    return (int{has_gather<Children>} + ...) == 1 && (takes_one_array<Children> || ...);
  }
}();

/// What a kernel knows of the arrays that it loads. Where it must find out as it runs, a value that
/// is broadcast along a row takes as many registers as a vector.
enum class row_arrays : std::uint8_t { unknown, have_vectors, have_one_value };

/// A sparse product can't spare those registers. So its vectors come only from what it takes.
template <class X, column_share How>
inline constexpr row_arrays arrays_of =
    How == column_share::vector && has_gather<X> ? row_arrays::have_one_value : row_arrays::unknown;
template <column_share How>
inline constexpr row_arrays taken_arrays =
    How == column_share::vector ? row_arrays::have_vectors : row_arrays::unknown;

/// Whether a thread can load `Width` columns of x together. Each such `take` must take whole rows.
/// Strides must fit an `int`, since an address then takes one instruction.
template <int Width, column_share How, row_arrays Arrays, class X>
bool suits_row_patches(const X& x) {
  if constexpr (takes_from_matrix<X>) {
    const auto& index = cuda::std::get<0>(x.children());
    const auto& column = cuda::std::get<1>(x.children());
    const auto& source = x.functor().gathered_from();
    bool is_by_rows = source.size() > 0 && source.extent(0) <= INT32_MAX &&
                      column.data().first == 0 && column.strides() == coords<2>{0, 1};
    index.for_each_leaf([&](const auto& leaf) { is_by_rows = is_by_rows && leaf.stride(1) == 0; });
    return is_by_rows && detail::suits_row_patches<1, How, row_arrays::have_one_value>(index) &&
           detail::suits_row_patches<Width, How, taken_arrays<How>>(source);
  } else if constexpr (applies_functor<X>) {
    return cuda::std::apply(
        [](const auto&... child) {
          return (detail::suits_row_patches<Width, How, Arrays>(child) && ...);
        },
        x.children());
  } else if constexpr (is_view<X>) {
    if (greater(std::abs(x.stride(0)), std::abs(x.stride(1))) >
        index_t{INT32_MAX / sizeof(value_t<X>)})
      return false;
    if (x.stride(1) == 0) return Arrays != row_arrays::have_vectors;
    return Arrays != row_arrays::have_one_value &&
           (How != column_share::vector || detail::vectorizable<Width>(x));
  } else {
    return true;
  }
}

/// So many steps of `stride` elements on. Left to itself, nvcc takes five instructions.
template <class T>
__device__ const T* stepped(const T* from, int steps, index_t stride) {
#ifdef __CUDA_ARCH__
  auto address = __cvta_generic_to_global(from);
  asm("mad.wide.s32 %0, %1, %2, %0;"
      : "+l"(address)
      : "r"(steps), "r"(static_cast<int>(stride) * int{sizeof(T)}));
  return static_cast<const T*>(__cvta_global_to_generic(address));
#else
  return from + steps * stride;
#endif
}

/// All the loads of each array are in flight at once. The rows must follow one another, though the
/// last may repeat. Unless its columns are single, x must suit patches.
template <row_arrays Arrays, class X, int Count, class Columns>
__device__ __forceinline__ patch<value_t<X>, Columns::width, Count> load_rows(
    const X& x, const row_numbers<Count>& rows, const Columns& columns) {
  using T = value_t<X>;
  constexpr int width = Columns::width;
  using vector = register_vector<T, width>;
  const auto each_row = [](const auto& vector_of) {
    return detail::make_array<vector, Count>(vector_of);
  };
  const auto singly = [&] {
    return each_row([&](int k) {
      return vector::of([&](int e) -> T { return x[coords<2>{rows[k], columns[e]}]; });
    });
  };
  if constexpr (is_checked<X>) {
    // A report is a store, which no load moves past. So loads are made again only if one is wrong.
    const auto found = detail::load_rows<Arrays>(x.suspects(), rows, columns);
    bool is_wrong = false;
    const auto values = each_row([&](int k) {
      return vector::of([&](int e) {
        is_wrong |= detail::is_bad(found[k][e]);
        return found[k][e].value;
      });
    });
    if (is_wrong) [[unlikely]] {
      CB_UNROLL_BY(1)
      for (int i = 0; i < (rows.below[Count - 1] + 1) * width; ++i)
        x[coords<2>{rows.first + i / width, columns[i % width]}];
    }
    return values;
  } else if constexpr (Columns::how == column_share::single) {
    return singly();
  } else if constexpr (takes_from_matrix<X>) {
    const auto& source = x.functor().gathered_from();
    const auto indices = detail::load_rows<row_arrays::have_one_value>(
        cuda::std::get<0>(x.children()), rows, own_columns<1, column_share::vector>{});
    // A bad index reads row 0 instead. The functor then sees that it is bad, and drops what was
    // read.
    const auto taken = detail::make_array<int, Count>([&](int k) {
      const auto index = detail::value_of(indices[k][0]);
      return detail::is_index_below(index, source.extent(0))
                 ? static_cast<int>(detail::as_unsigned(index))
                 : 0;
    });
    const auto found = detail::load_rows<taken_arrays<Columns::how>>(
        source, row_numbers<Count>{0, taken}, columns);
    return each_row([&](int k) {
      return vector::of([&](int e) -> T {
        return x.functor().having_read(found[k][e])(indices[k][0], index_t{0});
      });
    });
  } else if constexpr (applies_functor<X>) {
    const auto apply_to = [&](const auto&... of_child) {
      return each_row(
          [&](int k) { return detail::map_vectors<T, width>(x.functor(), of_child[k]...); });
    };
    return cuda::std::apply(
        [&](const auto&... child) {
          return apply_to(detail::load_rows<Arrays>(child, rows, columns)...);
        },
        x.children());
  } else if constexpr (is_view<X>) {
    const index_t across = Arrays == row_arrays::unknown        ? x.stride(1)
                           : Arrays == row_arrays::have_vectors ? 1
                                                                : 0;
    const T* const corner = x.data() + (rows.first * x.stride(0) + columns.first * across);
    const auto row = [&](int k) { return detail::stepped(corner, rows.below[k], x.stride(0)); };
    if (across == 0)
      return each_row(
          [&](int k) { return vector::of([value = *row(k)](int /*e*/) { return value; }); });
    if constexpr (Columns::how == column_share::vector) {
      return each_row(
          [&](int k) { return detail::load_vector<width, tile::caching::normal>(row(k)); });
    } else {
      return each_row([&](int k) {
        return vector::of(
            [&](int e) { return *detail::stepped(row(k), columns.from_first(e), across); });
      });
    }
  } else {
    return singly();
  }
}

/// Stores `value(e)` in each of the thread's columns of a row. In vectors, `out` must have them.
template <class Out, class Columns, class Value>
__device__ __forceinline__ void store_row(const Out& out, index_t row, const Columns& columns,
                                          const Value& value) {
  if constexpr (Columns::how == column_share::vector) {
    detail::store_aligned<1, tile::caching::streaming>(
        out, coords<2>{row, columns.first},
        register_vector<value_t<Out>, Columns::width>::of(value));
  } else {
    CB_UNROLL
    for (int e = 0; e < Columns::width; ++e)
      if (columns.has(e)) out.store(coords<2>{row, columns[e]}, value_t<Out>(value(e)));
  }
}

}  // namespace detail
}  // namespace cb
