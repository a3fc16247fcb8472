#include "../../examples/tensor_cores/steps.cuh"
#include "product.cuh"

namespace bench {
namespace {

using bf16 = __nv_bfloat16;

/// Builds without `sm_90a` have a target of their own.
bool has_wgmma() { return cb::detail::tensor_generation() == cb::detail::generation::hopper; }

template <class T>
void race_product(const request& s, const shape& size, double floor, layout order = layout::nn) {
  const product<T> p(size, order);
  heat race(s, p.job("matmul", size, order));
  p.expect_in(race, p.usual_tolerance());
  race.add(std::tuple{cb::via::cublas, cb::via::best},
           [&](auto via) { cb::matmul(via, p.a, p.b, p.c); });
  race.hold("best", floor, "cublas");
  race.finish({"cublas"});
}

/// The steps of docs/tensor_cores.md.
void race_steps(const request& s, const shape& size, double floor) {
  const product<bf16> p(size);
  heat race(s, p.job("matmul on matrix tiles", size));
  p.expect_in(race, p.usual_tolerance());
  for (const steps::step<bf16>& step : steps::all<bf16>())
    race.add(step.name, [&p, step](cb::stream_view stream) {
      step.multiply(cb::on(stream), cb::select(p.a, 0, 0), cb::select(p.b, 0, 0),
                    cb::select(p.c, 0, 0));
    });
  race.add(std::tuple{cb::via::cublas}, [&](auto via) { cb::matmul(via, p.a, p.b, p.c); });
  race.hold("persistent", floor, "cublas");
  race.finish({"cublas"});
}

void race_tf32(const request& s, const shape& size, double floor) {
  const product<float> p(size);
  heat race(s, p.job("matmul in tf32", size));
  p.expect_in(race, tf32_tolerance);
  race.add("cublas", [&](cb::stream_view stream) {
    const float one = 1, zero = 0;
    cb::detail::with_cublas({.call = "compare", .stream = stream}, [&](cublasHandle_t handle) {
      return cublasGemmEx_64(handle, CUBLAS_OP_N, CUBLAS_OP_N, p.n, p.m, p.k, &one, p.b.data(),
                             CUDA_R_32F, p.n, p.a.data(), CUDA_R_32F, p.k, &zero, p.c.data(),
                             CUDA_R_32F, p.n, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT);
    });
  });
  race.add(std::tuple{cb::via::tf32}, [&](auto via) { cb::matmul(via, p.a, p.b, p.c); });
  race.hold("tf32", floor, "cublas");
  race.finish({"cublas"});
}

struct bias_and_relu {
  const bf16* bias;
  __device__ float operator()(float sum, index_t /*batch*/, index_t /*i*/, index_t j) const {
    return cb::relu{}(sum + static_cast<float>(bias[j]));
  }
};

void race_fused(const request& s, const shape& size, double floor) {
  const product<bf16> p(size);
  const random_values<bf16> biases{3};
  const array<bf16> bias(p.n, biases);
  heat race(s, p.job("matmul, bias and ReLU", size));
  p.expect_in(
      race, 2 * p.usual_tolerance(), 0, [](double sum, double x, double y) { return sum + x * y; },
      [&](double sum, index_t j, index_t /*place*/) {
        return std::max(sum + convert<double>(biases(j)), 0.0);
      });
  race.add("cublas", [&](cb::stream_view stream) {
    cb::matmul(cb::via::cublas.on(stream), p.a, p.b, p.c);
    cb::transform(cb::on(stream), p.c, bias.all, p.c, cb::pipe(cb::plus{}, cb::relu{}));
  });
  race.add("best", [&](cb::stream_view stream) {
    cb::matmul(cb::on(stream), p.a, p.b, p.c, cb::epilogue(bias_and_relu{bias.all.data()}));
  });
  race.hold("best", floor, "cublas");
  race.finish({"cublas"});
}

void race_matrix_vector(const request& s, layout order) {
  const shape size{16384, 1, 16384};
  const product<bf16> p(size, order);
  cb::workload job = p.job("matrix-vector", size, order);
  job.flops = 0;
  heat race(s, job);
  p.expect_in(race, p.usual_tolerance());
  race.add(std::tuple{cb::via::cublas, cb::via::best}, [&](auto via) {
    cb::matmul(via, cb::select(p.a, 0, 0), p.b_storage.all, p.c_storage.all);
  });
  race.finish({"cublas"});
}

}  // namespace

void tensor_cores(const request& s) {
  const shape cube{4096, 4096, 4096}, large_cube{8192, 8192, 8192};
  race_steps(s, cube, has_wgmma() ? 0.90 : 0);
  if (cb::detail::tensor_generation() < cb::detail::generation::ampere) {
    race_product<__half>(s, cube, 0.28);  // 200 TFLOP/s, where Hopper runs this build
    race_product<std::int8_t>(s, cube, 0);
    return;
  }
  if (!has_wgmma()) {
    race_product<bf16>(s, cube, 0.55);
    race_product<double>(s, cube, 0);
    return;
  }
  for (const shape& size : {cube, large_cube}) {
    race_product<bf16>(s, size, 0.97);
    race_product<__half>(s, size, 0.97);
  }
  for (const layout order : {layout::nt, layout::tn, layout::tt})
    race_product<bf16>(s, cube, 0.93, order);
  for (const shape& size : std::vector<shape>{{2048, 2048, 2048},
                                              {2560, 2560, 2560},
                                              {3072, 3072, 3072},
                                              {5120, 5120, 5120},
                                              {6144, 6144, 6144},
                                              {4096, 11008, 4096},
                                              {8192, 2048, 8192},
                                              {4096, 4096, 16384},
                                              {6000, 5000, 4000}})
    race_product<bf16>(s, size, 0.93);
  for (const shape& size :
       std::vector<shape>{{4097, 4097, 4097}, {5001, 3999, 4501}, {8191, 8191, 8191}})
    race_product<bf16>(s, size, 3.0);
  for (const shape& size : std::vector<shape>{{1024, 1024, 1024},
                                              {16, 8192, 8192},
                                              {256, 256, 65536},
                                              {16384, 16384, 128},
                                              {256, 256, 256, 256}})
    race_product<bf16>(s, size, 0.85);
  race_fused(s, cube, 1.05);
  race_tf32(s, large_cube, 0.85);
  race_product<double>(s, cube, 0.80);
  race_product<std::int8_t>(s, large_cube, 5.0);
  race_matrix_vector(s, layout::nn);
  race_matrix_vector(s, layout::tn);
}

}  // namespace bench
