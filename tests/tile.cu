#include <cb/reduce.cuh>
#include <cb/tile.cuh>

#include "support/any_layout.cuh"

using namespace testing;
TEST_SUITE_BEGIN("tile");

namespace {

namespace tile = cb::tile;

constexpr int tile_items = 32, tile_threads = 128;

/// A polynomial hash, which changes if any element is missed, repeated, moved or given a wrong
/// index.
struct order_hash {
  template <class T>
  __host__ __device__ static affine lift(const T& x, index_t index) {
    return {31, static_cast<std::uint32_t>(x + 3 * index)};
  }
  __host__ __device__ static affine combine(affine a, affine b) { return compose{}(a, b); }
  __host__ __device__ static std::uint32_t finish(affine all) { return all.shift; }
};

/// `totals` gets each row's hash, greatest and sum.
template <class T>
__global__ void use_rows(cb::tensor_view<const T, 2> x, cb::tensor_view<const T, 2> y,
                         cb::tensor_view<T, 2> out, cb::tensor_view<index_t, 2> totals,
                         int threads) {
  const tile::group g = tile::this_group(threads);
  const auto row = tile::load<tile_items>(g, tile::row(x, g.index()));
  const auto other = tile::load_like(row, tile::row(y, g.index()));
  tile::store(g, tile::row(out, g.index()), tile::scan(g, row * 2 - other, order_hash{}));

  const index_t found[] = {tile::reduce(g, row, order_hash{}), tile::reduce(g, other, cb::max),
                           static_cast<index_t>(tile::reduce(g, other, cb::sum))};
  if (g.rank() == g.size() - 1 && g.index() < x.extent(0))
    for (int k = 0; k < 3; ++k) totals(g.index(), k) = found[k];
}

__global__ void double_column(cb::tensor_view<std::int16_t, 2> x) {
  const tile::group warp = tile::this_warp();
  const auto column = tile::column(x, warp.index()).part(1, 64);
  tile::store(warp, column,
              tile::map([](int value) { return 2 * value; }, tile::load<2>(warp, column)));
}

/// Each thread notes its group's index, its rank, and the hashes of the ranks up to its own and of
/// all.
__global__ void meet_in_groups(cb::tensor_view<index_t, 2> out, int threads) {
  const tile::group g = threads == 0 ? tile::this_cluster() : tile::this_group(threads);
  const affine mine = order_hash::lift(g.rank(), 0);
  const index_t found[] = {g.index(), g.rank(), g.scan(mine, compose{}).shift,
                           g.reduce(mine, compose{}).shift};
  g.sync();
  for (int k = 0; k < 4; ++k) out(index_t{blockIdx.x} * blockDim.x + threadIdx.x, k) = found[k];
}

template <class In, class Out>
__global__ void copy_through_shared(In in, Out out) {
  __shared__ tile::shared_matrix<int, 16, 32> staged;
  const tile::group block = tile::this_block();
  const coords<2> corner{index_t{blockIdx.y} * 16, index_t{blockIdx.x} * 32};
  tile::load(block, staged, in, corner);
  tile::store(block, out, corner, staged);
}

__global__ void hash_prefixes(cb::tensor_view<const int, 1> x,
                              cb::tensor_view<std::uint32_t, 1> out, tile::chain<affine> chain) {
  const tile::group block = tile::this_block();
  const index_t ticket = chain.take_ticket(), length = 4 * block.size();
  const auto mine = tile::load<4>(block, tile::row(x).part(ticket * length, length));
  tile::store(block, tile::row(out).part(ticket * length, length),
              tile::scan(block, mine, order_hash{}, chain, ticket));
}

/// Calls `f(i, hash)` with that of the elements up to each i below `length`.
template <class Get, class F>
void for_each_prefix(index_t length, const Get& element, const F& f) {
  affine total{1, 0};
  for (index_t i = 0; i < length; ++i) {
    total = compose{}(total, order_hash::lift(element(i), i));
    f(i, total.shift);
  }
}

bool holds_meetings(const mirrored<index_t, 2>& out, index_t size) {
  for (index_t first = 0; first < out.host.extent(0); first += size) {
    affine total{1, 0};
    for (int rank = 0; rank < size; ++rank) {
      total = compose{}(total, order_hash::lift(rank, 0));
      out.host(first + rank, 0) = first / size;
      out.host(first + rank, 1) = rank;
      out.host(first + rank, 2) = total.shift;
    }
    for (int rank = 0; rank < size; ++rank) out.host(first + rank, 3) = total.shift;
  }
  return out.matches();
}

}  // namespace

TEST_CASE_TEMPLATE("tiles load, scan, reduce and store rows of any length and layout", T,
                   std::int8_t, std::uint16_t, int) {
  for (index_t seed = 0; seed < (cb::on_gpu ? 400 : 24); ++seed) {
    trial t(seed);
    const auto threads =
        static_cast<int>(t.pick({tile::fewest_lanes, cb::warp_size, 64, tile_threads}));
    const index_t room = index_t{tile_items} * threads;
    const coords<2> shape{t.roll(1, threads == tile::fewest_lanes ? 18 : 2),
                          t.one_in(6) ? room : std::min(t.extent(room), room)};
    const auto any_value = [&] { return t.roll(-120, 120); };
    const auto x = t.input<T>(shape, any_value), y = t.input<T>(shape, any_value),
               out = t.output<T>(shape);
    const mirrored<index_t, 2> totals(dense(shape[0], 3));
    INFO(threads, " threads,", t.story());
    cb::launch({cb::detail::ceil_div(shape[0] * threads, tile_threads), tile_threads}, use_rows<T>,
               x.device, y.device, out.device, totals.device, threads);

    for (index_t r = 0; r < shape[0]; ++r) {
      for_each_prefix(
          shape[1], [&](index_t i) { return x.host(r, i) * 2 - y.host(r, i); },
          [&](index_t i, std::uint32_t hash) { out.host(r, i) = static_cast<T>(hash); });
      totals.host(r, 1) = INT64_MIN;
      totals.host(r, 2) = 0;
      for_each_prefix(
          shape[1], [&](index_t i) { return x.host(r, i); },
          [&](index_t i, std::uint32_t hash) {
            const auto other = convert<index_t>(y.host(r, i));
            totals.host(r, 0) = hash;
            totals.host(r, 1) = std::max(totals.host(r, 1), other);
            totals.host(r, 2) += other;
          });
    }
    CHECK(out.matches());
    CHECK(totals.matches());
  }
}

TEST_CASE("a part of a column is a line too") {
  dice die(1);
  const mirrored<std::int16_t, 2> x(dense(50, 3), [&] { return die.roll(0, 99); });
  cb::launch({1, tile_threads}, double_column, x.device);
  for_each_point(x.host.shape(), [&](auto at) { x.host[at] *= at[0] > 0 ? 2 : 1; });
  CHECK(x.matches());
}

TEST_CASE("groups of each size reduce and scan in their threads' order") {
  const mirrored<index_t, 2> out(dense(4 * tile_threads, 4));
  for (const int threads : {1, 4, cb::warp_size, 64, tile_threads, 0}) {
    cb::launch({4, tile_threads}, meet_in_groups, out.device, threads);
    CHECK(holds_meetings(out, threads == 0 ? tile_threads : threads));
  }
  if (cb::largest_cluster(meet_in_groups, tile_threads) < 2) return;
  cb::launch({.grid = 4, .block = tile_threads, .cluster_size = 2}, meet_in_groups, out.device, 0);
  CHECK(holds_meetings(out, 2 * tile_threads));
}

TEST_CASE("a shared matrix joins any two layouts") {
  for (index_t seed = 0; seed < (cb::on_gpu ? 400 : 24); ++seed) {
    trial t(seed);
    const coords<2> shape{t.extent(40), t.extent(70)};
    const auto x = t.input<std::int16_t>(shape);
    const auto out = t.output<std::int8_t>(shape);
    auto in = x.device * 3;
    INFO(t.story());
    cb::launch({{cb::detail::ceil_div(shape[1], 32), cb::detail::ceil_div(shape[0], 16)}, 96},
               copy_through_shared<decltype(in), cb::tensor_view<std::int8_t, 2>>, in, out.device);
    for_each_point(shape,
                   [&](auto at) { out.host[at] = static_cast<std::int8_t>(x.host[at] * 3); });
    CHECK(out.matches());
  }
}

TEST_CASE("a chain carries a scan from block to block") {
  constexpr index_t length = index_t{4} * 64, tiles = cb::on_gpu ? 5000 : 35,
                    n = length * tiles - 7;
  dice die(1);
  const mirrored<int> x(layout<1>{{n}, {1}, 1}, [&] { return die.roll(0, 99); });
  const mirrored<std::uint32_t> out(dense(n));
  tile::with_chain<affine>({}, tiles, [&](const auto& chain) {
    cb::launch({tiles, 64}, hash_prefixes, x.device, out.device, chain);
  });
  for_each_prefix(n, x.host, [&](index_t i, std::uint32_t hash) { out.host(i) = hash; });
  CHECK(out.matches());
}

#if !CB_CUDA
TEST_CASE("a line that is too long for its tile stops the kernel") {
  const mirrored<int, 2> x(dense(1, tile_items * cb::warp_size + 1));
  const mirrored<index_t, 2> totals(dense(1, 3));
  CHECK_THROWS_WITH_AS(cb::launch({1, cb::warp_size}, use_rows<int>, x.device, x.device, x.device,
                                  totals.device, cb::warp_size),
                       doctest::Contains("a line that fits its group"), cb::error);
}
#endif
