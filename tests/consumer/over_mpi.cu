#include <cb/mpi.cuh>

int main() {
  MPI_Init(nullptr, nullptr);
  const cb::mpi_group world(MPI_COMM_WORLD);
  const cb::index_t total = cb::distributed::reduce(world, cb::iota(4), cb::sum);
  MPI_Finalize();
  return total == 6 * cb::index_t{world.size()} ? 0 : 1;
}
