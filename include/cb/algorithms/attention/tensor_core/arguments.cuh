// What the kernel on tensor cores is given, and the types of its tiles.
#pragma once

#include <cb/algorithms/attention/shares.cuh>
#include <cb/algorithms/attention/tensor_core/key_steps.cuh>
#include <cb/algorithms/attention/tensor_core/operands.cuh>
#include <cb/algorithms/attention/tensor_core/tuning.cuh>
#include <cb/tile/matrix/task_queue.cuh>
#include <cb/tile/matrix/writer.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// q, k and v are plain batches of matrices, among which a group finds its own by number.
template <class Tiling, class T, class Out, class Rules>
struct attention_arguments {
  using tiling = Tiling;
  using element = T;
  static constexpr int rank = Rules::rank;
  /// Builds for other GPUs leave the kernel empty.
  static constexpr bool is_built =
      !on_gpu || (this_pass == Tiling::built_for && has_tensor_cores_for<T>(this_pass));

  struct task_type : attention_task<rank, int> {
    key_steps<Tiling::keys, Rules::has_mask> steps;
  };

  using tile_of_queries = tile::swizzled_matrix<T, Tiling::rows, Tiling::width>;
  using tile_of_keys = tile::swizzled_matrix<T, Tiling::keys, Tiling::width>;
  using task_queue = tile::task_queue<task_type>;
  using query_pipeline = tile::pipeline<Tiling::query_stages, tile_of_queries>;
  using key_pipeline = tile::pipeline<Tiling::stages, tile_of_keys>;
  /// A tile with many rows is stored sooner by TMA, if the output is a view.
  static constexpr bool has_writer = is_view<Out> && Tiling::rows > consumer_rows;
  using writer = tile::writer<has_writer ? Tiling::roles::consumer_warps : 0>;
  using stored = std::conditional_t<has_writer, value_t<Out>, float>;
  static constexpr std::size_t shared_bytes =
      tile::shared_bytes<task_queue, query_pipeline, key_pipeline, writer>;

  tile::aligned_source<tile_of_queries, tensor_view<const T, 3>> q;
  tile::aligned_source<tile_of_keys, tensor_view<const T, 3>> k, v;
  tile::sink<tensor_view<stored, 3>> stacked_out;  // empty, unless the writer is to be used
  matrix_numbers<rank - 2> q_of, k_of, v_of, out_of;
  Out out;
  attention_schedule<Rules, int> schedule;
  work_division<float> division;
  const std::uint64_t* seen;  // for each tile, if there is a mask

  /// Keys that only one tile needs shouldn't push other data out of the cache.
  __device__ tile::caching key_caching() const {
    const bool are_read_once =
        Tiling::rows == consumer_rows && schedule.groups.rows() <= consumer_rows;
    return are_read_once ? tile::caching::streaming : tile::caching::normal;
  }

  /// Fills in the block's next task, if it has one.
  template <class Tasks>
  __device__ bool pick(Tasks& tasks, task_type& task) const {
    attention_task<rank, int> next{};
    if (!tasks.next(next)) return false;
    task = {next, {next.keys, next.tile_keys, Rules::has_mask ? seen[next.number] : 0}};
    return true;
  }
};

}  // namespace detail
}  // namespace cb
