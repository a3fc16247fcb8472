// A tile with its halo: a box of a bordered operand in shared memory, in which every neighbour is
// at a fixed offset. Borders are settled as it loads, once for a row or a column, so the arithmetic
// has no case for them, and a tile away from them has no such rows or columns.
#pragma once

#include <cb/core/operand/bordered.cuh>
#include <cb/core/operand/box.cuh>
#include <cb/tile/store.cuh>
#include <cb/tile/thread_reduce.cuh>
#include <cb/tile/words.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// How many elements the widest access moves, and how many a register holds.
template <class T>
inline constexpr int elements_in_word =
    widest_access % sizeof(T) == 0 ? widest_access / sizeof(T) : 1;
template <class T>
inline constexpr int elements_in_register = sizeof(T) <= 2 ? 4 / sizeof(T) : 1;

/// The first axis counts planes, and the last runs along a row. A box's first column must be a
/// multiple of `elements_in_word`.
template <class X>
class halo_loader {
  using T = value_t<X>;
  static constexpr int rank = X::rank, last = rank - 1, word = elements_in_word<T>,
                       in_register = elements_in_register<T>;

 public:
  /// For a block of so many `threads`, and boxes of at most those `sides`.
  halo_loader(const bordered<X>& from, const coords<rank>& sides, int threads)
      : from_(from),
        lead_(lead_of(from)),
        strides_(narrowed(row_major_strides(room_for(from, sides)))),
        unit_(unit_of(from.x)),
        units_(ceil_div(lead_ + static_cast<int>(sides[last]), unit_)),
        line_at_(sides.with(last, 1)) {
    const auto rows = static_cast<int>(sides.with(0, 1).with(last, 1).product());
    // Threads that one plane leaves idle take other planes.
    planes_at_once_ = clamped(threads / (rows * units_.value()), 1, static_cast<int>(sides[0]));
    lines_ = planes_at_once_ * rows;
  }

  /// The shape that such a box takes in shared memory. Its rows are padded so that what is aligned
  /// in x is aligned there too.
  static coords<rank> room_for(const bordered<X>& from, const coords<rank>& sides) {
    return sides.with(last, round_up(lead_of(from) + sides[last], word));
  }

  /// How far into its room a box's first element lies, and the strides from there.
  CB_HOST_DEVICE int lead() const { return lead_; }
  CB_HOST_DEVICE const coords<rank, int>& strides() const { return strides_; }

  /// For every thread of the block. The box is there after `wait_for_words` and a barrier.
  __device__ void start(T* room, const coords<rank>& corner, const coords<rank, int>& size) const {
    // The columns of the room from `begin` to `end` lie inside x, and come in units. The rest of
    // the box is its fringe. A misaligned register is cut from two, so it needs a margin.
    const index_t left = corner[last] - lead_, left_in_x = left - from_.before[last];
    const int margin = in_register > 1 && unit_ == in_register ? unit_ : 0,
              right = lead_ + size[last], last_unit = (right + unit_ - 1) & -unit_;
    const auto begin = static_cast<int>(
                   clamped<index_t>(margin - left_in_x, lead_ & -unit_, last_unit)),
               end = static_cast<int>(clamped<index_t>(
                   (from_.x.extent(last) - margin - left_in_x) & -unit_, begin, last_unit));
    const int on_left = clamped(begin, lead_, right) - lead_,
              fringe = on_left + right - clamped(end, lead_, right);

    const auto threads = static_cast<int>(blockDim.x);
    CB_UNROLL_BY(1)
    for (int plane = 0; plane < size[0];) {
      const planes part = planes_from(corner[0] + plane, size[0] - plane);
      T* const to = room + plane * strides_[0];
      plane += part.count;
      CB_UNROLL_BY(1)
      for (int task = thread_x(); task < lines_ * units_.value(); task += threads) {
        const auto [line, unit] = units_.split(task);
        const int column = unit * unit_;
        if (column >= begin && column < end)
          copy_units(find(to + column, corner, size, part, line, left_in_x + column));
      }
      CB_UNROLL_BY(1)
      for (int task = threads - 1 - thread_x(); task < lines_ * fringe; task += threads) {
        const int line = task / fringe, nth = task - line * fringe,
                  column = nth < on_left ? lead_ + nth : right - fringe + nth;
        copy_elements(
            find(to + column, corner, size, part, line, from_.index_at(last, left + column)));
      }
    }
  }

 private:
  /// Some that follow one another in x.
  struct planes {
    index_t first;
    int count;
  };

  /// The same place in `count` planes, which are `planes_at_once_` apart. A thread takes them all,
  /// so that it works the place out only once.
  struct pillar {
    T* to;
    coords<rank> at;
    int count;
    bool is_filled;
  };

  static int lead_of(const bordered<X>& from) {
    return static_cast<int>(-from.before[last] & (word - 1));
  }

  static int unit_of([[maybe_unused]] const X& x) {
    if constexpr (is_view<X>) {
      if (x.stride(last) == 1) return detail::vectorizable<word>(x) ? word : in_register;
    }
    return 1;
  }

  __device__ planes planes_from(index_t place, int most) const {
    const index_t first = from_.index_at(0, place);
    const bool is_inside = first >= 0 && first == place - from_.before[0];
    return {first,
            is_inside ? static_cast<int>(lesser<index_t>(most, from_.x.extent(0) - first)) : 1};
  }

  __device__ pillar find(T* to, const coords<rank>& corner, const coords<rank, int>& size,
                         const planes& part, int line, index_t column) const {
    const coords<rank, int> in_box = line_at_(line);
    pillar found{to + detail::offset_of(in_box, strides_),
                 {},
                 part.count - in_box[0],
                 part.first < 0 || column < 0};
    found.at[0] = part.first + in_box[0];
    found.at[last] = column;
    CB_UNROLL
    for (int axis = 1; axis < last; ++axis) {
      if (in_box[axis] >= size[axis]) found.count = 0;
      found.at[axis] = from_.index_at(axis, corner[axis] + in_box[axis]);
      found.is_filled |= found.at[axis] < 0;
    }
    return found;
  }

  __device__ void copy_units(const pillar& p) const {
    if constexpr (is_view<X> && word > 1) {
      if (unit_ == word)
        return copy_async<word>(p, [](T* to, const T* from) {
          start_loading_word(reinterpret_cast<char*>(to), reinterpret_cast<const char*>(from),
                             /*whole_line=*/false);
        });
    }
    if constexpr (is_view<X> && in_register > 1) {
      if (unit_ == in_register)
        return copy_by_registers<in_register>(
            p, [](const auto& line, int plane) { return misaligned_register(&line(plane)); });
    }
    copy_elements(p);
  }

  __device__ void copy_elements(const pillar& p) const {
    if constexpr (is_view<X> && (sizeof(T) == 4 || sizeof(T) == 8) && alignof(T) == sizeof(T)) {
      copy_async<1>(p, [](T* to, const T* from) { detail::start_loading_element(to, from); });
    } else {
      copy_by_registers<1>(
          p, [](const auto& line, int plane) { return detail::vector_of_one(T(line(plane))); });
    }
  }

  template <int Width, class Start>
  __device__ void copy_async(const pillar& p, const Start& start_one) const {
    if (p.is_filled) return fill<Width>(p);
    const T* from = from_.x.data() + from_.x.offset(p.at);
    T* to = p.to;
    CB_UNROLL_BY(1)
    for (int left = p.count; left > 0; left -= planes_at_once_) {
      start_one(to, from);
      from += planes_at_once_ * from_.x.stride(0);
      to += planes_at_once_ * strides_[0];
    }
  }

  /// Several loads start before the first is stored. Those past the end repeat the last.
  template <int Width, class Load>
  __device__ void copy_by_registers(const pillar& p, const Load& load) const {
    constexpr int batch = sizeof(T) <= 8 ? 8 : 1;
    if (p.is_filled) return fill<Width>(p);
    const auto line = detail::line_through(from_.x, p.at, coords<rank, int>{1});
    CB_UNROLL_BY(1)
    for (int first = 0; first < p.count; first += batch * planes_at_once_) {
      const auto plane = [&](int k) { return first + k * planes_at_once_; };
      const auto values = detail::make_array<register_vector<T, Width>, batch>(
          [&](int k) { return load(line, lesser(plane(k), p.count - 1)); });
      CB_UNROLL
      for (int k = 0; k < batch; ++k)
        if (plane(k) < p.count) detail::store_to_shared(p.to + plane(k) * strides_[0], values[k]);
    }
  }

  template <int Width>
  __device__ void fill(const pillar& p) const {
    const auto constants = register_vector<T, Width>::of([&](int /*each*/) { return from_.fill; });
    CB_UNROLL_BY(1)
    for (int plane = 0; plane < p.count; plane += planes_at_once_)
      detail::store_to_shared(p.to + plane * strides_[0], constants);
  }

  __device__ static register_vector<T, in_register> misaligned_register(const T* from) {
    const auto phase = static_cast<int>(reinterpret_cast<std::uintptr_t>(from) % 4);
    const auto* const words =
        reinterpret_cast<const aligned_word<4>*>(reinterpret_cast<const char*>(from) - phase);
    return {{funnel_shift(words[0].parts[0], words[1].parts[0], phase)}};
  }

  bordered<X> from_;
  int lead_;
  coords<rank, int> strides_;
  int unit_;            // how many elements of a row move together
  divisor<int> units_;  // in a row
  unravel<rank, int> line_at_;
  int planes_at_once_, lines_;
};

/// For a block that marches along the first axis, so many `Planes` at a step. The ring keeps the
/// `Halo` planes that the next step needs too, so each is loaded once, and it has room for the
/// next step's to arrive meanwhile.
template <class T, int Planes, int Halo>
class halo_ring {
  static constexpr int kept = round_up(Halo, Planes);

 public:
  static constexpr int planes = kept + 2 * Planes;

  /// Starts loading the first step of a box.
  template <class X>
  __device__ halo_ring(const halo_loader<X>& loader, const box<X::rank, index_t>& all)
      : pitch_(loader.strides()[0]), lead_(loader.lead()), oldest_((planes - Planes) * pitch_) {
    loader.start(room() + (kept - Halo) * pitch_, all.corner,
                 all.size.with(0, lesser(all.size[0], Halo + Planes)));
  }

  /// For every thread: waits for the step that starts at plane `first` of the box, and starts
  /// loading the one after it, in the place of the one before.
  template <class X>
  __device__ void advance(const halo_loader<X>& loader, const box<X::rank, index_t>& all,
                          int first) {
    wait_for_words();
    __syncthreads();
    if (const int next = first + Halo + Planes; next < all.size[0])
      loader.start(room() + oldest_, all.corner.with(0, all.corner[0] + next),
                   all.size.with(0, lesser(all.size[0] - next, Planes)));
    oldest_ = wrapped(oldest_ + Planes * pitch_);
  }

  /// The first element of one of this step's `Halo + Planes`.
  __device__ const T* plane(int number) const {
    return room() + (lead_ + wrapped(oldest_ + (kept - Halo + number) * pitch_));
  }

 private:
  __device__ static T* room() { return dynamic_shared<T>(); }
  __device__ int wrapped(int offset) const {
    return offset < planes * pitch_ ? offset : offset - planes * pitch_;
  }

  int pitch_, lead_, oldest_;
};

}  // namespace detail
}  // namespace cb
