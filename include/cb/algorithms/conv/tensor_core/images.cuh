// Tensor cores are fed 16 aligned bytes at a time, which must be channels of one pixel. An x that
// doesn't lie that way is first copied to scratch. That takes far less than the product does.
#pragma once

#include <cb/algorithms/common/copy/planner.cuh>
#include <cb/algorithms/conv/algorithm.cuh>
#include <cb/tile/matrix/tma_boxes.cuh>

#include <optional>

namespace CB_LOCAL cb {
namespace detail {

/// So many 16-bit channels make those bytes.
inline constexpr int channels_in_word = widest_access / 2;

/// Copies one word of a group's channels. Those past its last are zeros.
template <class X>
struct channel_padder {
  using T = value_t<X>;
  X x;
  T* to;
  unravel<X::rank> place;  // whose last axis counts words
  divisor<int> words;      // of a group
  int channels;

  __device__ void operator()(index_t i) const {
    const coords<X::rank> at = place(i);
    const auto [group, word] = words.split(static_cast<int>(at[X::rank - 1]));
    const auto line = x.line(at.with(X::rank - 1, group * channels + word * channels_in_word), 1);
    detail::store_vector<tile::caching::normal>(
        to + i * channels_in_word, register_vector<T, channels_in_word>::of([&](int e) {
          return word * channels_in_word + e < channels ? T(line(e)) : detail::zero_bits<T>();
        }));
  }
};

/// x with its channels last, and a whole number of words in each group: itself, or a copy that
/// lasts as long as this does.
template <class T, int Rank>
class fed_images {
 public:
  template <class X>
  fed_images(const context& ctx, const X& x, index_t groups) {
    const index_t channels = x.extent(Rank - 1) / groups,
                  words = ceil_div<index_t>(channels, channels_in_word);
    const bool has_words = channels % channels_in_word == 0;
    if constexpr (is_view<X>) {
      view_ = x;
      if (has_words && detail::suits_tma(x) && std::ranges::min(x.strides().values) >= 0) return;
    }
    record_hint(
        "a convolution's x was copied first: tensor cores read only views whose channels are "
        "contiguous, aligned to 16 bytes, and a multiple of 8 in each group");
    const coords<Rank> in_words = x.shape().with(Rank - 1, groups * words);
    const auto copy =
        detail::row_major(storage_.emplace(ctx, in_words.product() * channels_in_word).data(),
                          in_words.with(Rank - 1, groups * words * channels_in_word));
    view_ = copy;
    if (has_words) {
      detail::copy_on_gpu(ctx, x, copy);
      return;
    }
    constexpr int threads = 256;
    detail::enqueue(
        ctx, {.name = "pad_channels", .dependent_launch = true},
        {lesser(ceil_div(in_words.product(), threads), max_grid_x), threads}, call_for_each_index,
        in_words.product(),
        channel_padder<X>{x, copy.data(), unravel(in_words), divisor<int>(static_cast<int>(words)),
                          static_cast<int>(channels)});
  }

  const tensor_view<const T, Rank>& get() const { return view_; }

 private:
  std::optional<scratch<T>> storage_;
  tensor_view<const T, Rank> view_;
};

}  // namespace detail
}  // namespace cb
