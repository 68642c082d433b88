// What the tests of weft::mpi share. Every rank runs every test.
#pragma once

#include <weft/mpi.hpp>

#include "support.hpp"

namespace test {

/// In `MPI_COMM_WORLD`.
int rank();
int ranks();
inline int last_rank() { return ranks() - 1; }
inline bool is_last() { return rank() == last_rank(); }

/// The suite's stream, which on a GPU is not the default one.
weft::Device own_device();
inline weft::Tensor placed(const weft::Tensor& x) { return x.to(own_device()); }

/// What spy.cpp, which stands between weft and MPI, has seen, and what it pretends.
struct Spy {
  /// The MPI calls that can carry tensors, the most bytes in one, and the addresses on a GPU that they were given.
  int transfers = 0;
  std::int64_t most_bytes = 0;
  int gpu_addresses = 0;
  /// The next `MPI_Alltoallv` on this rank reports an error.
  bool fails_transfer = false;
  /// Counts down the calls of `operator new`, which throws at 0.
  int allocations_left = -1;
  /// The affinity mask, if not empty.
  std::vector<int> cores;
};
extern thread_local Spy spy;

/// Whether `WEFT_TEST_AWARE_MPI` is set, with which the spy makes MPI CUDA-aware on the shim.
inline bool pretends_cuda_aware() { return std::getenv("WEFT_TEST_AWARE_MPI") != nullptr; }

}  // namespace test
