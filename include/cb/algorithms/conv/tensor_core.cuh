// The product's kernels for tensor cores, with other ways to load their first operand: see
// `tensor_core/gathered.cuh`, then `tensor_core/im2col.cuh`.
#pragma once

#include <cb/algorithms/common/product/tensor_cores.cuh>
#include <cb/algorithms/conv/as_product.cuh>
#include <cb/algorithms/conv/tensor_core/gathered.cuh>
#include <cb/algorithms/conv/tensor_core/im2col.cuh>
#include <cb/algorithms/conv/tensor_core/images.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Job>
concept conv_of_16_bits =
    std::same_as<typename Job::semiring_type, plus_times> && float16<typename Job::x_element> &&
    std::same_as<typename Job::x_element, typename Job::w_element>;

/// Longer sums would need slices, and scratch for each.
template <class Job>
bool suits_tensor_cores(const Job& job) {
  return tensor_generation() >= generation::ampere && detail::may_be_product(job) &&
         job.shape.taps() * round_up<index_t>(job.shape.channels, channels_in_word) <=
             longest_serial_sum;
}

template <class Job>
void convolve_on_tensor_cores(const context& ctx, const Job& job) {
  using T = typename Job::x_element;
  constexpr int axes = Job::axes;
  const fed_images<T, Job::rank> x(ctx, job.x, job.shape.groups);
  conv_shape<axes> shape = job.shape;
  shape.channels = round_up<index_t>(shape.channels, channels_in_word);
  const output_matrices<Job> matrices(job);
  const pixel_matrices layout = matrices.layout();
  auto out = matrices.output();
  using output = decltype(out);

  // `wgmma` is about twice as fast, so it may multiply as many zeros as terms.
  const index_t k = shape.taps() * shape.channels,
                padded_k = shape.taps() * round_up<index_t>(shape.channels, step_depth<T>);
  const bool by_tma = tensor_generation() == generation::hopper && detail::suits_im2col<T>(shape) &&
                      padded_k <= 2 * round_up<index_t>(k, step_depth<T>);
  const stored_kernel<T> w(ctx, job.w, shape.channels, [&](const tensor_view<const T, 3>& given) {
    const bool k_major = given.stride(1) == 1;
    return k_major ? detail::suits_tma(cb::transposed(given))
                   : by_tma && detail::suits_tma(given) && shape.outputs % channels_in_word == 0;
  });

  if (by_tma) {
    using operand = im2col_operand<T, axes>;
    constexpr bool has_epilogue = !output::is_mere_conversion;
    tensor_product<T, T, output, operand, operand> p{{true, x.get(), w.get(), shape, layout},
                                                     {false, x.get(), w.get(), shape, layout},
                                                     {out.batches(), out.m(), out.n(), padded_k},
                                                     out};
    return detail::multiply_on_hopper<hopper_large<T, T, has_epilogue, false>,
                                      hopper_small<T, T, has_epilogue, false>>(ctx, p);
  }
  const auto weights = cb::transposed(matrices.weights(w.get()));
  detail::multiply_on_ampere<gathering_large<T>, gathering_tall<T>, gathering_narrow<T>>(
      ctx, tensor_product<T, T, output, gathered_patches<T, axes>>{
               {x.get(),
                {shape, layout},
                divisor<int>(static_cast<int>(shape.channels)),
                static_cast<int>(out.m()),
                static_cast<int>(shape.taps())},
               {weights.slots(), true, weights.map()},
               {out.batches(), out.m(), out.n(), k},
               out});
}

}  // namespace detail

template <>
struct rung<algorithm::conv, tag::tensor_core> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    ctx.supports(detail::conv_of_16_bits<Job>,
                 "via::tensor_core takes ordinary convolutions of one 16-bit float");
    if constexpr (detail::conv_of_16_bits<Job>) {
      detail::require_product(ctx, job);
      ctx.supports(detail::suits_tensor_cores(job),
                   "via::tensor_core needs a GPU and a build from sm_80 on, and at most 65,536 "
                   "terms in a sum");
      detail::convolve_on_tensor_cores(ctx, job);
    }
  }
};

}  // namespace cb
