// What cb asks of MPI or NCCL. Every rank must make the same calls, in the same order.
#pragma once

#include <cb/core/runtime/backend.cuh>

#include <functional>
#include <memory>

namespace cb::detail {

/// Device memory to send to a rank, or to receive from one. With no bytes, nothing happens.
struct transfer {
  void* data = nullptr;
  std::size_t bytes = 0;
  int peer = 0;
};

class communicator {
 public:
  /// The most that a rank gives to `all_gather_on_host`.
  static constexpr std::size_t most_host_bytes = 512;

  communicator() = default;
  communicator(const communicator&) = delete;
  communicator& operator=(const communicator&) = delete;
  virtual ~communicator() = default;

  /// Throws if this rank can't serve the call.
  virtual void check_call(const context& /*ctx*/) const {}

  /// For the waits of a call, if the library's work on a stream may never end.
  virtual const watchdog* watch() const { return nullptr; }

  /// `all` has `bytes` for each rank, in host memory, and this rank's are filled in. Returns when
  /// all are.
  virtual void all_gather_on_host(const char* call, void* all, std::size_t bytes) const = 0;

  // The rest move device memory, in the order of the call's stream.

  virtual void all_gather(const context& ctx, void* all, std::size_t bytes) const = 0;
  virtual void broadcast_from_first(const context& ctx, void* data, std::size_t bytes) const = 0;

  /// `meanwhile` enqueues work that may overlap the transfers, and may read what is being sent. A
  /// transfer of no bytes is skipped.
  virtual void send_receive(const context& ctx, const transfer& out, const transfer& in,
                            const std::function<void()>& meanwhile) const = 0;

  int rank = 0, size = 1;
};

/// The base of `mpi_group` and `nccl_group`. Copies share one communicator.
class group {
 public:
  int rank() const { return communicator_->rank; }
  int size() const { return communicator_->size; }

  friend const communicator& communicator_of(const group& g) { return *g.communicator_; }

 protected:
  explicit group(std::shared_ptr<const communicator> library) : communicator_(std::move(library)) {}

 private:
  std::shared_ptr<const communicator> communicator_;
};

}  // namespace cb::detail
