// Tensor cores are fed 16 aligned bytes at a time. An operand that doesn't lie that way, or is an
// expression, is first copied to scratch: that takes time in n^2, and keeps the n^3 part at full
// speed.
#pragma once

#include <cb/algorithms/common/copy/planner.cuh>
#include <cb/algorithms/matmul/destination.cuh>
#include <cb/tile/matrix/async_loader.cuh>
#include <cb/tile/matrix/mma.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Both kernels take 128 bytes of k in a step, which is the widest swizzle.
inline constexpr int step_bytes = 128;

template <class T>
inline constexpr int step_depth = step_bytes / sizeof(T);

/// A `float` operand is taken as tf32.
template <class T>
using tensor_element_t = std::conditional_t<std::same_as<T, float>, tile::tf32, T>;

/// A step of an operand in shared memory: `Span` of m or n, by `Depth` of k. For b, that is the
/// transpose.
template <class T, int Span, bool MnMajor, int Depth = step_depth<T>>
using operand_tile =
    tile::swizzled_matrix<tensor_element_t<T>, Span, Depth,
                          MnMajor ? tile::order::column_major : tile::order::row_major, step_bytes>;

/// The driver's own share of each block's shared memory.
inline constexpr int reserved_shared_bytes = 1024;

/// Each step's elements of k may come in several planes, one after the other: see
/// `split_precision.cuh`.
inline constexpr int split_planes = 3;
enum plane : std::uint8_t { low_plane, middle_plane, high_plane };

template <class T>
inline constexpr int planes_of = std::same_as<T, bf16_bits> ? split_planes : 1;

/// Floats are multiplied by this before they are split, which makes the last bit of the tiniest
/// float that of the tiniest bf16.
inline constexpr float plane_scale = 0x1p16F;

/// Its slots, oriented as in `oriented`, and which slot each matrix of the batch is in.
template <class T, int BatchAxes>
struct tensor_operand {
  tensor_view<const T, 3> node;
  bool k_major;
  batch_map<BatchAxes> slot_of{node.extent(0)};

  /// If its rows don't start on cache lines, each line of a shared tile takes two requests. For
  /// doubles it matters more that they can come in pairs.
  operand_traits traits() const {
    return {k_major, node.stride(1) % (sizeof(T) >= 8 ? 16 / sizeof(T) : step_depth<T>) == 0};
  }

  /// For the kernel with no TMA, and its tile from `first` of m or n.
  template <class Tile, int Threads, int CopyBytes>
  __device__ async_loader<T, Tile, Threads, CopyBytes> loader(index_t batch, index_t first) const {
    return {node, slot_of(batch), first};
  }
};

/// Of elements A and B. A convolution has operands of its own, which load their tiles another way.
template <class A, class B, class Output, class OfA = tensor_operand<A, Output::batch_axes>,
          class OfB = tensor_operand<B, Output::batch_axes>>
struct tensor_product {
  OfA a;
  OfB b;
  product_size size;
  Output out;
  gate only_if{};

  product_traits traits(bool c_is_aligned) const {
    return {.size = size,
            .a = a.traits(),
            .b = b.traits(),
            .c_is_aligned = c_is_aligned,
            .element_bytes = sizeof(B),
            .accumulator_bytes = sizeof(tensor_accumulator_t<A>),
            .stored_bytes = sizeof(typename Output::stored),
            .epilogue = detail::epilogue_kind_of(out),
            .is_complex = standard_complex<A>,
            .reduces_rows = Output::reduces_rows};
  }
};

/// Whether a T that meets an `Other` may be MN-major, in square panels. Tensor cores take
/// narrower types only K-major, but weights that are widened get there by way of registers.
template <class T, class Other = T>
concept may_be_mn_major =
    (std::same_as<T, Other> && (float16<T> || sizeof(T) >= 8)) || sizeof(T) < sizeof(Other);

/// Doubles are so slow to multiply that they can come one at a time, and then need no alignment.
template <class T>
inline constexpr int least_in_copy = sizeof(T) == 8 ? 1 : widest_access / sizeof(T);

/// Calls `f(a_is_mn_major, b_is_mn_major)` with constants.
template <class A, class B, class F>
__device__ __forceinline__ void with_layouts(bool a_k_major, bool b_k_major, F f) {
  constexpr std::true_type mn_major;
  constexpr std::false_type k_major;
  if constexpr (!may_be_mn_major<B, A>) {
    f(k_major, k_major);
  } else if (a_k_major || !may_be_mn_major<A, B>) {
    b_k_major ? f(k_major, k_major) : f(k_major, mn_major);
  } else if constexpr (may_be_mn_major<A, B>) {
    b_k_major ? f(mn_major, k_major) : f(mn_major, mn_major);
  }
}

/// Only the first matrix of a batch that repeats one.
template <class Node>
Node without_repeats(const Node& x) {
  bool repeats = true;
  x.for_each_leaf([&](const auto& leaf) { repeats = repeats && leaf.stride(0) == 0; });
  return repeats ? cb::slice(x, 0, 0, 1) : x;
}

/// Rows start on a cache line if they are long enough for the padding not to matter.
inline index_t padded_row(index_t elements, index_t element_bytes) {
  return round_up(elements, (elements * element_bytes >= 2048 ? 128 : 16) / element_bytes);
}

/// A copy with shorter rows than this is made K-major, since padding them would cost too much.
inline constexpr index_t shortest_mn_major_row = 64;

/// TMA counts slots in 32 bits.
template <class T, class Other, class Node>
bool feeds_tensor_cores(const oriented<Node>& x) {
  if constexpr (stored_matrices<Node> && std::same_as<value_t<Node>, T>) {
    const auto& slots = detail::slots_of(x.node);
    return (x.k_major || may_be_mn_major<T, Other>) &&
           (slots.stride(2) == 1 || slots.extent(2) == 1) &&
           detail::vectorizable<least_in_copy<T>>(slots) && slots.stride(0) >= 0 &&
           (slots.stride(1) > 0 || slots.extent(1) == 1) && slots.extent(0) <= INT32_MAX;
  } else {
    return false;
  }
}

/// Every block reads a narrow operand of a large product. If that is MN-major, each of its short
/// rows is a request of its own, and they queue at the few slices of the L2 cache that hold them.
template <class T, class Node>
bool would_crowd_cache(const oriented<Node>& x, index_t other_span) {
  return sizeof(T) == 2 && !x.k_major && x.node.extent(2) <= 16 &&
         other_span * x.node.extent(1) >= 1 << 24;
}

/// An operand that is (batches, m or n, k), as tensor cores can read it: itself, or a copy as T
/// that lasts as long as this does.
template <class T, class Other, int BatchAxes>
class fed_operand {
 public:
  /// If tiles may `start_anywhere` along its span, it must be K-major to stay aligned.
  template <class Node>
  fed_operand(const context& ctx, const Node& by_span, index_t other_span,
              bool start_anywhere = false) {
    const oriented<Node> given(detail::without_repeats(by_span));
    const bool feeds =
        detail::feeds_tensor_cores<T, Other>(given) && (given.k_major || !start_anywhere);
    if constexpr (stored_matrices<Node> && std::same_as<value_t<Node>, T>) {
      if (feeds && !detail::would_crowd_cache<T>(given, other_span)) {
        operand_ = {detail::slots_of(given.node), given.k_major, detail::batch_map_of(given.node)};
        return;
      }
    }
    if (!feeds)
      record_hint(
          "an operand of a product was copied first: tensor cores read only views of their own "
          "types, whose rows are contiguous, and aligned to 16 bytes");
    const bool k_major = given.k_major || start_anywhere || !may_be_mn_major<T, Other> ||
                         by_span.extent(1) < shortest_mn_major_row;
    operand_ = {copy_of(ctx, oriented<Node>(detail::without_repeats(by_span), k_major).node),
                k_major};
  }

  const tensor_operand<T, BatchAxes>& get() const { return operand_; }

 private:
  template <class Node>
  tensor_view<T, 3> copy_of(const context& ctx, const Node& source) {
    const coords<3> padded = source.shape().with(2, padded_row(source.extent(2), sizeof(T)));
    const scratch<T>& storage = storage_.emplace(ctx, padded.product());
    // `cp.async` names the padding, and `compute-sanitizer` would report it as never written.
    const bool by_tma =
        sizeof(T) == sizeof(Other) && sizeof(T) < 8 && tensor_generation() == generation::hopper;
    if (!by_tma && source.extent(2) * sizeof(T) % widest_access != 0) storage.clear(ctx);

    const tensor_view<T, 3> copy(storage.data(), source.shape(), row_major_strides(padded));
    if constexpr (BatchAxes == 1) {
      detail::copy_on_gpu(ctx, detail::converted_for<decltype(copy)>(source), copy);
    } else {  // the copy engine moves axes about, which a folded one can't follow
      detail::copy_on_gpu(
          ctx,
          detail::converted_for<decltype(copy)>(detail::of_coordinates(source, source.shape())),
          copy);
    }
    return copy;
  }

  std::optional<scratch<T>> storage_;
  tensor_operand<T, BatchAxes> operand_{};
};

}  // namespace detail
}  // namespace cb
