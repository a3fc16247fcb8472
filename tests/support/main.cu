#define DOCTEST_CONFIG_IMPLEMENT
#include <cb/runtime/backend.cuh>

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
  return doctest::Context(argc, argv).run();
}
