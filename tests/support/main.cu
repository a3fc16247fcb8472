#define DOCTEST_CONFIG_IMPLEMENT
#include <cb/core/runtime/profile.cuh>

#include <doctest/doctest.h>

#include <cstdio>

/// So that a trap of UBSan's prints where it was.
// NOLINTNEXTLINE(bugprone-reserved-identifier): AddressSanitizer looks for this name
extern "C" const char* __asan_default_options() { return "handle_sigill=1"; }

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  try {
    cb::device_info();
  } catch (const cb::cuda_error& failure) {
    std::printf("skipped: these tests need a GPU (%s)\n", failure.what());
    return skipped;
  }
#if !CB_CUDA
  cb::emulate_architecture(75);  // with the least shared memory, small inputs reach every path
#endif
  doctest::Context tests(argc, argv);
#ifdef CB_TRACING
  int status = 0;
  for (const auto& kernel : cb::profile([&] { status = tests.run(); }).kernels) {
    for (const auto& race : kernel.races)
      std::printf("%s: %s\n", kernel.name.c_str(), race.text().c_str());
    if (!kernel.races.empty()) status = 1;
  }
  return status;
#else
  return tests.run();
#endif
}
