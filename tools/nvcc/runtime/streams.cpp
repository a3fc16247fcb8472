// Streams, events and their capture.
#include "streams.cuh"

#include "kernel_output.cuh"

#include <cb/emulator/emulator.cuh>

#include <ctime>
#include <map>
#include <mutex>
#include <optional>

// Streams that capture one graph share it, and it expires with the capture.
struct CUstream_st {
  std::weak_ptr<CUgraph_st> capture;
  std::shared_ptr<CUgraph_st> begun_here;
};

struct CUevent_st {
  bool is_timed = true;
  std::optional<double> milliseconds;
  std::weak_ptr<CUgraph_st> capture;
};

namespace cb::nvcc {
namespace {

/// The objects of one type that the program has made, and not yet destroyed.
template <class T>
class handles {
 public:
  static cudaError_t make(T** handle, const T& value) {
    CB_REQUIRE_DEVICE();
    const std::scoped_lock lock(guard);
    auto made = std::make_shared<T>(value);
    *handle = made.get();
    all()[*handle] = std::move(made);
    return cudaSuccess;
  }

  static std::shared_ptr<T> find(T* handle) {
    const std::scoped_lock lock(guard);
    const auto found = all().find(handle);
    return found != all().end() ? found->second : nullptr;
  }

  static bool destroy(T* handle) {
    const std::scoped_lock lock(guard);
    return all().erase(handle) > 0;
  }

 private:
  static std::map<T*, std::shared_ptr<T>>& all() {
    static auto& only = *new std::map<T*, std::shared_ptr<T>>;
    return only;
  }

  static inline std::mutex guard;
};

std::shared_ptr<CUstream_st> find_stream(cudaStream_t stream) {
  thread_local const auto own = std::make_shared<CUstream_st>();
  if (stream == cudaStreamPerThread) return own;
  if (stream == nullptr || stream == cudaStreamLegacy) return std::make_shared<CUstream_st>();
  return handles<CUstream_st>::find(stream);
}

cudaError_t refuse_handle(const char* kind, loss lost = loss::nothing) {
  return refuse(cudaErrorInvalidResourceHandle,
                concatenate("that ", kind, " was never created, or has been destroyed"), lost);
}

/// What a running grid has enqueued.
struct child_work {
  std::vector<std::function<void()>> first, at_tail;
};
thread_local child_work children;

void do_with_children(const std::function<void()>& work) {
  work();
  const child_work own = std::exchange(children, {});
  for (const auto* const list : {&own.first, &own.at_tail})
    for (const auto& child : *list) {
      const detail::unchecked_call dropped;  // a kernel's failure shows at the next wait
      if (device_status() == cudaSuccess) do_with_children(child);
    }
}

double milliseconds_now() {
  std::timespec now{};
  std::timespec_get(&now, TIME_UTC);
  return 1e3 * double(now.tv_sec) + 1e-6 * double(now.tv_nsec);
}

}  // namespace

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  CB_REQUIRE_DEVICE();
  if (detail::emulator::if_inside_kernel() != nullptr) {
    (stream == cudaStreamTailLaunch ? children.at_tail : children.first).push_back(std::move(work));
    return cudaSuccess;
  }
  const auto found = find_stream(stream);
  if (!found) return refuse_handle("stream", loss::work);
  if (const auto graph = found->capture.lock()) {
    graph->nodes.push_back(std::make_shared<CUgraphNode_st>(CUgraphNode_st{std::move(work)}));
  } else {
    do_with_children(work);
  }
  return cudaSuccess;
}

cudaError_t finish_waiting() {
  const detail::unobserved quiet;
  if (detail::emulator::if_inside_kernel() != nullptr)
    stop_program(calling_line() + ": a kernel can't wait for the device, since CUDA 12: launch " +
                 "what must come after into cudaStreamTailLaunch");
  flush_kernel_output();
  return device_status();
}

void say_that_times_are_not_a_gpus() {
  say_once("this program times itself, but runs on an emulator: these are not a GPU's times");
}

}  // namespace cb::nvcc

using namespace cb::nvcc;

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return handles<CUstream_st>::make(stream, {});
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return cudaStreamCreate(stream);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/,
                                         int /*priority*/) {
  return cudaStreamCreate(stream);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  CB_REQUIRE_DEVICE();
  return handles<CUstream_st>::destroy(stream) ? cudaSuccess : refuse_handle("stream");
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const cb::detail::unobserved quiet;
  const auto found = find_stream(stream);
  if (!found) return refuse_handle("stream");
  if (!found->capture.expired())
    return refuse(cudaErrorStreamCaptureUnsupported,
                  "a stream that is captured can't be waited for");
  return finish_waiting();
}
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  CB_REQUIRE_DEVICE();
  const auto waiter = find_stream(stream);
  const auto awaited = handles<CUevent_st>::find(event);
  if (!waiter || !awaited) return refuse_handle(waiter ? "event" : "stream");
  if (!awaited->capture.expired()) waiter->capture = awaited->capture;
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return enqueue(stream, [=] {
    flush_kernel_output();
    function(data);
  });
}
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned /*flags*/) {
  return enqueue(stream, [=] { callback(stream, finish_waiting(), data); });
}

cudaError_t cudaMallocAsync(void** data, std::size_t bytes, cudaStream_t /*stream*/) {
  return cudaMalloc(data, bytes);
}
cudaError_t cudaFreeAsync(void* data, cudaStream_t stream) {
  const auto found = find_stream(stream);
  if (!found) return refuse_handle("stream");
  // A graph needs the memory at each of its launches.
  return found->capture.expired() ? cudaFree(data) : cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return handles<CUevent_st>::make(event, {(flags & cudaEventDisableTiming) == 0, {}, {}});
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  CB_REQUIRE_DEVICE();
  return handles<CUevent_st>::destroy(event) ? cudaSuccess : refuse_handle("event");
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  CB_REQUIRE_DEVICE();
  const auto recorded = handles<CUevent_st>::find(event);
  const auto on = find_stream(stream);
  if (!recorded || !on) return refuse_handle(on ? "event" : "stream");
  recorded->capture = on->capture;
  recorded->milliseconds = milliseconds_now();
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return handles<CUevent_st>::find(event) ? finish_waiting() : refuse_handle("event");
}
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  CB_REQUIRE_DEVICE();
  const auto first = handles<CUevent_st>::find(start), last = handles<CUevent_st>::find(stop);
  if (!first || !last) return refuse_handle("event");
  const std::optional<double> from = first->milliseconds, to = last->milliseconds;
  if (!first->is_timed || !last->is_timed || !from || !to)
    return refuse(cudaErrorInvalidResourceHandle, "both events must be recorded, with timing");
  say_that_times_are_not_a_gpus();
  *milliseconds = static_cast<float>(*to - *from);
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  CB_REQUIRE_DEVICE();
  if (stream == nullptr || stream == cudaStreamLegacy)
    return refuse(cudaErrorStreamCaptureUnsupported, "the default stream can't be captured");
  const auto found = find_stream(stream);
  if (!found) return refuse_handle("stream");
  if (!found->capture.expired())
    return refuse(cudaErrorIllegalState, "that stream is being captured already");
  found->capture = found->begun_here = std::make_shared<CUgraph_st>();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  CB_REQUIRE_DEVICE();
  const auto found = find_stream(stream);
  if (!found) return refuse_handle("stream");
  if (!found->begun_here) return refuse(cudaErrorIllegalState, "no capture began on that stream");
  *graph = new CUgraph_st(*std::exchange(found->begun_here, nullptr));
  return cudaSuccess;
}
