// Temporary device memory, and the way a value comes back to the host.
#pragma once

#include <cb/runtime/backend.cuh>

#include <cstring>

namespace CB_LOCAL cb {

/// Uninitialised device memory in stream order: work enqueued on the call's stream while this
/// object lives may use it, even if that work runs later.
template <class T>
class scratch {
 public:
  scratch(const context& ctx, index_t count)
      : stream_(ctx.stream), bytes_(static_cast<std::size_t>(count) * sizeof(T)) {
    if (count > 0) data_ = static_cast<T*>(detail::allocate(ctx, bytes_));
  }
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() {
    if (data_ != nullptr) detail::deallocate(stream_, data_);
  }

  T* data() const { return data_; }

  /// Enqueues setting every byte to zero.
  void clear(const context& ctx) const {
    if (data_ != nullptr) detail::set_bytes(ctx, data_, 0, bytes_);
  }

 private:
  stream_view stream_;
  std::size_t bytes_;
  T* data_ = nullptr;
};

namespace detail {

inline void require_may_wait(const context& ctx) {
  ctx.supports(!is_capturing(ctx), "this call must wait for its stream, which is being captured");
}

/// Runs `produce(ctx, T* result)`, whose kernels write straight to host memory, and waits for it.
template <class T, class Produce>
T await_value(context ctx, Produce produce) {
  static_assert(sizeof(T) <= workspace::result_bytes, "cb: the result is too large to return");
  const traced_call traced(ctx.call);
  require_may_wait(ctx);
  const workspace_loan loan(ctx);
  ctx.borrowed = &loan.get();
  auto* result = static_cast<T*>(loan.get().result);
  produce(ctx, result);
  wait(ctx);
  return *result;
}

}  // namespace detail
}  // namespace cb
