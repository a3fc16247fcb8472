// `best` takes tensor cores where they take the types, and else tiles by FMA.
#pragma once

#include <cb/algorithms/matmul_segments/naive.cuh>
#include <cb/algorithms/matmul_segments/register_tiled.cuh>
#include <cb/algorithms/matmul_segments/tensor_core.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::matmul_segments, detail::best_on_gpu> {
  template <class Product, class Offsets>
  static void run(const context& ctx, const Product& p, const Offsets& offsets) {
    using namespace detail;
    const auto served_by = [&]<class Tag>(strategy<Tag> /*via*/) {
      return detail::had_scratch(
          [&] { detail::run_as<algorithm::matmul_segments, Tag>(ctx, p, offsets); });
    };
    if constexpr (on_gpu && tensor_core_product<Product>) {
      if (detail::suits_generation<Product>(tensor_generation()) && detail::suits_ragged_tiles(p) &&
          served_by(via::tensor_core))
        return;
    }
    if (detail::suits_ragged_fma(p) && served_by(via::register_tiled)) return;
    detail::run_as<algorithm::matmul_segments, tag::naive>(ctx, p, offsets);
  }
};

}  // namespace cb
