// A tile with its halo: a box of a bordered operand in shared memory, in which every neighbour is
// at a fixed offset. Borders are settled as it loads, once for a pillar or a plane, so the
// arithmetic has no case for them, and a tile away from them only finds that it has none.
#pragma once

#include <cb/core/operand/box.cuh>
#include <cb/tile/pillar.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The first axis counts planes, and the last runs along a row. A box's first column must be a
/// multiple of `alignment_of` the operand, and places, and offsets within a box, must fit an `int`.
template <class X>
class halo_loader {
  using T = value_t<X>;
  static constexpr int rank = X::rank, last = rank - 1, word = elements_in_word<T>,
                       in_register = elements_in_register<T>;
  static constexpr bool has_narrow_array = is_view<X> && in_register > 1;

 public:
  /// For a block of so many `threads`, and boxes of at most those `sides`.
  halo_loader(const bordered<X>& from, const coords<rank>& sides, int threads)
      : from_(from),
        unit_(unit_of(from)),
        lead_(lead_of(from)),
        strides_(narrowed(row_major_strides(room_for(from, sides)))),
        room_at_(room_for(from, sides)) {
    const coords<rank> units = sides.with(last, ceil_div(lead_ + sides[last], unit_));
    const auto in_plane = static_cast<int>(units.with(0, 1).product());
    // Threads that one plane leaves idle take other planes.
    teams_ = divisor<int>(clamped(threads / in_plane, 1, static_cast<int>(sides[0])));
    pillar_at_ = unravel<rank, int>(units);
    pillars_ = teams_.value() * in_plane;
    if constexpr (has_narrow_array) {
      has_aligned_registers_ = detail::vectorizable<in_register>(from.x);
      for (int axis = 1; axis < rank; ++axis)
        (from.x.stride(axis) < 0 ? lowest_ : highest_) +=
            (from.x.extent(axis) - 1) * from.x.stride(axis);
    }
  }

  static int alignment_of(const bordered<X>& from) { return greater(unit_of(from), in_register); }

  /// The shape that such a box takes in shared memory. Its rows are padded so that what is aligned
  /// in x is aligned there too.
  static coords<rank> room_for(const bordered<X>& from, const coords<rank>& sides) {
    return sides.with(last, round_up(lead_of(from) + sides[last], alignment_of(from)));
  }

  /// How far into its room a box's first element lies, and the strides from there.
  CB_HOST_DEVICE int lead() const { return lead_; }
  CB_HOST_DEVICE const coords<rank, int>& strides() const { return strides_; }

  /// For every thread of the block. The box is there after `wait_for_words` and a barrier.
  __device__ __forceinline__ void start(T* room, const box<rank>& wanted) const {
    const placed_box b(from_, room + lead_, wanted);
    CB_UNROLL_BY(1)
    for (int number = thread_x(); number < pillars_; number += static_cast<int>(blockDim.x)) {
      coords<rank, int> at = pillar_at_(number);
      at[last] = at[last] * unit_ - lead_;
      bool is_wanted = true;
      CB_UNROLL
      for (int axis = 1; axis < rank; ++axis) is_wanted &= at[axis] < b.size[axis];
      if (is_wanted) copy_unit(b, at);
    }
  }

  CB_HOST_DEVICE const bordered<X>& from() const { return from_; }
  /// The place in the box of an element of the room.
  __device__ coords<rank, int> place_in_room(int offset) const {
    const coords<rank, int> at = room_at_(offset);
    return at.with(last, at[last] - lead_);
  }
  /// Whether its rows' aligned words are aligned in the room too.
  CB_HOST_DEVICE bool moves_words() const { return unit_ == word; }

 private:
  struct placed_box : box<rank> {
    T* to;
    coords<rank, int> origin, extents;  // the corner's index in x, which may be outside it
    X x;                                // from that place in the first plane of x

    __device__ placed_box(const bordered<X>& from, T* first, const box<rank>& wanted)
        : box<rank>(wanted),
          to(first),
          origin(origin_of(from, wanted.corner)),
          extents(narrowed(from.x.shape())),
          x(detail::starting_at(from.x, widened(origin.with(0, 0)))) {}

    __device__ static coords<rank, int> origin_of(const bordered<X>& from,
                                                  coords<rank, int> corner) {
      CB_UNROLL
      for (int axis = 0; axis < rank; ++axis) corner[axis] -= static_cast<int>(from.before[axis]);
      return corner;
    }

    __device__ bool has_inside(int axis, int place) const {
      return detail::is_below(origin[axis] + place, extents[axis]);
    }
  };

  using line = decltype(detail::line_through(std::declval<X>(), coords<rank>{}, coords<rank>{}));

  /// A pillar's elements in each plane of x, unless a constant stands there.
  struct source {
    line planes;
    bool is_filled;
  };

  static int lead_of(const bordered<X>& from) {
    return static_cast<int>(-from.before[last] & (alignment_of(from) - 1));
  }

  /// How many elements of a row move together, away from its ends.
  static int unit_of([[maybe_unused]] const bordered<X>& from) {
    if constexpr (is_view<X>) {
      const index_t length = from.x.extent(last);
      if (from.x.stride(last) != 1 || length < in_register) return 1;
      const bool is_short = in_register > 1 && length < 4 * word;  // so mostly ends
      if (detail::vectorizable<word>(from.x))
        return is_short && from.before[last] != 0 ? in_register : word;
      // Only what `cp.async` can't take comes as misaligned words.
      return in_register == 1 || detail::vectorizable<in_register>(from.x) || is_short ? in_register
                                                                                       : word;
    }
    return 1;
  }

  /// `at[0]` is the thread's team.
  __device__ __forceinline__ source find(const placed_box& b, const coords<rank, int>& at) const {
    constexpr coords<rank> down{1};
    bool is_inside = true;
    CB_UNROLL
    for (int axis = 1; axis < rank; ++axis) is_inside &= b.has_inside(axis, at[axis]);
    if (is_inside) [[likely]]
      return {detail::line_through(b.x, at.with(0, 0), down), false};
    coords<rank> in_x{};
    bool is_filled = false;
    CB_UNROLL
    for (int axis = 1; axis < rank; ++axis) {
      in_x[axis] = from_.index_at(axis, b.corner[axis] + at[axis]);
      is_filled |= in_x[axis] < 0;
    }
    return {detail::line_through(from_.x, in_x, down), is_filled};
  }

  /// A word that crosses a border goes as registers, and one of those, at worst, as elements.
  __device__ __forceinline__ void copy_unit(const placed_box& b,
                                            const coords<rank, int>& at) const {
    if constexpr (is_view<X> && word > 1) {
      if (unit_ == word && is_uniform(b, at[last], word) && copy_word(b, at)) return;
    }
    const int end = lesser(at[last] + unit_, b.size[last]);
    CB_UNROLL_BY(1)
    for (int first = greater(at[last], -(lead_ % in_register)); first < end;) {
      const int next = lesser(first + in_register, end);
      bool is_done = false;
      if constexpr (has_narrow_array) is_done = unit_ > 1 && copy_register(b, at.with(last, first));
      CB_UNROLL_BY(1)
      for (int column = greater(first, 0); column < next && !is_done; ++column)
        copy_element(b, at.with(last, column));
      first = next;
    }
  }

  /// Whether those columns all lie inside x, or all in a constant border.
  __device__ bool is_uniform(const placed_box& b, int first, int count) const {
    const int start = b.origin[last] + first;
    return (start >= 0 && start + count <= b.extents[last]) ||
           (from_.kinds[last] == border_kind::constant &&
            (start + count <= 0 || start >= b.extents[last]));
  }

  /// Whether the aligned registers round so many of its elements all lie within x's storage.
  __device__ bool has_margins(const source& from, int count) const {
    const index_t in_plane = from.planes.data() - from_.x.data();
    return from.is_filled ||
           (in_plane - in_register >= lowest_ && in_plane + count + in_register <= highest_);
  }

  /// Returns false if it can't be read whole.
  __device__ __forceinline__ bool copy_word(const placed_box& b,
                                            const coords<rank, int>& at) const {
    const source from = find(b, at);
    if constexpr (has_narrow_array) {
      if (!has_aligned_registers_) {
        const bool is_possible = has_margins(from, word);
        if (is_possible) copy(b, at, from, register_mover<word, misaligned_reader<T, word>>{});
        return is_possible;
      }
    }
    copy(b, at, from, async_mover<word>{});
    return true;
  }

  __device__ __forceinline__ void copy_element(const placed_box& b,
                                               const coords<rank, int>& at) const {
    if constexpr (has_async_elements<X>) {
      copy(b, at, find(b, at), async_mover<1>{});
    } else {
      copy(b, at, find(b, at), register_mover<1, single_reader<T>>{});
    }
  }

  /// Returns false if its elements aren't all within one register's width of x, or if the aligned
  /// registers round them might lie outside x's storage.
  __device__ __forceinline__ bool copy_register(const placed_box& b,
                                                const coords<rank, int>& at) const {
    const bool is_plain = is_uniform(b, at[last], in_register);
    if (is_plain && has_aligned_registers_) {
      copy(b, at, find(b, at), async_mover<in_register>{});
      return true;
    }
    border_reader<T> reader{{}, constants<in_register>().parts[0]};
    int first = at[last];
    bool is_possible = true;
    if (!is_plain) {
      first = clamped(b.origin[last] + first, 0, b.extents[last] - in_register) - b.origin[last];
      reader.selector = 0;
      CB_UNROLL_BY(1)
      for (int e = 0; e < in_register; ++e) {
        const int column = at[last] + e;
        const int index = detail::is_below(column, b.size[last])
                              ? from_.index_at(last, b.corner[last] + column)
                              : border_index::filled,
                  place = index < 0 ? in_register : index - b.origin[last] - first;
        is_possible &= index < 0 || detail::is_below(place, in_register);
        reader.select(e, place);
      }
    }
    const source from = find(b, at.with(last, first));
    is_possible &= has_margins(from, in_register);
    if (is_possible) copy(b, at, from, register_mover<in_register, border_reader<T>>{reader});
    return is_possible;
  }

  /// A team's planes of one pillar: first those inside x, and then the others one by one.
  template <class Mover>
  __device__ __forceinline__ void copy(const placed_box& b, const coords<rank, int>& at,
                                       const source& from, const Mover& move) const {
    const int teams = teams_.value(), pitch = strides_[0];
    T* const to = detail::opaque_shared(b.to + detail::offset_of(at.with(0, 0), strides_));
    const auto planes = [&](int first) {
      return detail::line_through(from.planes, coords<1>{first}, coords<1, int>{teams});
    };
    const int above = clamped(-b.origin[0], 0, b.size[0]),
              inside = from.is_filled
                           ? 0
                           : clamped(b.extents[0] - b.origin[0], above, b.size[0]) - above;
    if (at[0] < inside)
      move(to + (above + at[0]) * pitch, teams * pitch, planes(b.origin[0] + above + at[0]),
           teams_.divide(inside - at[0] - 1) + 1);

    const auto for_each_outside = [&](const auto& f) {
      CB_UNROLL_BY(1)
      for (int plane = at[0]; plane < above; plane += teams) f(to + plane * pitch, plane);
      CB_UNROLL_BY(1)
      for (int plane = above + inside + at[0]; plane < b.size[0]; plane += teams)
        f(to + plane * pitch, plane);
    };
    if (from.is_filled || from_.kinds[0] == border_kind::constant) {
      for_each_outside([vector = constants<Mover::width>()](T* place, int /*plane*/) {
        detail::store_to_shared(place, vector);
      });
    } else {
      for_each_outside([&](T* place, int plane) {
        move.one(place, planes(from_.index_at(0, b.corner[0] + plane)));
      });
    }
  }

  template <int Width>
  __device__ register_vector<T, Width> constants() const {
    return register_vector<T, Width>::of([&](int /*each*/) { return from_.fill; });
  }

  bordered<X> from_;
  int unit_, lead_;
  coords<rank, int> strides_;
  unravel<rank, int> room_at_;
  divisor<int> teams_;  // of threads, which take a pillar's planes in turn
  unravel<rank, int> pillar_at_{unit_box<rank>()};
  int pillars_;
  bool has_aligned_registers_ = false;
  index_t lowest_ = 0, highest_ = 0;  // of the offsets in a plane of x
};

}  // namespace detail
}  // namespace cb
