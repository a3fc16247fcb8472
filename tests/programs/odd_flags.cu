// Built with -G and --default-stream per-thread. It also leaves a stream and containers alive at
// exit.
#include <cb/memory.cuh>
#include <cb/reduce.cuh>
#include <cb/transpose.cuh>

#include <cstdio>
#include <optional>

namespace {

constexpr int side = 128, n = side * side;

// These are made before CUDA starts, and so destroyed after it has shut down.
std::optional<cb::stream> stream;
cb::uninitialized_vector<std::uint8_t> x, y;
cb::pinned_vector<std::uint8_t> z;

bool right_at(int offset) {
  const auto from = cb::view(x.data() + offset, side, side),
             to = cb::view(y.data() + offset * 5 % 16, side, side);
  const auto sums = cb::view(z.data() + offset / 2, side, side);
  cb::copy(cb::iota(side), from);
  cb::transpose(from, to);
  cb::add(cb::on(nullptr), from, to, sums);
  // This thread's own default stream is the one that the add went to.
  bool right = cudaStreamSynchronize(cudaStreamPerThread) == cudaSuccess;
  for (int i = 0; i < n; ++i) right = right && sums(i / side, i % side) == i / side + i % side;
  return right && cb::sum(from) == n * (side - 1) / 2;
}

bool stays_off_the_legacy_stream() {
  cudaGraph_t graph = nullptr;
  std::size_t nodes = 0;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  cb::copy(cb::on(nullptr), x, y);
  return cudaStreamEndCapture(cudaStreamPerThread, &graph) == cudaSuccess &&
         cudaGraphGetNodes(graph, nullptr, &nodes) == cudaSuccess && nodes == 1;
}

}  // namespace

int main() {
  try {
    cb::sum(cb::iota(3));
  } catch (const cb::cuda_error& failure) {
    std::puts(failure.what());
    return 77;
  }
  stream.emplace();
  x.resize(n + 16);
  y.resize(n + 16);
  z.resize(n + 16);
  for (int offset = 0; offset < 16; ++offset)
    if (!right_at(offset)) return 1;
  return stays_off_the_legacy_stream() ? 0 : 1;
}
