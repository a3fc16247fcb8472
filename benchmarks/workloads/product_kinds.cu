#include <cb/reduce.cuh>

#include <cublasLt.h>
#include <cuda_fp8.h>

#include "product.cuh"

namespace bench {
namespace {

using bf16 = __nv_bfloat16;
using e4m3 = __nv_fp8_e4m3;

/// Only cuBLASLt multiplies 8-bit floats, and only with both operands K-major. Unless it is asked
/// for "fast accumulation", it too adds up outside the tensor cores.
class fp8_by_cublas {
 public:
  explicit fp8_by_cublas(const product<e4m3>& p) : p_(p) {
    const cublasOperation_t transposed = CUBLAS_OP_T;
    check(cublasLtMatmulDescInit(&job_, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    check(cublasLtMatmulDescSetAttribute(&job_, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                         sizeof(transposed)));
    check(cublasLtMatrixLayoutInit(&a_, CUDA_R_8F_E4M3, p.k, p.m, p.k));
    check(cublasLtMatrixLayoutInit(&b_, CUDA_R_8F_E4M3, p.k, p.n, p.k));
    check(cublasLtMatrixLayoutInit(&c_, CUDA_R_16BF, p.n, p.m, p.n));
  }

  void operator()(cb::stream_view stream) {
    const float one = 1, zero = 0;
    cb::detail::with_cublas({.call = "compare", .stream = stream}, [&](cublasHandle_t handle) {
      return cublasLtMatmul(reinterpret_cast<cublasLtHandle_t>(handle), &job_, &one, p_.b.data(),
                            &b_, p_.a.data(), &a_, &zero, p_.c.data(), &c_, p_.c.data(), &c_,
                            nullptr, workspace_.all.data(), workspace_.bytes(), stream);
    });
  }

 private:
  static void check(cublasStatus_t status) { cb::detail::check(status, "compare"); }

  const product<e4m3>& p_;
  array<char> workspace_{32 << 20};
  cublasLtMatmulDescOpaque_t job_{};
  cublasLtMatrixLayoutOpaque_t a_{}, b_{}, c_{};
};

void hold_on_hopper(heat& race, double floor, const char* against) {
  if (cb::detail::tensor_generation() == cb::detail::generation::hopper)
    race.hold("best", floor, against);
}

/// A yardstick: the same shape in bf16.
void add_wide(heat& race, const product<bf16>& wide) {
  race.add("bf16",
           [&](cb::stream_view stream) { cb::matmul(cb::on(stream), wide.a, wide.b, wide.c); })
      .yardstick_work = 2.0 * double(wide.m * wide.n * wide.k);
}

void race_fp8(const request& s, const shape& size, layout order) {
  const product<e4m3> p(size, order);
  const product<bf16> wide(size, order);
  const auto start = [&](const char* name) {
    heat race(s, p.job(name, size, order));
    p.expect_in(race, p.usual_tolerance());
    race.add(std::tuple{cb::via::best}, [&](auto via) { cb::matmul(via, p.a, p.b, p.c); });
    return race;
  };
  heat beside_wide = start("matmul beside bf16");
  add_wide(beside_wide, wide);
  hold_on_hopper(beside_wide, order == layout::nt ? 1.55 : 0, "bf16");
  beside_wide.finish({"bf16"});
  if (order != layout::nt) return;

  heat beside_cublas = start("matmul");
  beside_cublas.add("cublas", fp8_by_cublas(p));
  hold_on_hopper(beside_cublas, 0.90, "cublas");
  beside_cublas.finish({"cublas"});
}

template <class Weight>
void race_weights(const request& s, index_t m, layout order) {
  // Four layers back to back, as a model would run them.
  constexpr index_t layers = 4, side = 8192;
  const shape size{m, side, side, layers};
  const product<bf16, Weight> p(size, order);
  const product<bf16> wide(size, order);
  const auto layer_by_layer = [](const auto& q) {
    return [&q](cb::stream_view stream) {
      for (index_t layer = 0; layer < layers; ++layer)
        cb::matmul(cb::on(stream), cb::select(q.a, 0, layer), cb::select(q.b, 0, layer),
                   cb::select(q.c, 0, layer));
    };
  };
  const cb::workload job =
      p.job(std::string("matmul by ") + type_name<Weight>() + " weights", size, order);
  heat race(s, job);
  p.expect_in(race, p.usual_tolerance());
  race.add("bf16", layer_by_layer(wide)).yardstick_work = job.flops;
  race.add("best", layer_by_layer(p));
  hold_on_hopper(race, 1.5, "bf16");
  race.finish({"bf16"});
}

/// Attention's scores, whose heads lie between the tokens. The keys may serve all heads at once.
void race_heads(const request& s, index_t batch, index_t heads, index_t tokens, index_t width,
                index_t key_heads) {
  const shape size{tokens, tokens, width, batch * heads};
  const product<bf16> p(size, layout::nt);
  const auto by_head = [&](const array<bf16>& x, index_t count) {
    return cb::permuted(x.as(batch, tokens, count, width), {0, 2, 1, 3});
  };
  const auto q = by_head(p.a_storage, heads);
  const auto keys = cb::transposed(cb::slice(by_head(p.b_storage, heads), 1, 0, key_heads));
  const auto scores = p.c_storage.as(batch, heads, tokens, tokens);
  const array<bf16> expected(scores.size());
  cb::matmul(cb::via::naive, q, keys, expected.as(batch, heads, tokens, tokens));

  const cb::workload job =
      p.job(key_heads == 1 ? "matmul of rank 4, broadcast" : "matmul of rank 4", size, layout::nt);
  heat race(s, job);
  race.expect(p.c_storage.all, expected.all, p.usual_tolerance());
  race.add("rank 3", [&](cb::stream_view stream) { cb::matmul(cb::on(stream), p.a, p.b, p.c); })
      .yardstick_work = job.flops;
  race.add(std::tuple{cb::via::best}, [&](auto via) { cb::matmul(via, q, keys, scores); });
  hold_on_hopper(race, 0.95, "rank 3");
  race.finish({"rank 3"});
}

void race_vector_on_left(const request& s, index_t side) {
  const shape size{1, side, side};
  const product<bf16> p(size);
  heat race(s, p.job("vector times matrix", size));
  p.expect_in(race, p.usual_tolerance());
  race.add("rank 3", [&](cb::stream_view stream) { cb::matmul(cb::on(stream), p.a, p.b, p.c); });
  race.add(std::tuple{cb::via::best}, [&](auto via) {
    cb::matmul(via, p.a_storage.all, cb::select(p.b, 0, 0), p.c_storage.all);
  });
  hold_on_hopper(race, 0.95, "rank 3");
  race.finish({"rank 3"});
}

/// The stored product is bf16, which is its fastest way. Rounding then makes ties, so the values
/// are checked, and not their columns.
void race_best_columns(const request& s, const shape& size) {
  const product<bf16> p(size, layout::nt);
  const array<float> greatest(p.m), expected(p.m);
  const array<int> columns(p.m);
  const auto results = cb::zip(greatest.as(1, p.m), columns.as(1, p.m));
  const auto in_two_steps = [&](cb::stream_view stream) {
    cb::matmul(cb::on(stream), p.a, p.b, p.c);
    cb::reduce_axis(cb::on(stream), p.c, 2, results, cb::argmax);
  };
  cb::matmul(cb::via::naive, p.a, p.b, p.c);
  cb::reduce_axis(cb::via::warp_shuffle, p.c, 2, expected.as(1, p.m), cb::max);

  heat race(s, p.job("matmul_reduce with argmax", size, layout::nt));
  race.expect(greatest.all, expected.all, p.usual_tolerance());
  race.add("stored", in_two_steps);
  race.add(std::tuple{cb::via::best},
           [&](auto via) { cb::matmul_reduce(via, p.a, p.b, results, cb::argmax); });
  hold_on_hopper(race, 1.7, "stored");
  race.finish({"stored"});
}

}  // namespace

void product_kinds(const request& s) {
  if (cb::device_info().compute_capability >= 89) {
    race_fp8(s, {4096, 4096, 4096}, layout::nt);
    race_fp8(s, {8192, 8192, 8192}, layout::nt);
  }
  race_fp8(s, {4096, 4096, 4096}, layout::nn);
  for (const index_t m : {1, 16}) {
    for (const layout order : {layout::nt, layout::nn}) {
      race_weights<std::int8_t>(s, m, order);
      race_weights<e4m3>(s, m, order);
    }
  }
  race_heads(s, 8, 12, 1024, 64, 12);
  race_heads(s, 4, 32, 512, 128, 1);
  race_vector_on_left(s, 8192);
  race_best_columns(s, {1000000, 1024, 128});
}

}  // namespace bench
