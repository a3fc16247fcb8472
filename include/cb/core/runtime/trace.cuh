// Names cb's calls on a profiler's timeline, where NVTX's header is at hand. `-DNVTX_DISABLE` turns
// that off.
#pragma once

#include <cb/core/runtime/config.cuh>

#if CB_CUDA && __has_include(<nvtx3/nvToolsExt.h>) && !defined(NVTX_DISABLE)
#include <nvtx3/nvToolsExt.h>
#define CB_NVTX
#endif

namespace CB_LOCAL cb {
namespace detail {

class traced_call {
 public:
#ifdef CB_NVTX
  explicit traced_call(const char* name) {
    nvtxEventAttributes_t range{};
    range.version = NVTX_VERSION;
    range.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    range.messageType = NVTX_MESSAGE_TYPE_ASCII;
    range.message.ascii = name;
    nvtxDomainRangePushEx(domain(), &range);
  }
  ~traced_call() { nvtxDomainRangePop(domain()); }
#else
  explicit traced_call(const char* /*name*/) {}
  ~traced_call() = default;
#endif
  traced_call(const traced_call&) = delete;
  traced_call& operator=(const traced_call&) = delete;

#ifdef CB_NVTX
 private:
  static nvtxDomainHandle_t domain() {
    static auto* const cb_domain = nvtxDomainCreateA("cb");
    return cb_domain;
  }
#endif
};

}  // namespace detail
}  // namespace cb
