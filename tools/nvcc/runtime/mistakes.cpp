#include "mistakes.cuh"

#include "kernel_output.cuh"

#include <cb/emulator/fault.cuh>

#include <atomic>
#include <mutex>
#include <set>

namespace cb::nvcc {
namespace {

/// An error that the program hasn't been given, or has dropped.
struct unheard_error {
  cudaError_t code;
  std::string why;
  loss lost;
  detail::backtrace calls;
};

struct ledger {
  std::recursive_mutex guard;
  std::set<std::string> said;
  std::vector<unheard_error> unheard;
  bool has_complained = false;
};

ledger& the_ledger() {
  static auto& only = *new ledger;  // statics may call the runtime as they end
  return only;
}

thread_local cudaError_t last_error = cudaSuccess;
thread_local int unchecked_calls = 0;
std::atomic<cudaError_t> device_failure = cudaSuccess;

detail::backtrace callers() {
  detail::backtrace trace = detail::backtrace::here();
  const std::span calls = std::span(trace.calls).first(trace.count);
  const auto kernel = std::ranges::find_if(calls, [](const void* call) {
    return launching_kernel != nullptr && static_cast<const char*>(call) + 1 == launching_kernel;
  });
  if (kernel != calls.end())
    trace.count = std::copy(kernel + 1, calls.end(), calls.begin()) - calls.begin();
  return trace;
}

std::string line_of(const detail::backtrace& trace) {
  return detail::line_to_blame(&device_failure, std::span(trace.calls).first(trace.count));
}

void forget_unheard() {
  const std::scoped_lock lock(the_ledger().guard);
  the_ledger().unheard.clear();
}

void report_at_exit(int status, void* /*unused*/) {
  flush_kernel_output();
  bool fails = the_ledger().has_complained;
  for (const unheard_error& e : the_ledger().unheard) {
    say_once(concatenate("the program never checked for ", cudaGetErrorName(e.code), " (",
                         cudaGetErrorString(e.code), "), from ", line_of(e.calls),
                         e.lost == loss::nothing ? ": " + e.why : ""));
    fails = fails || e.lost != loss::nothing;
  }
  if (status != 0 || !fails) return;
  std::fflush(nullptr);
  _exit(EXIT_FAILURE);
}

/// Before any of the program's statics, so that the report comes after them all.
[[gnu::constructor(101)]] void ask_for_report() { on_exit(report_at_exit, nullptr); }

}  // namespace

std::string calling_line() { return line_of(callers()); }

void say_once(const std::string& text) {
  const std::scoped_lock lock(the_ledger().guard);
  if (!the_ledger().said.insert(text).second) return;
  std::fflush(stdout);
  std::fprintf(stderr, "cb-nvcc: %s\n", text.c_str());
}

void complain(const std::string& text) {
  const std::scoped_lock lock(the_ledger().guard);
  say_once(text);
  the_ledger().has_complained = true;
}

void stop_program(const std::string& text) {
  flush_kernel_output();
  say_once(text);
  std::fflush(nullptr);
  _exit(EXIT_FAILURE);
}

cudaError_t refuse(cudaError_t code, const std::string& why, loss lost) {
  constexpr std::size_t most_kept = 8;  // a loop may fail in every turn
  const std::scoped_lock lock(the_ledger().guard);
  if (lost == loss::work) say_once(calling_line() + ": " + why);
  if (lost == loss::device) {
    say_once(why);
    device_failure = code;
  }
  auto& unheard = the_ledger().unheard;
  const bool is_unheard = unchecked_calls > 0 || lost == loss::device;
  if (is_unheard && std::ranges::count(unheard, lost, &unheard_error::lost) < int{most_kept})
    unheard.push_back({code, why, lost, callers()});
  return last_error = code;
}

cudaError_t device_status() {
  const cudaError_t failure = device_failure;
  if (failure != cudaSuccess && unchecked_calls == 0) forget_unheard();
  return failure;
}

void forget_device_failure() { device_failure = last_error = cudaSuccess; }

}  // namespace cb::nvcc

cb::detail::unchecked_call::unchecked_call() { ++nvcc::unchecked_calls; }
cb::detail::unchecked_call::~unchecked_call() { --nvcc::unchecked_calls; }

cudaError_t cb::detail::take_hint() { return nvcc::device_status(); }

cudaError_t cudaPeekAtLastError() {
  const cudaError_t failure = cb::nvcc::device_failure;
  const cudaError_t code = failure != cudaSuccess ? failure : cb::nvcc::last_error;
  if (code != cudaSuccess) cb::nvcc::forget_unheard();
  return code;
}

cudaError_t cudaGetLastError() {
  const cudaError_t code = cudaPeekAtLastError();
  cb::nvcc::last_error = cudaSuccess;
  return code;
}

const char* cudaGetErrorName(cudaError_t code) {
#define CB_ERROR(name, number, meaning) \
  if (code == (name)) return #name;
#include <cb_nvcc/errors.h>
#undef CB_ERROR
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t code) {
#define CB_ERROR(name, number, meaning) \
  if (code == (name)) return meaning;
#include <cb_nvcc/errors.h>
#undef CB_ERROR
  return "unrecognized error code";
}
