#pragma once

#include <cb/kernel.cuh>

#include <thrust/device_vector.h>

#include <cstdio>
#include <cstdlib>

/// Ends the program with a hint, unless all is well.
inline void expect(bool holds, const char* hint) {
  if (holds) return;
  std::printf("Not yet: %s\n", hint);
  std::exit(1);
}

/// Runs a launch, and returns how it used memory. Only g++ can trace that: otherwise all is 0.
inline cb::access_counts without_races(const auto& launch) {
#ifdef CB_TRACING
  const cb::profile_result::kernel kernel = cb::profile(launch).kernels.at(0);
  for (const auto& race : kernel.races)
    expect(false, (race.text() + ". Put a barrier between them, or use an atomic").c_str());
  return kernel;
#else
  launch();
  return {};
#endif
}

/// Runs the checks in several orders of threads.
inline int judge(void (*checks)()) {
  try {
    for (int seed = 0; seed < 8; ++seed) {
      cb::seed_emulator(seed);
      checks();
    }
  } catch (const cb::error& failure) {
    expect(false, failure.what());
  }
  std::puts("Solved.");
  return 0;
}
