// Producers for the product's Hopper kernel. A step of k is 64 channels of one tap. In its im2col
// mode, TMA brings those for a whole tile of pixels, and writes zeros for the padding. The weights
// are an ordinary box of that tap's matrix.
#pragma once

#include <cb/algorithms/conv/patches.cuh>
#include <cb/algorithms/matmul/tensor_core/hopper.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The patches, or else the weights. Both have one type, so that a plan may swap them.
template <class T, int Axes>
struct im2col_operand {
  bool is_patches;
  tensor_view<const T, Axes + 2> x;
  tensor_view<const T, 3> w;  // (taps, channels, outputs)
  conv_shape<Axes> shape;
  pixel_matrices layout;
  bool k_major = is_patches || w.stride(1) == 1;

  operand_traits traits() const {
    const index_t stride = is_patches ? x.stride(Axes) : w.stride(k_major ? 2 : 1);
    const index_t repeats =
        is_patches ? greater<index_t>(shape.taps() / shape.stride.product(), 1) : 1;
    return {k_major, stride % step_depth<T> == 0, static_cast<int>(repeats)};
  }
};

/// How far past the last element of an axis a window may start. That is seldom positive.
template <int Axes>
index_t upper_corner(const conv_shape<Axes>& shape, int axis) {
  return shape.padding[axis] - (shape.kernel[axis] - 1) * shape.dilation[axis];
}

/// Whether TMA can walk its pixels. It fills the last step of a tap with zeros only at the end of
/// all channels, so several groups need whole steps.
template <class T, int Axes>
bool suits_im2col(const conv_shape<Axes>& shape) {
  bool suits = shape.groups == 1 || shape.channels % step_depth<T> == 0;
  for (int axis = 0; axis < Axes; ++axis)
    suits = suits && shape.stride[axis] <= im2col_walk::longest_step &&
            greater(shape.padding[axis], std::abs(detail::upper_corner(shape, axis))) <=
                im2col_walk::furthest(Axes);
  return suits;
}

/// For boxes of so many `pixels`.
template <class T, int Axes>
tensor_map im2col_map_of(const char* call, const tensor_view<const T, Axes + 2>& x,
                         const conv_shape<Axes>& shape, int pixels) {
  tensor_map_layout layout = detail::layout_of(x, pixels, step_bytes);
  layout.rank = Axes + 2;
  im2col_walk& walk = layout.walk.emplace();
  for (int from_last = 0; from_last < Axes; ++from_last) {
    const int axis = Axes - 1 - from_last;
    walk.lower[from_last] = static_cast<int>(-shape.padding[axis]);
    walk.upper[from_last] = static_cast<int>(detail::upper_corner(shape, axis));
    walk.steps[1 + from_last] = static_cast<std::uint32_t>(shape.stride[axis]);
  }
  return make_tensor_map(call, x.data(), {sizeof(T)}, layout);
}

template <int Axes>
struct im2col_producer {
  tma_boxes boxes;
  patch_geometry<Axes> geometry;
  divisor<int> steps_in_tap;
  int extent;    // along m or n
  int in_group;  // channels, or outputs
  bool is_patches, k_major, multicast;

  __device__ void prefetch() const { ptx::prefetch_tensor_map(boxes.map); }

  /// For a whole warp: as `tma_operand::produce`.
  template <class Tuning>
  __device__ __forceinline__ void produce(stage_ring& ring, bool is_a, int rank,
                                          const hopper_task& task) const {
    const int first = is_a ? task.top : task.left,
              of_group = geometry.group_of(task.batch) * in_group;
    const int box_bytes = boxes.span * step_bytes, block = multicast ? rank : 0,
              blocks = multicast ? 2 : 1;
    const bool has_tile = first < extent;  // half of a cluster may not
    const auto for_each_step = [&](const auto& load) {
      CB_UNROLL_BY(1)
      for (int step = task.first_step; step < task.first_step + task.steps; ++step) {
        const auto [tap, in_tap] = steps_in_tap.split(step);
        const auto [stage, full] = ring.acquire();
        if (!ptx::elect_one()) continue;
        if (has_tile)
          load(stage + (is_a ? 0 : Tuning::rows * step_bytes), tap,
               in_tap * step_depth<typename Tuning::element>, full);
        full.arrive_expecting(has_tile ? boxes.count * box_bytes : 0);
      }
    };
    if (!is_patches)
      return for_each_step([&](unsigned to, int tap, int channel, ptx::mbarrier& full) {
        const auto corner = k_major ? ptx::box_corner{channel, of_group + first, tap}
                                    : ptx::box_corner{of_group + first, channel, tap};
        boxes.load(to, box_bytes, corner, k_major, full, block, blocks);
      });

    const auto origin = geometry.origin_of(task.batch, first + block * boxes.span);
    const auto place = [&](int from_last) {
      return from_last < Axes    ? origin.place[greater(Axes - 1 - from_last, 0)]
             : from_last == Axes ? origin.image
                                 : 0;
    };
    for_each_step([&](unsigned to, int tap, int channel, ptx::mbarrier& full) {
      const auto offsets = geometry.offsets_of(tap);
      const auto offset = [&](int from_last) {
        return static_cast<std::uint16_t>(offsets[greater(Axes - 1 - from_last, 0)]);
      };
      ptx::tma_load_im2col<Axes + 2>(to + block * box_bytes, boxes.map,
                                     {of_group + channel, place(0), place(1), place(2), place(3)},
                                     {offset(0), offset(1), offset(2)}, full, blocks);
    });
  }
};

template <class T, int Axes>
struct producer_of<im2col_operand<T, Axes>> {
  static im2col_producer<Axes> make(const context& ctx, const im2col_operand<T, Axes>& of, int span,
                                    bool multicast) {
    const conv_shape<Axes>& shape = of.shape;
    const auto extent = static_cast<int>(of.is_patches ? of.layout.rows : shape.outputs);
    const int part = lesser(span, extent), each = !of.k_major ? warpgroup_rows
                                                  : multicast ? round_up(ceil_div(part, 2), 8)
                                                              : part;
    const tma_boxes boxes =
        of.is_patches
            ? tma_boxes{detail::im2col_map_of(ctx.call, of.x, shape, each), multicast ? 2 : 1, each}
            : tma_boxes{detail::tensor_map_of(ctx.call, of.k_major ? cb::transposed(of.w) : of.w,
                                              each, step_bytes),
                        ceil_div(part, each), each};
    return {.boxes = boxes,
            .geometry = {shape, of.layout},
            .steps_in_tap = divisor<int>(ceil_div(static_cast<int>(shape.channels), step_depth<T>)),
            .extent = extent,
            .in_group = static_cast<int>(of.is_patches ? shape.channels : shape.outputs),
            .is_patches = of.is_patches,
            .k_major = of.k_major,
            .multicast = multicast};
  }
};

}  // namespace detail
}  // namespace cb
