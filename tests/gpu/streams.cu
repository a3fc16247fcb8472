#include <cb/cb.cuh>
#include <cb/cublas.cuh>

#include <thrust/device_vector.h>
#include <cuda/stream_ref>

#include <atomic>
#include <fstream>
#include <functional>
#include <future>
#include <thread>

#include "../support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("streams");

namespace {

constexpr index_t side = 256, deep = 4;

/// One input, and one output that each call writes some of. All results are whole numbers, and so
/// exact.
struct arrays {
  mirrored<float, 2> x{dense(side, side)}, y{dense(side, side)};
  mirrored<int> keys{dense(side), [next = 0]() mutable { return next++ % 5; }};

  void draw(int seed) {
    dice die(seed);
    for_each_point(x.host.shape(),
                   [&](const auto& at) { x.host[at] = y.host[at] = float(die.roll(0, 7)); });
    x.upload();
    y.upload();
  }
};

struct call {
  std::string name;
  std::function<void(const arrays&, cudaStream_t, cb::arena*)> start;

  void enqueue(const arrays& a, cudaStream_t stream, cb::arena* arena = nullptr) const {
    start(a, stream, arena);
  }
};

/// Every algorithm with every strategy that only enqueues.
std::vector<call> all_calls() {
  std::vector<call> calls;
  const auto add = [&](const std::string& name, const auto& strategies, auto f) {
    for_each_runnable(strategies, [&](auto via) {
      if ((name == "reduce_into" && is_one_of(via, cb::via::thrust)) ||
          (name == "matmul" && is_one_of(via, cb::via::mma, cb::via::tensor_core)))
        return;
      calls.push_back(
          {name + " via " + via.name, [=](const arrays& a, cudaStream_t stream, cb::arena* arena) {
             f((arena != nullptr ? via.scratch_from(*arena) : via).on(stream), a.x.device,
               a.y.device, a.keys.device);
           }});
    });
  };
  add("add", cb::transform_strategies,
      [](auto via, auto x, auto y, auto /*keys*/) { cb::add(via, x, x, y); });
  add("transpose", cb::transpose_strategies,
      [](auto via, auto x, auto y, auto /*keys*/) { cb::transpose(via, x, y); });
  add("in place", cb::transpose_in_place_strategies,
      [](auto via, auto /*x*/, auto y, auto /*keys*/) { cb::transpose_in_place(via, y); });
  add("reduce_into", cb::reduce_strategies, [](auto via, auto x, auto y, auto /*keys*/) {
    cb::reduce_into(via, x, cb::view(y, 1), cb::sum);
  });
  add("reduce_axis", cb::reduce_axis_strategies, [](auto via, auto x, auto y, auto /*keys*/) {
    cb::reduce_axis(via, x, 0, cb::view(y, side), cb::sum);
  });
  add("histogram", cb::histogram_strategies, [](auto via, auto x, auto y, auto /*keys*/) {
    cb::histogram(via, x, cb::view(reinterpret_cast<int*>(y.data()), 8), 0, 8);
  });
  add("scatter", cb::scatter_reduce_strategies, [](auto via, auto x, auto y, auto keys) {
    cb::scatter_reduce(via, x, keys, cb::view(y, 5, side), cb::plus{});
  });
  add("matmul", cb::matmul_strategies, [](auto via, auto x, auto y, auto /*keys*/) {
    cb::matmul(via, cb::view(x, 4, side * deep), cb::view(x, side * deep, 4), cb::view(y, 4, 4));
  });
  add("f64 matmul", std::tuple{cb::via::tensor_core}, [](auto via, auto x, auto y, auto /*keys*/) {
    const auto wide = cb::map(cb::cast<double>{}, x);
    if (cb::detail::tensor_generation() >= cb::detail::generation::ampere)
      cb::matmul(via, wide, wide, y);
  });
  return calls;
}

std::vector<float> result_alone(const call& c, int seed) {
  arrays a;
  a.draw(seed);
  c.enqueue(a, nullptr);
  return a.y.values();
}

template <class F>
cudaGraphExec_t captured(cudaStream_t stream, F f) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  f();
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&replay, graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  return replay;
}

__global__ void empty_kernel() {}

std::size_t resident_host_bytes() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * 4096;
}

std::uint64_t pool_bytes(cudaMemPoolAttr which) {
  std::uint64_t bytes = 0;
  cudaMemPoolGetAttribute(cb::detail::default_pool("test").handle(), which, &bytes);
  return bytes;
}

}  // namespace

// Run alone, as CTest runs each suite, this also captures the first calls of a process.
TEST_CASE("every enqueuing call can be captured, and replayed on changed input") {
  const cb::stream stream;
  for (const call& c : all_calls()) {
    INFO(c.name);
    arrays a;
    if (c.name.ends_with("cublas")) result_alone(c, 0);
    cudaGraphExec_t replay = captured(stream, [&] { c.enqueue(a, stream); });
    for (const int seed : {1, 2}) {
      a.draw(seed);
      REQUIRE(cudaGraphLaunch(replay, stream) == cudaSuccess);
      stream.synchronize();
      CHECK(a.y.values() == result_alone(c, seed));
    }
    cudaGraphExecDestroy(replay);
  }
}

TEST_CASE("in code for Hopper, a graph's kernels start early") {
  const cb::stream stream;
  cb::arena arena(1 << 20);
  thrust::device_vector<float> x(64 * 64, 1), y(64 * 64);
  const auto list_edges = [&](auto via) {
    cudaGraph_t graph = nullptr;
    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    for (int twice = 0; twice < 2; ++twice)
      cb::matmul(via, cb::view(x, 64, 64), cb::view(x, 64, 64), cb::view(y, 64, 64));
    REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    cudaGraphNode_t from[16], to[16];
    cudaGraphEdgeData edges[16];
    std::size_t count = 16;
#if CUDART_VERSION >= 13000
    REQUIRE(cudaGraphGetEdges(graph, from, to, edges, &count) == cudaSuccess);
#else
    REQUIRE(cudaGraphGetEdges_v2(graph, from, to, edges, &count) == cudaSuccess);
#endif
    cudaGraphDestroy(graph);
    REQUIRE(count > 0);
    return std::vector(edges, edges + count);
  };
  const auto is_plain = [](const cudaGraphEdgeData& edge) {
    return edge.type == cudaGraphDependencyTypeDefault;
  };

  cudaFuncAttributes built{};
  REQUIRE(cudaFuncGetAttributes(&built, empty_kernel) == cudaSuccess);
  CHECK(std::ranges::all_of(list_edges(cb::on(stream).scratch_from(arena)), is_plain) ==
        (built.ptxVersion < 90));
  CHECK(std::ranges::all_of(list_edges(cb::on(stream)), is_plain) == (built.ptxVersion < 90));
}

TEST_CASE("a kernel that may start early can follow any node of a graph") {
  const cb::stream stream, side_stream;
  mirrored<float> x(dense(1000)), y(dense(1000)), z(dense(1000), [] { return 5; });
  cudaGraphExec_t replay = captured(stream, [&] {
    cudaMemsetAsync(x.device.data(), 0, 4000, stream);
    cb::add(cb::on(stream), x.device, 1, x.device);
    cudaMemcpyAsync(y.device.data(), x.device.data(), 4000, cudaMemcpyDeviceToDevice, stream);
    cb::add(cb::on(stream), y.device, 1, y.device);
    cudaLaunchHostFunc(stream, [](void* /*nothing*/) {}, nullptr);
    cb::add(cb::on(stream), x.device, 1, x.device);
    side_stream.wait(stream);
    cb::add(cb::on(side_stream), x.device, 1, x.device);
    cudaMemsetAsync(z.device.data(), 0, 4000, stream);
    stream.wait(side_stream);
    cb::add(cb::on(stream), x.device + y.device, z.device, z.device);
  });
  REQUIRE(cudaGraphLaunch(replay, stream) == cudaSuccess);
  stream.synchronize();
  CHECK(z.values() == std::vector<float>(1000, 5));
  cudaGraphExecDestroy(replay);
}

TEST_CASE("a graph's bad index is thrown after each replay that meets it, on any stream") {
  const cb::stream stream, other;
  mirrored<float> x{1, 2}, out(dense(1));
  mirrored<int> place{2};
  cudaGraphExec_t replay = captured(
      stream, [&] { cb::copy(cb::on(stream), cb::take(x.device, 0, place.device), out.device); });
  cb::release_scratch();
  for (const cb::stream* where : {&stream, &other}) {
    REQUIRE(cudaGraphLaunch(replay, *where) == cudaSuccess);
    CHECK_THROWS_WITH_AS(where->synchronize(), doctest::Contains("the index 2"),
                         cb::argument_error);
  }
  place.host(0) = 1;
  place.upload();
  REQUIRE(cudaGraphLaunch(replay, stream) == cudaSuccess);
  stream.synchronize();
  CHECK(out.values()[0] == 2);
  cudaGraphExecDestroy(replay);
}

TEST_CASE("a call that must wait refuses capture, and leaves it valid") {
  const cb::stream stream;
  const arrays a;
  cudaGraphExecDestroy(captured(stream, [&] {
    CHECK_THROWS_AS(cb::sum(cb::on(stream), a.x.device), cb::unsupported_error);
    CHECK_THROWS_AS(
        cb::reduce_into(cb::via::thrust.on(stream), a.x.device, cb::view(a.y.device, 1), cb::sum),
        cb::unsupported_error);
    cb::add(cb::on(stream), a.x.device, a.x.device, a.y.device);
  }));
}

TEST_CASE(
    "with an arena, a graph can be cloned, instantiated twice, nested, and a conditional's body") {
  const cb::stream stream;
  cb::arena arena(40 << 20);
  for (const call& c : all_calls()) {
    INFO(c.name);
    const std::vector<float> expected = result_alone(c, 1);
    arrays a;
    const auto check_replay = [&](cudaGraph_t graph) {
      cudaGraphExec_t replays[2] = {};
      for (cudaGraphExec_t& replay : replays)
        REQUIRE(cudaGraphInstantiate(&replay, graph) == cudaSuccess);
      for (cudaGraphExec_t replay : replays) {
        a.draw(1);
        REQUIRE(cudaGraphLaunch(replay, stream) == cudaSuccess);
        stream.synchronize();
        CHECK(a.y.values() == expected);
        cudaGraphExecDestroy(replay);
      }
      cudaGraphDestroy(graph);
    };

    cudaGraph_t graph = nullptr, clone = nullptr, parent = nullptr, conditional = nullptr;
    cudaGraphNode_t node = nullptr;
    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    c.enqueue(a, stream, &arena);
    REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    REQUIRE(cudaGraphClone(&clone, graph) == cudaSuccess);
    cudaGraphCreate(&parent, 0);
    REQUIRE(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, graph) == cudaSuccess);
    for (cudaGraph_t each : {graph, clone, parent}) check_replay(each);

    cudaGraphCreate(&conditional, 0);
    cudaGraphNodeParams branch{};
    branch.type = cudaGraphNodeTypeConditional;
    branch.conditional.type = cudaGraphCondTypeIf;
    branch.conditional.size = 1;
    cudaGraphConditionalHandleCreate(&branch.conditional.handle, conditional, 1,
                                     cudaGraphCondAssignDefault);

#if CUDART_VERSION >= 13000
    REQUIRE(cudaGraphAddNode(&node, conditional, nullptr, nullptr, 0, &branch) == cudaSuccess);
#else
    REQUIRE(cudaGraphAddNode(&node, conditional, nullptr, 0, &branch) == cudaSuccess);
#endif
    cudaGraph_t body = branch.conditional.phGraph_out[0];
    REQUIRE(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                          cudaStreamCaptureModeGlobal) == cudaSuccess);
    c.enqueue(a, stream, &arena);
    REQUIRE(cudaStreamEndCapture(stream, &body) == cudaSuccess);
    cudaGraphExec_t replay = nullptr;  // CUDA allows such a graph only one
    REQUIRE(cudaGraphInstantiate(&replay, conditional) == cudaSuccess);
    a.draw(1);
    REQUIRE(cudaGraphLaunch(replay, stream) == cudaSuccess);
    stream.synchronize();
    CHECK(a.y.values() == expected);
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(conditional);
  }
}

// The sanitizer would report CUDA's answer about the blocking stream as an error.
TEST_CASE("a call with no stream refuses a capturing thread, and spares the capture" *
          doctest::test_suite("large")) {
  const arrays a;
  std::vector<float> host(100);
  const auto check_on = [&](const auto& stream) {
    cudaGraphExecDestroy(captured(stream, [&] {
      CHECK_THROWS_AS(cb::sum(a.x.device), cb::unsupported_error);
      CHECK_THROWS_AS(cb::add(a.x.device, a.x.device, a.y.device), cb::unsupported_error);
      CHECK_THROWS_AS(cb::pipelined_reduce(host, cb::sum), cb::unsupported_error);
      CHECK_THROWS_AS(cb::release_scratch(), cb::unsupported_error);
    }));
    CHECK_NOTHROW(cb::sum(a.x.device));
  };
  check_on(cb::stream());
  cudaStream_t raw = nullptr;
  cudaStreamCreate(&raw);
  check_on(raw);
  cudaStreamDestroy(raw);

  // CUDA tells nobody of a capture on someone else's non-blocking stream, so there the call runs.
  cudaStreamCreateWithFlags(&raw, cudaStreamNonBlocking);
  cudaGraphExecDestroy(captured(raw, [&] { CHECK(cb::sum(cb::iota(4)) == 6); }));
  cudaStreamDestroy(raw);
}

TEST_CASE("any call can be a new thread's first, and spares another thread's capture") {
  const cb::stream capturing, other;
  arrays a;
  a.draw(1);
  const float sum = cb::sum(a.x.device);
  std::vector<float> host(100000, 1);
  const auto on_new_thread = [](auto f) { CHECK_NOTHROW(std::async(std::launch::async, f).get()); };
  cb::release_scratch();
  cudaGraphExecDestroy(captured(capturing, [&] {
    for (const call& c : all_calls()) {
      INFO(c.name);
      on_new_thread([&] {
        c.enqueue(a, other);
        other.synchronize();
      });
    }
    on_new_thread([&] {
      CHECK(cb::sum(a.x.device) == sum);
      CHECK(cb::sum(cb::via::thrust.on(other), a.x.device) == sum);
      CHECK(cb::pipelined_reduce(host, cb::sum) == 100000);
      cb::add(a.x.device, a.x.device, a.y.device);
      cb::event reached;
      reached.record(other);
      reached.synchronize();
      const cb::arena arena(1000);
    });
  }));
}

TEST_CASE("release_scratch drops every cache, and a destroyed graph's memory" *
          doctest::test_suite("large")) {
  const cb::stream stream;
  cudaGraphExec_t replay = captured(stream, [&] {
    const cb::context ctx{.call = "test", .stream = stream};
    cb::scratch<char>(ctx, 128 << 20).clear(ctx);
  });
  REQUIRE(cudaGraphLaunch(replay, stream) == cudaSuccess);
  stream.synchronize();
  cudaGraphExecDestroy(replay);
  const std::vector<call> calls = all_calls();
  std::vector<std::vector<float>> before;
  for (const call& c : calls) before.push_back(result_alone(c, 1));

  cb::release_scratch();
  std::uint64_t of_graphs = 1;
  cudaDeviceGetGraphMemAttribute(cb::detail::current_device("test"),
                                 cudaGraphMemAttrReservedMemCurrent, &of_graphs);
  CHECK(of_graphs == 0);
  CHECK(cb::detail::for_this_device<cb::detail::cublas_handles>("test").idle.empty());
  for (std::size_t i = 0; i < calls.size(); ++i) CHECK(result_alone(calls[i], 1) == before[i]);
}

TEST_CASE("with the GPU full, best still answers" * doctest::test_suite("large")) {
  std::vector<call> calls = all_calls();
  std::erase_if(calls, [](const call& c) { return !c.name.ends_with("best"); });
  std::vector<std::vector<float>> before;
  for (const call& c : calls) before.push_back(result_alone(c, 1));
  arrays a;
  a.draw(1);
  const float sum = cb::sum(a.x.device);

  cb::release_scratch();
  std::vector<std::unique_ptr<void, decltype(&cudaFree)>> ballast;
  for (std::size_t bytes = std::size_t{1} << 36; bytes >= 1 << 20; bytes /= 2)
    for (void* data = nullptr; cudaMalloc(&data, bytes) == cudaSuccess;)
      ballast.emplace_back(data, cudaFree);
  CHECK_THROWS_AS(cb::scratch<char>({.call = "test", .stream = {}}, 1), cb::cuda_error);
  CHECK(cb::sum(a.x.device) == sum);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    INFO(calls[i].name);
    a.draw(1);
    calls[i].enqueue(a, nullptr);
    CHECK(a.y.values() == before[i]);
  }
}

TEST_CASE("eight host threads on eight streams share nothing") {
  const std::vector<call> calls = all_calls();
  std::vector<std::vector<std::vector<float>>> expected(8);
  for (int t = 0; t < 8; ++t)
    for (const call& c : calls) expected[t].push_back(result_alone(c, t));

  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads;
    for (int t = 0; t < 8; ++t)
      threads.emplace_back([&, t] {
        const cb::stream stream;
        arrays a;
        for (std::size_t i = 0; i < calls.size(); ++i) {
          a.draw(t);
          calls[i].enqueue(a, stream);
          const float sum = cb::sum(cb::on(stream), a.x.device);
          if (a.y.values() != expected[t][i] ||
              sum != std::accumulate(&a.x.host(0, 0), &a.x.host(side, 0), 0.0F))
            ++wrong;
        }
      });
  }
  CHECK(wrong == 0);
}

TEST_CASE("streams wait for each other, and come in every form") {
  arrays a;
  a.draw(3);
  const float once = cb::sum(a.x.device);
  cb::stream first;
  const cb::stream second;
  for (int i = 0; i < 100; ++i) cb::add(cb::on(first), a.x.device, a.y.device, a.y.device);
  second.wait(first);
  CHECK(cb::sum(cb::on(cuda::stream_ref(cudaStream_t{second})), cb::slice(a.y.device, 0, 0, 8)) ==
        101 * cb::sum(cb::slice(a.x.device, 0, 0, 8)));
  const cb::stream moved = std::move(first);
  CHECK(cb::sum(cb::on(moved), a.x.device) == once);
  CHECK(cb::sum(cb::on(0), a.x.device) == once);  // NOLINT(modernize-use-nullptr): people write 0
  CHECK(cb::sum(cb::on(cudaStreamPerThread), a.x.device) == once);
}

// The sanitizer would report the errors that these provoke.
TEST_CASE("a caller's stale error isn't cb's" * doctest::test_suite("large")) {
  const arrays a;
  for (const call& c : all_calls()) {
    INFO(c.name);
    CHECK(cudaSetDevice(-1) != cudaSuccess);
    CHECK_NOTHROW(c.enqueue(a, nullptr));
  }
  cudaGetLastError();
}

TEST_CASE("scratch that can't be had is a cuda_error, and the next call works" *
          doctest::test_suite("large")) {
  const cb::context ctx{.call = "test", .stream = {}};
  CHECK_THROWS_WITH_AS(cb::scratch<char>(ctx, index_t{1} << 46), doctest::Contains("out of memory"),
                       cb::cuda_error);
  arrays a;
  a.draw(4);
  CHECK(cb::sum(a.x.device) > 0);
}

TEST_CASE("a reduction's scratch stays under 1% of its input plus 8 MiB" *
          doctest::test_suite("large")) {
  constexpr index_t n = index_t{1} << 26;
  cb::uninitialized_vector<float> x(n), y(n / 2);
  cb::fill(x, 1);
  cb::release_scratch();
  CHECK(pool_bytes(cudaMemPoolAttrReservedMemCurrent) == 0);
  std::uint64_t zero = 0;
  cudaMemPoolSetAttribute(cb::detail::default_pool("test").handle(), cudaMemPoolAttrUsedMemHigh,
                          &zero);
  for (index_t width = 2; width < n; width *= 2) {
    for_each_runnable(cb::reduce_strategies, [&](auto via) {
      if (width == 2) cb::reduce_into(via, cb::view(x, n / width, width), cb::view(y, 1), cb::sum);
    });
    cb::reduce_axis(cb::view(x, n / width, width), 0, cb::view(y, width), cb::sum);
    cb::reduce_axis(cb::view(x, n / width, width), 1, cb::view(y, n / width), cb::sum);
  }
  CHECK(pool_bytes(cudaMemPoolAttrUsedMemHigh) < n * sizeof(float) / 100 + (8 << 20));
}

TEST_CASE("100,000 mixed calls grow no memory" * doctest::test_suite("large")) {
  std::vector<call> calls = all_calls();
  std::erase_if(calls, [](const call& c) {
    return c.name == "matmul via single_thread" || c.name == "matmul via naive" ||
           c.name == "matmul via tiled";
  });
  const cb::stream stream;
  const arrays a;
  const auto run = [&](std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      calls[i % calls.size()].enqueue(a, stream);
      if (i % 10 == 9) cb::sum(cb::on(stream), a.x.device);
    }
    return std::pair(resident_host_bytes(), cb::detail::free_device_bytes());
  };
  const auto [host_before, free_before] = run(2000);
  const auto [host_after, free_after] = run(100000);
  CHECK(host_after <= host_before + (1 << 20));
  CHECK(free_after >= free_before);
}
