// Times weft's all_reduce of f32 beside MPI_Allreduce into a buffer that is reused.
//   mpirun -n 2 weft_all_reduce [CHUNK_BYTES]
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include <weft/mpi.hpp>
#include <weft/weft.hpp>

namespace {

/// The median of nine batches. Every rank makes the same number of calls, which `weft::timeit` would not.
double microseconds(int calls, auto&& call) {
  std::vector<double> batches;
  call();
  for (int batch = 0; batch < 9; ++batch) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (int i = 0; i < calls; ++i) call();
    batches.push_back((MPI_Wtime() - start) * 1e6 / calls);
  }
  std::ranges::sort(batches);
  return batches[batches.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  weft::mpi::Options options;
  if (argc > 1) options.chunk_bytes = std::stoll(argv[1]);
  weft::mpi::Communicator world(MPI_COMM_WORLD, options);
  if (world.rank() == 0) std::printf("%10s %12s %12s  (microseconds)\n", "elements", "weft", "MPI");
  for (const int count : {1, 1 << 10, 1 << 14, 1 << 17, 1 << 20, 1 << 24}) {
    const weft::Tensor x = weft::random_uniform({count}, world.rank(), weft::f32);
    const weft::Tensor y = weft::zeros_like(x);
    const int calls = std::clamp((1 << 24) / count, 2, 1000);
    const double ours = microseconds(calls, [&] { return world.all_reduce(x); });
    const double direct = microseconds(
        calls, [&] { MPI_Allreduce(x.data<float>(), y.data<float>(), count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); });
    if (world.rank() == 0) std::printf("%10d %12.1f %12.1f\n", count, ours, direct);
  }
  MPI_Finalize();
}
