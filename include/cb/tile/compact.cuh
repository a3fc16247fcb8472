// Stream compaction. Chosen elements are packed together in shared memory, and stored from there
// once it is known where they go.
#pragma once

#include <cb/tile/load.cuh>
#include <cb/tile/store.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T>
struct candidate {
  using value_type = T;
  T value;
  bool is_chosen;
};

/// The elements that shared memory must have for so many chosen ones. Narrow ones are read back in
/// whole words, which reach past the last.
template <class T>
constexpr int room_to_compact(int most) {
  return sizeof(T) < 4 ? round_up(most + 1, 4) : most;
}

/// For a whole warp, whose lanes have a batch of a line that has `vectors` from the batch's first
/// on. Appends the chosen values to `packed`, which has `count` already.
template <fragment_like Fragment, class T>
__device__ void append_chosen(const Fragment& batch, int vectors, T* packed, int& count) {
  constexpr int width = layout_t<Fragment>::width, rows = layout_t<Fragment>::count;
  // The counts of several rows of vectors share a word, and so one scan. More rows would take too
  // many registers.
  constexpr int together = lesser(16 / greater(width, 4), rows), bits = width <= 4 ? 8 : 16;
  CB_UNROLL
  for (int first = 0; first < rows; first += together) {
    unsigned chosen[together] = {}, counts = 0;
    CB_UNROLL
    for (int k = 0; k < together; ++k) {
      const auto candidates = batch.vector(first + k);
      CB_UNROLL
      for (int e = 0; e < width; ++e) chosen[k] |= candidates[e].is_chosen ? 1U << e : 0;
      // Unless it is opaque, each flag keeps a register.
      chosen[k] = detail::opaque((first + k) * warp_size + lane() < vectors ? chosen[k] : 0);
      counts += __popc(chosen[k]) << k * bits;
    }
    const unsigned up_to_mine = detail::scan_lanes(counts, plus{}, warp_size),
                   of_warp = detail::shuffle_from(up_to_mine, warp_size - 1);
    CB_UNROLL
    for (int k = 0; k < together; ++k) {
      const auto of_row = [&](unsigned all) {
        return static_cast<int>(all >> k * bits & ((1U << bits) - 1));
      };
      const auto candidates = batch.vector(first + k);
      T* to = packed + (count + of_row(up_to_mine - counts));
      count += of_row(of_warp);
      CB_UNROLL
      for (int e = 0; e < width; ++e)
        if ((chosen[k] >> e & 1) != 0) detail::construct(to++, candidates[e].value);
    }
  }
}

/// For a whole warp, which loads `Batch` vectors for each lane at a time. Packs the chosen values
/// of a line of candidates, and returns their number.
template <int Batch, int Width, class X, class T>
__device__ int compact_line(const tile::line<X>& line, const line_split<Width, int>& split,
                            T* packed) {
  int count = 0;
  // Lanes past the end load real elements, which they don't choose.
  const auto append = [&]<int N, int Count>(std::integral_constant<int, N> /*width*/,
                                            std::integral_constant<int, Count> /*count*/, int first,
                                            int vectors) {
    const int mine = lesser(lane(), vectors - 1);
    const auto layout =
        warp_striped<N, Count>(first + mine * N, warp_size, 0).cut_to(greater(vectors - mine, 1));
    detail::append_chosen(detail::load_lazily(layout, line), vectors, packed, count);
  };
  constexpr std::integral_constant<int, 1> one;

  if (Width > 1 && split.head > 0) append(one, one, 0, split.head);
  CB_UNROLL_BY(1)
  for (int done = 0; done < split.vectors; done += Batch * warp_size)
    append(std::integral_constant<int, Width>{}, std::integral_constant<int, Batch>{},
           split.start + done * Width, split.vectors - done);
  if (Width > 1 && split.tail > 0)
    append(one, one, split.start + split.vectors * Width, split.tail);
  return count;
}

/// A register's worth of narrow elements in shared memory, wherever in a word they start.
template <int Width, class T>
__device__ register_vector<T, Width> read_realigned(const T* aligned, int place) {
  const auto* const words =
      reinterpret_cast<const aligned_word<4>*>(aligned) + (place >> log2_of(Width));
  return {{detail::funnel_shift(words[0].parts[0], detail::read_partly_unused(words + 1).parts[0],
                                (place & (Width - 1)) * int{sizeof(T)})}};
}

/// The group stores `finish` of `count` values, from a row-major position on, as far as `out` has
/// room. They are in shared memory, from the start of a word. By default they are just converted.
template <class Out, class T, class Finish = cast<value_t<Out>>>
__device__ void store_compacted(const tile::group& g, const flat<Out>& out, index_t first,
                                const T* packed, int count, const Finish& finish = {}) {
  using stored = value_t<Out>;
  constexpr int in_register = items_within(4, sizeof(T));
  constexpr bool moves_words =
      is_view<Out> && std::same_as<Finish, cast<T>> && is_packed<T, in_register>;
  constexpr int width = moves_words ? in_register : 1;
  count = static_cast<int>(clamped(out.size() - first, 0, count));
  const auto store_singly = [&] {
    CB_UNROLL_BY(1)
    for (int i = g.rank(); i < count; i += g.size()) out.store(first + i, finish(packed[i]));
  };
  if (count <= 8 * g.size()) return store_singly();  // too few to pay for aligning the stores
  const auto row = detail::row_at(out.node(), {});
  const auto to = row.part(first, count);
  const line_split<width, int> split = detail::split_line<width>(to).within_stretch();
  if (row.length != out.size() ||
      !detail::lines_up<width, Out::rank - 1>(out.node(), to.at(split.head)))
    return store_singly();

  const auto store = [&]<int Width, int Count>(const warp_striped<Width, Count>& batch) {
    const auto vector = [&](int k) {
      const int place = batch.start + batch.offset(k);
      if constexpr (Width > 1) {
        return detail::read_realigned<Width>(packed, place);
      } else {
        return detail::vector_of_one<stored>(finish(packed[place]));
      }
    };
    detail::store_tile(to, detail::batch_of(batch, vector));
  };
  detail::for_each_batch<items_within(32, greater(sizeof(T), 8))>(
      g, split, 0, {true, detail::skew_for<width, warp_size>(g, to, split.head)}, store);
}

}  // namespace detail
}  // namespace cb
