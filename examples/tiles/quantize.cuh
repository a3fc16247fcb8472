// Adds a residual to each row, normalises it, and stores it as bytes with one scale. A row stays in
// its group's registers throughout, so memory sees each element once.
#pragma once

#include <cb/reduce.cuh>
#include <cb/tile.cuh>

#include <bit>
#include <stdexcept>

inline constexpr int quantize_items = 16, most_quantize_threads = 1024;

template <class X, class Residual, class Weights, class Out>
__global__ void __launch_bounds__(most_quantize_threads)
    quantize_rows(X x, Residual residual, Weights weights, float epsilon, Out out,
                  cb::tensor_view<float, 1> scales, int threads) {
  namespace tile = cb::tile;
  const tile::group group = tile::this_group(threads);
  const cb::index_t i = group.index();

  const auto row = tile::load<quantize_items>(group, tile::row(x, i));
  const auto sum = tile::map(cb::cast<float>{}, row) + tile::load_like(row, tile::row(residual, i));
  const auto weighted = sum * tile::load_like(row, tile::row(weights));
  const float mean_square =
      tile::reduce(group, sum * sum, cb::sum) / static_cast<float>(x.extent(1));
  const float largest = tile::reduce(group, tile::map(cb::absolute{}, weighted), cb::max);

  tile::store(group, tile::row(out, i),
              tile::map(cb::round{}, weighted * (largest > 0 ? 127 / largest : 0)));
  if (group.rank() == 0 && i < scales.size())
    scales(i) = largest / 127 * cb::rsqrt{}(mean_square + epsilon);
}

/// `out * scales` is then close to the `rms_norm` of `x + residual`.
template <class X, class Residual, class Weights, class Out>
void quantize(cb::stream_view stream, X x, Residual residual, Weights weights, float epsilon,
              Out out, cb::tensor_view<float, 1> scales) {
  if (x.extent(1) > quantize_items * most_quantize_threads)
    throw std::length_error("the rows are too long");
  // Some lanes of a warp for a short row, and a block for a long one.
  const auto wanted = static_cast<unsigned>((x.extent(1) + quantize_items - 1) / quantize_items);
  const auto threads = static_cast<int>(wanted <= 32 ? std::bit_ceil(wanted < 8 ? 8 : wanted)
                                                     : (wanted + 31) / 32 * 32);
  const int block = threads <= 32 ? 128 : threads;
  cb::launch(cb::on(stream), {(x.extent(0) * threads + block - 1) / block, block},
             quantize_rows<X, Residual, Weights, Out>, x, residual, weights, epsilon, out, scales,
             threads);
}
