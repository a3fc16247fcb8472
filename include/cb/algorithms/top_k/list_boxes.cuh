// How `lists.cuh` cuts its lines into boxes and chunks.
#pragma once

#include <cb/algorithms/common/reduction/box_plan.cuh>
#include <cb/algorithms/top_k/chunks.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Lists of wide entries need more registers.
template <class T>
inline constexpr int list_blocks_at_once = sizeof(T) <= 4 ? reduction_boxes_at_once : 3;

/// Merges take time, so a box keeps whole rows only if it has room for so many.
inline constexpr int fewest_kept_rows = 16;

/// Long chunks of a shorter line, when read again from memory, would come to much of it. Along a
/// row their elements share sectors, so a quarter of this will do.
inline constexpr int shortest_for_long_chunks = 4096;

/// Sides for a box of at most `volume` elements and so many lines, which run along the first axis.
template <int Rank>
coords<Rank> sides_for_lists(const coords<Rank>& shape, index_t lines, index_t volume, int chunk) {
  coords<Rank> sides = unit_box<Rank>();
  lines = clamped(volume / lesser<index_t>(shape[0], chunk), 1, lines);
  for (int axis = Rank - 1; axis >= 1; lines /= sides[axis--])
    sides[axis] = shape[axis] < 8 * lines ? even_side(shape[axis], lines) : lines;
  const index_t longest = volume / sides.product();
  if (longest >= shape[0]) return sides.with(0, shape[0]);
  // Pieces are whole chunks, and if possible as many for each thread.
  const index_t round = greater<index_t>(axis_threads / sides.product(), 1) * chunk;
  return sides.with(
      0, greater<index_t>(longest - longest % (longest >= 3 * round ? round : chunk), chunk));
}

/// The boxes of x, whose lines run along the first axis, and the length of their chunks.
template <int K, class X>
struct list_boxes {
  using T = value_t<X>;
  static constexpr int list_bytes = axis_threads * K * sizeof(typename list_entry<T>::type);
  index_t blocks = list_blocks_at_once<T> * index_t{device_info().multiprocessors};
  coords<X::rank> sides;
  int chunk;
  bool small_offsets = true;
  bool keeps_lines = false;  // whether chunks are read again from the box

  list_boxes(const X& x, index_t k, bool are_columns) {
    const index_t length = x.extent(0), lines = x.size() / length;
    const int room = shared_bytes_for_one_of(list_blocks_at_once<T>);
    const index_t to_spread = greater(x.size() / blocks, 2048);
    const auto pick = [&](int bytes, const auto& lines_in) {
      sides = detail::largest_box(
          lesser<index_t>(bytes / sizeof(T), to_spread), bytes, reduction_area,
          [&](index_t volume) {
            const index_t count = lines_in(volume);
            return sides_for_lists(x.shape(), count,
                                   keeps_lines || chunk == 1 ? count * length : volume, chunk);
          },
          [&](const coords<X::rank>& proposed, staging_area& area) {
            small_offsets = detail::has_small_offsets(x, proposed);
            if (small_offsets) detail::staged(x, proposed, direction::load, area);
          });
    };

    // A short list is so quick to insert into that chunks pay only for longer lines.
    if (length <= (K == shortest_list ? 8 : 2) * k * short_chunk) {
      chunk = 1;
      pick(room, [&](index_t volume) {
        const auto whole = greater<index_t>(volume / length, 1);
        return whole > axis_threads ? whole - whole % axis_threads : whole;
      });
      return;
    }
    // Columns must make half a cache line.
    const auto fewest = lesser<index_t>(
        are_columns ? items_within(cache_line_bytes / 2, sizeof(T)) : fewest_kept_rows, lines);
    // The wider an entry, the slower each insertion and each merge of lists. So wide elements take
    // long chunks, and more lines for a block, with fewer threads for each.
    constexpr bool is_wide = sizeof(T) > 4;
    constexpr int more_lines = is_wide ? 2 : 1;
    keeps_lines = !is_wide && has_room(x, sides_for_lists(x.shape(), fewest, fewest * length, 1),
                                       room - list_bytes);
    const index_t for_long_chunks =
        keeps_lines ? 2 * k * long_chunk : shortest_for_long_chunks / (are_columns ? 1 : 4);
    chunk = is_wide || length >= for_long_chunks ? long_chunk : short_chunk;
    if (keeps_lines) {
      pick(room - list_bytes,
           [&](index_t volume) { return clamped<index_t>(volume / length, 1, axis_threads); });
    } else {
      const index_t in_box = clamped(
          power_of_two_above(more_lines * lines / blocks / 2 + 1),
          are_columns ? more_lines * items_within(cache_line_bytes, sizeof(T)) : 1, axis_threads);
      pick(room, [&](index_t /*volume*/) { return in_box; });
    }
  }

 private:
  static bool has_room(const X& x, const coords<X::rank>& box, int bytes) {
    if (box.product() > bytes / index_t{sizeof(T)} || !detail::has_small_offsets(x, box))
      return false;
    staging_area area = reduction_area;
    detail::staged(x, box, direction::load, area);
    return area.bytes <= bytes;
  }
};

}  // namespace detail
}  // namespace cb
