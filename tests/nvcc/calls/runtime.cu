// Memory, streams, events, graphs and the device's queries.
#include <cstdint>
#include <string>

#include "support.cuh"

TEST_SUITE_BEGIN("runtime");

namespace {

__global__ void scale_and_shift(int* x, int scale, int shift) {
  x[threadIdx.x] = x[threadIdx.x] * scale + shift;
}

__global__ void number_rows(int* x, std::size_t pitch) {
  reinterpret_cast<int*>(reinterpret_cast<char*>(x) + threadIdx.y * pitch)[threadIdx.x] +=
      100 * static_cast<int>(threadIdx.y);
}

__global__ void fill_shared(int* out, int last) {
  extern __shared__ int staged[];
  staged[last] = 9;
  *out = staged[last];
}

cudaMemoryType type_of(const void* data) {
  cudaPointerAttributes attributes{};
  OK(cudaPointerGetAttributes(&attributes, data));
  return attributes.type;
}

/// The last error, which is then forgotten.
cudaError_t take_error() {
  const cudaError_t seen = cudaPeekAtLastError();
  CHECK(cudaGetLastError() == seen);
  OK(cudaGetLastError());
  return seen;
}

}  // namespace

TEST_CASE("each kind of memory knows what it is, and kernels reach it") {
  int *pinned = nullptr, *managed = nullptr, *mapped = nullptr;
  OK(cudaHostAlloc(&pinned, sizeof(int), cudaHostAllocMapped));
  OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
  OK(cudaMallocManaged(&managed, sizeof(int)));
  ints pageable(1024, 1);
  CHECK(type_of(pageable.data()) == cudaMemoryTypeUnregistered);
  OK(cudaHostRegister(pageable.data(), 1024 * sizeof(int), cudaHostRegisterMapped));
  int* registered = nullptr;
  OK(cudaHostGetDevicePointer(&registered, pageable.data(), 0));
  const on_device<int> plain(1);
  CHECK(reinterpret_cast<std::uintptr_t>(plain.get()) % 256 == 0);
  CHECK(type_of(plain.get()) == cudaMemoryTypeDevice);
  CHECK(type_of(pinned) == cudaMemoryTypeHost);
  CHECK(type_of(managed) == cudaMemoryTypeManaged);

  *pinned = *managed = 1;
  const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0};
  OK(cudaMemAdvise(managed, sizeof(int), cudaMemAdviseSetPreferredLocation, gpu));
  OK(cudaMemPrefetchAsync(managed, sizeof(int), gpu, 0));
  for (int* const x : {mapped, managed, registered}) scale_and_shift<<<1, 1>>>(x, 2, 3);
  OK(cudaDeviceSynchronize());
  CHECK(ints{*pinned, *managed, pageable[0]} == ints{5, 5, 5});
  OK(cudaHostUnregister(pageable.data()));
  OK(cudaFreeHost(pinned));
  OK(cudaFree(managed));
}

TEST_CASE("pitched memory is filled and copied by rows") {
  constexpr std::size_t row = 3 * sizeof(int);
  int* plane = nullptr;
  std::size_t pitch = 0;
  OK(cudaMallocPitch(&plane, &pitch, row, 2));
  CHECK(pitch > row);
  OK(cudaMemset2D(plane, pitch, 0, row, 2));
  const ints corner{1, 2, 3, 4};
  OK(cudaMemcpy2D(plane, pitch, corner.data(), 2 * sizeof(int), 2 * sizeof(int), 2,
                  cudaMemcpyHostToDevice));
  number_rows<<<1, dim3(3, 2)>>>(plane, pitch);
  ints all(6);
  OK(cudaMemcpy2D(all.data(), row, plane, pitch, row, 2, cudaMemcpyDefault));
  CHECK(all == ints{1, 2, 0, 103, 104, 100});
  CHECK(cudaMemcpy2D(all.data(), 4, plane, pitch, row, 2, cudaMemcpyDefault) ==
        cudaErrorInvalidPitchValue);
  CHECK(cudaGetLastError() == cudaErrorInvalidPitchValue);
  OK(cudaFree(plane));
}

TEST_CASE("a box is copied from the middle of another") {
  const on_device<int> cube(counting(27));
  ints part(2);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(cube.get(), 3 * sizeof(int), 3, 3);
  copy.srcPos = make_cudaPos(sizeof(int), 2, 1);
  copy.dstPtr = make_cudaPitchedPtr(part.data(), sizeof(int), 1, 1);
  copy.extent = make_cudaExtent(sizeof(int), 1, 2);
  copy.kind = cudaMemcpyDeviceToHost;
  OK(cudaMemcpy3D(&copy));
  CHECK(part == ints{16, 25});
}

TEST_CASE("streams keep their order, and events order them") {
  cudaStream_t first = nullptr, second = nullptr;
  cudaEvent_t start = nullptr, stop = nullptr;
  OK(cudaStreamCreate(&first));
  OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&stop));
  int *x = nullptr, *host = nullptr;
  OK(cudaMallocHost(&host, 2 * sizeof(int)));
  OK(cudaEventRecord(start, first));
  OK(cudaMallocAsync(&x, sizeof(int), first));
  OK(cudaMemsetAsync(x, 0, sizeof(int), first));
  scale_and_shift<<<1, 1, 0, first>>>(x, 1, 4);
  OK(cudaEventRecord(stop, first));
  OK(cudaStreamWaitEvent(second, stop));
  scale_and_shift<<<1, 1, 0, second>>>(x, 10, 0);
  OK(cudaMemcpyAsync(host, x, sizeof(int), cudaMemcpyDeviceToHost, second));
  OK(cudaLaunchHostFunc(
      second, [](void* data) { static_cast<int*>(data)[1] = *static_cast<int*>(data) + 1; }, host));
  OK(cudaFreeAsync(x, second));
  OK(cudaStreamSynchronize(second));
  CHECK(host[1] == 41);
  OK(cudaStreamQuery(second));
  OK(cudaEventQuery(stop));
  float milliseconds = -1;
  OK(cudaEventElapsedTime(&milliseconds, start, stop));
  CHECK(milliseconds >= 0);
  for (cudaEvent_t event : {start, stop}) OK(cudaEventDestroy(event));
  for (cudaStream_t stream : {first, second}) OK(cudaStreamDestroy(stream));
  OK(cudaFreeHost(host));
}

TEST_CASE("a graph does nothing until it is launched, and then does all of it") {
  const on_device<int> x(ints{1});
  cudaStream_t origin = nullptr, branch = nullptr;
  cudaEvent_t join = nullptr;
  OK(cudaStreamCreate(&origin));
  OK(cudaStreamCreate(&branch));
  OK(cudaEventCreateWithFlags(&join, cudaEventDisableTiming));
  OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  scale_and_shift<<<1, 1, 0, origin>>>(x.get(), 2, 0);
  OK(cudaEventRecord(join, origin));
  OK(cudaStreamWaitEvent(branch, join));
  scale_and_shift<<<1, 1, 0, branch>>>(x.get(), 1, 1);
  OK(cudaEventRecord(join, branch));
  OK(cudaStreamWaitEvent(origin, join));
  cudaGraph_t captured = nullptr, whole = nullptr;
  OK(cudaStreamEndCapture(origin, &captured));
  std::size_t nodes = 0;
  OK(cudaGraphGetNodes(captured, nullptr, &nodes));
  CHECK(nodes == 2);

  OK(cudaGraphCreate(&whole, 0));
  cudaGraphNode_t child = nullptr, last = nullptr;
  OK(cudaGraphAddChildGraphNode(&child, whole, nullptr, 0, captured));
  int* data = x.get();
  int scale = 10, shift = 0;
  void* arguments[] = {static_cast<void*>(&data), &scale, &shift};
  const cudaKernelNodeParams launch{
      reinterpret_cast<void*>(scale_and_shift), 1, 1, 0, arguments, nullptr};
  OK(cudaGraphAddKernelNode(&last, whole, &child, 1, &launch));
  scale = -1;  // the node has its own copy
  cudaGraphExec_t ready = nullptr;
  OK(cudaGraphInstantiate(&ready, whole));
  CHECK(x.read()[0] == 1);
  for (int turn = 0; turn < 2; ++turn) OK(cudaGraphLaunch(ready, branch));
  CHECK(x.read()[0] == 610);
  OK(cudaGraphExecDestroy(ready));
  for (cudaGraph_t graph : {captured, whole}) OK(cudaGraphDestroy(graph));
}

TEST_CASE("the device's queries agree") {
  cudaDeviceProp device{};
  OK(cudaGetDeviceProperties(&device, 0));
  const auto attribute = [](cudaDeviceAttr which) {
    int value = 0;
    OK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
  };
  CHECK(attribute(cudaDevAttrMultiProcessorCount) == device.multiProcessorCount);
  CHECK(attribute(cudaDevAttrMaxBlockDimZ) == 64);
  CHECK(attribute(cudaDevAttrMaxSharedMemoryPerBlock) == 48 << 10);
  CHECK(ints{device.warpSize, device.maxThreadsPerBlock, device.maxGridSize[1]} ==
        ints{32, 1024, 65535});
  std::size_t free_bytes = 0, total_bytes = 0;
  OK(cudaMemGetInfo(&free_bytes, &total_bytes));
  CHECK(free_bytes <= total_bytes);

  int grid = 0, block = 0, blocks = 0;
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, scale_and_shift));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, scale_and_shift, block, 0));
  CHECK(blocks * block == device.maxThreadsPerMultiProcessor);
  CHECK(grid == blocks * device.multiProcessorCount);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, fill_shared, 32, 40 << 10));
  CHECK(std::size_t(blocks) ==
        device.sharedMemPerMultiprocessor / ((40 << 10) + device.reservedSharedMemPerBlock));
}

TEST_CASE("a bad launch is an error until the program asks") {
  const on_device<int> x(ints{1});
  for (const dim3 grid : {dim3(0), dim3(1, 65536)}) {
    scale_and_shift<<<grid, 1>>>(x.get(), 2, 0);
    CHECK(take_error() == cudaErrorInvalidValue);
  }
  for (const dim3 block : {dim3(0), dim3(1025), dim3(32, 33), dim3(1, 1, 65)}) {
    scale_and_shift<<<1, block>>>(x.get(), 2, 0);
    CHECK(take_error() == cudaErrorInvalidValue);
  }
  constexpr int bytes = 50 << 10, last = bytes / sizeof(int) - 1;
  fill_shared<<<1, 1, bytes>>>(x.get(), last);
  CHECK(take_error() == cudaErrorInvalidValue);
  CHECK(x.read()[0] == 1);
  OK(cudaFuncSetAttribute(fill_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  fill_shared<<<1, 1, bytes>>>(x.get(), last);
  CHECK(x.read()[0] == 9);
}

TEST_CASE("a bad call returns its error, and keeps it") {
  const auto gives = [](cudaError_t returned, cudaError_t expected) {
    CHECK(returned == expected);
    CHECK(cudaGetLastError() == expected);
  };
  const on_device<int> x(4);
  int host[4] = {};
  gives(cudaMemcpy(host, x.get(), sizeof(host), cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  gives(cudaMemcpy(x.get(), nullptr, sizeof(host), cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  gives(cudaMemset(x.get(), 0, 1 << 30), cudaErrorInvalidValue);
  gives(cudaMemcpyToSymbol(host, host, sizeof(host)), cudaErrorInvalidSymbol);
  gives(cudaFree(host), cudaErrorInvalidValue);
  gives(cudaSetDevice(99), cudaErrorInvalidDevice);
  void* huge = nullptr;
  gives(cudaMalloc(&huge, std::size_t{1} << 50), cudaErrorMemoryAllocation);
  CHECK(std::string(cudaGetErrorString(cudaErrorMemoryAllocation)) == "out of memory");
}
