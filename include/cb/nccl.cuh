// `cb::distributed` over NCCL, on the CUDA back end.
#pragma once

#include <cb/core/runtime/config.cuh>

#if !CB_CUDA
#error "cb: NCCL needs the CUDA back end: on the CPU, use <cb/mpi.cuh>"
#endif

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/distributed/algorithms.cuh>

#include <nccl.h>

#include <algorithm>
#include <span>

#if NCCL_VERSION_CODE < NCCL_VERSION(2, 14, 0)
#error "cb needs NCCL 2.14 or later"
#endif

namespace cb {
namespace detail {

class nccl_communicator final : public communicator, public watchdog {
 public:
  explicit nccl_communicator(ncclComm_t comm) : comm_(comm) {
    const context ctx{.call = "nccl_group", .stream = {}};
    require(comm != nullptr, ctx.call, "the communicator is null");
    check_nccl(ncclCommUserRank(comm, &rank), ctx.call);
    check_nccl(ncclCommCount(comm, &size), ctx.call);
    check_nccl(ncclCommCuDevice(comm, &device_), ctx.call);
    check_call(ctx);
    own_->gathered.reset(allocate_device(ctx.call, (size + 1) * most_host_bytes));
    own_->on_host.reset(allocate_pinned(ctx.call, (size + 1) * most_host_bytes));
  }

  /// Freeing memory waits for the device, which after a failure may never be idle. And NCCL may
  /// still mean to use that memory. So it is then left to the end of the process.
  ~nccl_communicator() override {
    if (is_unfinished_) own_.release();  // NOLINT(bugprone-unused-return-value): on purpose
  }

  const watchdog* watch() const override { return this; }

  /// If a peer is lost, the stream never ends, and only NCCL can say why.
  void throw_if_stuck(const char* call) const override { check_nccl(state(), call); }

  void check_call(const context& ctx) const override {
    require(current_device(ctx.call) == device_, ctx.call, "the communicator is on device ",
            device_, ", but device ", current_device(ctx.call), " is current");
  }

  /// This is on a stream of its own, since the call's may be capturing, or have much work ahead.
  void all_gather_on_host(const char* call, void* all, std::size_t bytes) const override {
    const context ctx{.call = call, .stream = own_->side, .watch = this};
    throw_if_stuck(call);
    // This rank's bytes are sent from a place after the others. Their own place gets their
    // complement, so that it shows whether they have come back.
    auto* const on_host = static_cast<std::byte*>(own_->on_host.get());
    auto* const gathered = static_cast<std::byte*>(own_->gathered.get());
    const std::span mine(static_cast<const std::byte*>(all) + rank * bytes, bytes);
    std::ranges::copy(mine, on_host + size * bytes);
    std::ranges::transform(mine, on_host + rank * bytes, [](std::byte b) { return ~b; });

    is_unfinished_ = true;
    copy_bytes(ctx, gathered, on_host, (size + 1) * bytes);
    check_nccl(ncclAllGather(gathered + size * bytes, gathered, bytes, ncclChar, comm_, ctx.stream),
               call);
    copy_bytes(ctx, on_host, gathered, size * bytes);
    wait(ctx);
    require(std::ranges::equal(mine, std::span(on_host + rank * bytes, bytes)), call,
            "NCCL put off its work, as it does between ncclGroupStart and ncclGroupEnd: make this "
            "call outside them");
    is_unfinished_ = false;
    std::memcpy(all, on_host, size * bytes);
  }

  void all_gather(const context& ctx, void* all, std::size_t bytes) const override {
    if (size == 1) return;
    check_nccl(ncclAllGather(static_cast<char*>(all) + rank * bytes, all, bytes, ncclChar, comm_,
                             ctx.stream),
               ctx.call);
  }

  void broadcast_from_first(const context& ctx, void* data, std::size_t bytes) const override {
    if (size == 1) return;
    check_nccl(ncclBroadcast(data, data, bytes, ncclChar, 0, comm_, ctx.stream), ctx.call);
  }

  /// The transfers fork from the call's stream, and join it again after the work of `meanwhile`.
  void send_receive(const context& ctx, const transfer& out, const transfer& in,
                    const std::function<void()>& meanwhile) const override {
    const stream& side = own_->side;
    side.wait(ctx.stream);
    check_nccl(ncclGroupStart(), ctx.call);
    ncclResult_t sent = ncclSuccess, received = ncclSuccess;
    if (out.bytes > 0) sent = ncclSend(out.data, out.bytes, ncclChar, out.peer, comm_, side);
    if (in.bytes > 0) received = ncclRecv(in.data, in.bytes, ncclChar, in.peer, comm_, side);
    for (const ncclResult_t status : {sent, received, ncclGroupEnd()}) check_nccl(status, ctx.call);
    event arrived;
    arrived.record(side);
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
    if (status == ncclSuccess) return;
    is_unfinished_ = true;
    throw error(
        message(call, "NCCL failed: ", ncclGetErrorString(status), ": ", ncclGetLastError(comm_)));
  }

  struct resources {
    stream side;
    std::unique_ptr<void, void (*)(void*)> gathered{nullptr, free_device},
        on_host{nullptr, free_pinned};
  };

  ncclComm_t comm_;
  int device_ = 0;
  std::unique_ptr<resources> own_ = std::make_unique<resources>();
  mutable bool is_unfinished_ = false;  // whether NCCL may still hold work of this group's
};

}  // namespace detail

/// The ranks of an NCCL communicator, for `cb::distributed`. `rank()` is this one's number, and
/// `size()` is how many there are. The communicator must outlive the group. Each rank needs a
/// process of its own, in which the communicator's device is current.
/// \throws argument_error if `comm` is null, or another device is current. A call on several ranks
/// throws it between `ncclGroupStart` and `ncclGroupEnd`.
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

#include <cb/core/runtime/restore_macros.cuh>
