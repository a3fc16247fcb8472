#include "support/instructions.cuh"

#if __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#endif

using namespace testing;
TEST_SUITE_BEGIN("instructions");

namespace {

using cb::tile::tf32;

/// Lane i copies i % (Size + 1) of its bytes, and then all of them if it is odd.
template <int Size>
__global__ void copy_two_groups(cb::tensor_view<std::uint8_t, 2> in,
                                cb::tensor_view<std::uint8_t, 3> out) {
  if constexpr (built_for_ampere) {
    __shared__ __align__(16) std::uint8_t staged[2][32][Size];
    const int lane = static_cast<int>(threadIdx.x);
    for (std::uint8_t& byte : staged[1][lane]) byte = 9;
    ptx::copy_async<Size>(shared_address(staged[0][lane]), &in(lane, 0), lane % (Size + 1));
    ptx::commit_copies();
    ptx::copy_async_if<Size>(lane % 2 != 0, shared_address(staged[1][lane]), &in(lane, 0));
    ptx::commit_copies();
    ptx::wait_for_copies<1>();
    for (int b = 0; b < Size; ++b) out(0, lane, b) = staged[0][lane][b];
    ptx::wait_for_copies<0>();
    for (int b = 0; b < Size; ++b) out(1, lane, b) = staged[1][lane][b];
  }
}

template <int Size>
void check_copies() {
  dice die(Size);
  const mirrored<std::uint8_t, 2> in(dense(32, Size), [&] { return die.roll(10, 200); });
  const mirrored<std::uint8_t, 3> out(dense(2, 32, Size));
  cb::launch({1, 32}, copy_two_groups<Size>, in.device, out.device);
  for_each_point(in.host.shape(), [&](const auto& at) {
    out.host(0, at[0], at[1]) = at[1] < at[0] % (Size + 1) ? in.host[at] : 0;
    out.host(1, at[0], at[1]) = at[0] % 2 != 0 ? in.host[at] : 9;
  });
  CHECK(out.matches());
}

__host__ __device__ constexpr int row_of_lane(index_t lane) { return lane * 5 % 32; }

/// `out` gets each lane's registers, plain and transposed, and then the rows that it stores.
__global__ void move_matrices(cb::tensor_view<std::uint16_t, 2> in,
                              cb::tensor_view<std::uint16_t, 3> out, bool stores) {
  __shared__ __align__(16) std::uint16_t rows[32][8];
  const int lane = static_cast<int>(threadIdx.x);
  for (int e = 0; e < 8; ++e) rows[lane][e] = in(lane, e);
  __syncwarp();
  const unsigned mine = shared_address(rows[row_of_lane(lane)]);
  const auto plain = ptx::load_matrices<bf16_bits, false>(mine),
             turned = ptx::load_matrices<bf16_bits, true>(mine);
  memcpy(&out(0, lane, 0), &plain, sizeof(plain));
  memcpy(&out(1, lane, 0), &turned, sizeof(turned));
  if constexpr (built_for_hopper) {
    if (!stores) return;
    cb::detail::register_array<cb::detail::register_array<std::uint16_t, 2>, 4> pairs;
    memcpy(static_cast<void*>(&pairs), &plain, sizeof(pairs));
    __syncwarp();
    ptx::store_transposed_matrices(mine, pairs);
    __syncwarp();
    for (int e = 0; e < 8; ++e) out(2, lane, e) = rows[row_of_lane(lane)][e];
  }
}

/// a and b have 16 rows, with k along each.
template <class T, class Accumulator>
__global__ void multiply_by_warp(cb::tensor_view<T, 2> a, cb::tensor_view<T, 2> b,
                                 cb::tensor_view<Accumulator, 2> out) {
  constexpr int depth = ptx::fragment<T>::depth, each = depth / 8;
  const int group = static_cast<int>(threadIdx.x / 4), k = static_cast<int>(threadIdx.x % 4) * each;
  T of_a[4][each], of_b[4][each];
  for (int quarter = 0; quarter < 4; ++quarter) {
    for (int e = 0; e < each; ++e) {
      of_a[quarter][e] = a(group + quarter % 2 * 8, k + e + quarter / 2 * depth / 2);
      of_b[quarter][e] = b(group + quarter / 2 * 8, k + e + quarter % 2 * depth / 2);
    }
  }
  ptx::fragment<T> left, right;
  memcpy(&left, of_a, sizeof(left));
  memcpy(&right, of_b, sizeof(right));
  Accumulator d[8] = {1, 1, 1, 1, 1, 1, 1, 1};
  ptx::mma(d, left, right, 0);
  ptx::mma(d + 4, left, right, 1);
  store_accumulators<8>(d, out, 0);
}

template <class T, class Accumulator>
void check_mma() {
  dice die(sizeof(T));
  const whole_numbers<T> a(die, 16, ptx::fragment<T>::depth), b(die, 16, ptx::fragment<T>::depth);
  const mirrored<Accumulator, 2> out(dense(16, 16));
  cb::launch({1, 32}, multiply_by_warp<T, Accumulator>, a.device, b.device, out.device);
  for_each_point(out.host.shape(), [&](const auto& at) {
    out.host[at] = static_cast<Accumulator>(1 + a.dot(at[0], b, at[1]));
  });
  CHECK(out.matches());
}

/// Floats just off 1, by quarters of tf32's last place, and how each way takes them to tf32.
constexpr float quarter_place = 0x1p-12F;
constexpr int ties_away[] = {0, 0, 4, 4, 4, 4, 8, 8}, ties_to_even[] = {0, 0, 0, 4, 4, 4, 8, 8},
              truncated[] = {0, 0, 0, 0, 4, 4, 4, 4};

__global__ void load_as_tf32(cb::tensor_view<float, 1> out) {
  if constexpr (built_for_ampere) {
    __shared__ __align__(16) float rows[32][4];
    for (float& x : rows[threadIdx.x]) x = 1 + float(threadIdx.x % 8) * quarter_place;
    __syncwarp();
    const auto loaded = ptx::load_matrices<tf32, false>(shared_address(rows[threadIdx.x]));
    if (threadIdx.x % 4 == 0) memcpy(&out(threadIdx.x / 4), loaded.words, sizeof(float));
  }
}

/// Two warpgroups take turns to append their numbers to a list.
__global__ void take_turns(cb::tensor_view<int, 1> out) {
  if constexpr (built_for_hopper) {
    __shared__ int next, of_thread[256];
    const int thread = static_cast<int>(threadIdx.x), warpgroup = thread / 128;
    if (thread == 0) next = 0;
    __syncthreads();
    if (warpgroup == 1) ptx::give_turn_to(0);
    for (int turn = 0; turn < 3; ++turn) {
      ptx::wait_for_turn(warpgroup);
      of_thread[thread] = 10 * turn + warpgroup;
      ptx::sync_warpgroup(warpgroup);
      if (thread % 128 == 0) out(atomicAdd(&next, 1)) = of_thread[thread + 127];
      if (turn < 2 || warpgroup == 0) ptx::give_turn_to(1 - warpgroup);
    }
  }
}

/// Loads a box of 16 rows, `shift` rows into the swizzle's period. `image` gets it as it lies
/// there, and it is then stored at another corner of another array.
__global__ void move_box(const __grid_constant__ tensor_map from, ptx::box_corner load_at,
                         const __grid_constant__ tensor_map to, ptx::box_corner store_at, int shift,
                         cb::tensor_view<std::uint8_t, 1> image) {
  if constexpr (built_for_hopper) {
    __shared__ ptx::mbarrier done;
    const unsigned char* const box = aligned_shared() + 128 * shift;
    if (!ptx::elect_one()) return;
    done.init(1);
    ptx::fence_proxy_async();
    done.arrive_expecting(static_cast<int>(image.size()));
    ptx::tma_load(shared_address(box), from, load_at, done);
    done.wait(0);
    for (int b = 0; b < image.size(); ++b) image(b) = box[b];
    ptx::tma_store(to, store_at, shared_address(box));
    ptx::commit_tma_stores();
    ptx::wait_for_tma_stores<0>();
  }
}

constexpr int box_rows = 16, box_bytes = box_rows * 128;
const cb::config one_box{1, 32, box_bytes + 2 * swizzle_period};

/// Writes x, which has k along its rows, as `wgmma` wants it.
template <bool MnMajor, class T>
__device__ void stage_operand(unsigned char* to, const cb::tensor_view<T, 2>& x) {
  constexpr int size = sizeof(T), depth = 128 / size;
  for (int e = static_cast<int>(threadIdx.x); e < x.size(); e += 128) {
    const int i = e / depth, k = e % depth;
    memcpy(to + (MnMajor ? swizzled_place(i / depth * depth + k, i % depth * size)
                         : swizzled_place(i, k * size)),
           &x(i, k), size);
  }
}

/// `out` is twice the product: the first instruction overwrites, and the second adds.
template <int Columns, bool AMnMajor, bool BMnMajor, class A, class B, class Accumulator>
__global__ void __launch_bounds__(128)
    multiply_by_warpgroup(cb::tensor_view<A, 2> a, cb::tensor_view<B, 2> b,
                          cb::tensor_view<Accumulator, 2> out) {
  if constexpr (built_for_hopper) {
    constexpr int tile_bytes = 64 * 128;
    unsigned char* const tiles = aligned_shared();
    stage_operand<AMnMajor>(tiles, a);
    stage_operand<BMnMajor>(tiles + tile_bytes, b);
    ptx::fence_proxy_async();
    __syncthreads();
    Accumulator d[Columns / 2];
    CB_UNROLL
    for (Accumulator& sum : d) sum = 5;
    ptx::pin<Columns / 2>(d);
    ptx::begin_wgmma();
    CB_UNROLL
    for (int step = 0; step < 2; ++step) {
      CB_UNROLL
      for (int s = 0; s < 4; ++s) {
        // The next k-block is 32 bytes along a line, or 16 lines down.
        const auto descriptor = [&](int tile, bool is_mn_major) {
          return ptx::matrix_descriptor(
              ptx::descriptor_start(shared_address(tiles) + tile * tile_bytes, tile_bytes),
              s * (is_mn_major ? 16 * 128 : 32), 128);
        };
        ptx::wgmma<A, ptx::wgmma_form{Columns, AMnMajor, BMnMajor}, B>(
            d, descriptor(0, AMnMajor), descriptor(1, BMnMajor), step + s > 0);
      }
      ptx::commit_wgmma();
    }
    ptx::wait_for_wgmma<0>();
    ptx::pin<Columns / 2>(d);
    store_accumulators<Columns / 2>(d, out, static_cast<int>(threadIdx.x / 32 * 16));
  }
}

template <class A, class B, class Accumulator, int Columns, bool AMnMajor = false,
          bool BMnMajor = false>
void check_wgmma() {
  INFO(Columns, " columns of ", sizeof(A), " bytes; MN-major: ", AMnMajor, ", ", BMnMajor);
  dice die(Columns);
  const whole_numbers<A> a(die, 64, 128 / sizeof(A));
  const whole_numbers<B> b(die, Columns, 128 / sizeof(B));
  const mirrored<Accumulator, 2> out(dense(64, Columns));
  cb::launch({1, 128, 5 * 64 * 128 + swizzle_period},
             multiply_by_warpgroup<Columns, AMnMajor, BMnMajor, A, B, Accumulator>, a.device,
             b.device, out.device);
  for_each_point(out.host.shape(), [&](const auto& at) {
    out.host[at] = static_cast<Accumulator>(2 * a.dot(at[0], b, at[1]));
  });
  CHECK(out.matches());
}

}  // namespace

TEST_CASE("cp.async copies in groups, pads with zeros, and can be skipped") {
  if (!runs_ampere()) return;
  check_copies<16>();
  check_copies<8>();
}

TEST_CASE("ldmatrix and stmatrix take each row from the lane that names it") {
  const mirrored<std::uint16_t, 2> in(dense(32, 8), [next = 0]() mutable { return next++; });
  const mirrored<std::uint16_t, 3> out(dense(3, 32, 8));
  cb::launch({1, 32}, move_matrices, in.device, out.device, runs_hopper());
  const auto element = [&](index_t matrix, index_t i, index_t j) {
    return in.host(row_of_lane(8 * matrix + i), j);
  };
  for_each_point(in.host.shape(), [&](const auto& at) {
    const index_t lane = at[0], e = at[1], i = lane / 4, j = lane % 4 * 2 + e % 2;
    out.host(0, lane, e) = element(e / 2, i, j);
    out.host(1, lane, e) = element(e / 2, j, i);
    if (runs_hopper()) out.host(2, lane, e) = element(lane / 8, e, lane % 8);
  });
  CHECK(out.matches());
}

TEST_CASE("mma.sync multiplies each type, or else shuffles stand in for it") {
  for_each_architecture([] {
    check_mma<bf16_bits, float>();
    check_mma<tf32, float>();
    check_mma<std::int8_t, int>();
    check_mma<double, double>();
#if __has_include(<cuda_fp16.h>)
    check_mma<__half, float>();
#endif
  });
}

TEST_CASE("floats become tf32 by rounding as they are loaded, or else by truncation") {
  if (!runs_ampere()) return;
  mirrored<float> loaded(dense(8));
  cb::launch({1, 32}, load_as_tf32, loaded.device);
  const mirrored<float, 2> a(
      dense(16, 8), [next = 0]() mutable { return 1 + float(next++ % 8) * quarter_place; });
  const mirrored<float, 2> identity(dense(16, 8), [next = 0]() mutable { return next++ % 9 == 0; });
  mirrored<float, 2> product(dense(16, 16));
  const auto unrounded = [](const cb::tensor_view<float, 2>& x) {
    return cb::tensor_view<tf32, 2>(reinterpret_cast<tf32*>(x.data()), x.shape(), x.strides());
  };
#if !CB_CUDA
  const emulating ampere(80);
#endif
  cb::launch({1, 32}, multiply_by_warp<tf32, float>, unrounded(a.device),
             unrounded(identity.device), product.device);
  for (int e = 0; e < 8; ++e) {
    CHECK((loaded.values()[e] - 1) / quarter_place == ties_away[e]);
    CHECK((product.values()[e] - 2) / quarter_place == truncated[e]);
  }

  if (!runs_hopper()) return;
  const mirrored<float, 2> stored(dense(16, 8));
  mirrored<std::uint8_t> image(dense(box_bytes));
  cb::launch(one_box, move_box, map_of(a.device, box_rows, /*as_tf32=*/true), ptx::box_corner{},
             map_of(stored.device, box_rows), ptx::box_corner{}, 0, image.device);
  float first_row[8];
  memcpy(first_row, image.values().data(), sizeof(first_row));
  for (int e = 0; e < 8; ++e) CHECK((first_row[e] - 1) / quarter_place == ties_to_even[e]);
}

TEST_CASE("named barriers let warpgroups take turns") {
  if (!runs_hopper()) return;
  mirrored<int> out(dense(6));
  cb::launch({1, 256}, take_turns, out.device);
  CHECK(out.values() == std::vector{0, 1, 10, 11, 20, 21});
}

TEST_CASE_TEMPLATE("TMA swizzles a box, and stops at the array's edges", T, std::uint8_t,
                   std::uint16_t, std::uint32_t, std::uint64_t) {
  if (!runs_hopper()) return;
  constexpr int size = sizeof(T), in_row = 128 / size, step = 16 / size;
  dice die(size);
  const layout<2> pitched{{21, 12 * step}, {14 * step, 1}};
  const mirrored<T, 2> in(pitched, [&] { return die.roll(1, 250) * 0x01010101; });
  for (const auto& [load_at, store_at, shift] :
       {std::tuple{ptx::box_corner{0, 0, 0}, ptx::box_corner{step, 2, 0}, 0},
        {{7 * step, 9, 0}, {0, 0, 0}, 0},
        {{-step, -3, 0}, {9 * step, 11, 0}, 3}}) {
    const mirrored<T, 2> out(pitched);
    const mirrored<std::uint8_t> image(dense(box_bytes));
    cb::launch(one_box, move_box, map_of(in.device, box_rows), load_at,
               map_of(out.device, box_rows), store_at, shift, image.device);
    const auto is_inside = [&](int i, int j) {
      return i >= 0 && j >= 0 && i < pitched.shape[0] && j < pitched.shape[1];
    };
    for (int e = 0; e < box_rows * in_row; ++e) {
      const int i = e / in_row, j = e % in_row;
      const T value = is_inside(load_at.row + i, load_at.column + j)
                          ? in.host(load_at.row + i, load_at.column + j)
                          : 0;
      memcpy(&image.host(swizzled_place(shift + i, j * size) - 128 * shift), &value, size);
      if (is_inside(store_at.row + i, store_at.column + j))
        out.host(store_at.row + i, store_at.column + j) = value;
    }
    CHECK(image.matches());
    CHECK(out.matches());
  }
}

TEST_CASE("a tensor map is refused for rows that don't start on 16 bytes" *
          doctest::test_suite("cuda_errors")) {
  if (!runs_hopper()) return;
  const mirrored<float, 2> odd(dense(4, 33));
  CHECK_THROWS_WITH_AS(map_of(odd.device, 4), doctest::Contains("no tensor map for shape"),
                       cb::cuda_error);
}

TEST_CASE("wgmma multiplies each type, in each layout") {
  if (!runs_hopper()) return;
  check_wgmma<bf16_bits, bf16_bits, float, 256>();
  check_wgmma<bf16_bits, bf16_bits, float, 16, true, false>();
  check_wgmma<bf16_bits, bf16_bits, float, 80, false, true>();
  check_wgmma<tf32, tf32, float, 32>();
  check_wgmma<std::int8_t, std::int8_t, int, 48>();
#if __has_include(<cuda_fp16.h>)
  check_wgmma<__half, __half, float, 128, true, true>();
  check_wgmma<__nv_fp8_e4m3, __nv_fp8_e5m2, float, 16>();
#endif
}
