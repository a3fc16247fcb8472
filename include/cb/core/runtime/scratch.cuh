// Temporary device memory, and the way a value comes back to the host.
#pragma once

#include <cb/core/runtime/backend.cuh>
#include <cb/core/runtime/explain.cuh>

#include <cstring>
#include <new>

namespace CB_LOCAL cb {
namespace detail {

/// The caller's resource, or else cb's pool.
inline resource_ref scratch_source_of(const context& ctx) {
  return ctx.scratch_source ? ctx.scratch_source : resource_ref(default_pool(ctx.call));
}

inline void* allocate_scratch(const context& ctx, resource_ref source, std::size_t bytes) {
  void* const data = source.allocate(ctx.stream, bytes);
  if (data == nullptr)
    throw cuda_error(out_of_memory,
                     message(ctx.call, "out of memory for ", bytes, " bytes of scratch"));
  record_scratch(bytes);
  return data;
}

/// Runs `work()`, which must get its scratch before it writes to any output. If memory runs out and
/// there is another way to do the job, returns false in place of throwing.
template <class Work>
bool had_scratch(Work work, bool has_other_way = true) {
  try {
    work();
    return true;
  } catch (const cuda_error& failure) {
    if (!has_other_way || failure.code() != out_of_memory) throw;
  } catch (const std::bad_alloc&) {
    if (!has_other_way) throw;
  }
  this_threads_recording.scratch_bytes = 0;  // what `work` did get has gone back
  record_hint("scratch ran out, so a slower way was taken");
  return false;
}

}  // namespace detail

/// Uninitialised device memory at `data`, for a rung's own use. It is in stream order: work
/// enqueued on the call's stream while this object lives may use it, even if that work runs later.
/// \throws cuda_error if the memory can't be had.
///
/// ```cpp
/// const cb::context ctx = cb::via::best.make_context("mine");
/// const cb::scratch<float> zeros(ctx, n);
/// zeros.clear(ctx);
/// assert(cb::sum(cb::view(zeros.data(), n)) == 0);
/// ```
template <class T>
class scratch {
 public:
  scratch(const context& ctx, index_t count)
      : stream_(ctx.stream), bytes_(detail::checked_bytes<T>(ctx.call, count)) {
    if (count == 0) return;
    source_ = detail::scratch_source_of(ctx);
    data_ = static_cast<T*>(detail::allocate_scratch(ctx, source_, bytes_));
  }
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() {
    if (data_ != nullptr) source_.deallocate(stream_, data_, bytes_);
  }

  T* data() const { return data_; }

  /// Enqueues setting every byte to zero.
  void clear(const context& ctx) const {
    if (data_ != nullptr) detail::set_bytes(ctx, data_, 0, bytes_);
  }

 private:
  stream_view stream_;
  detail::resource_ref source_;
  std::size_t bytes_;
  T* data_ = nullptr;
};

namespace detail {

inline void require_may_wait(const context& ctx) {
  ctx.supports(!meets_capture(ctx), "this call must wait, which it can't during a stream capture");
}

/// Runs `produce(ctx, T* result)`, whose kernels write straight to host memory, and waits for it.
template <class T, class Produce>
T await_value(context ctx, Produce produce) {
  static_assert(sizeof(T) <= workspace::result_bytes, "cb: the result is too large to return");
  const traced_call traced(ctx.call);
  require_may_wait(ctx);
  const workspace_loan loan(ctx);
  ctx.borrowed = &loan.get();
  ctx.waits = true;
  auto* result = static_cast<T*>(loan.get().result);
  produce(ctx, result);
  wait_and_throw(ctx);
  return *result;
}

}  // namespace detail
}  // namespace cb
