#include "openblas.cuh"
#include "product.cuh"

namespace bench {
namespace {

// tf32 is less exact, and races under `tensor-cores` with a tolerance of its own.
constexpr std::tuple exact_strategies{
    cb::via::single_thread,  cb::via::naive, cb::via::tiled,       cb::via::thread_tiled,
    cb::via::register_tiled, cb::via::mma,   cb::via::tensor_core, cb::via::split_precision,
    cb::via::cublas,         cb::via::best};

template <class T>
void race_matmul(const request& s, const shape& size) {
  const cb::workload job = product<T>::job("matmul", size);
  require_room(s, job, 1.5 * job.bytes);
  const product<T> p(size, layout::nn, s.placement);

  heat race(s, job);
  p.expect_in(race, p.usual_tolerance());
  race.place(p.a_storage, p.b_storage, p.c_storage);
  race.add_ladder(exact_strategies, [&](auto via) { cb::matmul(via, p.a, p.b, p.c); });
  race.spare_emulator(exact_strategies, job.flops > 1e7);
  if (job.flops > 1e7 && cb::on_gpu) race["single_thread"].excuse = "too large for one thread";
  if (job.flops > 1e7 && std::same_as<T, float>) race.hold("register_tiled", 0.88, "cublas");
  if constexpr (!cb::on_gpu && std::floating_point<T>) add_openblas(race, p);
  race.finish({cb::on_gpu ? "cublas" : std::floating_point<T> ? "openblas" : "best"});
}

}  // namespace

void matmul(const request& s) {
  const index_t side = usual_bytes(s) < (index_t{1} << 30) ? 1024 : 4096;
  // With no GPU, bf16 brings the rungs on tensor cores.
  std::vector<std::string> usual{"f32"};
  if (!cb::on_gpu) usual.emplace_back("bf16");
  for_each_type<float, double CB_AND_BF16>(s, usual, [&]<class T>(T /*type*/) {
    for (const shape& size : shapes_or(s, {{96, 96, 96}, {side, side, side}}))
      race_matmul<T>(s, size);
  });
}

}  // namespace bench
