// `thread_tiled` at full size. Each thread keeps up to 16 by 8 elements of c in registers, so that
// 24 values, loaded 16 bytes at a time, feed 128 multiplications. And everything is fetched a step
// before it is needed: the next shared tile from global memory, and the next column and row from
// shared memory.
#pragma once

#include <cb/algorithms/matmul/accumulator_tile.cuh>
#include <cb/algorithms/matmul/pieces.cuh>
#include <cb/algorithms/matmul/tuning.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Tuning, class A, class B, class Math>
__device__ __forceinline__ void fma_main_loop(accumulator_tile<Tuning, Math>& mine,
                                              const tile_source<A>& a, const tile_source<B>& b,
                                              const Math& math, const tile_task& task, index_t k) {
  using tile = accumulator_tile<Tuning, Math>;
  constexpr int depth = Tuning::depth;
  auto* const buffers = dynamic_shared<typename tile::shared_tiles>();
  const index_t end = lesser(task.last_step * depth, k);
  index_t first = task.first_step * depth;
  tile_loader<A, Tuning::rows, depth, tile::width, Tuning::threads> next_a(a, task.batch, task.top,
                                                                           first, end);
  tile_loader<B, Tuning::columns, depth, tile::width, Tuning::threads> next_b(
      b, task.batch, task.left, first, end);
  typename tile::fragments held[2];
  [[maybe_unused]] tile run(math);
  const auto accumulate = [&](const typename tile::fragments& terms, [[maybe_unused]] int l) {
    if constexpr (Tuning::terms_in_run == 0) {
      mine.accumulate(terms);
    } else {
      run.accumulate(terms);
      if ((l + 1) % Tuning::terms_in_run != 0) return;
      mine.add(run);
      run.clear();
    }
  };
  int current = 0;
  const auto fetch = [&](auto in_vectors, index_t from) {
    next_a.template fetch<in_vectors.value>(from);
    next_b.template fetch<in_vectors.value>(from);
  };
  const auto store_to_shared = [&](auto in_vectors, index_t from) {
    next_a.template store_to_shared<in_vectors.value>(buffers[current].a, math, from);
    next_b.template store_to_shared<in_vectors.value>(buffers[current].b, math, from);
    __syncthreads();
  };
  const auto step = [&](auto next_in_vectors) {
    fetch(next_in_vectors, first + depth);
    CB_UNROLL
    for (int l = 0; l < depth; ++l) {
      if (l == depth - 1) {
        current ^= 1;
        store_to_shared(next_in_vectors, first + depth);
      }
      mine.read(held[(l + 1) % 2], buffers[current], (l + 1) % depth);
      accumulate(held[l % 2], l);
    }
  };

  fetch(std::false_type{}, first);
  store_to_shared(std::false_type{}, first);
  mine.read(held[0], buffers[current], 0);
  // The largest tiles leave few other warps to hide a branch, so they have a loop with none.
  if constexpr (Tuning::thread_rows > 8) {
    for (; next_a.has_vectors(first + depth) && next_b.has_vectors(first + depth); first += depth)
      step(std::true_type{});
  }
  for (; first + depth <= end; first += depth) step(std::false_type{});
  for (int l = 0; l < end - first; ++l) {  // a last, short shared tile
    mine.read(held[0], buffers[current], l);
    accumulate(held[0], l);
  }
  if constexpr (Tuning::terms_in_run > 0) mine.add(run);
}

template <class Tuning, class A, class B, class Math, class Destination,
          class Schedule = tile_schedule>
static __global__ void __launch_bounds__(bound_if(Tuning::is_built, Tuning::threads),
                                         Tuning::blocks_per_multiprocessor)
    matmul_register_tiled([[maybe_unused]] tile_source<A> a, [[maybe_unused]] tile_source<B> b,
                          [[maybe_unused]] Math math, [[maybe_unused]] Destination to,
                          [[maybe_unused]] Schedule schedule, [[maybe_unused]] index_t k,
                          [[maybe_unused]] gate only_if) {
  if constexpr (Tuning::is_built) {
    using tile = accumulator_tile<Tuning, Math>;
    wait_for_previous_kernel();
    const auto run = [&](unsigned number) {
      if (!schedule.has_task(static_cast<int>(number))) return;
      const auto task = schedule.task(static_cast<int>(number));
      const auto box = [&] {
        return detail::box_within(to, task, tile::warp_top(), tile::warp_left(), Tuning::warp_rows,
                                  Tuning::warp_columns);
      };
      if (to.is_final) to.out.prefetch_operands(box());
      tile mine(math);
      detail::fma_main_loop(mine, a, b, math, task, k);
      if (!to.is_final) let_next_kernel_start();  // which is small, and can wait beside this one
      __syncthreads();
      detail::store_patches(mine, dynamic_shared<typename tile::buffer>()[thread_x() / warp_size],
                            to, box(), to.is_transposed);
    };
    if constexpr (!Tuning::is_gated) {
      // Of the other products, only paths of integers may have a gate: see `short_paths.cuh`.
      if (!Math::changes_elements || only_if.is_open()) run(blockIdx.x);
    } else if (only_if.is_open()) {
      for (unsigned number = blockIdx.x; number < schedule.tasks(); number += gridDim.x) {
        run(number);
        __syncthreads();
      }
    }
  }
}

template <class Tuning, class Product>
auto register_tiled_kernel(const Product& p) {
  return matmul_register_tiled<Tuning, decltype(p.a), decltype(p.b), typename Product::math_type,
                               product_destination<typename Product::accumulator, decltype(p.out)>>;
}

template <class Product>
product_traits fma_traits(const Product& p) {
  constexpr std::size_t bytes = widest_value<typename Product::math_type>;
  constexpr int width = fma_width<typename Product::math_type>;
  const auto traits_of = [](const auto& by_span) {
    const oriented operand(by_span);
    return operand_traits{operand.k_major, detail::has_whole_vectors<width>(operand.node)};
  };
  return {.size = detail::size_of(p),
          .a = traits_of(p.a),
          .b = traits_of(cb::transposed(p.b)),
          .c_is_aligned = detail::vectorizable<width>(p.out.c),
          .element_bytes = bytes,
          .accumulator_bytes = sizeof(typename Product::accumulator),
          .stored_bytes = sizeof(typename decltype(p.out)::stored),
          .epilogue = detail::epilogue_kind_of(p.out),
          .is_complex = standard_complex<typename Product::accumulator>,
          .reduces_rows = Product::reduces_rows};
}

/// All tunings share this, since each copy of it would cost compile time.
template <class Product, class Kernel>
void start_register_tiled(const context& ctx, const Product& p, const product_plan& plan,
                          Kernel kernel, int warp_columns, std::size_t shared_bytes,
                          index_t most_blocks, gate only_if) {
  const auto source = [&](const auto& by_span) {
    return detail::tile_source_of<fma_width<typename Product::math_type>>(by_span, plan.tile.depth);
  };
  const tile_schedule schedule(detail::size_of(p), plan.tile, plan.slices);
  detail::with_destination<typename Product::accumulator>(
      ctx, schedule, warp_columns, p.math.semiring, p.out, only_if, [&](const auto& to) {
        detail::enqueue(
            ctx, schedule.options("matmul_register_tiled", plan.tile),
            {lesser(schedule.tasks(), most_blocks), plan.warps * warp_size, shared_bytes}, kernel,
            source(p.a), source(cb::transposed(p.b)), p.math, to, schedule, p.k(), only_if);
      });
}

template <class Tuning, class Product>
void multiply_in_registers(const context& ctx, const Product& p, int slices, gate only_if = {}) {
  product_plan plan = Tuning::plan();
  plan.slices = slices;
  const index_t one_wave =
      index_t{device_info().multiprocessors} * Tuning::blocks_per_multiprocessor;
  detail::start_register_tiled(ctx, p, plan, detail::register_tiled_kernel<Tuning>(p),
                               Tuning::warp_columns,
                               accumulator_tile<Tuning, typename Product::math_type>::shared_bytes,
                               Tuning::is_gated ? one_wave : max_grid_x, only_if);
}

template <class... Tunings, class Product>
void multiply_with_best_of(tunings<Tunings...> /*list*/, const context& ctx, const Product& p,
                           gate only_if = {}) {
  detail::with_room_for_slices(p, [&](const Product& piece) {
    detail::with_cheapest_plan<Tunings...>(
        detail::fma_traits(piece), [&]<class Tuning>(const product_plan& plan) {
          detail::multiply_in_registers<Tuning>(ctx, piece, plan.slices, only_if);
        });
  });
}

/// Each tile costs compile time, so ordinary products of floats have the most.
template <class Product>
auto fma_tunings_for() {
  using math = typename Product::math_type;
  if constexpr (Product::template is_plain<float>) {
    return tunings<fma_large, fma_medium, fma_tiny, fma_flat, fma_tall, fma_thin>{};
  } else if constexpr (Product::is_ordinary && standard_complex<typename math::accumulator> &&
                       widest_value<math> == 8) {
    return tunings<complex_tall, complex_wide, complex_small>{};
  } else if constexpr (sizeof(typename Product::a_element) == 4 && widest_value<math> == 4) {
    constexpr bool fused = !std::floating_point<typename math::accumulator> ||
                           std::same_as<decltype(math::semiring), plus_times>;
    return tunings<std::conditional_t<fused, fma_large, unfused_large>, fma_flat, fma_tall>{};
  } else {
    return tunings<fma_for<widest_value<math>>>{};
  }
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::register_tiled> {
  static constexpr bool reduces_rows = true;

  template <class Product>
  static void run(const context& ctx, const Product& p) {
    using namespace detail;
    using math = typename Product::math_type;
    ctx.supports(fits_register_tiles<math>,
                 "via::register_tiled takes values of at most 512 bytes");
    if constexpr (fits_register_tiles<math>)
      detail::multiply_with_best_of(detail::fma_tunings_for<Product>(), ctx, p);
  }
};

}  // namespace cb
