// Checks a launch as CUDA does, and runs it on the emulator.
#include "device.cuh"
#include "streams.cuh"
#include "trace_report.cuh"
#include "watcher.cuh"

#include <cb/emulator/meetings.cuh>

#include <map>
#include <mutex>

/// The driver defines this for `--trace`.
extern "C" [[gnu::weak]] const char cb_nvcc_traces;

namespace cb::nvcc {
namespace {

using detail::launch_config;

/// The emulator's header has these inline, and programs see only their declarations.
[[gnu::used]] const std::tuple thread_calls{
    &detail::require_kernel,       &detail::require_in_kernel, &detail::emulate_barrier,
    &detail::emulate_grid_barrier, &detail::emulate_vote,      &detail::emulate_match,
    &detail::emulate_shuffle,      &detail::emulate_gather,    &detail::emulate_convergence,
    &detail::emulate_fence,        &detail::observe_atomic};

/// That of the launch which this thread is making. A kernel's threads have one each.
launch_config*& pending_config() {
  thread_local launch_config* of_host = nullptr;
  return watcher::active() != nullptr ? watcher::active()->pending_config() : of_host;
}

struct known_kernel {
  detail::kernel_caller caller = nullptr;
  std::size_t most_shared_bytes = detail::default_shared_limit;
};

std::mutex kernels_guard;

std::map<const void*, known_kernel>& known_kernels() {
  static auto& by_address = *new std::map<const void*, known_kernel>;
  return by_address;
}

/// Returns `f(what is known of the kernel)`.
template <class F>
auto with_kernel(const void* address, const F& f) {
  const std::scoped_lock lock(kernels_guard);
  return f(known_kernels()[address]);
}

/// `code` is within the kernel.
std::size_t most_shared_bytes_of(const void* code) {
  return with_kernel(detail::function_holding(code).start,
                     [](const known_kernel& known) { return known.most_shared_bytes; });
}

bool exceeds(dim3 size, const int (&most)[3]) {
  return size.x > unsigned(most[0]) || size.y > unsigned(most[1]) || size.z > unsigned(most[2]);
}

cudaError_t check_config(const char* name, int most_threads, const launch_config& config,
                         const void* code) {
  const cudaDeviceProp& device = the_device();
  const dims grid(config.grid), block(config.block);
  const auto refuse_launch = [&](cudaError_t status, const auto&... why) {
    return refuse(status, concatenate(name, " wasn't launched: ", why...), loss::work);
  };
  const auto is_empty = [](dims d) { return d.x == 0 || d.y == 0 || d.z == 0; };
  constexpr cudaError_t invalid = cudaErrorInvalidValue;  // as in CUDA 13
  if (is_empty(grid))
    return refuse_launch(invalid, "its grid of ", grid, " blocks is empty: round a division up");
  if (is_empty(block)) return refuse_launch(invalid, "its block of ", block, " threads is empty");
  if (exceeds(config.block, device.maxThreadsDim) || block.count() > device.maxThreadsPerBlock)
    return refuse_launch(invalid, "its block has ", block,
                         " threads, but may have 1024 in all, and 64 along z");
  if (exceeds(config.grid, device.maxGridSize))
    return refuse_launch(invalid, "its grid has ", grid,
                         " blocks, but may have 2^31 - 1 along x, and 65535 along y and z");
  if (block.count() > most_threads)
    return refuse_launch(invalid, "its block has ", block.count(),
                         " threads, but its __launch_bounds__ allow ", most_threads);
  if (config.shared_bytes > detail::default_shared_limit) {
    if (const std::size_t most = most_shared_bytes_of(code); config.shared_bytes > most)
      return refuse_launch(invalid, "it asks for ", config.shared_bytes,
                           " bytes of dynamic shared memory, but may have ", most,
                           ", unless cudaFuncSetAttribute allows it more");
  }
  const int resident = device.multiProcessorCount *
                       blocks_per_multiprocessor(int(block.count()), config.shared_bytes);
  if (config.is_cooperative && grid.count() > resident)
    return refuse_launch(cudaErrorCooperativeLaunchTooLarge, "its ", grid.count(),
                         " blocks must run at once, but this device holds ", resident);
  return cudaSuccess;
}

void run(const detail::emulated_launch& launch) {
  const detail::device_access allowed;
  std::optional<detail::tracer> tracer;
  if (&cb_nvcc_traces != nullptr) tracer.emplace();
  watcher watching(tracer ? &*tracer : nullptr);
  detail::observer* const outer = std::exchange(detail::launch_observer, &watching);
  try {
    detail::emulator::outside_kernel("launch").run(launch);
    if (tracer)
      add_to_trace_report(launch.kernel, tracer->take().kernels.at(0), tracer->last_kernel());
  } catch (const error& failure) {
    const std::string what = failure.what() + std::strlen("cb::launch: ");
    const cudaError_t code =
        what.starts_with("a misaligned address") ? cudaErrorMisalignedAddress : watching.verdict;
    if (code == cudaSuccess) stop_program(what);
    refuse(code, what, loss::device);
  }
  detail::launch_observer = outer;
}

cudaError_t launch_by_address(launch_config&& config, bool is_cooperative, const void* kernel,
                              void** arguments) {
  const auto caller = with_kernel(kernel, [&](known_kernel& known) { return known.caller; });
  if (caller == nullptr)
    stop_program(
        calling_line() +
        ": this launch needs the kernel's parameters: cast the kernel's own name to void*");
  config.is_cooperative = is_cooperative;
  config.is_by_call = true;
  caller(kernel, arguments);
  return config.status;
}

}  // namespace
}  // namespace cb::nvcc

namespace cb::detail {

launch_config::launch_config(dim3 blocks, dim3 threads, std::size_t bytes, cudaStream_t on)
    : grid(blocks),
      block(threads),
      shared_bytes(bytes),
      stream(on),
      outer_(std::exchange(nvcc::pending_config(), this)) {}

launch_config::~launch_config() {
  nvcc::pending_config() = outer_;
  const unobserved quiet;
  if (!was_used && std::uncaught_exceptions() == 0)
    nvcc::stop_program(nvcc::calling_line() + ": only a __global__ function takes <<< >>>");
}

[[gnu::noinline]] void launch_kernel(const char* name, int most_threads, void (*start)(const void*),
                                     const void* arguments, std::size_t bytes) {
  launch_config* const config = nvcc::pending_config();
  const unobserved quiet;
  if (config == nullptr || std::exchange(config->was_used, true))
    nvcc::stop_program(concatenate("the kernel ", name, " was called with no <<< >>>"));

  nvcc::launching_kernel = __builtin_return_address(0);

  // `<<< >>>` has no result, so its errors are known only to a program that asks.
  std::optional<unchecked_call> dropped;
  if (!config->is_by_call) dropped.emplace();
  config->status = nvcc::device_status();
  if (config->status == cudaSuccess)
    config->status = nvcc::check_config(name, most_threads, *config, nvcc::launching_kernel);
  if (config->status != cudaSuccess) return;

  const auto* const first = static_cast<const unsigned char*>(arguments);
  const emulated_launch launch{.call = "launch",
                               .label = name,
                               .shape = {config->grid, config->block, config->shared_bytes},
                               .kernel = reinterpret_cast<const void*>(start),
                               .start = start,
                               .arguments = {},
                               .is_cooperative = config->is_cooperative,
                               .lets_threads_return = true,
                               .dynamic_shared = dynamic_shared_bytes};
  config->status =
      nvcc::enqueue(config->stream, [launch, kept = std::vector(first, first + bytes)] {
        emulated_launch with_arguments = launch;
        with_arguments.arguments = kept;
        nvcc::run(with_arguments);
      });
}

void remember_kernel(const void* kernel, kernel_caller caller) {
  nvcc::with_kernel(kernel, [&](nvcc::known_kernel& known) { known.caller = caller; });
}

}  // namespace cb::detail

using namespace cb::nvcc;

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream) {
  return launch_by_address({grid, block, shared_bytes, stream}, false, kernel, arguments);
}
cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        std::size_t shared_bytes, cudaStream_t stream) {
  return launch_by_address({grid, block, shared_bytes, stream}, true, kernel, arguments);
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  CB_REQUIRE_DEVICE();
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
  const auto bytes = static_cast<std::size_t>(value);
  if (bytes > the_device().sharedMemPerBlockOptin)
    return refuse(cudaErrorInvalidValue,
                  concatenate("a block may have ", the_device().sharedMemPerBlockOptin,
                              " bytes of shared memory, not ", value));
  with_kernel(kernel, [&](known_kernel& known) { known.most_shared_bytes = bytes; });
  return cudaSuccess;
}

/// What only a GPU's compiler knows, such as the registers, is 0.
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  CB_REQUIRE_DEVICE();
  *attributes = {};
  attributes->maxThreadsPerBlock = the_device().maxThreadsPerBlock;
  attributes->ptxVersion = attributes->binaryVersion = 10 * the_device().major + the_device().minor;
  attributes->maxDynamicSharedSizeBytes = static_cast<int>(
      with_kernel(kernel, [&](known_kernel& known) { return known.most_shared_bytes; }));
  return cudaSuccess;
}
