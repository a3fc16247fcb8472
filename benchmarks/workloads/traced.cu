// Tracing slows all that is compiled with it, and `best` is timed. So the emulated rungs are built
// apart, as a shared library that shows only this function.
#include <map>

#include "suite.cuh"

void bench::run_traced(const std::string& ladder, const request& s) {
  const std::map<std::string, void (*)(const request&)> ladders{
      {"add", add}, {"sum", sum}, {"transpose", transpose}, {"matmul", matmul}};
  ladders.at(ladder)(s);
}
