// The roofs of the roofline. Ordinary arithmetic is measured, on values that never leave registers.
// The tensor cores' rates follow from the device's limits.
#include <cb/cpu/vector.cuh>

#include "harness.cuh"

namespace bench {
namespace {

constexpr int fma_chains = 12, fma_steps = 1 << 14;

/// Independent chains, so that no multiply-add waits for the one before. T may be a vector.
template <class T>
__host__ __device__ void run_fma_chains(T& value) {
  const T factor = value;
  T chains[fma_chains];
  for (T& chain : chains) chain = value += factor;
  CB_UNROLL_BY(16)
  for (int step = 0; step < fma_steps; ++step) {
    CB_UNROLL
    CB_HOST_UNROLL(12)
    for (T& chain : chains) chain = chain * factor + factor;
  }
  for (const T& chain : chains) value += chain;
}

template <class T>
__global__ void fma_on_gpu(T* values) {
  T value = values[cb::detail::thread_in_grid()];
  run_fma_chains(value);
  values[cb::detail::thread_in_grid()] = value;
}

template <class T>
double measure_fma() {
  const index_t count =
      cb::on_gpu ? 4 * cb::detail::resident_threads() : index_t{1024} * cb::detail::host_threads();
  const array<T> values(count, random_values<T>{1, 0.5F});
  cb::race race({.name = "fma", .flops = 2.0 * double(count) * fma_chains * fma_steps},
                {.seconds = 0.05});
  race.expect_error([] { return 0.0; }, 0);
  // So that each run starts below 1, and nothing overflows.
  const array<T> start(count, random_values<T>{1, 0.5F});
  race.before_each([&](cb::stream_view stream) {
    copy_bytes(values.all.data(), start.all.data(), start.bytes(), stream);
  });
#if CB_CUDA
  race.add("fma", {count / 256, 256}, fma_on_gpu<T>, values.all.data());
#else
  race.add("fma", [&](cb::stream_view /*stream*/) {
    using namespace cb::detail;
    parallel_chunks(count, 1024, [&](index_t first, index_t last) {
      with_vector_unit([&]<class Unit>(Unit /*unit*/) {
        for (index_t i = first; i < last; i += Unit::bytes / sizeof(T)) {
          host_vector<T, Unit::bytes> vector;
          load_vector(vector, &values.all(i));
          run_fma_chains(vector);
          store_vector(&values.all(i), vector);
        }
      });
    });
  });
#endif
  return race.run().contenders.front().rate;
}

/// Of dense 16-bit floats. It is 0 for the GPUs whose compute capability doesn't settle it.
double tensor_core_limit() {
#if CB_CUDA
  const cb::device_properties& gpu = cb::device_info();
  const int flops_per_cycle = gpu.compute_capability == 90   ? 4096
                              : gpu.compute_capability == 80 ? 2048
                                                             : 0;
  int device = 0, kilohertz = 0;
  cb::detail::check(cudaGetDevice(&device), "compare");
  cb::detail::check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, device), "compare");
  return 1e3 * kilohertz * gpu.multiprocessors * flops_per_cycle;
#else
  return 0;
#endif
}

}  // namespace

double measure_peak() {
  const auto bytes =
      std::min(usual_bytes({}), static_cast<index_t>(cb::detail::free_device_bytes() / 4));
  const array<float> from(bytes / 4, random_values<float>{1}), to(bytes / 4);
  cb::race race({.name = "copy", .bytes = 2.0 * double(from.bytes())});
  race.expect(to.all, from.all);
  race.add("copy", [&](cb::stream_view stream) {
    copy_bytes(to.all.data(), from.all.data(), from.bytes(), stream);
  });
  return race.run().contenders.front().rate;
}

std::vector<cb::roof> measure_roofs() {
  const std::string fma = "fused multiply-adds in registers, as measured";
  const double of_floats = measure_fma<float>(), of_doubles = measure_fma<double>();
  std::vector<cb::roof> roofs{{"f32", fma, of_floats},
                              {"c32", fma, of_floats},
                              {"f64", fma, of_doubles},
                              {"c64", fma, of_doubles}};
  const double limit = tensor_core_limit();
  if (limit == 0) return roofs;
  const auto add = [&](std::initializer_list<const char*> types, const std::string& units,
                       double share) {
    for (const char* type : types)
      roofs.push_back(
          {type, units + ", from the device's multiprocessors and top clock", share * limit});
  };
  add({"f16", "bf16"}, "tensor cores", 1);
  add({"i8", "e4m3"}, "tensor cores", 2);
  add({"f32"}, "tensor cores in tf32", 1.0 / 2);
  add({"f32", "c32"}, "tensor cores in split precision, which takes six bf16 products", 1.0 / 6);
  add({"f64", "c64"}, "tensor cores", 1.0 / 16);
  return roofs;
}

}  // namespace bench
