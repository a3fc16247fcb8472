// What NCCL can't show on one GPU: a peer that is lost, and a call inside the user's own group.
// This program has a stand-in for NCCL, whose second rank always sends what the first does.
#include <cb/nccl.cuh>

#include <atomic>
#include <chrono>
#include <functional>

#include "../support/testing.cuh"

using namespace testing;

struct ncclComm {};

namespace {

struct {
  int group_depth = 0;
  std::vector<std::function<void()>> put_off;
  int gathers_until_loss = -1;
  std::atomic<bool> is_lost = false;
} stand_in;

/// As NCCL's kernels do, it spins until the communicator is aborted. It gives up after 10 seconds.
__global__ void await_peer(const volatile int* is_aborted) {
  for (int naps = 0; naps < 10000 && *is_aborted == 0; ++naps) __nanosleep(1000000);
}

int* abort_flag() {
  static auto* const flag = static_cast<int*>(cb::detail::allocate_pinned("test", sizeof(int)));
  return flag;
}

}  // namespace

// NOLINTBEGIN(readability-*): the declarations are NCCL's
ncclResult_t ncclCommUserRank(ncclComm_t, int* rank) { return *rank = 0, ncclSuccess; }
ncclResult_t ncclCommCount(ncclComm_t, int* count) { return *count = 2, ncclSuccess; }
ncclResult_t ncclCommCuDevice(ncclComm_t, int* device) {
  return cudaGetDevice(device), ncclSuccess;
}
const char* ncclGetErrorString(ncclResult_t) { return "remote error"; }
const char* ncclGetLastError(ncclComm_t) { return "the peer is lost"; }

ncclResult_t ncclCommGetAsyncError(ncclComm_t, ncclResult_t* found) {
  *found = stand_in.is_lost ? ncclRemoteError : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() { return ++stand_in.group_depth, ncclSuccess; }

ncclResult_t ncclGroupEnd() {
  if (--stand_in.group_depth == 0) {
    for (const auto& work : std::exchange(stand_in.put_off, {})) work();
  }
  return ncclSuccess;
}

ncclResult_t ncclAllGather(const void* mine, void* all, std::size_t bytes, ncclDataType_t,
                           ncclComm_t, cudaStream_t stream) {
  ncclGroupStart();
  stand_in.put_off.emplace_back([=] {
    if (stand_in.gathers_until_loss-- == 0) {
      await_peer<<<1, 1, 0, stream>>>(abort_flag());
      stand_in.is_lost = true;
    }
    for (char* const place : {static_cast<char*>(all), static_cast<char*>(all) + bytes})
      if (place != mine) cudaMemcpyAsync(place, mine, bytes, cudaMemcpyDeviceToDevice, stream);
  });
  return ncclGroupEnd();
}

// A reduction only gathers.
ncclResult_t ncclBroadcast(const void*, void*, std::size_t, ncclDataType_t, int, ncclComm_t,
                           cudaStream_t) {
  return ncclInvalidUsage;
}
ncclResult_t ncclSend(const void*, std::size_t, ncclDataType_t, int, ncclComm_t, cudaStream_t) {
  return ncclInvalidUsage;
}
ncclResult_t ncclRecv(void*, std::size_t, ncclDataType_t, int, ncclComm_t, cudaStream_t) {
  return ncclInvalidUsage;
}
// NOLINTEND(readability-*)

TEST_CASE("a call inside the user's group is refused, and later calls work") {
  ncclComm comm;
  const cb::nccl_group group(&comm);
  const mirrored<int> x{1, 2};
  ncclGroupStart();
  CHECK_THROWS_WITH_AS(cb::distributed::reduce(group, x.device, cb::sum),
                       doctest::Contains("ncclGroupStart"), cb::argument_error);
  ncclGroupEnd();
  CHECK(cb::distributed::reduce(group, x.device, cb::sum) == 6);
}

TEST_CASE("a peer that is lost at any step holds up neither the call nor the group's destructor") {
  ncclComm comm;
  const mirrored<int> x{1, 2};
  // Loading a kernel may wait for the device, so each runs once beforehand.
  CHECK(cb::distributed::reduce(cb::nccl_group(&comm), x.device, cb::sum) == 6);
  for (int step = 0; step < 4; ++step) {  // three votes and the totals
    *abort_flag() = 0;
    stand_in.gathers_until_loss = step;
    stand_in.is_lost = false;
    const auto start = std::chrono::steady_clock::now();
    CHECK_THROWS_WITH_AS(cb::distributed::reduce(cb::nccl_group(&comm), x.device, cb::sum),
                         doctest::Contains("the peer is lost"), cb::error);
    CHECK(std::chrono::steady_clock::now() - start < std::chrono::seconds(3));
    *abort_flag() = 1;
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  }
}
