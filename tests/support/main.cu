#define DOCTEST_CONFIG_IMPLEMENT
#include <cb/runtime/profile.cuh>

#include <doctest/doctest.h>

#include <cstdio>

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  try {
    cb::device_info();
  } catch (const cb::cuda_error& failure) {
    std::printf("skipped: these tests need a GPU (%s)\n", failure.what());
    return skipped;
  }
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
