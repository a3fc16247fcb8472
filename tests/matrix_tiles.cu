#include <cb/reduce.cuh>
#include <cb/tile.cuh>

#if __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#endif

#include "support/instructions.cuh"

using namespace testing;
TEST_SUITE_BEGIN("matrix_tiles");

namespace {

namespace mt = cb::tile;
constexpr mt::order by_rows = mt::order::row_major, by_columns = mt::order::column_major;

template <class T>
using matrix_view = cb::tensor_view<T, 2>;

/// Element by element, by the indices that the tile gives.
template <class Tile, class T>
__device__ void store_plainly(const Tile& x, matrix_view<T> out) {
  mt::map([&](const auto& value, int i, int j) { return out(i, j) = convert<T>(value); }, x,
          x.row_indices(), x.column_indices());
}

enum class held : std::uint8_t { neither, a, both };

/// `out` is twice the product: the first overwrites, and the second adds. b has k along its rows.
template <class A, class B, int Warps, held Held, class X, class Y, class Sum>
__global__ void __launch_bounds__(Warps * 32)
    multiply_tiles(matrix_view<X> a, matrix_view<Y> b, matrix_view<Sum> out) {
  mt::allocator shared;
  const A of_a(shared);
  const B of_b(shared);
  mt::load(mt::this_block(), of_a, a, {0, 0});
  mt::load(mt::this_block(), of_b.transposed(), b, {0, 0});
  auto sums = mt::accumulator<Sum, A::rows, B::columns, Warps>{} + Sum{5};
  const auto twice = [&](const auto& left, const auto& right) {
    mt::mma_async(sums, left, right, /*adds=*/false);
    mt::mma(sums, left, right);
  };
  if constexpr (Held == held::neither) {
    twice(of_a, of_b);
  } else {
    mt::matrix_a<typename A::value_type, A::rows, A::columns, Warps> left;
    left.load(of_a);
    if constexpr (Held == held::a) {
      twice(left, of_b);
    } else {
      mt::matrix_b<typename A::value_type, B::rows, B::columns> right;
      right.load(of_b);
      twice(left, right);
    }
  }
  store_plainly(sums, out);
}

template <class T, int M, int N, int K, int Warps, held Held = held::neither,
          mt::order OfA = by_rows, mt::order OfB = by_columns, class U = T>
void check_product() {
  INFO(M, "x", N, "x", K, " of ", sizeof(T), " bytes, by ", Warps, " warps");
  using A = mt::swizzled_matrix<T, M, K, OfA>;
  using B = mt::swizzled_matrix<U, K, N, OfB>;
  using sum = cb::detail::tensor_accumulator_t<T>;
  dice die(M + N + K);
  const whole_numbers<T> a(die, M, K);
  const whole_numbers<U> b(die, N, K);
  const mirrored<sum, 2> out(dense(M, N));
  cb::launch({1, Warps * 32, mt::shared_bytes<A, B>}, multiply_tiles<A, B, Warps, Held, T, U, sum>,
             a.device, b.device, out.device);
  for_each_point(out.host.shape(),
                 [&](const auto& at) { out.host[at] = sum(2 * a.dot(at[0], b, at[1])); });
  CHECK(out.matches());
}

/// A hash of a sequence, which any other order would change.
struct sequence_hash {
  struct state {
    unsigned hash, scale;
  };
  __host__ __device__ static state lift(int x, index_t index) {
    return {unsigned(x) + 7 * unsigned(index), 31};
  }
  __host__ __device__ static state combine(state a, state b) {
    return {a.hash * b.scale + b.hash, a.scale * b.scale};
  }
  __host__ __device__ static int finish(state s) { return static_cast<int>(s.hash); }
};

/// Each of the block's groups has the same tile, but only the last stores anything.
template <int Rows, int Columns, int Warps, class Reducer>
__global__ void __launch_bounds__(2 * Warps * 32)
    reduce_and_broadcast(matrix_view<int> in, matrix_view<int> out, Reducer reducer) {
  using tile_type = mt::accumulator<int, Rows, Columns, Warps>;
  const int group = static_cast<int>(threadIdx.x) / (Warps * 32);
  const tile_type x = mt::map([&](int i, int j) { return in(i, j) * group; },
                              tile_type::row_indices(), tile_type::column_indices());
  const auto both =
      mt::map([](unsigned of_row, unsigned of_column) { return of_row + 3 * of_column; },
              mt::reduce_rows(x, reducer), mt::reduce_columns(x, reducer));
  if (group == 1) store_plainly(both + (2 * x - x * 3) / 1U, out);
}

template <int Rows, int Columns, int Warps, class Reducer>
void check_reductions(Reducer reducer) {
  dice die(Rows);
  const mirrored<int, 2> in(dense(Rows, Columns), [&] { return die.roll(-99, 99); }),
      out(dense(Rows, Columns));
  cb::launch({1, 2 * Warps * 32}, reduce_and_broadcast<Rows, Columns, Warps, Reducer>, in.device,
             out.device, reducer);
  const auto along = [&](int axis, coords<2> at) {
    auto state = reducer.lift(in.host[at.with(axis, 0)], 0);
    for (index_t i = 1; i < in.host.extent(axis); ++i)
      state = reducer.combine(state, reducer.lift(in.host[at.with(axis, i)], i));
    return unsigned(reducer.finish(state));
  };
  for_each_point(in.host.shape(), [&](const auto& at) {
    out.host[at] = static_cast<int>(along(1, at) + 3 * along(0, at) - in.host[at]);
  });
  CHECK(out.matches());
}

/// Tile t starts `step` further along both axes than the last, and is stored in `out[block, t]`.
template <class Source, int Rank, bool HasRoles>
__global__ void __launch_bounds__(256, 1)
    stream_tiles(const __grid_constant__ Source x, coords<Rank> first, int step,
                 cb::tensor_view<float, 4> out) {
  using tile_type = typename Source::tile_type;
  using pipeline = mt::pipeline<2, tile_type>;
  constexpr mt::roles<1> roles;
  mt::allocator shared;
  pipeline stages = HasRoles ? pipeline(shared, roles, mt::this_cluster()) : pipeline(shared);
  const auto fill = [&](int t) {
    stages.fill(x.at(first.with(Rank - 2, first[Rank - 2] + t * step)
                         .with(Rank - 1, first[Rank - 1] + t * step)));
  };
  const auto use = [&](int t) {
    const auto [values] = stages.wait();
    for (unsigned e = threadIdx.x; e < unsigned(values.rows * values.columns); e += 128)
      out(blockIdx.x, t, e / values.columns, e % values.columns) =
          static_cast<float>(values(e / values.columns, e % values.columns));
    stages.release();
  };
  const auto each = [&](const auto& f) {
    for (int t = 0; t < out.extent(1); ++t) f(t);
  };
  if constexpr (HasRoles) {
    roles.joins_producers() ? each(fill) : each(use);
  } else {
    fill(0);
    each([&](int t) {
      if (t + 1 < out.extent(1)) fill(t + 1);
      use(t);
    });
  }
}

/// `expected(at)` is the element of x there.
template <class Tile, bool HasRoles = false, class X, class Expected>
void check_stream(const X& x, coords<X::rank> first, int step, Expected expected) {
  INFO("from ", first.text(), " of ", x.shape().text());
  constexpr int rank = X::rank, threads = HasRoles ? 256 : 128, tiles = 5;
  const auto kernel = stream_tiles<mt::source<Tile, X, /*Multicast=*/HasRoles>, rank, HasRoles>;
  constexpr std::size_t bytes = mt::shared_bytes<mt::pipeline<2, Tile>>;
  const int blocks = HasRoles ? std::min(cb::largest_cluster(kernel, threads, bytes), 3) : 1;
  const mirrored<float, 4> out(dense(blocks, tiles, Tile::rows, Tile::columns));
  cb::launch({blocks, threads, bytes, blocks}, kernel, x, first, step, out.device);
  for_each_point(out.host.shape(), [&](const auto& place) {
    coords<rank> at = first;
    at[rank - 2] += place[1] * step + place[2];
    at[rank - 1] += place[1] * step + place[3];
    bool is_inside = true;
    for (int axis = 0; axis < rank; ++axis) is_inside &= at[axis] >= 0 && at[axis] < x.extent(axis);
    out.host[place] = is_inside ? static_cast<float>(expected(at)) : 0;
  });
  CHECK(out.matches());
}

using byte_tile = mt::swizzled_matrix<std::int8_t, 192, 32>;

/// Three consumers multiply their own rows of x by its first 16.
__global__ void __launch_bounds__(mt::roles<3>::threads, 1)
    multiply_in_thirds(const __grid_constant__ mt::source<byte_tile, matrix_view<std::int8_t>> x,
                       matrix_view<int> out) {
  const mt::roles<3> roles;
  mt::allocator shared;
  mt::pipeline<2, byte_tile> stages(shared, roles);
  mt::writer<12> writer(shared);
  if (roles.joins_producers()) {
    for (index_t k = 0; k < x.extent(1); k += 32) stages.fill(x.at({0, k}));
  } else {
    const int top = 64 * roles.consumer();
    mt::warpgroup_accumulator<int, 64, 16> sums;
    for (index_t k = 0; k < x.extent(1); k += 32) {
      const auto [rows] = stages.wait();
      mt::mma_async(sums, rows.part<64, 32>(top, 0), rows.part<16, 32>(0, 0).transposed());
      mt::wait_for_mma<1>();
      if (k > 0) stages.release();
    }
    mt::wait_for_mma(sums);
    writer.store(out, {top, 0}, sums);
  }
}

/// Its parameter is no `__grid_constant__`.
template <class Tile>
__global__ void read_first_element(mt::source<Tile, matrix_view<float>> x, float* out) {
  mt::allocator shared;
  mt::pipeline<1, Tile> stage(shared);
  stage.fill(x.at({0, 0}));
  const auto [values] = stage.wait();
  if (threadIdx.x == 0) *out = static_cast<float>(values(0, 0));
}

struct numbered {
  __host__ __device__ int operator()(int i, int j) const { return (i * 7 + j * 3) % 101; }
};
struct numbered_and_row {
  __device__ cuda::std::tuple<int, int> operator()(int i, int j) const {
    return {numbered{}(i, j), i};
  }
};

/// Stores the same tile twice, side by side, so that the buffers are used again.
template <int Rows, int Columns, int Warps, class Out, class F>
__global__ void __launch_bounds__(Warps * 32)
    store_tiles(const __grid_constant__ mt::sink<Out> out, coords<Out::rank> corner, F f) {
  using pattern = mt::accumulator<int, Rows, Columns, Warps>;
  mt::allocator shared;
  mt::writer<Warps> writer(shared);
  for (int k = 0; k < 2; ++k, corner[Out::rank - 1] += Columns)
    writer.store(out, corner, mt::map(f, pattern::row_indices(), pattern::column_indices()));
}

/// Stores the tile's rows in reverse, in the second matrix of the output, and skips every fifth.
template <int Columns, class Out>
__global__ void store_rows_in_reverse(Out out, index_t left) {
  using pattern = mt::warpgroup_accumulator<int, 64, Columns>;
  const auto start = [&](int i) { return coords<3>{1, 63 - i, i % 5 == 0 ? out.extent(2) : left}; };
  mt::store_rows(out, mt::map(start, pattern::row_indices()),
                 mt::map(numbered{}, pattern::row_indices(), pattern::column_indices()));
}

template <class T, int Columns>
void check_row_stores() {
  for (int seed = 0; seed < 8; ++seed) {
    dice die(seed);
    const coords<3> shape{2, 64, seed == 1 ? Columns + 16 : Columns + 8};
    const mirrored<T, 3> out(seed < 2 ? layout<3>{shape} : layout<3>::random(die, shape));
    const index_t left = seed < 4 ? 16 : die.roll(0, 7);
    cb::launch({1, 128}, store_rows_in_reverse<Columns, cb::tensor_view<T, 3>>, out.device, left);
    for_each_point(coords<2>{64, std::min<index_t>(Columns, shape[2] - left)}, [&](const auto& at) {
      if (at[0] % 5 != 0)
        out.host(1, 63 - at[0], left + at[1]) = T(numbered{}(int(at[0]), int(at[1])));
    });
    CHECK(out.matches());
  }
}

/// The consumers write down the tasks that they get, in turn.
__global__ void __launch_bounds__(mt::roles<3>::threads, 1)
    log_tasks(int count, int* logged, int* log) {
  const mt::roles<3> roles;
  mt::allocator shared;
  mt::task_queue<int> tasks(shared, roles);
  if (roles.joins_producers()) {
    int number = 0;
    while (tasks.next([&](int& task) { return (task = 10 * number++) < 10 * count; }) != nullptr) {
    }
  } else {
    const mt::turns turn(roles);
    const int consumer = roles.consumer();
    while (const int* task = tasks.next()) {
      turn.take();
      if (threadIdx.x % 128 == 0) log[atomicAdd(logged, 1)] = *task + consumer;
      turn.pass();
    }
  }
}

/// Each row's sum of powers of two, and whether its warp has row 20.
__global__ void add_powers(matrix_view<float> out) {
  using pattern = mt::warpgroup_accumulator<float, 64, 16>;
  const auto rows = pattern::row_indices();
  const auto powers = mt::exp2(pattern{} + pattern::column_indices() - rows);
  const bool has_row = mt::any_in_warp(mt::map([](int i) { return i == 20; }, rows));
  store_plainly(mt::reduce_rows(powers, cb::plus{}) * (has_row ? -1.0F : 1.0F), out);
}

using aligned_tile = mt::swizzled_matrix<float, 16, 32>;

__global__ void copy_aligned(
    const __grid_constant__ mt::aligned_source<aligned_tile, matrix_view<float>> x,
    matrix_view<float> out) {
  mt::allocator shared;
  mt::pipeline<1, aligned_tile> stage(shared);
  x.prefetch();
  stage.fill(x.at({-3, 4}, mt::caching::streaming));
  const auto [tile] = stage.wait();
  for (int i = 0; i < 16; ++i) out(i, threadIdx.x) = tile(i, static_cast<int>(threadIdx.x));
}

/// Calls `expect(at, i, j)` for each element of the output that a tile covers.
template <int Rows, int Columns, int Warps, class Out, class F, class Expect>
void store_twice(const Out& out, const coords<Out::rank>& corner, F f, Expect expect) {
  constexpr int rank = Out::rank;
  cb::launch({1, Warps * 32, mt::shared_bytes<mt::writer<Warps>>},
             store_tiles<Rows, Columns, Warps, Out, F>, out, corner, f);
  for_each_point(out.shape(), [&](const auto& at) {
    const index_t i = at[rank - 2] - corner[rank - 2], j = at[rank - 1] - corner[rank - 1];
    if (std::equal(at.values, at.values + rank - 2, corner.values) && i >= 0 && i < Rows &&
        j >= 0 && j < 2 * Columns)
      expect(at, int(i), int(j % Columns));
  });
}

template <class T, int Rows, int Columns, int Warps, int Rank>
void check_stores(coords<Rank> shape) {
  for (int seed = 0; seed < (cb::on_gpu ? 64 : 5); ++seed) {
    dice die(seed);
    const mirrored<T, Rank> out(seed < 2 ? layout<Rank>{shape} : layout<Rank>::random(die, shape));
    coords<Rank> corner{};
    for (int axis = 0; axis < Rank - 1; ++axis)
      corner[axis] = die.roll(0, std::min<index_t>(shape[axis] - 1, 9));
    corner[Rank - 1] = seed % 2 == 0 ? 16 : die.roll(1, 7);
    INFO("from ", corner.text(), ", with strides ", out.host.strides().text());
    store_twice<Rows, Columns, Warps>(
        out.device, corner, numbered{},
        [&](const auto& at, int i, int j) { out.host[at] = T(numbered{}(i, j)); });
    CHECK(out.matches());
  }
}

}  // namespace

TEST_CASE("mma multiplies each type, by a warp and by a warpgroup") {
  for_each_architecture([] {
    check_product<bf16_bits, 32, 48, 32, 1>();
    check_product<bf16_bits, 128, 32, 80, 4>();
    check_product<mt::tf32, 64, 16, 48, 4>();
    check_product<std::int8_t, 64, 32, 64, 4, held::a>();
    check_product<double, 16, 32, 32, 1, held::both, by_columns, by_rows>();
#if __has_include(<cuda_fp16.h>)
    check_product<__nv_fp8_e4m3, 64, 144, 32, 4, held::neither, by_rows, by_columns,
                  __nv_fp8_e5m2>();
    check_product<__half, 16, 32, 64, 1, held::both, by_rows, by_rows, std::int8_t>();
#endif
  });
}

#if __has_include(<cuda_fp16.h>)
TEST_CASE("mma takes each layout and swizzle, and a from registers") {
  for_each_architecture([] {
    check_product<__half, 64, 128, 16, 4, held::neither, by_columns, by_rows>();
    check_product<__half, 64, 96, 32, 4, held::a, by_rows, by_rows>();
    check_product<__half, 128, 48, 128, 4, held::a, by_columns, by_rows>();
    check_product<__half, 64, 16, 96, 4, held::both>();
  });
}

namespace {

using query_tile = mt::swizzled_matrix<__half, 64, 32>;

/// Attention, but each query takes the mean of the values whose keys score highest.
__global__ void __launch_bounds__(128)
    attend_to_best(matrix_view<__half> q, matrix_view<__half> k, matrix_view<__half> v,
                   matrix_view<float> out) {
  mt::allocator shared;
  const query_tile queries(shared), keys(shared), values(shared);
  mt::load(mt::this_block(), queries, q, {0, 0});
  mt::load(mt::this_block(), keys, k, {0, 0});
  for (int e = static_cast<int>(threadIdx.x); e < 64 * 32; e += 128)
    values(e / 32, e % 32) = v(e / 32, e % 32);
  mt::publish(mt::this_block());
  mt::warpgroup_accumulator<float, 64, 48> scores;
  mt::mma(scores, queries.part<64, 16>(0, 16), keys.part<48, 16>(8, 16).transposed());
  const auto weights = mt::map([](float x, float best) { return x == best ? 1.0F : 0.0F; }, scores,
                               mt::reduce_rows(scores, cb::max));
  mt::warpgroup_accumulator<float, 64, 32> sums;
  mt::mma(sums, mt::as_matrix_a<__half>(weights), values.part<48, 32>(8, 0));
  store_plainly(sums / mt::reduce_rows(weights, cb::sum), out);
}

}  // namespace

TEST_CASE("an accumulator feeds a second product, and products take parts of tiles") {
  dice die(3);
  const whole_numbers<__half> q(die, 64, 32), k(die, 64, 32), v(die, 64, 32);
  for_each_architecture([&] {
    const mirrored<float, 2> out(dense(64, 32));
    cb::launch({1, 128, mt::shared_bytes<query_tile, query_tile, query_tile>}, attend_to_best,
               q.device, k.device, v.device, out.device);
    for (index_t i = 0; i < 64; ++i) {
      std::vector<index_t> scores(48);
      for (index_t e = 0; e < 48 * 16; ++e)
        scores[e / 16] +=
            q.numbers[i * 32 + 16 + e % 16] * k.numbers[(8 + e / 16) * 32 + 16 + e % 16];
      const index_t best = std::ranges::max(scores);
      for (index_t j = 0; j < 32; ++j) {
        index_t sum = 0;
        for (index_t key = 0; key < 48; ++key)
          sum += scores[key] == best ? v.numbers[(8 + key) * 32 + j] : 0;
        out.host(i, j) = float(sum) / float(std::ranges::count(scores, best));
      }
    }
    CHECK(out.matches());
  });
}
#endif

TEST_CASE("rows and columns reduce in order, and broadcast") {
  check_reductions<32, 48, 1>(sequence_hash{});
  check_reductions<128, 32, 4>(sequence_hash{});
  check_reductions<64, 16, 4>(cb::max);
}

TEST_CASE("a pipeline takes any layout, and pads each edge with zeros") {
  for_each_architecture([] {
    for (int seed = 0; seed < (cb::on_gpu ? 64 : 4); ++seed) {
      dice die(seed);
      const coords<3> shape{2, 45, seed % 2 == 0 ? 112 : 107};
      const mirrored<std::int16_t, 3> x(seed < 1 ? layout<3>{shape} : layout<3>::random(die, shape),
                                        [&] { return die.roll(1, 999); });
      const coords<3> first{die.pick({0, 1, 1, 1, 1, 2}), -8, seed % 3 == 2 ? -5 : -8};
      const auto element = [&](const auto& at) { return x.host[at]; };
      check_stream<mt::swizzled_matrix<std::int16_t, 16, 96>>(x.device, first, 8, element);
      check_stream<mt::swizzled_matrix<std::int16_t, 16, 24, by_columns>>(x.device, first, 8,
                                                                          element);
    }
  });
}

TEST_CASE("producers fill a pipeline for every block of their cluster") {
  for_each_architecture([] {
    dice die(1);
    for (const index_t columns : {128, 127}) {
      const mirrored<float, 2> x(dense(40, columns), [&] { return die.roll(1, 999); });
      const auto element = [&](const auto& at) { return x.host[at]; };
      check_stream<mt::swizzled_matrix<float, 16, 32>, true>(x.device, {0, 0}, 8, element);
      check_stream<mt::swizzled_matrix<float, 8, 128>, true>(x.device, {0, 0}, 8, element);
    }
  });
}

TEST_CASE("three consumers each keep two products in flight") {
  dice die(4);
  const whole_numbers<std::int8_t> x(die, 190, 112);
  const cb::config block{1, mt::roles<3>::threads,
                         mt::shared_bytes<mt::pipeline<2, byte_tile>, mt::writer<12>>};
  for_each_architecture([&] {
    const mirrored<int, 2> out(dense(190, 16));
    cb::launch(block, multiply_in_thirds, x.device, out.device);
    for_each_point(out.host.shape(),
                   [&](const auto& at) { out.host[at] = int(x.dot(at[0], x, at[1])); });
    CHECK(out.matches());
  });
}

TEST_CASE("a pipeline takes many axes, broadcasts, expressions and other types") {
  using of_floats = mt::swizzled_matrix<float, 8, 16>;
  for_each_architecture([] {
    dice die(2);
    const mirrored<float, 6> x(dense(2, 3, 2, 4, 20, 24), [&] { return die.real(); });
    const auto five = [](const auto& all) { return cb::select(all, 0, 1); };
    const auto repeated = [&](const auto& all) {
      return cb::tensor_view<float, 5>(all.data(), five(all).shape(),
                                       five(all).strides().with(1, 0));
    };
    check_stream<of_floats>(x.device, {1, 2, 0, 3, 0, 0}, 4,
                            [&](const auto& at) { return x.host[at]; });
    check_stream<of_floats>(repeated(x.device), {2, 1, 3, 0, 0}, 4,
                            [&](const auto& at) { return repeated(x.host)[at]; });
    check_stream<of_floats>(repeated(x.device), {2, 1, 3, index_t{1} << 32, 0}, 4,
                            [](const auto& /*at*/) { return 1; });
    check_stream<mt::swizzled_matrix<mt::tf32, 8, 16>>(
        five(x.device), {2, 1, 3, 0, 0}, 6,
        [&](const auto& at) { return mt::tf32(five(x.host)[at]); });
    check_stream<mt::swizzled_matrix<std::int16_t, 8, 16>>(
        five(x.device) * 1024.0F, {1, 0, 2, 0, 0}, 4,
        [&](const auto& at) { return std::int16_t(five(x.host)[at] * 1024); });
  });
}

TEST_CASE("a pipeline takes gathered rows, aligned or not") {
  const mirrored<int> rows{7, 0, 3, 3, 9, 1, 8, 2, 5, 4};
  for (const index_t columns : {24, 23}) {
    const mirrored<float, 2> x(dense(10, columns), [next = 0]() mutable { return ++next; });
    check_stream<mt::swizzled_matrix<float, 8, 16>>(
        cb::take(x.device, 0, rows.device), {0, 0}, 4,
        [&](const auto& at) { return x.host(rows.host(at[0]), at[1]); });
  }
}

TEST_CASE("a source that isn't a grid constant still works") {
  using tile_type = mt::swizzled_matrix<float, 8, 8>;
  const mirrored<float, 2> x(dense(8, 8), [] { return 3; });
  mirrored<float> out(dense(1));
  cb::launch({1, 32, mt::shared_bytes<mt::pipeline<1, tile_type>>}, read_first_element<tile_type>,
             x.device, out.device.data());
  CHECK(out.values()[0] == 3);
}

TEST_CASE("a writer stores to any layout, and stops at the edges") {
  for_each_architecture([] {
    check_stores<std::int16_t, 128, 80, 4>(coords<2>{125, 168});
    check_stores<double, 32, 32, 1>(coords<4>{2, 3, 37, 70});
    check_stores<std::uint8_t, 16, 128, 1>(coords<3>{2, 20, 256});
  });
}

TEST_CASE("a writer stores a lone row or column") {
  check_stores<float, 128, 1, 4>(coords<2>{125, 20});
  check_stores<float, 1, 32, 4>(coords<2>{3, 70});
}

TEST_CASE("a writer stores to a zip") {
  mirrored<int, 2> values(dense(30, 50));
  mirrored<float, 2> rows(dense(30, 50));
  rows.read_by_columns();
  store_twice<32, 16, 1>(cb::zip(values.device, rows.device), {1, 20}, numbered_and_row{},
                         [&](const auto& at, int i, int j) {
                           values.host[at] = numbered{}(i, j);
                           rows.host[at] = float(i);
                         });
  CHECK(values.matches());
  CHECK(rows.matches());
}

TEST_CASE("each row is stored in a place of its own") {
  check_row_stores<std::int16_t, 64>();
  check_row_stores<float, 16>();
  check_row_stores<double, 1>();
}

TEST_CASE("consumers get the producer's tasks, and take turns") {
  mirrored<int> logged{0}, log(dense(15));
  cb::launch({1, mt::roles<3>::threads, mt::shared_bytes<mt::task_queue<int>>}, log_tasks, 5,
             logged.device.data(), log.device.data());
  for (int e = 0; e < 15; ++e) log.host(e) = e / 3 * 10 + e % 3;
  CHECK(log.matches());
}

TEST_CASE("powers of two, an operator along rows, and a warp's vote") {
  mirrored<float, 2> out(dense(64, 1));
  cb::launch({1, 128}, add_powers, out.device);
  out.download();
  for (int i = 0; i < 64; ++i)
    CHECK(std::ldexp(out.host(i, 0), i) == doctest::Approx(i / 16 == 1 ? -65535 : 65535));
}

TEST_CASE("an aligned source takes only what TMA can") {
  for_each_architecture([] {
    const mirrored<float, 2> x(dense(10, 36), [e = 0]() mutable { return ++e; }),
        out(dense(16, 32));
    const cb::config one_warp{1, 32, mt::shared_bytes<mt::pipeline<1, aligned_tile>>};
    cb::launch(one_warp, copy_aligned, x.device, out.device);
    for_each_point(out.host.shape(), [&](const auto& at) {
      out.host[at] = at[0] >= 3 && at[0] < 13 ? x.host(at[0] - 3, at[1] + 4) : 0;
    });
    CHECK(out.matches());
    CHECK_THROWS_WITH_AS(
        cb::launch(one_warp, copy_aligned, cb::slice(x.device, 1, 1, 36), out.device),
        doctest::Contains("start on 16 bytes"), cb::argument_error);
  });
}

TEST_CASE("a cluster must divide the grid, and suit the device") {
  const int most = cb::largest_cluster(cluster_probe<32>, 32);
  CHECK_NOTHROW(cb::launch({.grid = most, .block = 32, .cluster_size = most}, cluster_probe<32>));
  CHECK_THROWS_AS(cb::launch({.grid = 9, .block = 32, .cluster_size = 9}, cluster_probe<32>),
                  cb::unsupported_error);
  for (const int blocks : {0, 2})
    CHECK_THROWS_AS(cb::launch({.grid = 3, .block = 32, .cluster_size = blocks}, cluster_probe<32>),
                    cb::argument_error);
}

#if !CB_CUDA
namespace {

using small_tile = mt::swizzled_matrix<float, 16, 32>;

__global__ void take_part(int top, int left) {
  mt::allocator shared;
  small_tile(shared).part<8, 16>(top, left);
}

__global__ void forget_to_release(mt::source<small_tile, matrix_view<float>> x) {
  mt::allocator shared;
  mt::pipeline<1, small_tile> stage(shared);
  for (int step = 0; step < 2; ++step) stage.fill(x.at({0, 0}));
}

}  // namespace

TEST_CASE("the emulator names a mistake with matrix tiles") {
  const cb::config one_warp{1, 32, mt::shared_bytes<mt::pipeline<1, small_tile>>};
  CHECK_NOTHROW(cb::launch(one_warp, take_part, 8, 16));
  CHECK_THROWS_WITH(cb::launch(one_warp, take_part, 4, 0), doctest::Contains("misaligned"));
  CHECK_THROWS_WITH(cb::launch(one_warp, take_part, 16, 0), doctest::Contains("lies outside"));
  const mirrored<float, 2> x(dense(16, 32));
  CHECK_THROWS_WITH(cb::launch(one_warp, forget_to_release, x.device),
                    doctest::Contains("deadlock in forget_to_release"));
  CHECK_THROWS_AS(cb::emulate_architecture(70), cb::argument_error);
}
#endif
