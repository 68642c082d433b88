// Living beside the application, and beside the other ranks on the host. A test marked "alone" needs new processes.
#include <algorithm>
#include <numeric>
#include <thread>

#include "backends/cpu/quota.hpp"
#include "ranks.hpp"

using namespace test;
using namespace weft;
using mpi::Communicator;

TEST_CASE("the application's messages and error handler are left alone") {
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &own);
  int received = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, own, &request);

  Communicator world(own);
  // The ranks order the application's collective and weft's differently, which one communicator would not allow.
  MPI_Request barrier = MPI_REQUEST_NULL;
  if (is_last()) MPI_Ibarrier(own, &barrier);
  CHECK(world.all_reduce(2).item<int>() == 2 * ranks());
  if (!is_last()) MPI_Ibarrier(own, &barrier);
  MPI_Wait(&barrier, MPI_STATUS_IGNORE);

  const int sent = 40 + rank();
  MPI_Send(&sent, 1, MPI_INT, last_rank() - rank(), 0, own);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(received == 40 + last_rank() - rank());
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(own, &handler);
  CHECK(handler == MPI_ERRORS_ARE_FATAL);
  MPI_Errhandler_free(&handler);

  MPI_Comm_free(&own);
  Communicator moved = std::move(world);
  CHECK(moved.all_reduce(1).item<int>() == ranks());
  CHECK(moved.local_rank() == rank());
}

TEST_CASE("communicators that every rank has left are freed") {
  // A Fortran handle is a place in MPI's table of live communicators.
  const auto next_place = [] {
    MPI_Comm fresh = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &fresh);
    const MPI_Fint place = MPI_Comm_c2f(fresh);
    MPI_Comm_free(&fresh);
    return place;
  };
  const MPI_Fint before = next_place();
  for (int i = 0; i < 40; ++i) Communicator(MPI_COMM_WORLD, {});
  CHECK(next_place() - before < 10);
}

TEST_CASE("a kernel that one rank compiled is loaded by the others") {
  const Tensor x = iota(f64, {5});
  if (rank() != 0) MPI_Barrier(MPI_COMM_WORLD);
  const Stats cost = COST_OF(eval(floor(x) * x - x / (x + x)));
  if (rank() == 0) MPI_Barrier(MPI_COMM_WORLD);
  CHECK(cost.compiled == (rank() == 0 ? 1 : 0));
  CHECK(cost.disk_hits == (rank() == 0 ? 0 : 1));
}

TEST_CASE("alone: the cores are divided among the ranks that may use them" * doctest::skip()) {
  unsetenv("WEFT_THREADS");
  const int cores = threads();
#ifndef WEFT_SANITIZED
  if (!backends::cpu::cores_in_quota()) {
    spy.cores.resize(cores);
    std::iota(spy.cores.begin(), spy.cores.end(), rank() * cores);
    const Communicator bound(MPI_COMM_WORLD);
    CHECK(threads() == cores);
    spy = {};
  }
#endif
  for (int again = 0; again < 2; ++again) {
    const Communicator unbound(MPI_COMM_WORLD);
    CHECK(threads() == std::max(cores / ranks(), 1));
  }
  set_threads(5);
  const Communicator world(MPI_COMM_WORLD);
  CHECK(threads() == 5);
}

TEST_CASE("alone: ranks outside the communicator count too, unless WEFT_THREADS is set" * doctest::skip()) {
  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  setenv("WEFT_THREADS", is_last() ? "3" : "", 1);
  const Communicator self(MPI_COMM_SELF);
  CHECK((is_last() ? threads() == 3 : threads() <= std::max(cores / ranks(), 1)));
}
