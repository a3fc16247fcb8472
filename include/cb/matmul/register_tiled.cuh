// `thread_tiled` at full size. Each thread keeps up to 16 by 8 elements of c in registers, so that
// 24 values, loaded 16 bytes at a time, feed 128 multiplications. And everything is fetched a step
// before it is needed: the next shared tile from global memory, and the next column and row from
// shared memory.
#pragma once

#include <cb/matmul/pieces.cuh>
#include <cb/matmul/tile_loader.cuh>
#include <cb/matmul/tuning.cuh>
#include <cb/matmul/visitor.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Math>
inline constexpr std::size_t widest_value =
    std::max({sizeof(typename Math::left), sizeof(typename Math::right),
              sizeof(typename Math::accumulator)});

template <class Math>
inline constexpr bool fits_register_tiles = widest_value<Math> <= 512;

/// One thread's part of a block's tile. Its rows and columns come in runs of `width`, striped
/// across the lanes, so a warp reads neighbouring packs of shared memory, with no bank conflict.
template <class Tuning, class Math>
class accumulator_tile {
  static constexpr int rows = Tuning::thread_rows, columns = Tuning::thread_columns;
  using accumulator = typename Math::accumulator;

 public:
  static constexpr int width = lesser(4, items_within(widest_access, widest_value<Math>));

  struct shared_tiles {
    shared_tile<typename Math::left, Tuning::rows, Tuning::depth, width> a;
    shared_tile<typename Math::right, Tuning::columns, Tuning::depth, width> b;
  };

  /// A column of a and a row of b.
  struct fragments {
    pack<pack<typename Math::left, width>, rows / width> a;
    pack<pack<typename Math::right, width>, columns / width> b;
  };

  __device__ explicit accumulator_tile(const Math& math) : math_(math) {
    const int warp = thread_x() / warp_size, lane = thread_x() % warp_size;
    top_ = warp / Tuning::warps_across * lanes_down * rows + lane / lanes_across * width;
    left_ = warp % Tuning::warps_across * lanes_across * columns + lane % lanes_across * width;
    CB_UNROLL
    for (int e = 0; e < rows * columns; ++e) accumulators_.set(e, math.zero());
  }

  __device__ void read(fragments& to, shared_tiles& from, int l) const {
    CB_UNROLL
    for (int i = 0; i < rows; i += width)
      to.a.set(i / width, detail::load_pack<width>(from.a.at(l, top_ + down(i))));
    CB_UNROLL
    for (int j = 0; j < columns; j += width)
      to.b.set(j / width, detail::load_pack<width>(from.b.at(l, left_ + across(j))));
  }

  __device__ void accumulate(const fragments& s) {
    CB_UNROLL
    for (int e = 0; e < rows * columns; ++e) {
      const int i = e / columns;
      const int j = Tuning::serpentine && i % 2 != 0 ? columns - 1 - e % columns : e % columns;
      accumulators_.set(i * columns + j,
                        math_.step(accumulators_[i * columns + j], s.a[i / width][i % width],
                                   s.b[j / width][j % width]));
    }
  }

  // The pattern, for `visitor.cuh`.
  static constexpr int runs_in_row = columns / width, runs = rows * runs_in_row;
  __device__ static int row(int r) { return down(r / runs_in_row); }
  __device__ static int column(int r) { return across(r % runs_in_row * width); }
  __device__ pack<accumulator, width> run(int r) const {
    return detail::make_pack<accumulator, width>(
        [&](int e) { return math_.settle(accumulators_[r * width + e]); });
  }

  template <class Output>
  __device__ void store(const Output& out, index_t batch, const tile_task& task, bool packs) const {
    detail::store_runs(
        *this, out, {batch, task.top + top_, task.left + left_},
        packs && task.top + Tuning::rows <= out.m() && task.left + Tuning::columns <= out.n());
  }

 private:
  __device__ static int down(int i) { return i / width * width * lanes_down + i % width; }
  __device__ static int across(int j) { return j / width * width * lanes_across + j % width; }

  const Math& math_;
  int top_, left_;
  pack<accumulator, rows * columns> accumulators_;
};

template <class Tuning, class A, class B, class Math, class Destination>
static __global__ void __launch_bounds__(bound_if(Tuning::is_built, Tuning::threads),
                                         Tuning::blocks_per_multiprocessor)
    matmul_register_tiled(tile_source<A> a, tile_source<B> b, Math math, Destination to,
                          tile_schedule schedule, index_t k, gate only_if) {
  using tile = accumulator_tile<Tuning, Math>;
  constexpr int depth = Tuning::depth;
  if (!Tuning::is_built || !only_if.is_open()) return;

  // One is read while the other is written.
  auto* const buffers = dynamic_shared<typename tile::shared_tiles>();
  const tile_task task = schedule.task(block_x());
  const index_t end = lesser(task.last_step * depth, k);
  index_t first = task.first_step * depth;
  tile_loader<A, Tuning::rows, depth, tile::width, Tuning::threads> next_a(a, task.batch, task.top,
                                                                           first, end);
  tile_loader<B, Tuning::columns, depth, tile::width, Tuning::threads> next_b(
      b, task.batch, task.left, first, end);
  const auto fetch = [&](index_t from) {
    next_a.fetch(from);
    next_b.fetch(from);
  };
  const auto store_to_shared = [&](int buffer) {
    next_a.store_to_shared(buffers[buffer].a, math);
    next_b.store_to_shared(buffers[buffer].b, math);
    __syncthreads();
  };

  tile mine(math);
  typename tile::fragments held[2];
  int current = 0;
  fetch(first);
  store_to_shared(current);
  mine.read(held[0], buffers[current], 0);
  for (; first + depth <= end; first += depth) {
    fetch(first + depth);
    CB_UNROLL
    for (int l = 0; l < depth; ++l) {
      if (l == depth - 1) store_to_shared(current ^= 1);
      mine.read(held[(l + 1) % 2], buffers[current], (l + 1) % depth);
      mine.accumulate(held[l % 2]);
    }
  }
  for (int l = 0; l < end - first; ++l) {  // a last, short shared tile
    mine.read(held[0], buffers[current], l);
    mine.accumulate(held[0]);
  }
  to.deliver([&](const auto& out) { mine.store(out, to.batch_of(task), task, to.takes_packs); });
}

template <class Tuning, class Product>
auto register_tiled_kernel(const Product& p) {
  return matmul_register_tiled<Tuning, decltype(p.a), decltype(p.b), typename Product::math_type,
                               product_destination<typename Product::accumulator, decltype(p.out)>>;
}

template <class Tuning, class Product>
void multiply_in_registers(const context& ctx, const Product& p, int slices, gate only_if = {}) {
  using tile = accumulator_tile<Tuning, typename Product::math_type>;
  const auto source = [](const auto& by_span) {
    const oriented operand(by_span);
    index_t step = Tuning::depth;
    if constexpr (is_view<decltype(operand.node)>)
      step *= operand.k_major ? 1 : operand.node.stride(1);
    return tile_source<decltype(operand.node)>{operand,
                                               detail::all_packs<tile::width>(operand.node), step};
  };
  const tile_schedule schedule(detail::size_of(p), Tuning::shape, slices);
  detail::with_destination<typename Product::accumulator, tile::width>(
      ctx, schedule, p.math.semiring, p.out, only_if, [&](const auto& to) {
        detail::enqueue(
            ctx, schedule.described("matmul_register_tiled", Tuning::shape),
            {schedule.tasks(), Tuning::threads, 2 * sizeof(typename tile::shared_tiles)},
            detail::register_tiled_kernel<Tuning>(p), source(p.a), source(cb::transposed(p.b)),
            p.math, to, schedule, p.k(), only_if);
      });
}

template <class... Tunings, class Product>
void multiply_with_best_of(const context& ctx, const Product& p) {
  detail::with_room_for_slices(p, [&](const Product& piece) {
    detail::with_best_tuning<Tunings...>(
        detail::size_of(piece), sizeof(typename Product::accumulator),
        [&]<class Tuning>(int slices) {
          detail::multiply_in_registers<Tuning>(ctx, piece, slices);
        });
  });
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::register_tiled> {
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    using namespace detail;
    using math = typename Product::math_type;
    ctx.supports(fits_register_tiles<math>,
                 "via::register_tiled takes values of at most 512 bytes");
    if constexpr (sizeof(typename Product::a_element) == 4 && widest_value<math> == 4) {
      constexpr bool fused = !std::floating_point<typename math::accumulator> ||
                             std::same_as<decltype(p.math.semiring), plus_times>;
      detail::multiply_with_best_of<std::conditional_t<fused, fma_large, unfused_large>, fma_flat,
                                    fma_tall>(ctx, p);
    } else if constexpr (fits_register_tiles<math>) {
      detail::multiply_with_best_of<fma_for<widest_value<math>>>(ctx, p);
    }
  }
};

}  // namespace cb
