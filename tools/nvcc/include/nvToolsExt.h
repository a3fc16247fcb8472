// NVTX marks a program for a profiler. With none attached, its calls do nothing.
#pragma once

#include <cstdint>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE sizeof(nvtxEventAttributes_t)

enum nvtxColorType_t { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum nvtxMessageType_t { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII };
using nvtxRangeId_t = std::uint64_t;

struct nvtxEventAttributes_t {
  std::uint16_t version, size;
  std::uint32_t category;
  std::int32_t colorType;
  std::uint32_t color;
  std::int32_t messageType;
  union {
    const char* ascii;
  } message;
};

inline void nvtxMark(const char* /*text*/) {}
inline void nvtxMarkA(const char* /*text*/) {}
inline int nvtxRangePush(const char* /*name*/) { return 0; }
inline int nvtxRangePushA(const char* /*name*/) { return 0; }
inline int nvtxRangePushEx(const nvtxEventAttributes_t* /*range*/) { return 0; }
inline int nvtxRangePop() { return 0; }
inline nvtxRangeId_t nvtxRangeStartA(const char* /*name*/) { return 0; }
inline void nvtxRangeEnd(nvtxRangeId_t /*range*/) {}
