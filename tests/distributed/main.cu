// Runs the distributed tests on the group that the first argument names: `mpi`, `staged` or `nccl`.
#define DOCTEST_CONFIG_IMPLEMENT
#include <cb/mpi.cuh>
#ifdef CB_HAS_NCCL
#include <cb/nccl.cuh>
#endif

#include "failures.cuh"
#include "results.cuh"

#if __has_include("manual_distributed.cu")  // which CMake writes
#include "manual_distributed.cu"            // NOLINT(bugprone-suspicious-include)
#endif

namespace testing {

TEST_CASE("MPI's failures carry its message") {
  CHECK_THROWS_AS(cb::mpi_group(MPI_COMM_NULL), cb::argument_error);
  const cb::mpi_group world(MPI_COMM_WORLD);
  int word = 0;
  const cb::detail::mpi_communicator library(MPI_COMM_WORLD, true);
  CHECK_THROWS_WITH_AS(library.send_receive({}, {&word, sizeof(word), world.size()}, {}, [] {}),
                       doctest::Contains("MPI failed: "), cb::error);
}

// With one rank the algorithms never get as far as these.
TEST_CASE("the library's own transfers") {
  const cb::detail::communicator& library = communicator_of(group());
  const int next = (library.rank + 1) % library.size,
            previous = (library.rank + library.size - 1) % library.size;
  std::vector<int> ranks(library.size, library.rank);
  library.all_gather_on_host("test", ranks.data(), sizeof(int));
  CHECK(ranks[next] == next);

  constexpr index_t n = 2'200'000;  // more than one message's worth
  const cb::stream stream;
  thrust::device_vector<int> out(n), in(n), beside(1);
  cb::fill(cb::on(stream), out, library.rank + 1);
  library.send_receive({.stream = stream}, {out.data().get(), n * sizeof(int), next},
                       {in.data().get(), n * sizeof(int), previous},
                       [&] { cb::fill(cb::on(stream), beside, 7); });
  CHECK(cb::sum(cb::on(stream), in) == n * (previous + 1));
  CHECK(beside[0] == 7);
}

int run_on(const cb::detail::group& ranks, doctest::Context& tests) {
  group_under_test = &ranks;
  return tests.run();
}

#ifdef CB_HAS_NCCL
/// One rank only: NCCL can hang if several share a GPU.
int run_on_nccl(doctest::Context& tests) {
  ncclComm_t comm = nullptr;
  if (ncclCommInitAll(&comm, 1, nullptr) != ncclSuccess) return 1;
  const int status = run_on(cb::nccl_group(comm), tests);
  ncclCommDestroy(comm);
  return status;
}

TEST_CASE("NCCL's failures carry its message") {
  CHECK_THROWS_AS(cb::nccl_group(nullptr), cb::argument_error);
  ncclComm_t comm = nullptr;
  REQUIRE(ncclCommInitAll(&comm, 1, nullptr) == ncclSuccess);
  thrust::device_vector<int> word(1);
  CHECK_THROWS_WITH_AS(
      communicator_of(cb::nccl_group(comm)).send_receive({}, {word.data().get(), 4, 5}, {}, [] {}),
      doctest::Contains("NCCL failed: invalid argument"), cb::error);
  ncclCommAbort(comm);
}
#endif

}  // namespace testing

int main(int argc, char** argv) {
  try {
    cb::device_info();
  } catch (const cb::cuda_error& failure) {
    std::printf("skipped: these tests need a GPU (%s)\n", failure.what());
    return 0;
  }
  MPI_Init(&argc, &argv);
  const std::string_view kind = argc > 1 ? argv[1] : "mpi";
  doctest::Context tests(argc, argv);
  int status = 1;
  if (kind != "nccl") tests.addFilter("test-case-exclude", "NCCL*");
  if (kind == "mpi") status = testing::run_on(cb::mpi_group(MPI_COMM_WORLD), tests);
  if (kind == "staged") status = testing::run_on(cb::mpi_group(MPI_COMM_WORLD, false), tests);
#ifdef CB_HAS_NCCL
  if (kind == "nccl") status = testing::run_on_nccl(tests);
#endif
  MPI_Finalize();
  return status;
}
