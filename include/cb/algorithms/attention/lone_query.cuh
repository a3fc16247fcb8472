// One query for each head of keys, as when a model with no shared heads generates text. Each key is
// then used once, so this is a reduction, and tiles would only add to the time that it takes to
// start. Keys and values go straight to registers, and a cluster's blocks merge with no second
// launch. Types that have no tensor-core kernel come here with a few queries too, each on its own.
#pragma once

#include <cb/algorithms/attention/planner.cuh>
#include <cb/core/operand/plan.cuh>
#include <cb/tile/array_loader.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int lone_query_threads = 256, lone_query_warps = lone_query_threads / warp_size;
/// A thread loads so many keys and values before it uses any, which takes about so long.
inline constexpr int keys_in_round = 4;
inline constexpr double round_microseconds = 1.3;
/// The tiled kernels need about as long as so many rounds to start, and to merge.
inline constexpr int rounds_to_start_tiles = 4;
/// TMA reads a little faster, which makes up for that start in a job of more rounds than this.
inline constexpr int rounds_to_prefer_tma = 15;
/// Without tensor cores, a nearly empty tile takes so many times as long as its keys need to load.
/// So up to a few queries that share their keys are better taken apart.
inline constexpr int fma_slowdown = 4, most_queries_apart = 4;

template <class Job>
concept has_lone_query_kernel =
    is_view<decltype(Job::k)> && std::same_as<decltype(Job::k), decltype(Job::v)> &&
    sizeof(value_t<decltype(Job::k)>) > 1 && !Job::rules_type::has_mask;

/// The online softmax of some keys, with the weighted sums of `Width` columns of their values.
template <class Real, int Width>
struct weighted_sums {
  Real greatest = lowest_score<Real>, weights = 0, sums[Width] = {};

  /// Returns the weight of a sum whose own reference is `other`.
  __device__ Real weight_of(Real other) const { return detail::quick_exp(other - greatest); }

  __device__ void raise_to(Real score) {
    const Real before = greatest;
    greatest = maximum{}(greatest, score);
    const Real shrink = weight_of(before);
    weights *= shrink;
    CB_UNROLL
    for (Real& sum : sums) sum *= shrink;
  }

  /// Adds `count` keys with that score, whose values add up to `value(c)` in column c.
  template <class Value>
  __device__ void add(Real score, Real count, const Value& value) {
    const Real weight = weight_of(score);
    weights += weight * count;
    CB_UNROLL
    for (int c = 0; c < Width; ++c) sums[c] += weight * detail::convert<Real>(value(c));
  }
};

/// What each warp of a block, or each block of a cluster, has found.
template <class Real, int Columns>
struct shared_sums {
  static constexpr int most = 8;
  static_assert(lone_query_warps <= most && most_blocks_in_cluster <= most);
  Real greatest[most], weights[most], sums[most][Columns];

  template <int Width>
  __device__ void set(int part, int left, const weighted_sums<Real, Width>& found) {
    if (left == 0) greatest[part] = found.greatest, weights[part] = found.weights;
    CB_UNROLL
    for (int c = 0; c < Width; ++c) sums[part][left + c] = found.sums[c];
  }

  __device__ weighted_sums<Real, 1> merged(int parts, int column) const {
    weighted_sums<Real, 1> all;
    CB_UNROLL
    for (int p = 0; p < most; ++p)
      if (p < parts) all.greatest = maximum{}(all.greatest, greatest[p]);
    CB_UNROLL
    for (int p = 0; p < most; ++p)
      if (p < parts)
        all.add(greatest[p], weights[p], [&](int /*only*/) { return sums[p][column]; });
    return all;
  }
};

/// A cluster has one query. So many neighbouring `lanes` share a key, each with 16 bytes of it.
template <class Job>
static __global__ void __launch_bounds__(lone_query_threads)
    attention_lone_query(const __grid_constant__ Job job, unravel<Job::rank, int> place,
                         int lanes) {
  using real = typename Job::real;
  using T = value_t<decltype(job.k)>;
  constexpr int width = widest_access / sizeof(T);
  __shared__ shared_sums<real, warp_size * width> of_warps, of_blocks;
  const tile::group cluster = tile::this_cluster();
  if (cluster.blocks() > 1) arrive_in_cluster(/*publishes=*/false);  // to show that it has started
  const int left = thread_x() % lanes * width, apart = lone_query_threads / lanes,
            own_key = thread_x() / lanes;
  const auto at = widened(place(static_cast<int>(cluster.index())));
  wait_for_previous_kernel();
  let_next_kernel_start();

  const auto batch = at.with(Job::rank - 2, 0);
  const auto query = job.rules.query_at(batch, static_cast<int>(at[Job::rank - 2]),
                                        static_cast<int>(job.rules.lengths[batch]));
  const auto q = detail::make_array<real, width>([&](int c) {
    return left < job.d() ? detail::convert<real>(job.q[query.place(query.i, left + c)]) : 0;
  });
  const auto load = [&](const auto& x, int first) {
    return detail::make_array<register_vector<T, width>, keys_in_round>([&](int r) {
      return left < x.extent(Job::rank - 1)
                 ? detail::load_vector<width, tile::caching::streaming>(
                       &x[query.place(query.nearest(first + r * apart), left)])
                 : detail::zero_bits<register_vector<T, width>>();
    });
  };

  weighted_sums<real, width> mine;
  const int round = keys_in_round * apart;
  for (int first = query.first + cluster.block() * round; first < query.last;
       first += cluster.blocks() * round) {
    const auto keys = load(job.k, first + own_key), values = load(job.v, first + own_key);
    real scores[keys_in_round] = {}, greatest = lowest_score<real>;
    CB_UNROLL
    for (int e = 0; e < keys_in_round * width; ++e)
      scores[e / width] += q[e % width] * detail::convert<real>(keys[e / width][e % width]);
    for (int distance = 1; distance < lanes; distance *= 2) {
      CB_UNROLL
      for (real& dot : scores) dot += __shfl_xor_sync(all_lanes, dot, distance);
    }
    CB_UNROLL
    for (int r = 0; r < keys_in_round; ++r) {
      const int j = first + own_key + r * apart;
      scores[r] = j < query.last ? job.rules.score(query, j, scores[r]) : -INFINITY;
      greatest = maximum{}(greatest, scores[r]);
    }
    mine.raise_to(greatest);
    CB_UNROLL
    for (int r = 0; r < keys_in_round; ++r)
      mine.add(scores[r], 1, [&](int c) { return values[r][c]; });
  }

  // Merge the lanes that have the same columns, then the warps, and then the blocks.
  for (int distance = lanes; distance < warp_size; distance *= 2) {
    const auto other = detail::shuffle_down(mine, distance);
    mine.raise_to(other.greatest);
    mine.add(other.greatest, other.weights, [&](int c) { return other.sums[c]; });
  }
  if (lane() < lanes) of_warps.set(thread_x() / warp_size, left, mine);
  __syncthreads();
  const int column = lesser(thread_x(), static_cast<int>(job.e()) - 1);
  auto all = of_warps.merged(lone_query_warps, column);
  if (cluster.blocks() > 1) {
    wait_for_cluster();
    if (thread_x() == column)
      detail::in_block_of_cluster(&of_blocks, 0)->set(cluster.block(), column, all);
    cluster.sync();
    if (cluster.block() > 0) return;
    all = of_blocks.merged(cluster.blocks(), column);
  }
  if (thread_x() == column)
    job.out.store(query.place(query.i, column),
                  detail::convert<value_t<decltype(job.out)>>(
                      detail::weighted_mean(all.sums[0], all.weights)));
}

/// Returns false if the job isn't of this kind, or if a tiled kernel would be quicker.
template <has_lone_query_kernel Job>
bool attend_to_lone_queries(const context& ctx, const Job& job) {
  using T = value_t<decltype(job.k)>;
  constexpr int width = widest_access / sizeof(T);
  const auto shape = job.out.shape().with(Job::rank - 1, 1);
  const head_groups<Job::rank> groups(job);
  const index_t queries = shape.product(), widest = greater(job.d(), job.e());
  if (groups.rows() > (float16<T> ? 1 : most_queries_apart) || job.d() % width != 0 ||
      job.e() % width != 0 || widest > warp_size * width || !detail::vectorizable<width>(job.k) ||
      !detail::vectorizable<width>(job.v) || queries > INT32_MAX / most_blocks_in_cluster ||
      job.rules.n > longest_serial_sum * lone_query_warps)
    return false;

  // Times are in rounds. No block should take more than a part of what memory needs for them all.
  // The part is smaller with `key_lengths`, since n then overstates the keys that they read.
  constexpr int parts = Job::rules_type::has_lengths ? 6 : 2;
  const auto lanes = static_cast<int>(power_of_two_above(widest / width));
  const index_t keys = lesser(job.rules.n, job.rules.band.before + job.rules.m),
                rounds = ceil_div(keys, keys_in_round * lone_query_threads / lanes);
  const double memory = double(groups.count() * keys * (job.d() + job.e())) * sizeof(T) /
                        bytes_per_microsecond() / round_microseconds,
               wanted = memory / parts,
               by_tiles =
                   greater(float16<T> ? wanted : fma_slowdown * memory, rounds_to_start_tiles);
  if (float16<T> && memory > rounds_to_prefer_tma) return false;
  const int most_blocks =
      lesser(detail::largest_cluster(ctx.call, attention_lone_query<Job>, lone_query_threads, 0),
             most_blocks_in_cluster);
  int blocks = 1;
  while (2 * blocks <= most_blocks && double(ceil_div(rounds, blocks)) > greater(wanted, 1))
    blocks *= 2;
  if (double(ceil_div(rounds, blocks)) > by_tiles) return false;

  detail::enqueue(ctx, {.name = "attention_lone_query", .slices = blocks, .dependent_launch = true},
                  {.grid = queries * blocks, .block = lone_query_threads, .cluster_size = blocks},
                  attention_lone_query, job, unravel<Job::rank, int>(shape), lanes);
  return true;
}

}  // namespace detail
}  // namespace cb
