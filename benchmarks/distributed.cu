// Times each distributed call beside the local one on the whole data, which rank 0 runs alone.
// Usage: mpirun -n RANKS cb-distributed [MiB of the main operand]
#include <cb/memory.cuh>
#include <cb/mpi.cuh>
#ifdef CB_HAS_NCCL
#include <cb/nccl.cuh>
#endif

#include <cstdio>

namespace {

using cb::index_t;
using work = std::function<void()>;

constexpr double one_rank_target = 0.95, two_cpu_ranks_target = 1.7;

double seconds_of(const work& call) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  call();
  return MPI_Wtime() - start;
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// The two take turns, so that a change of clock speed touches both. A `target` of 0 is none.
void race(const char* name, int rank, double target, const work& local, const work& distributed) {
  std::vector<double> alone, together;
  for (int round = 0; round < (cb::on_gpu ? 31 : 7); ++round) {
    alone.push_back(seconds_of(rank == 0 ? local : work([] {})));
    together.push_back(seconds_of(distributed));
  }
  if (rank != 0) return;
  const double speed = median(alone) / median(together);
  std::printf("  %-16s %10.3f %15.3f %8.3f", name, 1e3 * median(alone), 1e3 * median(together),
              speed);
  if (target > 0) std::printf("  target %.2f%s", target, speed < target ? ": MISSED" : "");
  std::puts("");
}

template <class Group>
void race_all(const char* library, const Group& group, index_t mebibytes) {
  const index_t n = (mebibytes << 20) / index_t{sizeof(float)}, bins = 1000;
  const auto side = static_cast<index_t>(std::sqrt(n));
  cb::uninitialized_vector<float> x(n), y(n), z(n), totals(bins);
  cb::uninitialized_vector<int> keys(n), counts(bins);
  cb::copy(cb::random_uniform<float>(1, n), x);
  cb::copy(cb::random_uniform<float>(2, n), y);
  cb::copy(cb::view(y) * float{bins}, keys);

  const int rank = group.rank(), size = group.size();
  const auto mine = [&](auto&& operand) {
    const index_t rows = cb::detail::as_node(operand).extent(0);
    return cb::slice(operand, 0, rows * rank / size, rows * (rank + 1) / size);
  };
  if (rank == 0)
    std::printf("%s, %d rank(s), on %s\n  call             local (ms) distributed (ms)   speed\n",
                library, size, cb::device_info().name.c_str());

  namespace across = cb::distributed;
  const double target = size == 1 ? one_rank_target : 0;
  race(
      "reduce", rank, target, [&] { cb::sum(x); },
      [&] { across::reduce(group, mine(x), cb::sum); });
  race(
      "scan", rank, target, [&] { cb::scan(x, z, cb::sum); },
      [&] { across::scan(group, mine(x), mine(z), cb::sum); });
  race(
      "histogram", rank, target, [&] { cb::histogram(x, counts, 0, 1); },
      [&] { across::histogram(group, mine(x), counts, 0, 1); });
  race(
      "scatter_reduce", rank, target, [&] { cb::scatter_reduce(x, keys, totals, cb::sum); },
      [&] { across::scatter_reduce(group, mine(x), mine(keys), totals, cb::sum); });

  const auto square = [](auto& storage, index_t rows) { return cb::view(storage, rows, rows); };
  race(
      "transpose", rank, target, [&] { cb::transpose(square(x, side), square(z, side)); },
      [&] { across::transpose(group, mine(square(x, side)), mine(square(z, side))); });

  const index_t m = cb::on_gpu ? side : side / 4;  // one core would take minutes over the whole
  const auto a = square(x, m), b = square(y, m), c = square(z, m);
  race(
      "matmul", rank, !cb::on_gpu && size == 2 ? two_cpu_ranks_target : target,
      [&] { cb::matmul(a, b, c); }, [&] { across::matmul(group, mine(a), mine(b), mine(c)); });
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    char* end = nullptr;
    const index_t mebibytes = argc > 1 ? std::strtol(argv[1], &end, 10) : 1024;
    if (argc > 2 || mebibytes < 1 || mebibytes > (1 << 20) || (end != nullptr && *end != 0))
      throw cb::argument_error("usage: mpirun -n RANKS cb-distributed [MiB]");
    const cb::mpi_group world(MPI_COMM_WORLD);
    race_all("MPI", world, mebibytes);
#ifdef CB_HAS_NCCL
    // One rank only: NCCL can hang if several share a GPU.
    if (ncclComm_t comm = nullptr; world.size() == 1) {
      if (ncclCommInitAll(&comm, 1, nullptr) != ncclSuccess) throw cb::error("NCCL didn't start");
      race_all("NCCL", cb::nccl_group(comm), mebibytes);
      ncclCommDestroy(comm);
    }
#endif
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
