// Storing a tile to any output: in vectors where they are aligned, and element by element where
// not.
#pragma once

#include <cb/core/operand/output.cuh>
#include <cb/tile/array_loader.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// To where one `starts_vector`.
template <tile::caching How, class T, int Width>
__device__ void store_vector(T* to, const register_vector<T, Width>& values) {
  if constexpr (is_one_word<T, Width>) {
    using word = word_of<T, Width>;
    detail::store_with<How>(reinterpret_cast<word*>(to), detail::from_bits<word>(values));
  } else if constexpr (makes_words<T, Width>) {
    detail::store_array(to, values.elements);
  } else {
    CB_UNROLL
    for (int e = 0; e < Width; ++e) ::new (static_cast<void*>(to + e)) T(values[e]);
  }
}

/// The same in shared memory, which takes no hints.
template <class T, int Width>
__device__ void store_to_shared(T* to, const register_vector<T, Width>& values) {
  if constexpr (is_one_word<T, Width>) {
    using word = word_of<T, Width>;
    detail::store_shared_word(reinterpret_cast<word*>(to), detail::from_bits<word>(values));
  } else {
    detail::store_vector<tile::caching::normal>(to, values);
  }
}

/// A register of narrow elements at any alignment, in the fewest pieces.
template <class T, int Width>
  requires(is_packed<T, Width> && sizeof(T) * Width == 4)
__device__ void store_misaligned(T* to, const register_vector<T, Width>& values) {
  const auto piece = [&]<class Bits>(int first, Bits /*of_that_size*/) {
    using word = aligned_word<sizeof(Bits)>;
    *reinterpret_cast<word*>(reinterpret_cast<char*>(to) + first) =
        word{{static_cast<Bits>(values.parts[0] >> 8 * first)}};
  };
  const auto phase = reinterpret_cast<std::uintptr_t>(to) % 4;
  if (phase == 0) {
    piece(0, std::uint32_t{});
  } else if (sizeof(T) == 2 || phase == 2) {
    piece(0, std::uint16_t{});
    piece(2, std::uint16_t{});
  } else {
    piece(0, std::uint8_t{});
    piece(1, std::uint16_t{});
    piece(3, std::uint8_t{});
  }
}

/// To a line that starts at `first`.
template <int Axis, tile::caching How, class Out, int Width, int Count>
__device__ void store_vectors(const Out& out, const coords<Out::rank>& first,
                              const tile::fragment<value_t<Out>, Width, Count>& values) {
  using T = value_t<Out>;
  const auto& layout = values.layout;
  const auto for_each_vector = [&](const auto& f) {
    CB_UNROLL
    for (int k = 0; k < Count; ++k)
      if (layout.has(k)) f(layout.start + layout.offset(k), values.vector(k));
  };
  const auto at = [&](int offset) { return first.with(Axis, first[Axis] + offset); };

  if constexpr (has_children<Out>) {
    [&]<std::size_t... K>(std::index_sequence<K...> /*all*/) {
      (detail::store_vectors<Axis, How>(cuda::std::get<K>(out.children()), first,
                                        tile::map(part_of_parts<K>{}, values)),
       ...);
    }(std::make_index_sequence<cuda::std::tuple_size_v<std::decay_t<decltype(out.children())>>>{});
  } else if constexpr (is_flattened<Out>) {
    for_each_vector(
        [&](int offset, const auto& vector) { out.store(at(offset), detail::unpacked(vector)); });
  } else if constexpr (is_view<Out>) {
    T* const to = out.data() + out.offset(first);
    if (layout.is_aligned ||
        (out.stride(Axis) == 1 && detail::starts_vector<T, Width>(to + layout.start))) [[likely]]
      return for_each_vector(
          [&](int offset, const auto& vector) { detail::store_vector<How>(to + offset, vector); });
    const index_t stride =
        detail::opaque(out.stride(Axis));  // or its multiples would take registers in every case
    for_each_vector([&](int offset, const auto& vector) {
      T* const first_of_vector = to + offset * stride;
      CB_UNROLL
      for (int e = 0; e < Width; ++e) first_of_vector[e * stride] = vector[e];
    });
  } else {
    for_each_vector([&](int offset, const auto& vector) {
      CB_UNROLL
      for (int e = 0; e < Width; ++e) out.store(at(offset + e), T(vector[e]));
    });
  }
}

template <tile::caching How = tile::caching::normal, class Out, int Axis, int Width, int Count>
__device__ void store_tile(const tile::line<Out, Axis>& to,
                           const tile::fragment<value_t<Out>, Width, Count>& values) {
  const auto& layout = values.layout;
  if (layout.has(0)) detail::store_vectors<Axis, How>(to.operand, to.start, values);
  detail::for_each_end(layout, [&](int which) {
    to.operand.store(to.at(layout.place_of_end(which)), values.end(which));
  });
}

/// The skew (see `batching`) with which each warp's stores to a line start at a multiple of so many
/// `Vectors` in memory. The line's first vector starts at `head`.
template <int Width, int Vectors, class Out>
__device__ int skew_for(const tile::group& g, const tile::line<Out>& to, int head) {
  const int before =
      detail::elements_before_vector<Vectors * Width, Out::rank - 1>(to.operand, to.at(head));
  return before > 0 && g.size() >= Vectors ? Vectors - ceil_div(before, Width) : 0;
}

}  // namespace detail

namespace tile {

/// Stores a tile in a line as long as its own, which may have any stride and alignment. The
/// elements convert to the output's type.
template <caching How = caching::normal, class Out, int Axis, class T, int Width, int Count>
__device__ void store(const group& g, const line<Out, Axis>& to,
                      const fragment<T, Width, Count>& values, detail::call_site at = {}) {
  if constexpr (std::same_as<T, detail::value_t<Out>>) {
    detail::require_in_kernel(values.layout.lies_within(to.length),
                              "tile::store was given a shorter line than its tile", at);
    detail::store_tile<How>(to, values);
  } else {
    tile::store<How>(g, to, tile::map(cast<detail::value_t<Out>>{}, values), at);
  }
}

}  // namespace tile
}  // namespace cb
