// The survey's families of work, and their targets.
#pragma once

#include "product_shapes.cuh"

namespace bench {

struct peer {
  const char *contender, *title;
  bool is_vendor = false;
};

inline constexpr peer against_cublas{"cublas", "cuBLAS", true}, against_cub{"cub", "CUB", true},
    against_cusparse{"cusparse", "cuSPARSE", true}, against_curand{"curand", "cuRAND", true},
    against_copy{"copy", "a copy"}, against_openblas{"openblas", "OpenBLAS", true},
    against_product{"product", "an ordinary product"}, against_even_keys{"even", "an even scatter"},
    against_accumulate{"accumulate", "std::accumulate"}, against_thrust{"thrust", "Thrust", true},
    against_stored{"stored", "the same call on stored values"},
    against_sort{"sort", "cb's sort of rows"},
    against_stable_sort{"stable_sort", "std::stable_sort"},
    against_three_calls{"three calls", "two products and a softmax"};

struct family {
  std::string name;  // starts with the elements' type
  peer against;
  double mean_target, tenth_target;                // as multiples of the peer's speed; 0 for none
  case_list (*products)(shape_source&) = nullptr;  // null for memory-bound work
  bool has_tiny_element = false;
  double worst_of_memory_bound = 0;

  bool has_epilogues() const { return name.ends_with("any-product"); }

  double worst_target() const {
    if (products == nullptr || tenth_target == 0) return worst_of_memory_bound;
    return has_epilogues() ? 0.5 : 0.6;
  }

  std::string type() const { return name.substr(0, name.find('-')); }

  bool runs_here() const { return name.find("-cpu-") == name.npos ? cb::on_gpu : !cb::on_gpu; }

  /// Its races are named with this, and then the seed.
  std::string race_name_prefix() const { return name + ", seed "; }

  /// A family's cases don't depend on which others run.
  shape_source source(std::uint64_t seed) const {
    for (const char c : name) seed = seed * 131 + static_cast<unsigned char>(c);
    return shape_source(seed);
  }

  case_list product_cases(std::uint64_t seed) const {
    shape_source draw = source(seed);
    return products != nullptr ? products(draw) : case_list{};
  }
};

/// A family whose second target is for its worst case.
inline family with_worst(const char* name, peer against, double mean, double worst) {
  return {name, against, mean, 0, nullptr, false, worst};
}

inline const std::vector<family>& families() {
  static const std::vector<family> all{
      {"bf16-any-product", against_cublas, 1.10, 0.80, any_products<2>},
      {"f16-any-product", against_cublas, 1.10, 0.80, any_products<2>},
      {"f32-any-product", against_cublas, 1.25, 0.85, any_products<4>},
      {"f64-any-product", against_cublas, 1.00, 0.75, any_products<8>},
      {"bf16-random", against_cublas, 1.00, 0.90, any_shapes<160, 12000, 8>},
      {"bf16-decode", against_cublas, 1.00, 0.90, model_layers<1, 128>},
      {"bf16-prefill", against_cublas, 1.00, 0.93, model_layers<129, 6000>},
      {"bf16-attention", against_cublas, 1.00, 0.90, attention_heads},
      {"bf16-thin", against_cublas, 1.00, 0.85, thin_shapes},
      {"bf16-batches", against_cublas, 1.50, 0.95, small_batches},
      {"f32-random", against_cublas, 1.05, 0.85, any_shapes<100, 6000, 1>},
      {"f32-thin", against_cublas, 1.00, 0.85, thin_shapes},
      {"f32-batches", against_cublas, 1.50, 0.95, small_batches},
      {"f32-tiny-element", against_cublas, 1.80, 1.80, one_cube, true},
      {"f64-random", against_cublas, 0.95, 0.80, any_shapes<60, 5000, 1>},
      {"f64-thin", against_cublas, 1.00, 0.85, thin_shapes},
      {"f64-batches", against_cublas, 1.50, 0.95, small_batches},
      {"c32-random", against_cublas, 0.95, 0.80, any_shapes<30, 4000, 8>},
      {"c64-random", against_cublas, 0.90, 0.75, any_shapes<30, 3000, 8>},
      {"f32-add", against_cub, 1.00, 0.90},
      {"f32-sum", against_cub, 1.05, 0.90},
      {"f32-scan-sizes", against_cub, 1.00, 0.90},
      {"f32-scans", against_copy, 0.88, 0.88},
      {"i32-scans", against_copy, 0.88, 0.88},
      {"i64-scans", against_copy, 0.88, 0.88},
      {"u8-scans", against_copy, 0.70, 0.70},
      {"f32-axis-scans", against_copy, 0.80, 0.70},
      {"f32-take", against_copy, 0.75, 0.75},
      {"f32-segments", against_copy, 0.80, 0.65},
      {"f32-by-key", against_cub, 1.00, 1.00},
      {"f32-csr", against_cusparse, 0.90, 0.90},
      {"f32-csr-times-dense", against_cusparse, 1.10, 0.85},
      {"f32-filters", against_copy, 0.85, 0.85},
      {"f32-filter-sizes", against_cub, 0.90, 0.90},
      {"f32-top-64", against_copy, 0.50, 0.50},
      {"f32-top-2048", against_copy, 0.25, 0.25},
      {"f32-norms", against_copy, 0.90, 0.80},
      {"f32-norms-of-sums", against_copy, 0.90, 0.80},
      {"f32-long-lines", against_copy, 0.55, 0.55},
      {"bf16-norms", against_copy, 0.90, 0.70},
      {"bf16-norms-of-sums", against_copy, 0.90, 0.70},
      {"bf16-long-lines", against_copy, 0.55, 0.55},
      {"f32-channel-moments", against_copy, 0.85, 0.85},
      {"f32-uniform-fills", against_curand, 0.90, 0.90},
      {"f32-axis-sums", against_copy, 0.90, 0.80},
      {"bf16-axis-sums", against_copy, 0.88, 0.78},
      {"f32-axis-variances", against_copy, 0.88, 0.78},
      {"f32-axis-argmax", against_copy, 0.85, 0.72},
      {"u8-axis-maxima", against_copy, 0.85, 0.72},
      {"f32-permutes", against_copy, 0.90, 0.82},
      {"bf16-permutes", against_copy, 0.85, 0.72},
      {"f32-transposes", against_copy, 0.93, 0.88},
      {"bf16-transposes", against_copy, 0.88, 0.80},
      {"u8-transposes", against_copy, 0.80, 0.70},
      {"f32-broadcasts", against_copy, 0.97, 0.95},
      {"bf16-broadcasts", against_copy, 0.95, 0.90},
      {"u8-broadcasts", against_copy, 0.90, 0.85},
      {"other-operands", against_copy, 0.78, 0.30},
      {"f32-scatter", against_copy, 0.50, 0.14},
      {"f32-skewed-scatter", against_even_keys, 0.10, 0.10},
      {"f32-stencils", against_copy, 0.80, 0.65},
      {"f64-stencils", against_copy, 0.80, 0.65},
      {"f32-windows", against_copy, 0.70, 0.50},
      {"bf16-windows", against_copy, 0.70, 0.50},
      {"u8-windows", against_copy, 0.70, 0.50},
      {"f32-padded", against_stored, 0, 0},
      {"bf16-padded", against_stored, 0, 0},
      with_worst("integer-sorts", against_cub, 0.98, 0.95),
      with_worst("float-sorts", against_cub, 0.93, 0.90),
      with_worst("any-segment-sorts", against_cub, 2.50, 0.95),
      with_worst("any-column-sorts", against_sort, 0.70, 0.50),
      with_worst("any-medians", against_sort, 3.00, 1.50),
      with_worst("any-merges", against_copy, 0.75, 0.50),
      with_worst("any-random-bounds", against_thrust, 1.30, 0.95),
      with_worst("any-groups", against_thrust, 1.20, 0.95),
      {"u8-any-call", against_copy, 0.62, 0.36},
      {"bf16-any-call", against_copy, 0.77, 0.52},
      {"f32-any-call", against_copy, 0.86, 0.68},
      {"f64-any-call", against_copy, 0.86, 0.68},
      {"f32-cpu-products", against_openblas, 0.85, 0, any_shapes<40, 2000, 1>},
      {"f64-cpu-products", against_openblas, 0.85, 0, any_shapes<40, 2000, 1>},
      {"f32-cpu-large-products", against_openblas, 0.80, 0, large_shapes},
      {"f64-cpu-large-products", against_openblas, 0.80, 0, large_shapes},
      {"f32-cpu-min-plus", against_product, 0.40, 0, any_shapes<16, 2000, 1>},
      {"f32-cpu-add", against_copy, 0.70, 0},
      {"f32-cpu-sum", against_copy, 0.70, 0},
      {"f32-cpu-max", against_copy, 0.70, 0},
      {"f32-cpu-argmax", against_copy, 0.70, 0},
      {"f32-cpu-row-sums", against_copy, 0.70, 0},
      {"f32-cpu-column-sums", against_copy, 0.70, 0},
      {"f32-cpu-transposes", against_copy, 0.40, 0},
      {"f32-cpu-scans", against_copy, 0.50, 0},
      {"f32-cpu-filters", against_copy, 0.50, 0},
      {"f32-cpu-softmax", against_copy, 0.30, 0},
      {"f32-cpu-attention", against_three_calls, 1.00, 0},
      {"f32-cpu-stencils", against_copy, 0.50, 0},
      {"f64-cpu-stencils", against_copy, 0.50, 0},
      {"f32-cpu-convolutions", against_product, 0.60, 0},
      with_worst("any-cpu-sorts", against_stable_sort, 2.00, 1.00),
      {"f32-cpu-short-sum", against_accumulate, 1.00, 0},
  };
  return all;
}

}  // namespace bench
