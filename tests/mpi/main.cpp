// Runs the suite on every rank, with one new kernel cache for them all.
#define DOCTEST_CONFIG_IMPLEMENT
#include <array>
#include <cstdio>

#include "ranks.hpp"

namespace {

int world_rank = 0;
int world_size = 0;

}  // namespace

int test::rank() { return world_rank; }
int test::ranks() { return world_size; }

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  if (!test::on_cpu() && !test::emulated() && weft::cuda_device_count() == 0) {
    std::puts("skipped: there is no GPU");
    return skipped;
  }
  const std::string too_early = ERROR_OF(weft::mpi::Communicator(MPI_COMM_WORLD));
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &world_size);
  if (too_early != "Communicator: call MPI_Init first") MPI_Abort(MPI_COMM_WORLD, 1);

  const test::TemporaryFolder cache;
  std::array<char, 4096> path{};
  cache.path().copy(path.data(), path.size() - 1);
  MPI_Bcast(path.data(), path.size(), MPI_CHAR, 0, MPI_COMM_WORLD);
  setenv("WEFT_CACHE_DIR", path.data(), 1);

  const int status = doctest::Context(argc, argv).run();
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  if (is_finalized == 0) MPI_Finalize();
  return status;
}
