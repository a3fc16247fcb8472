// `cb::distributed` over MPI, on either back end.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/distributed/algorithms.cuh>

#include <mpi.h>

namespace cb {
namespace detail {

inline void check_mpi(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(status, text, &length);
  throw error(message(call, "MPI failed: ", text));
}

inline bool mpi_is_running() {
  int initialized = 0, finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

class mpi_communicator final : public communicator {
 public:
  mpi_communicator(MPI_Comm comm, bool cuda_aware) {
    const char* const call = "mpi_group";
    require(mpi_is_running(), call, "call this between MPI_Init and MPI_Finalize");
    require(comm != MPI_COMM_NULL, call, "the communicator is MPI_COMM_NULL");
    int joins_two_groups = 0;
    check_mpi(MPI_Comm_test_inter(comm, &joins_two_groups), call);
    require(joins_two_groups == 0, call, "this is an intercommunicator: merge it first");
    check_mpi(MPI_Comm_rank(comm, &rank), call);
    check_mpi(MPI_Comm_size(comm, &size), call);
    if (!cuda_aware) staging_.reset(allocate_pinned(call, 2 * chunk));

    // With a copy, cb's messages never match the user's, and its errors don't abort the program.
    check_mpi(MPI_Comm_dup(comm, &comm_), call);
    check_mpi(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN), call);
  }

  ~mpi_communicator() override {
    if (mpi_is_running()) MPI_Comm_free(&comm_);
  }

  void all_gather_on_host(const char* call, void* all, std::size_t bytes) const override {
    require(mpi_is_running(), call, "MPI_Finalize has been called");
    check_mpi(
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all, static_cast<int>(bytes), MPI_BYTE, comm_),
        call);
  }

  /// These are a few bytes, which are quickest by way of the host.
  void all_gather(const context& ctx, void* all, std::size_t bytes) const override {
    if (size == 1) return;
    std::vector<std::byte> on_host(size * bytes);
    copy_and_wait(ctx, at(on_host.data(), rank * bytes), at(all, rank * bytes), bytes);
    all_gather_on_host(ctx.call, on_host.data(), bytes);
    copy_and_wait(ctx, all, on_host.data(), on_host.size());
  }

  void broadcast_from_first(const context& ctx, void* data, std::size_t bytes) const override {
    if (size == 1) return;
    wait(ctx);
    for (std::size_t done = 0; done < bytes; done += chunk) {
      const int count = static_cast<int>(chunk_after(done, bytes));
      void* const part = at(data, done);
      if (staging_ && rank == 0) copy_and_wait(ctx, staging_.get(), part, count);
      check_mpi(MPI_Bcast(staging_ ? staging_.get() : part, count, MPI_BYTE, 0, comm_), ctx.call);
      if (staging_ && rank != 0) copy_and_wait(ctx, part, staging_.get(), count);
    }
  }

  void send_receive(const context& ctx, const transfer& out, const transfer& in,
                    const std::function<void()>& meanwhile) const override {
    if (staging_) return send_receive_staged(ctx, out, in, meanwhile);
    wait(ctx);  // MPI knows no streams
    const std::vector<MPI_Request> requests = start(ctx.call, out, in);
    meanwhile();
    finish(ctx.call, requests);
  }

 private:
  /// The most bytes in a message. MPI counts them in an `int`.
  static constexpr std::size_t chunk = std::size_t{8} << 20;

  static void* at(void* data, std::size_t offset) { return static_cast<std::byte*>(data) + offset; }
  static std::size_t chunk_after(std::size_t done, std::size_t bytes) {
    return done < bytes ? lesser(bytes - done, chunk) : 0;
  }
  static void copy_and_wait(const context& ctx, void* to, const void* from, std::size_t bytes) {
    copy_bytes(ctx, to, from, bytes);
    wait(ctx);
  }

  std::vector<MPI_Request> start(const char* call, const transfer& out, const transfer& in) const {
    std::vector<MPI_Request> requests;
    const auto post = [&](const transfer& all, auto send_or_receive) {
      for (std::size_t done = 0; done < all.bytes; done += chunk)
        check_mpi(
            send_or_receive(at(all.data, done), static_cast<int>(chunk_after(done, all.bytes)),
                            MPI_BYTE, all.peer, 0, comm_, &requests.emplace_back()),
            call);
    };
    post(in, MPI_Irecv);
    post(out, MPI_Isend);
    return requests;
  }

  static void finish(const char* call, std::vector<MPI_Request> requests) {
    for (MPI_Request& request : requests) check_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE), call);
  }

  /// The copies have a stream of their own, or they would queue behind the work of `meanwhile`.
  void send_receive_staged(const context& ctx, const transfer& out, const transfer& in,
                           const std::function<void()>& meanwhile) const {
    const stream side;
    const context copies{.call = ctx.call, .stream = side};
    side.wait(ctx.stream);
    meanwhile();
    for (std::size_t done = 0; done < greater(out.bytes, in.bytes); done += chunk) {
      const transfer down{staging_.get(), chunk_after(done, out.bytes), out.peer},
          up{at(staging_.get(), chunk), chunk_after(done, in.bytes), in.peer};
      if (down.bytes > 0) copy_and_wait(copies, down.data, at(out.data, done), down.bytes);
      finish(ctx.call, start(ctx.call, down, up));
      if (up.bytes > 0) copy_and_wait(copies, at(in.data, done), up.data, up.bytes);
    }
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  std::unique_ptr<void, void (*)(void*)> staging_{nullptr, free_pinned};
};

}  // namespace detail

/// The ranks of an MPI communicator, for `cb::distributed`. `rank()` is this one's number, and
/// `size()` is how many there are. Every rank makes its group at the same time, and uses it from
/// one thread at a time. cb calls MPI only from that thread, so the main thread needs
/// `MPI_THREAD_FUNNELED`, and any other `MPI_THREAD_SERIALIZED`.
///
/// Device memory goes by way of pinned buffers, unless `cuda_aware` promises that MPI can send
/// cb's scratch. That lies in a stream-ordered pool, which not every CUDA-aware MPI can send.
/// \throws argument_error if MPI isn't running, or `comm` is null or an intercommunicator.
/// \throws error with MPI's message if MPI fails, here or in a call.
///
/// ```cpp distributed
/// const cb::mpi_group alone(MPI_COMM_SELF);
/// assert(alone.size() == 1 && cb::distributed::reduce(alone, x, cb::sum) == n);
/// ```
class mpi_group : public detail::group {
 public:
  explicit mpi_group(MPI_Comm comm, bool cuda_aware = !on_gpu)
      : group(std::make_shared<detail::mpi_communicator>(comm, cuda_aware)) {}
};

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
