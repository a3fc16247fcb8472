// The tiles of the tensor-core kernels.
#pragma once

#include <cb/algorithms/matmul/tensor_core/accumulator.cuh>
#include <cb/tile/matrix/stage_ring.cuh>
#include <cb/tile/matrix/store_buffers.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct ampere_parameters {
  rows_by_columns warps;      // in a block
  rows_by_columns warp_tile;  // of accumulators
  int stages;                 // of the pipeline
  int blocks_per_multiprocessor;
  // Rounding errors grow with the length of a sum. Unless this is 0, the steps are added up in a
  // few chains of at least so many, which takes a second set of accumulators.
  int shortest_chain = 0;
  int copy_bytes = widest_access;  // of each `cp.async`
};

template <class T, ampere_parameters P, class B = T>
struct ampere_tuning {
  using element = T;
  using b_element = B;
  static constexpr int depth = step_depth<B>;  // with narrow weights, two panels of a
  // Where `wgmma` exists, it serves all but those weights, and doubles.
  static constexpr bool is_built =
      !on_gpu || (has_tensor_cores_for<T>(this_pass) &&
                  (this_pass != generation::hopper || sizeof(T) >= 8 || sizeof(B) < sizeof(T)));
  static constexpr bool is_only_k_major = false;
  static constexpr int planes = planes_of<T>, copy_bytes = P.copy_bytes;
  static constexpr int blocks_per_multiprocessor = P.blocks_per_multiprocessor;
  static constexpr int warps_across = P.warps.columns, warps = P.warps.rows * warps_across;
  static constexpr int threads = warps * warp_size;
  static constexpr int warp_rows = P.warp_tile.rows, warp_columns = P.warp_tile.columns;
  static constexpr int rows = P.warps.rows * warp_rows, columns = warps_across * warp_columns;
  static constexpr int a_bytes = rows * depth * sizeof(T),
                       stage_bytes = a_bytes + columns * step_bytes;
  static constexpr int shortest_chain = P.shortest_chain;
  static constexpr int most_stages = P.stages;

  /// Turing has room for two, and keeps a third in its registers.
  __host__ __device__ static constexpr int stages_in(generation built) {
    return built == generation::turing ? 2 : most_stages;
  }

  static void offer_plans(std::vector<product_plan>& plans, product_traits traits, int number) {
    // The largest complex tile has no registers for chains. Where the results are too few to keep
    // the device busy, two slices shorten a long sum at little cost.
    product_size& size = traits.size;
    const bool are_few =
        size.batches * size.m * size.n <= index_t{rows} * columns * device_info().multiprocessors;
    if (standard_complex<T> && shortest_chain == 0 && are_few && size.k >= 512 &&
        !traits.reduces_rows)
      size.fewest_slices = greater(size.fewest_slices, 2);
    const int stages = stages_in(tensor_generation());
    const auto that_fit = static_cast<int>(device_info().shared_bytes_per_multiprocessor /
                                           (stages * stage_bytes + reserved_shared_bytes));
    offer_plan(plans, traits,
               {.family = standard_complex<T> ? kernel_family::ampere_complex
                          : sizeof(T) == 8    ? kernel_family::ampere_double
                                              : kernel_family::ampere,
                .tuning = number,
                .tile = {rows, columns, depth},
                .warps = warps,
                .stages = stages,
                .blocks_per_multiprocessor = clamped(that_fit, 1, blocks_per_multiprocessor),
                .planes = planes});
  }
};

/// The rows of one `wgmma`, and the side of an MN-major panel.
inline constexpr int warpgroup_rows = warps_in_warpgroup * fragment_rows;

/// How a block of the Hopper kernel divides its shared memory: first the buffers for stores, and
/// then the ring of stages. A stage has a's tile and then b's, or else two pieces of the epilogue's
/// operands, each as large as a's tile.
struct hopper_layout {
  static constexpr int most_stages = 16;

  int stages, stage_bytes, store_bytes;

  hopper_layout(const product_plan& plan, const product_traits& traits)
      : stages(plan.stages), store_bytes(plan.warps * store_buffers::bytes) {
    const bool b_k_major = (plan.swapped ? traits.a : traits.b).k_major;
    const int of_b = round_up(plan.tile.columns, b_k_major ? 1 : warpgroup_rows),
              of_operand = traits.epilogue == epilogue_kind::operands ? plan.tile.rows : 0;
    stage_bytes = (plan.tile.rows + greater(of_b, of_operand)) * step_bytes;
  }

  int bytes() const {
    return swizzle_padding + store_bytes + stages * (stage_bytes + stage_ring::barrier_bytes);
  }
  int stages_within(int room) const {
    return lesser(
        (room - swizzle_padding - store_bytes) / (stage_bytes + stage_ring::barrier_bytes),
        most_stages);
  }
};

struct hopper_parameters {
  int consumers;  // warpgroups, each with 64 rows of the tile
  int least_columns, most_columns;
  bool has_epilogue = false, reduces_rows = false;
};

template <class T, hopper_parameters P, class B = T>
struct hopper_tuning {
  using element = T;
  using b_element = B;
  static constexpr bool reduces_rows = P.reduces_rows;
  static constexpr bool may_swap = std::same_as<T, B> && !P.reduces_rows;
  static constexpr bool is_built = this_pass == generation::hopper;
  static constexpr int planes = planes_of<T>, consumers = P.consumers,
                       consumer_warps = 4 * consumers;
  static constexpr int rows = consumers * warpgroup_rows;
  static constexpr int least_columns = P.least_columns, most_columns = P.most_columns;
  // Two warps produce. Two consumers need registers from them, which only a whole warpgroup can
  // give. 8-bit floats need the most, since they keep a step's sums too.
  static constexpr int producer_registers = float8<T> ? 24 : 40;
  static constexpr int threads = (consumer_warps + (consumers == 2 ? 4 : 2)) * warp_size;
  static constexpr int blocks_per_multiprocessor = consumers == 2 ? 1 : 2;

  /// The kernel learns the width of its tiles at run time, so that their number can be made to fill
  /// the last wave. A width is a multiple of this. Each costs compile time, and again for each
  /// epilogue, so those have fewer, and so do the rarer layouts. A tile of 8-bit floats comes in
  /// two halves, and strips are reduced 64 columns at a time.
  __host__ __device__ static constexpr int width_step(bool a_k_major, bool b_k_major) {
    if (P.reduces_rows) return 64;
    const bool has_fewer = P.has_epilogue || float8<T>;
    return lesser(16 * (a_k_major ? 1 : 2) * (b_k_major ? 1 : 2) * (has_fewer ? 2 : 1), 64);
  }

  static void offer_plans(std::vector<product_plan>& plans, const product_traits& traits,
                          int number) {
    const int step = width_step(traits.a.k_major, traits.b.k_major);
    for (const bool swapped : {false, true}) {
      if (swapped && !may_swap) break;
      const index_t n = swapped ? traits.size.m : traits.size.n;
      const int narrowest = round_up(least_columns, step);
      for (int columns = narrowest; columns <= most_columns; columns += step) {
        if (columns > narrowest && ceil_div(n, columns) == ceil_div(n, columns - step)) continue;
        offer_tile(plans, traits,
                   {.family = kernel_family::hopper,
                    .tuning = number,
                    .tile = {rows, columns, step_depth<T>},
                    .warps = consumer_warps,
                    .planes = planes,
                    .swapped = swapped});
      }
    }
  }

 private:
  /// Blocks may share a multiprocessor, have one each, or have one each and form clusters.
  static void offer_tile(std::vector<product_plan>& plans, const product_traits& traits,
                         product_plan plan) {
    const hopper_layout layout(plan, traits);
    const auto room = static_cast<int>(device_info().shared_bytes_per_multiprocessor);
    for (int blocks = blocks_per_multiprocessor; blocks >= 1; --blocks) {
      plan.blocks_per_multiprocessor = blocks;
      plan.stages = layout.stages_within(room / blocks - reserved_shared_bytes);
      if (plan.stages > planes) offer_plan(plans, traits, plan);
    }
    // Small tiles lose more by waiting for each other than they gain.
    if (consumers == 1 || !traits.may_pair) return;
    const product_size size = plan.seen(traits.size);
    plan.pair = pairing::down;
    if (size.m > plan.tile.rows) offer_plan(plans, traits, plan);
    plan.pair = pairing::across;
    // Side by side they share a, which gains only if that is the larger operand.
    if (size.n > plan.tile.columns && size.m > size.n) offer_plan(plans, traits, plan);
  }
};

// clang-format off
template <class T> struct ampere_large : ampere_tuning<T, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {64, 64}, .stages = 3, .blocks_per_multiprocessor = 2}> {};
template <class T> struct ampere_medium : ampere_tuning<T, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {32, 64}, .stages = 4, .blocks_per_multiprocessor = 2}> {};
template <class T> struct ampere_small : ampere_tuning<T, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {32, 32}, .stages = 4, .blocks_per_multiprocessor = 3}> {};
struct ampere_double_narrow : ampere_tuning<double, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {32, 16}, .stages = 4, .blocks_per_multiprocessor = 4, .copy_bytes = 8}> {};
struct ampere_double_tiny : ampere_tuning<double, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {16, 16}, .stages = 4, .blocks_per_multiprocessor = 6, .copy_bytes = 8}> {};
template <class Tuning> struct unaligned : Tuning { static constexpr int copy_bytes = 8; };
struct ampere_split : ampere_tuning<bf16_bits, ampere_parameters{
    .warps = {2, 4}, .warp_tile = {64, 32}, .stages = 3, .blocks_per_multiprocessor = 1, .shortest_chain = 1}> {};
template <class T> struct ampere_complex_large : ampere_tuning<T, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {32, 32}, .stages = 6, .blocks_per_multiprocessor = 2}> {};
template <class T> struct ampere_complex_medium : ampere_tuning<T, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {32, 16}, .stages = 6, .blocks_per_multiprocessor = 2, .shortest_chain = 16}> {};
template <class T> struct ampere_complex_small : ampere_tuning<T, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {16, 16}, .stages = 8, .blocks_per_multiprocessor = 3, .shortest_chain = 2}> {};
template <class T, class B> struct ampere_weights_flat : ampere_tuning<T, ampere_parameters{
    .warps = {1, 4}, .warp_tile = {16, 32}, .stages = 4, .blocks_per_multiprocessor = 2}, B> {};
template <class T, class B> struct ampere_weights : ampere_tuning<T, ampere_parameters{
    .warps = {1, 4}, .warp_tile = {64, 32}, .stages = 3, .blocks_per_multiprocessor = 2}, B> {};

template <class T, class B, bool HasEpilogue, bool Reduces> struct hopper_large : hopper_tuning<T, hopper_parameters{
    .consumers = 2, .least_columns = 64, .most_columns = 256, .has_epilogue = HasEpilogue, .reduces_rows = Reduces}, B> {};
template <class T, class B, bool HasEpilogue, bool Reduces> struct hopper_small : hopper_tuning<T, hopper_parameters{
    .consumers = 1, .least_columns = 16, .most_columns = 128, .has_epilogue = HasEpilogue, .reduces_rows = Reduces}, B> {};
/// Split precision keeps two sets of accumulators.
template <bool Reduces> struct hopper_split_large : hopper_tuning<bf16_bits, hopper_parameters{
    .consumers = 2, .least_columns = 48, .most_columns = 128, .reduces_rows = Reduces}> {};
template <bool Reduces> struct hopper_split_small : hopper_tuning<bf16_bits, hopper_parameters{
    .consumers = 1, .least_columns = 16, .most_columns = Reduces ? 64 : 96, .reduces_rows = Reduces}> {};
// clang-format on

}  // namespace detail
}  // namespace cb
