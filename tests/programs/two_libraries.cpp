// Loads libraries into one namespace, where the first one's symbols stand in for the second's.
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <vector>

int main(int argc, char** argv) {
  std::vector<int (*)()> entries;
  for (int i = 1; i < argc; ++i) {
    void* const library = dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL);
    if (library == nullptr) {
      std::puts(dlerror());
      return 1;
    }
    entries.push_back(reinterpret_cast<int (*)()>(dlsym(library, "run")));
  }
  int worst = 0;
  for (int round = 0; round < 2; ++round)
    for (const auto run : entries) worst = std::max(worst, run());
  return worst;
}
