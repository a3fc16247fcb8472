// A bit for each element of a tile, which says whether a segment ends with it. Once the bits are
// counted, any thread can tell which segment an element belongs to, and where that starts.
#pragma once

#include <cb/tile/warp_scan.cuh>

namespace cb::detail {

/// For a block of `Threads`, and a tile of `Length` elements in vectors of `Width`. It costs less
/// unless it `TellsStarts`.
template <int Threads, int Length, int Width, bool TellsStarts>
class end_flags {
  static_assert(Length + 2 * Width <= UINT16_MAX);
  static constexpr int words_needed = (Length + 2 * Width) / warp_size + 1,
                       words_each = ceil_div(words_needed, Threads),
                       words = round_up(words_needed, words_each);

 public:
  /// Of the elements before some place.
  struct tally {
    unsigned both = 0;

    __device__ int ends() const { return static_cast<int>(TellsStarts ? both & UINT16_MAX : both); }
    /// The place after the last end, or 0 if there is none.
    __device__ int start() const { return static_cast<int>(both >> 16); }

    __device__ tally operator+(const tally& later) const {
      return {later.both + (TellsStarts && later.both != 0 ? ends() : both)};
    }
  };

  /// The tile's first vector starts at `head`. The block must meet a barrier before it marks any.
  __device__ explicit end_flags(int head) : lead_(Width - head) {
    CB_UNROLL
    for (int k = 0; k < words_each; ++k)
      if (const int word = k * Threads + thread_x(); word < words) bits_[word] = 0;
  }

  /// Sets some bits for a vector, or one for an element.
  __device__ void mark(int place, unsigned ends = 1) const {
    const unsigned bit = place + lead_;
    if (ends != 0) atomicOr(bits_ + bit / warp_size, ends << bit % warp_size);
  }

  /// For the whole block, once it has marked all. Its last warp gets the whole tile's tally. It
  /// must meet a barrier before it calls `before`.
  __device__ tally count() const {
    const int first = thread_x() * words_each;
    __syncthreads();
    tally own, before_own[words_each];
    CB_UNROLL
    for (int k = 0; k < words_each; ++k) {
      before_own[k] = own;
      if (first < words) own = own + of_bits(first + k, bits_[first + k]);
    }
    const auto sums = detail::exclusive_block_scan<Threads>(
        own, {}, [](const tally& a, const tally& b) { return a + b; });
    CB_UNROLL
    for (int k = 0; k < words_each; ++k)
      if (first < words) before_word_[first + k] = sums.before + before_own[k];
    return sums.all;
  }

  /// The bits of a vector of N.
  template <int N>
  __device__ unsigned of_vector(int place) const {
    const unsigned bit = place + lead_;
    return bits_[bit / warp_size] >> bit % warp_size & ((1U << N) - 1);
  }

  __device__ tally before(int place) const {
    const unsigned bit = place + lead_, word = bit / warp_size;
    return before_word_[word] + of_bits(word, bits_[word] & ((1U << bit % warp_size) - 1));
  }

 private:
  __device__ tally of_bits(int word, unsigned bits) const {
    const unsigned start = (word + 1) * warp_size - __clz(static_cast<int>(bits)) - lead_;
    return {__popc(bits) + (TellsStarts && bits != 0 ? start << 16 : 0)};
  }

  template <class T>
  __device__ static T* one_for_each_word() {
    __shared__ shared_array<T, words> all;
    return detail::opaque_shared(all.data());
  }

  int lead_;  // unused bits, which keep each vector's within one word
  unsigned* bits_ = one_for_each_word<unsigned>();
  tally* before_word_ = one_for_each_word<tally>();
};

}  // namespace cb::detail
