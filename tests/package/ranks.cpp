// A user's MPI program, which runs as one rank with no launcher.
#include <weft/mpi.hpp>

int main() {
  MPI_Init(nullptr, nullptr);
  weft::mpi::Communicator world(MPI_COMM_WORLD);
  const int total = world.all_reduce(7).item<int>();
  MPI_Finalize();
  return total == 7 ? 0 : 1;
}
