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
        moves_(moves_of(from)),
        unit_(unit_of(from)),
        lead_(lead_of(from)),
        strides_(narrowed(row_major_strides(room_for(from, sides)))),
        room_at_(room_for(from, sides)),
        columns_in_units_(columns_in_units(from)),
        fills_units_(moves_ != moves::misaligned_words &&
                     from.kinds[last] == border_kind::constant &&
                     columns_in_units_ == from.x.extent(last) && columns_in_units_ > 0),
        units_(sides.with(last, ceil_div(lead_ + sides[last], unit_of(from))), threads, 1),
        elements_(sides.with(last, usual_single_columns(from, sides[last])), threads,
                  moves_ == moves::elements ? 1 : planes_at_border),
        misaligned_(from.x) {}

  static int alignment_of(const bordered<X>& from) {
    return moves_of(from) == moves::aligned_words ? word : in_register;
  }

  /// The shape that such a box takes in shared memory. Its rows are padded so that what is aligned
  /// in x is aligned there too.
  static coords<rank> room_for(const bordered<X>& from, const coords<rank>& sides) {
    return sides.with(last, round_up(lead_of(from) + sides[last], unit_of(from)));
  }

  /// How far into its room a box's first element lies, and the strides from there.
  CB_HOST_DEVICE int lead() const { return lead_; }
  CB_HOST_DEVICE const coords<rank, int>& strides() const { return strides_; }

  /// For every thread of the block. The box is there after `wait_for_words` and a barrier. What
  /// lies within the rows of x goes first, a unit at a time, and then the other columns go one by
  /// one.
  __device__ __forceinline__ void start(T* room, const box<rank>& wanted) const {
    const placed_box b(from_, room + lead_, wanted);
    const int columns = b.size[last],
              begin = fills_units_ ? 0 : clamped(-b.origin[last], 0, columns),
              end = fills_units_ ? columns
                                 : clamped(columns_in_units_ - b.origin[last], begin, columns),
              others = columns - (end - begin);
    if constexpr (is_view<X> && word > 1) {
      if (begin < end) {
        units_.for_each(b, unit_.divide(lead_ + end - 1) + 1, [&](coords<rank, int> at) {
          at[last] = at[last] * unit_.value() - lead_;
          if (at[last] + unit_.value() > begin) copy_unit(b, at);
        });
        if (others == 0) return;
        // Those words have run over the ends of their rows, into the border's places.
        if (has_narrow_array && moves_ == moves::misaligned_words) __syncthreads();
      }
    }
    elements_.for_each(b, others, [&](const coords<rank, int>& at) {
      copy_element(b, at.with(last, at[last] < begin ? at[last] : at[last] + (end - begin)));
    });
  }

  CB_HOST_DEVICE const bordered<X>& from() const { return from_; }
  /// The place in the box of an element of the room.
  __device__ coords<rank, int> place_in_room(int offset) const {
    const coords<rank, int> at = room_at_(offset);
    return at.with(last, at[last] - lead_);
  }
  /// Whether its rows' aligned words are aligned in the room too.
  CB_HOST_DEVICE bool moves_words() const { return moves_ == moves::aligned_words; }

 private:
  /// The unit in which the middle of a row moves.
  enum class moves : std::uint8_t { elements, aligned_registers, aligned_words, misaligned_words };

  /// To find a column of a border costs as much as to copy so many of its planes.
  static constexpr int planes_at_border = 8;

  struct no_mover {
    explicit no_mover(const X& /*x*/) {}
  };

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

  static moves moves_of([[maybe_unused]] const bordered<X>& from) {
    if constexpr (is_view<X> && word > 1) {
      const index_t length = from.x.extent(last);
      if (from.x.stride(last) != 1 || length < word / 2) return moves::elements;
      const bool has_short_border = length < 4 * word && from.before[last] != 0;
      // To keep the alignment of their words, such rows could take thrice their room.
      if (detail::vectorizable<word>(from.x) && !(has_narrow_array && has_short_border))
        return moves::aligned_words;
      // Wider elements go singly by `cp.async`. In short rows, so do narrow ones' registers.
      if constexpr (has_narrow_array)
        return detail::vectorizable<in_register>(from.x) && length < 16 * word
                   ? moves::aligned_registers
                   : moves::misaligned_words;
    }
    return moves::elements;
  }

  static int unit_of(const bordered<X>& from) {
    return moves_of(from) < moves::aligned_words ? in_register : word;
  }

  static int columns_in_units(const bordered<X>& from) {
    const auto length = static_cast<int>(from.x.extent(last));
    const moves way = moves_of(from);
    return way == moves::elements           ? 0
           : way == moves::misaligned_words ? length
                                            : length & -unit_of(from);
  }

  /// How many of a box's columns are left to go singly, if its borders are alike.
  static index_t usual_single_columns(const bordered<X>& from, index_t side) {
    return clamped<index_t>(
        2 * std::abs(from.before[last]) + from.x.extent(last) - columns_in_units(from),
        moves_of(from) == moves::elements ? side : 1, side);
  }

  /// It minds the borders of the axes from 1 to below `End`.
  template <int End>
  __device__ __forceinline__ source find(const placed_box& b, const coords<rank, int>& at) const {
    constexpr coords<rank> down{1};
    bool is_inside = true;
    CB_UNROLL
    for (int axis = 1; axis < End; ++axis) is_inside &= b.has_inside(axis, at[axis]);
    if (is_inside) [[likely]]
      return {detail::line_through(b.x, at.with(0, 0), down), false};
    auto in_x = coords<rank>{}.with(last, b.origin[last] + at[last]);
    bool is_filled = false;
    CB_UNROLL
    for (int axis = 1; axis < End; ++axis) {
      in_x[axis] = from_.index_at(axis, b.corner[axis] + at[axis]);
      is_filled |= in_x[axis] < 0;
    }
    return {detail::line_through(from_.x, in_x, down), is_filled};
  }

  __device__ __forceinline__ void copy_unit(const placed_box& b,
                                            const coords<rank, int>& at) const {
    source from = find<last>(b, at);
    from.is_filled |= fills_units_ && !b.has_inside(last, at[last]);
    if constexpr (has_narrow_array) {
      if (moves_ == moves::aligned_registers)
        return copy(b, at, from, units_.teams(), async_mover<in_register>{});
      if (moves_ == moves::misaligned_words) return copy(b, at, from, units_.teams(), misaligned_);
    }
    copy(b, at, from, units_.teams(), async_mover<word>{});
  }

  __device__ __forceinline__ void copy_element(const placed_box& b,
                                               const coords<rank, int>& at) const {
    using mover = std::conditional_t<has_async_elements<X>, async_mover<1>,
                                     register_mover<1, single_reader<T>>>;
    copy(b, at, find<rank>(b, at), elements_.teams(), mover{});
  }

  /// A team's planes of one pillar: first those inside x, and then the others one by one.
  template <class Mover>
  __device__ __forceinline__ void copy(const placed_box& b, const coords<rank, int>& at,
                                       const source& from, const divisor<int>& by_teams,
                                       const Mover& move) const {
    const int teams = by_teams.value(), pitch = strides_[0];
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
           by_teams.divide(inside - at[0] - 1) + 1);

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
  moves moves_;
  divisor<int> unit_;
  int lead_;
  coords<rank, int> strides_;
  unravel<rank, int> room_at_;
  int columns_in_units_;  // of x
  bool fills_units_;      // whether a constant border can be stored in whole units too
  pillar_sweep<rank> units_, elements_;
  std::conditional_t<has_narrow_array, misaligned_mover<T>, no_mover> misaligned_;
};

}  // namespace detail
}  // namespace cb
