// The planes of a box with its halo, a few at a time, for a block that marches along the first
// axis.
#pragma once

#include <cb/tile/halo.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Every plane of an array has its elements at the same offsets, borders and all. So a block works
/// those out once, and each load then takes some three instructions.
template <class X, int Threads>
class plane_offsets {
  using T = value_t<X>;
  static constexpr int rank = X::rank, last = rank - 1, word = elements_in_word<T>;
  static constexpr int filled = INT32_MIN, unwanted = INT32_MIN + 1;

 public:
  /// Each thread writes only the entries of the `table` that it will read.
  __device__ plane_offsets(const halo_loader<X>& loader, const box<rank>& b, int* table)
      : table_(table) {
    const bordered<X>& from = loader.from();
    const int left = b.corner[last] - loader.lead() - static_cast<int>(from.before[last]);
    in_words_ = loader.moves_words() && left >= 0 &&
                left + round_up(loader.lead() + b.size[last], word) <=
                    static_cast<int>(from.x.extent(last));
    const int unit = in_words_ ? word : 1;
    count_ = loader.strides()[0] / unit;
    CB_UNROLL_BY(1)
    for (int number = thread_x(); number < count_; number += Threads) {
      coords<rank, int> at = loader.place_in_room(number * unit);
      bool is_filled = false, is_wanted = at[last] + unit > 0;
      CB_UNROLL
      for (int axis = 1; axis < rank; ++axis) {
        is_wanted &= at[axis] < b.size[axis];
        at[axis] = from.index_at(axis, b.corner[axis] + at[axis]);
        is_filled |= at[axis] < 0;
      }
      table[number] = !is_wanted ? unwanted : is_filled ? filled : from.x.offset(at.with(0, 0));
    }
  }

  /// Starts loading so many `Planes` of x, from the `first`. That may be `border_index::filled`.
  template <int Planes>
  __device__ __forceinline__ void start(const halo_loader<X>& loader, T* room, int first) const {
    in_words_ ? start<Planes, word>(loader, room, first) : start<Planes, 1>(loader, room, first);
  }

 private:
  template <int Planes, int Width>
  __device__ __forceinline__ void start(const halo_loader<X>& loader, T* room, int first) const {
    const bordered<X>& from = loader.from();
    const int pitch = loader.strides()[0];
    const T* const plane =
        detail::opaque_global(from.x.data() + greater(first, 0) * from.x.stride(0));
    const auto apart = static_cast<int>(from.x.stride(0));
    CB_UNROLL_BY(1)
    for (int number = thread_x(); number < count_; number += Threads) {
      const int offset = table_[number];
      T* const to = detail::opaque_shared(room + number * Width);
      if (offset > unwanted && (Planes > 1 || first >= 0)) [[likely]] {
        CB_UNROLL
        for (int k = 0; k < Planes; ++k)
          async_mover<Width>::start(to + k * pitch, plane + (offset + k * apart));
      } else if (offset != unwanted) {
        CB_UNROLL
        for (int k = 0; k < Planes; ++k)
          detail::store_to_shared(to + k * pitch, register_vector<T, Width>::of(
                                                      [&](int /*each*/) { return from.fill; }));
      }
    }
  }

  const int* table_;
  int count_;
  bool in_words_;
};

/// A step has so many `Planes`. The ring keeps the `Halo` planes that the next step needs too, so
/// each is loaded once, and it has room for the next step's to arrive meanwhile.
template <class X, int Planes, int Halo, int Threads>
class halo_ring {
  using T = value_t<X>;
  static constexpr int kept = round_up(Halo, Planes), planes = kept + 2 * Planes;

  struct no_offsets {
    __device__ no_offsets(const auto&... /*ignored*/) {}
  };
  using offsets = std::conditional_t<has_async_elements<X>, plane_offsets<X, Threads>, no_offsets>;

 public:
  /// What it takes of shared memory, for a box of those sides. It may be far more than there is.
  static double bytes_for(const bordered<X>& from, const coords<X::rank>& sides) {
    const double plane = volume_of(halo_loader<X>::room_for(from, sides).with(0, 1));
    return plane * (planes * sizeof(T) + (has_async_elements<X> ? sizeof(int) : 0));
  }

  /// Starts loading the first step of a box. Offsets within a plane of x must fit an `int`.
  __device__ halo_ring(const halo_loader<X>& loader, const box<X::rank>& all)
      : loader_(loader),
        all_(all),
        oldest_((planes - Planes) * pitch()),
        offsets_(loader, all, reinterpret_cast<int*>(room() + planes * pitch())) {
    CB_UNROLL_BY(1)
    for (int first = Halo - kept; first <= Halo; first += Planes)
      start(first, (first + kept - Halo) * pitch());
  }

  /// For every thread: waits for the step that starts at plane `first` of the box, and starts
  /// loading the one after it, in the place of the one before.
  __device__ __forceinline__ void advance(int first) {
    wait_for_words();
    __syncthreads();
    start(first + Halo + Planes, oldest_);
    oldest_ = wrapped(oldest_ + Planes * pitch());
  }

  /// An element of the ring's first plane, at that offset from its box's corner.
  __device__ const T* first_plane(int offset) const {
    return detail::opaque_shared(room() + (loader_.lead() + offset));
  }

  /// From there to the same element of one of the step's `Halo + Planes`.
  __device__ int bytes_to_plane(int number) const {
    const int place = kept - Halo + number;
    return (wrapped(oldest_ + place / Planes * Planes * pitch()) + place % Planes * pitch()) *
           int{sizeof(T)};
  }

 private:
  __device__ static T* room() { return dynamic_shared<T>(); }
  __device__ int pitch() const { return loader_.strides()[0]; }
  __device__ int wrapped(int offset) const {
    return offset < planes * pitch() ? offset : offset - planes * pitch();
  }

  /// Those of the `Planes` from `first` that the box has.
  __device__ __forceinline__ void start(int first, int offset) const {
    const int begin = greater(first, 0), end = lesser(first + Planes, all_.size[0]);
    if (begin >= end) return;
    if constexpr (has_async_elements<X>) {
      const int in_x = all_.corner[0] + first - static_cast<int>(loader_.from().before[0]);
      if (end - begin == Planes && in_x >= 0 &&
          in_x + Planes <= static_cast<int>(loader_.from().x.extent(0)))
        return offsets_.template start<Planes>(loader_, room() + offset, in_x);
      CB_UNROLL_BY(1)
      for (int plane = begin; plane < end; ++plane)
        offsets_.template start<1>(loader_, room() + offset + (plane - first) * pitch(),
                                   loader_.from().index_at(0, all_.corner[0] + plane));
    } else {
      box<X::rank> part = all_;
      part.corner[0] += begin;
      part.size[0] = end - begin;
      loader_.start(room() + offset + (begin - first) * pitch(), part);
    }
  }

  const halo_loader<X>& loader_;
  box<X::rank> all_;
  int oldest_;
  offsets offsets_;
};

}  // namespace detail
}  // namespace cb
