// `cb::distributed` over NCCL, on the CUDA back end.
#pragma once

#include <cb/runtime/config.cuh>

#if !CB_CUDA
#error "cb: NCCL needs the CUDA back end: on the CPU, use <cb/mpi.cuh>"
#endif

#include <cb/runtime/hide_macros.cuh>

#include <cb/distributed/algorithms.cuh>

#include <nccl.h>

namespace cb {
namespace detail {

class nccl_communicator final : public communicator {
 public:
  explicit nccl_communicator(ncclComm_t comm) : comm_(comm) {
    const context ctx{.call = "nccl_group", .stream = {}};
    require(comm != nullptr, ctx.call, "the communicator is null");
    check_nccl(ncclCommUserRank(comm, &rank), ctx.call);
    check_nccl(ncclCommCount(comm, &size), ctx.call);
    check_nccl(ncclCommCuDevice(comm, &device_), ctx.call);
    check_call(ctx);
    gathered_.reset(allocate_device(ctx.call, size * most_host_bytes));
    on_host_.reset(allocate_pinned(ctx.call, size * most_host_bytes));
  }

  void check_call(const context& ctx) const override {
    require(current_device(ctx.call) == device_, ctx.call, "the communicator is on device ",
            device_, ", but device ", current_device(ctx.call), " is current");
  }

  /// This is on a stream of its own, since the call's may be capturing, or have much work ahead.
  void all_gather_on_host(const char* call, void* all, std::size_t bytes) const override {
    const context ctx{.call = call, .stream = side_};
    std::memcpy(on_host_.get(), all, size * bytes);
    copy_bytes(ctx, gathered_.get(), on_host_.get(), size * bytes);
    all_gather(ctx, gathered_.get(), bytes);
    copy_bytes(ctx, on_host_.get(), gathered_.get(), size * bytes);
    // If a peer is lost, the stream never ends, and only NCCL can say why.
    const relaxed_capture relaxed;
    while (cudaStreamQuery(side_) == cudaErrorNotReady) check_nccl(state(), call);
    wait(ctx);
    std::memcpy(all, on_host_.get(), size * bytes);
  }

  void all_gather(const context& ctx, void* all, std::size_t bytes) const override {
    check_nccl(ncclAllGather(static_cast<char*>(all) + rank * bytes, all, bytes, ncclChar, comm_,
                             ctx.stream),
               ctx.call);
  }

  void broadcast_from_first(const context& ctx, void* data, std::size_t bytes) const override {
    check_nccl(ncclBroadcast(data, data, bytes, ncclChar, 0, comm_, ctx.stream), ctx.call);
  }

  /// The transfers fork from the call's stream, and join it again after the work of `meanwhile`.
  void send_receive(const context& ctx, const transfer& out, const transfer& in,
                    const std::function<void()>& meanwhile) const override {
    side_.wait(ctx.stream);
    check_nccl(ncclGroupStart(), ctx.call);
    ncclResult_t sent = ncclSuccess, received = ncclSuccess;
    if (out.bytes > 0) sent = ncclSend(out.data, out.bytes, ncclChar, out.peer, comm_, side_);
    if (in.bytes > 0) received = ncclRecv(in.data, in.bytes, ncclChar, in.peer, comm_, side_);
    for (const ncclResult_t status : {sent, received, ncclGroupEnd()}) check_nccl(status, ctx.call);
    event arrived;
    arrived.record(side_);
    meanwhile();
    check(cudaStreamWaitEvent(ctx.stream, arrived), ctx.call);
  }

 private:
  ncclResult_t state() const {
    ncclResult_t found = ncclSuccess;
    const ncclResult_t asked = ncclCommGetAsyncError(comm_, &found);
    return asked == ncclSuccess ? found : asked;
  }

  void check_nccl(ncclResult_t status, const char* call) const {
    while (status == ncclInProgress) status = state();  // the communicator is non-blocking
    if (status != ncclSuccess)
      throw error(message(call, "NCCL failed: ", ncclGetErrorString(status), ": ",
                          ncclGetLastError(comm_)));
  }

  ncclComm_t comm_;
  int device_ = 0;
  stream side_;
  std::unique_ptr<void, void (*)(void*)> gathered_{nullptr, free_device},
      on_host_{nullptr, free_pinned};
};

}  // namespace detail

/// The ranks of an NCCL communicator, for `cb::distributed`. `rank()` is this one's number, and
/// `size()` is how many there are. The communicator must outlive the group. Each rank needs a
/// thread of its own, on which the communicator's device is current.
/// \throws argument_error if `comm` is null, or another device is current.
/// \throws error with NCCL's message if NCCL fails, here or in a call.
///
/// ```
/// const cb::nccl_group group(comm);
/// const float total = cb::distributed::reduce(group, cb::on(stream), x, cb::sum);
/// ```
class nccl_group : public detail::group {
 public:
  explicit nccl_group(ncclComm_t comm) : group(std::make_shared<detail::nccl_communicator>(comm)) {}
};

}  // namespace cb

#include <cb/runtime/restore_macros.cuh>
