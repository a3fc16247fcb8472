#include <cb/cublas.cuh>
#include <cb/transpose.cuh>

#include "harness.cuh"

namespace bench {
namespace {

constexpr index_t gibibyte = index_t{1} << 30;
const cb::race_options brisk{.noise = 0.004, .seconds = 0.03};

/// The element that a transpose of a batch should have at a flat position.
template <class T>
struct transposed_values {
  random_values<T> values;
  index_t rows, columns;

  __host__ __device__ T operator()(index_t at) const {
    const index_t within = at % (rows * columns);
    return values(at - within + within % rows * columns + within / rows);
  }
};

template <class T>
void race_transpose(const request& s, index_t rows, index_t columns, double floor) {
  const index_t n = rows * columns;
  const array<T> in(n, random_values<T>{1}), out(n);
  heat race(s, {"transpose", type_name<T>(), text_of({rows, columns}), 2.0 * double(in.bytes())},
            brisk);
  race.expect(out.all, cb::generate(transposed_values<T>{{1}, rows, columns}, n));
  race.add_copy(in, out);
  race.add(std::tuple{cb::via::cublas, cb::via::best},
           [&](auto via) { cb::transpose(via, in.as(rows, columns), out.as(columns, rows)); });
  race.hold("best", floor, "copy");
  race.finish({"copy"});
}

template <class T>
void race_aligned(const request& s, double floor) {
  constexpr index_t n = gibibyte / sizeof(T);
  for (const index_t rows : {128, 1152, 8192, 16384, 20096, 1 << 17, 1 << 19})
    race_transpose<T>(s, rows, n / rows / 128 * 128, floor);
  race_transpose<T>(s, n / 128, 128, floor);
}

void race_in_place(const request& s, index_t side) {
  const index_t n = side * side;
  const array<float> original(n, random_values<float>{1}), a(n);
  heat race(s, {"transpose in place", "f32", text_of({side, side}), 2.0 * double(a.bytes())},
            brisk);
  race.expect(a.all, cb::generate(transposed_values<float>{{1}, side, side}, n));
  race.before_each([&](cb::stream_view stream) {
    copy_bytes(a.all.data(), original.all.data(), a.bytes(), stream);
  });
  race.add_copy(original, a);
  race.add("best", [&](cb::stream_view stream) {
    cb::transpose_in_place(cb::on(stream), a.as(side, side));
  });
  race.hold("best", 0.80, "copy");
  race.finish({"copy"});
}

void race_images(const request& s, index_t channels, index_t side, double floor) {
  const index_t pixels = side * side, images = gibibyte / 4 / (channels * pixels),
                n = images * channels * pixels;
  const array<float> in(n, random_values<float>{1}), out(n);
  for (const bool to_nhwc : {true, false}) {
    heat race(s,
              {to_nhwc ? "NCHW to NHWC" : "NHWC to NCHW", "f32",
               text_of({images, channels, side, side}), 2.0 * double(in.bytes())},
              brisk);
    race.expect(out.all, cb::generate(
                             transposed_values<float>{
                                 {1}, to_nhwc ? channels : pixels, to_nhwc ? pixels : channels},
                             n));
    race.add_copy(in, out);
    race.add("best", [&](cb::stream_view stream) {
      if (to_nhwc)
        cb::permute(cb::on(stream), in.as(images, channels, side, side),
                    out.as(images, side, side, channels), {0, 2, 3, 1});
      if (!to_nhwc)
        cb::permute(cb::on(stream), in.as(images, side, side, channels),
                    out.as(images, channels, side, side), {0, 3, 1, 2});
    });
    race.hold("best", floor, "copy");
    race.finish({"copy"});
  }
}

/// a + b at a flat position, where each operand's element is at `offset + i * down + j * across`.
struct summed_values {
  index_t columns, a_offset, b_offset, b_down, b_across;

  __host__ __device__ float operator()(index_t at) const {
    return random_values<float>{1}(a_offset + at) +
           random_values<float>{2}(b_offset + at / columns * b_down + at % columns * b_across);
  }
};

void race_add(const request& s, const char* name, index_t rows, const summed_values& layout,
              index_t c_offset, double floor) {
  const index_t columns = layout.columns, n = rows * columns;
  const index_t b_size = (layout.b_down != 0 ? rows : 1) * (layout.b_across != 0 ? columns : 1);
  const array<float> a(n + 4, random_values<float>{1}), b(b_size + 4, random_values<float>{2}),
      c(n + 4);
  const auto x = cb::view(a.all.data() + layout.a_offset, rows, columns),
             z = cb::view(c.all.data() + c_offset, rows, columns);
  const auto y = cb::strided(b.all.data() + layout.b_offset, {rows, columns},
                             {layout.b_down, layout.b_across});
  heat race(s, {name, "f32", text_of({rows, columns}), 4.0 * double(2 * n + b_size)}, brisk);
  race.expect(cb::view(z, n), cb::generate(layout, n));
  race.add_copy(a, c);
  race.add("best", [&](cb::stream_view stream) { cb::add(cb::on(stream), x, y, z); });
  race.hold("best", floor, "copy");
  race.finish({"copy"});
}

}  // namespace

void layouts(const request& s) {
  constexpr index_t n = gibibyte / 4;
  race_aligned<double>(s, 0.93);
  race_aligned<float>(s, 0.93);
  race_aligned<std::uint16_t>(s, 0.92);
  race_aligned<std::uint8_t>(s, 0.90);
  for (const index_t rows :
       {33, 65, 101, 1001, 8191, 16383, 20001, 262145, 2657777, 4129777, 8134407})
    race_transpose<float>(s, rows, n / rows | 1, 0.80);
  for (const index_t side : {2, 3, 4, 5, 7, 8, 12, 16, 17, 24, 31, 32}) {
    race_transpose<float>(s, side, n / side, 0.85);
    race_transpose<float>(s, n / side, side, 0.85);
  }
  for (const index_t side : {15001, 16000, 16008, 16130, 16167, 16383, 16384, 16385, 16485, 16801})
    race_in_place(s, side);
  race_images(s, 256, 56, 0.90);
  race_images(s, 3, 224, 0.85);
  for (const index_t width : {2, 3, 32, 1000, 1001, 16384, 1000003}) {
    race_add(s, "add a row", n / width, {width, 0, 0, 0, 1}, 0, 0.92);
    race_add(s, "add a column", n / width, {width, 0, 0, 1, 0}, 0, 0.92);
  }
  race_add(s, "add, misaligned", 1, {n, 1, 2, 0, 1}, 3, 0.92);
  for (const index_t rows : {16384, 16383, 1000})
    race_add(s, "add a transpose", rows, {n / rows, 0, 0, 1, rows}, 0, 0.85);
}

}  // namespace bench
