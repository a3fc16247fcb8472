// A pillar is the same few neighbours in each plane of a box. One thread copies it to shared
// memory, so that it works out their place, and any border there, only once.
#pragma once

#include <cb/core/operand/bordered.cuh>
#include <cb/core/operand/box.cuh>
#include <cb/tile/store.cuh>
#include <cb/tile/thread.cuh>
#include <cb/tile/words.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// How many elements the widest access moves, and how many a register holds.
template <class T>
inline constexpr int elements_in_word =
    widest_access % sizeof(T) == 0 ? widest_access / sizeof(T) : 1;
template <class T>
inline constexpr int elements_in_register = sizeof(T) <= 2 ? 4 / sizeof(T) : 1;

/// An offset in bytes saves the instruction that would scale it.
template <class T>
__device__ const T* bytes_after(const T* pointer, int bytes) {
  return reinterpret_cast<const T*>(reinterpret_cast<const char*>(pointer) + bytes);
}

/// Whether `cp.async` can move a single element.
template <class X>
concept has_async_elements = is_view<X> && (sizeof(value_t<X>) == 4 || sizeof(value_t<X>) == 8) &&
                             alignof(value_t<X>) == sizeof(value_t<X>);

// Each mover takes `width` neighbours at a time from a line: the `one` at its start, or else each
// k-th below `count`, to `to + k * pitch`.

/// By `cp.async`, for 4, 8 or 16 aligned bytes.
template <int Width>
struct async_mover {
  static constexpr int width = Width;

  template <class T>
  __device__ static void start(T* to, const T* from) {
    if constexpr (Width * sizeof(T) == word_bytes) {
      start_loading_word(reinterpret_cast<char*>(to), reinterpret_cast<const char*>(from),
                         /*whole_line=*/false);
    } else {
      using bits = aligned_word<Width * sizeof(T)>;
      detail::start_loading_element(reinterpret_cast<bits*>(to),
                                    reinterpret_cast<const bits*>(from));
    }
  }

  template <class T>
  __device__ static void one(T* to, const tensor_view<const T, 1>& from) {
    start(to, from.data());
  }

  template <class T>
  __device__ void operator()(T* to, int pitch, const tensor_view<const T, 1>& from,
                             int count) const {
    const T* source = from.data();
    CB_UNROLL_BY(4)
    for (int k = 0; k < count; ++k, to += pitch, source += from.stride(0)) start(to, source);
  }
};

/// Through registers, with several loads in flight. `read.start(line, k)` loads, and `read.finish`
/// makes a vector of that.
template <int Width, class Read>
struct register_mover {
  static constexpr int width = Width;
  Read read;

  template <class T, class Line>
  __device__ void one(T* to, const Line& from) const {
    detail::store_to_shared(to, read.finish(read.start(from, 0)));
  }

  template <class T, class Line>
  __device__ void operator()(T* to, int pitch, const Line& from, int count) const {
    constexpr int batch = lesser(items_within(192, sizeof(decltype(read.start(from, 0)))), 8);
    CB_UNROLL_BY(1)
    for (int first = 0; first < count; first += batch) {
      // To repeat the last costs less than a branch for each.
      const auto place = [&](int k) { return lesser(first + k, count - 1); };
      const auto loaded = detail::make_array<decltype(read.start(from, 0)), batch>(
          [&](int k) { return read.start(from, place(k)); });
      CB_UNROLL
      for (int k = 0; k < batch; ++k)
        detail::store_to_shared(to + place(k) * pitch, read.finish(loaded[k]));
    }
  }
};

/// One element of any operand.
template <class T>
struct single_reader {
  template <class Line>
  __device__ static T start(const Line& from, int k) {
    return from(k);
  }
  __device__ static register_vector<T, 1> finish(const T& value) {
    return detail::vector_of_one(value);
  }
};

/// A word of narrow elements at any alignment, cut from the aligned registers that it lies in. That
/// reads up to a register beyond it on either side.
template <class T>
struct misaligned_reader {
  static constexpr int size = sizeof(T), in_register = elements_in_register<T>,
                       registers = word_bytes / 4;

  struct aligned {
    std::uint32_t parts[registers + 1];
    int phase;
  };
  __device__ static aligned start(const tensor_view<const T, 1>& from, int k) {
    const auto skipped =
        static_cast<int>(reinterpret_cast<std::uintptr_t>(from.data()) / size % in_register);
    const auto* const first =
        detail::opaque_global(reinterpret_cast<const aligned_word<4>*>(from.data() - skipped));
    const int offset = skipped + k * static_cast<int>(from.stride(0));
    aligned loaded{{}, (offset & (in_register - 1)) * size};
    CB_UNROLL
    for (int r = 0; r <= registers; ++r)
      loaded.parts[r] =
          detail::read_partly_unused(first + (offset >> log2_of(in_register)) + r).parts[0];
    return loaded;
  }
  __device__ static auto finish(const aligned& loaded) {
    register_vector<T, elements_in_word<T>> vector;
    CB_UNROLL
    for (int r = 0; r < registers; ++r)
      vector.parts[r] = funnel_shift(loaded.parts[r], loaded.parts[r + 1], loaded.phase);
    return vector;
  }
};

/// Such words may reach past the ends of a row, but never past those of the array's storage. The
/// few that are close to them go element by element.
template <class T>
class misaligned_mover {
  using line = tensor_view<const T, 1>;
  static constexpr int margin = elements_in_register<T>;

 public:
  static constexpr int width = elements_in_word<T>;

  template <class X>
  explicit misaligned_mover(const X& x) : lowest_(x.data()) {
    for (int axis = 0; axis < X::rank; ++axis) {
      const index_t reach = (x.extent(axis) - 1) * x.stride(axis);
      lowest_ += lesser<index_t>(reach, 0);
      stored_ += std::abs(reach);
    }
    far_from_ends_ = greater<index_t>(stored_ - width - 2 * margin, 0);
  }

  __device__ void one(T* to, const line& from) const {
    if (!moves_near_end(to, from.data())) words{}.one(to, from);
  }

  __device__ void operator()(T* to, int pitch, const line& from, int count) const {
    const auto is_done = [&](int k) {
      return moves_near_end(to + k * pitch, from.data() + k * static_cast<int>(from.stride(0)));
    };
    int first = 0;
    while (first < count && is_done(first)) ++first;
    while (first < count && is_done(count - 1)) --count;
    words{}(to + first * pitch, pitch, detail::starting_at(from, coords<1>{first}), count - first);
  }

 private:
  using words = register_mover<width, misaligned_reader<T>>;

  /// Returns false, and does nothing, unless the word is near an end.
  __device__ bool moves_near_end(T* to, const T* from) const {
    const index_t place = from - lowest_;
    if (detail::is_below(place - margin, far_from_ends_)) [[likely]]
      return false;
    CB_UNROLL_BY(1)
    for (int e = 0; e < width; ++e)
      if (detail::is_below(place + e, stored_))
        ::new (static_cast<void*>(to + e)) T(detail::read_partly_unused(from + e));
    return true;
  }

  const T* lowest_;
  index_t stored_ = 1, far_from_ends_;  // counts of elements, and of the places where words start
};

/// How a block's threads share the pillars of a box. Threads that one plane leaves idle form more
/// teams, which take the planes in turn.
template <int Rank>
class pillar_sweep {
 public:
  /// A box has so many pillars along each axis but the first, though along the last it may have any
  /// number. A team gets about so many `planes_each`, or more.
  pillar_sweep(const coords<Rank>& counts, int threads, index_t planes_each)
      : teams_(static_cast<int>(clamped<index_t>(threads / counts.with(0, 1).product(), 1,
                                                 ceil_div(counts[0], planes_each)))),
        in_row_(static_cast<int>(counts[Rank - 1])),
        pillar_at_(counts),
        pillars_(static_cast<int>(counts.with(0, teams_.value()).product())) {}

  __device__ const divisor<int>& teams() const { return teams_; }

  /// Calls `f(at)` for each of this thread's, of a box with so many `in_row`. `at[0]` is its team.
  template <class F>
  __device__ __forceinline__ void for_each(box<Rank> b, int in_row, const F& f) const {
    b.size[Rank - 1] = in_row;
    const int count = (in_row_.divide(in_row - 1) + 1) * pillars_;
    CB_UNROLL_BY(1)
    for (int number = thread_x(); number < count; number += static_cast<int>(blockDim.x)) {
      coords<Rank, int> at = pillar_at_(number);
      const auto [round, team] = teams_.split(at[0]);
      at[0] = team;
      at[Rank - 1] += round * in_row_.value();
      if (b.holds(at)) f(at);
    }
  }

 private:
  divisor<int> teams_, in_row_;
  unravel<Rank, int> pillar_at_;
  int pillars_;
};

}  // namespace detail
}  // namespace cb
