// Sizes past 2^31 and 2^32, where a 32-bit index anywhere would show.
#include <cuda_fp16.h>

#include <cb/cb.cuh>

#include "../support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("large");

namespace {

constexpr index_t huge = (index_t{1} << 32) + 1;
using bytes = cb::uninitialized_vector<std::uint8_t>;

/// Unlike the index's low bits, this differs between i and i - 2^32.
struct pattern {
  __host__ __device__ std::uint8_t operator()(index_t i) const {
    return static_cast<std::uint8_t>(i % 251);
  }
};

struct transposed_pattern {
  index_t rows, columns;
  __host__ __device__ std::uint8_t operator()(index_t i) const {
    return pattern{}(i % rows * columns + i / rows);
  }
};

/// Rows of `pitch` numbers, with the leading square of `side` transposed.
template <class T>
struct numbered {
  index_t side, pitch;
  __host__ __device__ T operator()(index_t at) const {
    const index_t i = at / pitch, j = at % pitch;
    return static_cast<T>(j < side ? j * pitch + i : at);
  }
};

struct summed_pattern {
  __host__ __device__ std::uint8_t operator()(index_t i) const {
    return static_cast<std::uint8_t>(i / 251 * (250 * 251 / 2) + i % 251 * (i % 251 + 1) / 2);
  }
};

struct doubled_pattern {
  __host__ __device__ std::uint8_t operator()(index_t i) const {
    return static_cast<std::uint8_t>(2 * pattern{}(i));
  }
};

template <class T, class Expected>
__global__ void count_differences(const T* x, index_t n, Expected expected, int* differences) {
  for (const index_t i : cb::grid_stride(n))
    if (x[i] != expected(i)) *differences = 1;
}

template <class T, class Expected>
bool holds(const cb::uninitialized_vector<T>& x, Expected expected) {
  const mirrored<int> differences{0};
  cb::launch({4096, 256}, count_differences<T, Expected>, x.data().get(),
             static_cast<index_t>(x.size()), expected, differences.device.data());
  return differences.matches();
}

/// Element `at` of a batch of matrices with 2^22 elements each, which all have the batch's number.
struct batch_number {
  __host__ __device__ __half operator()(index_t at) const { return {float(at >> 22)}; }
};

struct above_and_below {
  __device__ int operator()(auto at) const { return at(-1, 0) + at(1, 0); }
};

bytes patterned(index_t n) {
  bytes x(n);
  cb::copy(cb::generate(pattern{}, n), x);
  return x;
}

bool has_room() {
  try {
    return cb::device_info().memory_bytes >= std::size_t{15} << 30;
  } catch (const cb::cuda_error&) {
    return false;
  }
}

}  // namespace

TEST_CASE("max of iota") {
  for_each_runnable(cb::reduce_strategies, [](auto via) {
    for (const index_t n : {index_t{INT32_MAX}, huge}) CHECK(cb::max(via, cb::iota(n)) == n - 1);
  });
  CHECK(cb::argmax(cb::iota(huge)).index == huge - 1);
}

TEST_CASE("add" * doctest::skip(!has_room())) {
  const bytes x = patterned(huge);
  bytes y(huge);
  for_each_runnable(cb::transform_strategies, [&](auto via) {
    cb::fill(y, 1);
    cb::add(via, x, x, y);
    CHECK(holds(y, doubled_pattern{}));
  });
}

TEST_CASE("scan" * doctest::skip(!has_room())) {
  bytes x = patterned(huge);
  cb::scan(x, x, cb::sum);
  CHECK(holds(x, summed_pattern{}));
}

TEST_CASE("scan_axis and segments" * doctest::skip(!has_room())) {
  const bytes x = patterned(huge);
  bytes y(huge);
  cb::scan_axis(x, 0, y, cb::sum);
  CHECK(holds(y, summed_pattern{}));
  cb::fill(y, 1);
  const mirrored<index_t> whole{0, huge}, offsets{0, 7, huge};
  cb::scan_segments(x, whole.device, y, cb::sum);
  CHECK(holds(y, summed_pattern{}));

  mirrored<index_t> places(dense(2));
  const auto where = cb::zip(cb::discard, places.device);
  cb::reduce_segments(cb::iota(huge), offsets.device, where, cb::argmax);
  CHECK(places.values() == std::vector<index_t>{6, huge - 8});
  CHECK(cb::reduce_by_key(cb::iota(huge) < 3, cb::iota(huge), cb::discard, where, cb::argmax) == 2);
  CHECK(places.values() == std::vector<index_t>{2, huge - 4});
}

TEST_CASE("filter and top_k" * doctest::skip(!has_room())) {
  bytes y(huge);
  CHECK(cb::copy_if(cb::generate(pattern{}, huge + 9), cb::iota(huge + 9) < huge, y) == huge);
  CHECK(holds(y, pattern{}));
  CHECK(cb::copy_if(cb::iota(4 * huge), cb::iota(4 * huge) > 4, cb::discard) == 4 * huge - 5);
  for_each_runnable(std::tuple{cb::via::radix_select, cb::via::best}, [](auto via) {
    mirrored<index_t> places(dense(3));
    cb::top_k(via, cb::iota(huge) >= huge - 2, 0, cb::discard, places.device);
    CHECK(places.values() == std::vector<index_t>{huge - 2, huge - 1, 0});
  });
}

TEST_CASE("transpose" * doctest::skip(!has_room())) {
  for (const transposed_pattern shape :
       {transposed_pattern{2100001, 4}, {4, 2100001}, {65552, 65536}, {46349, 46351}}) {
    const bytes x = patterned(shape.rows * shape.columns);
    bytes y(x.size());
    for_each_runnable(std::tuple{cb::via::naive, cb::via::tiled, cb::via::padded,
                                 cb::via::vectorized, cb::via::thrust, cb::via::best},
                      [&](auto via) {
                        cb::fill(y, 1);
                        cb::transpose(via, cb::view(x, shape.rows, shape.columns),
                                      cb::view(y, shape.columns, shape.rows));
                        CHECK(holds(y, shape));
                      });
  }
  bytes square = patterned(index_t{65537} * 65537);
  cb::transpose_in_place(cb::view(square, 65537, 65537));
  CHECK(holds(square, transposed_pattern{65537, 65537}));
}

TEST_CASE("a large transpose in squares" * doctest::skip(!has_room())) {
  constexpr index_t rows = 9004, columns = 8212;  // in whole vectors, but not whole lines or tiles
  cb::uninitialized_vector<int> in(rows * columns), out(rows * columns);
  const auto numbers = cb::view(in, rows, columns), result = cb::view(out, columns, rows);
  cb::copy(cb::iota(rows * columns), in);
  cb::fill(out, -1);
  CHECK(ran(cb::explain([&] { cb::transpose(numbers, result); }), "transpose_vectorized"));
  CHECK(cb::max(cb::map(cb::absolute{}, result - cb::transposed(numbers))) == 0);
}

TEST_CASE_TEMPLATE("a large transpose in place" * doctest::skip(!has_room()), T, std::uint16_t, int,
                   std::int64_t) {
  constexpr index_t side = 11780;               // not in whole tiles
  for (const index_t pitch : {11781, 11904}) {  // ragged, and in whole lines
    CAPTURE(pitch);
    cb::uninitialized_vector<T> values(side * pitch);
    cb::copy(cb::generate(numbered<T>{0, pitch}, side * pitch), values);
    const auto seen = cb::explain([&] {
      cb::transpose_in_place(cb::strided(values.data().get(), {side, side}, {pitch, 1}));
    });
    if (sizeof(T) > 2 && pitch == 11781)
      CHECK(ran(seen, "swap_tiles", sizeof(T) == 4 ? "96x96" : "64x64"));
    CHECK(holds(values, numbered<T>{side, pitch}));
  }
}

TEST_CASE("sums along an axis, histograms and products" * doctest::skip(!has_room())) {
  constexpr index_t rows = 17111450;  // of 251, just past 2^32
  const bytes x = patterned(rows * 251);
  const auto table = cb::view(x, rows, 251);
  mirrored<index_t> of_row(dense(rows)), of_column(dense(251));
  const auto all_are = [](const auto& values, index_t value) {
    return std::ranges::count(values, value) == std::ssize(values);
  };
  cb::reduce_axis(table, 1, of_row.device, cb::sum);
  CHECK(all_are(of_row.values(), 251 * 250 / 2));
  cb::reduce_axis(table, 0, of_column.device, cb::sum);
  CHECK(of_column.values()[250] == 250 * rows);
  cb::histogram(x, of_column.device, 0, 251);
  CHECK(all_are(of_column.values(), rows));
  cb::histogram(x, cb::view(of_column.device, 1), 0, 251);
  CHECK(of_column.values()[0] == rows * 251);

  const mirrored<std::uint8_t, 2> ones(dense(251, 1), [] { return 1; });
  for_each_runnable(std::tuple{cb::via::naive, cb::via::tiled, cb::via::register_tiled},
                    [&](auto via) {
                      cb::fill(of_row.device, 0);
                      cb::matmul(via, table, ones.device, cb::view(of_row.device, rows, 1));
                      CHECK(all_are(of_row.values(), 251 * 250 / 2));
                    });
}

TEST_CASE("histograms count past float's integers, and into tens of millions of bins") {
  constexpr index_t n = (1 << 24) + 1, bins = 50000000;
  mirrored<int> counts(dense(bins));
  cb::histogram(cb::iota(n) * 0.0, cb::view(counts.device, 4), 0, 1);
  CHECK(counts.values()[0] == n);
  cb::histogram(cb::iota(2 * bins) * 0.5, counts.device, 0, bins);
  CHECK(std::ranges::count(counts.values(), 2) == bins);
}

TEST_CASE("attention" * doctest::skip(!has_room())) {
  constexpr index_t batches = 520, length = 1 << 16, d = 64, size = batches * length * d;
  static_assert(size > INT32_MAX);
  cb::uninitialized_vector<__half> numbered(size), results(size);
  cb::copy(cb::generate(batch_number{}, size), numbered);
  const auto all = cb::view(numbered, batches, length, d),
             out = cb::view(results, batches, length, d);
  const auto first = [](const auto& x, index_t rows) { return cb::slice(x, 1, 0, rows); };
  for_each_runnable(std::tuple{cb::via::tiled, cb::via::best}, [&](auto via) {
    // Many queries over few keys, and then the other way round.
    cb::fill(results, -1.0F);
    cb::attention(via, all, first(all, 4), first(all, 4), out);
    CHECK(holds(results, batch_number{}));
    cb::fill(first(out, 2), -1.0F);
    cb::attention(via, first(all, 2), all, all, first(out, 2), cb::band(5000, 0));
    CHECK(holds(results, batch_number{}));
  });
}

TEST_CASE("stencils and windows" * doctest::skip(!has_room())) {
  // Rows of 251 all have the same pattern, so what is above or below an element equals it.
  constexpr index_t columns = 251 * 400, rows = huge / columns + 1;
  const bytes x = patterned(rows * columns);
  bytes out(rows * columns);
  const auto in = cb::view(x, rows, columns);
  for_each_runnable(cb::stencil_strategies, [&](auto via) {
    cb::fill(out, 255);
    cb::stencil(via, in, cb::radius<1, 1>, cb::border::wrap, cb::view(out, rows, columns),
                above_and_below{});
    CHECK(holds(out, doubled_pattern{}));
  });
  cb::fill(out, 255);
  cb::reduce_axis(cb::windows(cb::padded(in, 0, 1, 0, cb::border::clamp), 0, 2), -1,
                  cb::view(out, rows, columns), cb::max);
  CHECK(holds(out, pattern{}));
}

TEST_CASE("sorts, merges, bounds and quantiles" * doctest::skip(!has_room())) {
  constexpr index_t copies = huge / 251 + 1, size = 251 * copies;  // of each value
  const bytes x = patterned(size);
  bytes sorted(size), out(size);
  const auto rising_by = [](index_t each) { return cb::iota(size) / each % 251; };
  const auto differ = [](const bytes& a, const auto& b) { return cb::any(cb::view(a) != b); };
  cb::sort(x, 0, sorted, cb::discard);
  CHECK(!differ(sorted, rising_by(copies)));
  cb::sort(cb::reversed(cb::view(x, copies, 251), 1), 1, cb::view(out, copies, 251), cb::discard);
  CHECK(!differ(out, rising_by(1)));
  cb::sort_segments(cb::reversed(x, 0), cb::iota(copies + 1) * 251, out, cb::discard);
  CHECK(!differ(out, rising_by(1)));

  cb::merge(cb::slice(sorted, 0, 1000, size), cb::slice(sorted, 0, 0, 1000), out);
  CHECK(!differ(out, rising_by(copies)));
  cb::tensor<index_t, 1> bounds(251), median(1);
  cb::upper_bound(sorted, cb::iota(251), bounds);
  CHECK(cb::all(bounds == (cb::iota(251) + 1) * copies));
  cb::quantile(x, 0, 0.5, median);
  CHECK(median.to_host()[0] == 125);
}

TEST_CASE("convolutions" * doctest::skip(!has_room())) {
  constexpr index_t images = 520, side = 256, channels = 64, size = images * side * side * channels;
  static_assert(size > INT32_MAX);
  cb::uninitialized_vector<__half> numbered(size), results(size);
  cb::copy(cb::generate(batch_number{}, size), numbered);
  // Each result is the mean of its group's channels, at the kernel's middle tap.
  for (const index_t groups : {index_t{1}, index_t{2}, index_t{8}, channels}) {
    const index_t in_group = channels / groups;
    cb::tensor<__half, 4> w(3, 3, in_group, channels);
    cb::fill(cb::select(cb::select(w, 0, 1), 0, 1), 1.0F / static_cast<float>(in_group));
    cb::fill(results, -1.0F);
    cb::conv(cb::view(numbered, images, side, side, channels), w,
             cb::view(results, images, side, side, channels), {.padding = 1, .groups = groups});
    CHECK(holds(results, batch_number{}));
  }
}
