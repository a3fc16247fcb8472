// Loads a thread's vectors of one array. A line is split to suit just one array, and others may be
// misaligned there, or reversed. Their elements are then loaded singly, from the same cache lines.
// Narrow ones would take too many loads. So the middle of such a vector comes in aligned 32-bit
// words, and only what is left at its ends comes singly. Shifts then put all in place:
//
//   memory   | . . . a | b c d e | f g h . |
//   loaded   | f g h a | b c d e |
//   vector   | a b c d | e f g h |
#pragma once

#include <cb/tile/cache_policy.cuh>
#include <cb/tile/fragment.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T, int Width>
__device__ bool starts_vector(const T* at) {
  if constexpr (makes_words<T, Width>) {
    return reinterpret_cast<std::uintptr_t>(at) % sizeof(word_of<T, Width>) == 0;
  } else {
    return true;
  }
}

/// Whether each array of x has aligned vectors along the axis from `first` on.
template <int Width, int Axis, class X>
__device__ bool lines_up(const X& x, const coords<X::rank>& first) {
  if constexpr (has_children<X>) {
    return cuda::std::apply(
        [&](const auto&... child) { return (detail::lines_up<Width, Axis>(child, first) && ...); },
        x.children());
  } else if constexpr (is_view<X>) {
    return x.stride(Axis) == 1 &&
           detail::starts_vector<value_t<X>, Width>(x.data() + x.offset(first));
  } else {
    return true;
  }
}

/// From where one `starts_vector`.
template <int Width, tile::caching How, class T>
__device__ register_vector<T, Width> load_vector(const T* from) {
  if constexpr (is_one_word<T, Width>) {
    return detail::from_bits<register_vector<T, Width>>(
        detail::load_with<How>(reinterpret_cast<const word_of<T, Width>*>(from)));
  } else {
    return {detail::load_array<Width>(from)};
  }
}

template <class T, class Layout, tile::caching How>
class array_loader {
  static constexpr int width = Layout::width, count = Layout::count;
  using vector_type = register_vector<T, width>;

 public:
  /// For a thread that has a vector, of a line that starts at `origin`.
  template <int Axis, class View>
  __device__ void start(const View& x, const coords<View::rank>& origin, const Layout& layout) {
    const T* const line = x.data() + x.offset(origin);
    const index_t stride = x.stride(Axis);
    if (layout.is_aligned || (stride == 1 && detail::starts_vector<T, width>(line + layout.start)))
        [[likely]] {
      const T* const first = line + layout.start;
      CB_UNROLL
      for (int k = 0; k < count; ++k)
        values_.set(k, detail::load_vector<width, How>(first + layout.source(k)));
    } else if (width > 1 && stride == 1) {
      load_misaligned<1>(line, layout.hidden());
    } else if (width > 1 && stride == -1) {
      load_misaligned<-1>(line, layout.hidden());
    } else if (width > 1 && stride == 0) {
      const T value = *line;
      CB_UNROLL
      for (int k = 0; k < count; ++k)
        values_.set(k, vector_type::of([&](int /*e*/) { return value; }));
    } else {
      load_strided(line, detail::opaque(stride), layout.hidden());
    }
  }

  __device__ const vector_type& vector(const Layout& /*layout*/, int k) const { return values_[k]; }

 private:
  __device__ static vector_type gather(const T* from, index_t stride) {
    return vector_type::of([&](int e) { return from[e * stride]; });
  }

  template <int Stride>
  __device__ void load_misaligned(const T* line, const Layout& layout) {
    CB_UNROLL
    for (int k = 0; k < count; ++k) {
      const T* const first = line + Stride * (layout.start + layout.source(k));
      if constexpr (!is_packed<T, width>) {
        values_.set(k, gather(first, Stride));
      } else {
        values_.set(k,
                    Stride > 0 ? load_narrow(first) : load_narrow(first - (width - 1)).reversed());
      }
    }
  }

  __device__ static vector_type load_narrow(const T* from) {
    constexpr int registers = vector_type::registers, size = alignof(T);
    const auto* const bytes = reinterpret_cast<const char*>(from);
    const auto shift = static_cast<int>(reinterpret_cast<std::uintptr_t>(from) & (4 - size));
    std::uint32_t words[registers] = {};
    CB_UNROLL
    for (int b = 0; b < 4; b += size)
      words[0] |= std::uint32_t{reinterpret_cast<const aligned_word<size>*>(
                                    bytes + (b - shift + (b < shift ? 4 * registers : 0)))
                                    ->parts[0]}
                  << 8 * b;
    CB_UNROLL
    for (int r = 1; r < registers; ++r)
      words[r] = reinterpret_cast<const aligned_word<4>*>(bytes + (4 * r - shift))->parts[0];
    vector_type vector;
    CB_UNROLL
    for (int r = 0; r < registers; ++r)
      vector.parts[r] = detail::funnel_shift(words[r], words[(r + 1) % registers], shift);
    return vector;
  }

  __device__ void load_strided(const T* line, index_t stride, const Layout& layout) {
    const auto load = [&](int k) {
      return gather(line + (layout.start + layout.source(k)) * stride, stride);
    };
    if constexpr (is_packed<T, width>) {
      // One vector at a time, or this slow case would decide how many registers the kernel needs.
      CB_UNROLL_BY(1)
      for (int k = 0; k < count; ++k) {
        const vector_type found = load(k);
        CB_UNROLL
        for (int i = 0; i < count * vector_type::registers; ++i)
          if (i / vector_type::registers == k)
            values_[i / vector_type::registers].parts[i % vector_type::registers] =
                found.parts[i % vector_type::registers];
      }
    } else {
      CB_UNROLL
      for (int k = 0; k < count; ++k) values_.set(k, load(k));
    }
  }

  register_array<vector_type, count> values_ =
      detail::zero_bits<register_array<vector_type, count>>();
};

}  // namespace detail
}  // namespace cb
