// What the calls that Python makes through ctypes share. They work on PyTorch's memory and stream.
#pragma once

#include <cb/core/runtime/error.cuh>

#include <string>

/// Returns null, or else what was wrong.
template <class Work>
const char* complaint_of(const Work& work) {
  thread_local std::string complaint;
  try {
    work();
    return nullptr;
  } catch (const cb::error& failure) {
    return (complaint = failure.what()).c_str();
  }
}
