// A pillar is the same few neighbours in each plane of a box. One thread copies it to shared
// memory, so that it works out their place, and any border there, only once.
#pragma once

#include <cb/core/operand/bordered.cuh>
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
    constexpr int batch = lesser(items_within(96, sizeof(decltype(read.start(from, 0)))), 8);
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

/// So many narrow elements at any alignment, cut from the aligned registers that they lie in. That
/// reads up to a register beyond them on either side.
template <class T, int Width>
struct misaligned_reader {
  static constexpr int size = sizeof(T), in_register = elements_in_register<T>,
                       registers = Width / in_register;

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
      loaded.parts[r] = (first + (offset >> log2_of(in_register)))[r].parts[0];
    return loaded;
  }
  __device__ static register_vector<T, Width> finish(const aligned& loaded) {
    register_vector<T, Width> vector;
    CB_UNROLL
    for (int r = 0; r < registers; ++r)
      vector.parts[r] = funnel_shift(loaded.parts[r], loaded.parts[r + 1], loaded.phase);
    return vector;
  }
};

/// One such register, which may cross a border. The `selector` then rearranges its bytes, and takes
/// some from a register of the constant.
template <class T>
struct border_reader : misaligned_reader<T, elements_in_register<T>> {
  using plain = misaligned_reader<T, elements_in_register<T>>;
  static constexpr unsigned unchanged = 0x3210;
  std::uint32_t constants;
  unsigned selector = unchanged;

  /// Makes element e the one at that place, where the place after the last is the constant's.
  __device__ void select(int e, int place) {
    const auto digits = static_cast<unsigned>(sizeof(T) == 1 ? place : 0x22 * place + 0x10);
    selector |= digits << 4 * sizeof(T) * e;
  }

  __device__ auto finish(const typename plain::aligned& loaded) const {
    return decltype(plain::finish(loaded)){
        {permute_bytes(plain::finish(loaded).parts[0], constants, selector)}};
  }
};

}  // namespace detail
}  // namespace cb
