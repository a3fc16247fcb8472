// One call of every algorithm and kind of kernel, for `scripts/check_toolchains` to compile.
#include <cb/cb.cuh>
#include <cb/compare.cuh>
#include <cb/cuda_api.cuh>

#if CB_CUDA
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

void everything(cb::tensor_view<float, 2> m, cb::tensor_view<float, 1> v,
                cb::tensor_view<int, 1> keys, std::vector<float>& host) {
  cb::for_each_strategy(cb::transform_strategies, [&](auto via) { cb::add(via, v, v, v); });
  cb::for_each_strategy(cb::reduce_strategies,
                        [&](auto via) { cb::reduce_into(via, v, v, cb::sum); });
  cb::for_each_strategy(cb::reduce_axis_strategies,
                        [&](auto via) { cb::reduce_axis(via, m, 1, v, cb::sum); });
  cb::for_each_strategy(cb::histogram_strategies,
                        [&](auto via) { cb::histogram(via, v, keys, 0, 1); });
  cb::scatter_reduce(v, keys, v, cb::plus{});
  cb::for_each_strategy(cb::scan_strategies, [&](auto via) {
    cb::scan(via, cb::where(v > 0, cb::take(v, 0, keys), 0), v, cb::sum);
  });
  cb::scatter_reduce(v, keys, v, cb::mean);
  cb::scan_axis(m, 0, m, cb::sum);
  cb::for_each_strategy(cb::reduce_segments_strategies,
                        [&](auto via) { cb::reduce_segments(via, v, keys, v, cb::sum); });
  cb::scan_segments(v, keys, v, cb::sum);
  cb::reduce_segments(m, keys, m, cb::sum);
  cb::for_each_strategy(cb::reduce_by_key_strategies,
                        [&](auto via) { cb::reduce_by_key(via, keys, v, keys, v, cb::sum); });
  cb::for_each_strategy(cb::copy_if_strategies, [&](auto via) { cb::copy_if(via, m, v > 0, m); });
  cb::scatter(m, keys % 2, m);
  cb::tensor roots = cb::evaluate(cb::map(cb::rsqrt{}, v));
  cb::graph([&](auto on) { cb::add(on, roots, v, roots); }).launch();
  cb::top_k(v, 0, v, keys);
  cb::sort(v, 0, v, keys);
  cb::quantile(v, 0, 0.5, v);
  cb::layer_norm(m, v, v, m, 1e-5);
  cb::reduce_axis(cb::via::naive, cb::random_normal<float>(1, 2, 2, 2), {0, 2}, v, cb::logsumexp);
  cb::transpose(m, m);
  cb::transpose_in_place(m);
  cb::explain([&] { cb::matmul(m, m, m); });
  cb::matmul_reduce(m, m, v, cb::max);
  cb::matmul_segments(m, keys, cb::tensor_view<float, 3>{}, m);
  cb::matmul(cb::via::thread_tiled, m, m, m);
#if CB_CUDA
  const cb::tensor_view<__nv_bfloat16, 2> bf16;
  const cb::tensor_view<__half, 2> f16;
  cb::matmul(cb::via::tensor_core, bf16, bf16, m);
  cb::matmul(cb::via::mma, bf16, bf16, m);
  cb::matmul(cb::via::mma, f16, f16, m);
#endif
  cb::matmul(cb::via::tensor_core, cb::tensor_view<double, 2>{}, cb::tensor_view<double, 2>{}, m);
  cb::prefetch(cb::pinned_vector<float>(1));
  cb::advise(v, cb::advice::read_mostly);
  cb::pipelined_reduce(host, cb::sum);
}
