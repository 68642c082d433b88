// Each core is divided equally among the ranks whose affinity masks hold it.
#include "mpi/host.hpp"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <thread>

#include <weft/exchange.hpp>

namespace weft::mpi {
namespace {

using Cores = std::array<int, CPU_SETSIZE>;

/// 1 for each core that this process may run on.
Cores own_cores() {
  cpu_set_t mask;
  const bool is_known = sched_getaffinity(0, sizeof mask, &mask) == 0;
  Cores cores{};
  for (int core = 0; core < CPU_SETSIZE; ++core) cores[core] = !is_known || CPU_ISSET(core, &mask);
  return cores;
}

/// All the job's ranks on this host, as the launchers of Open MPI and MPICH tell them; or else 0.
int ranks_launched_here() {
  int count = 0;
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}) {
    const char* value = std::getenv(name);
    const std::string_view text = value == nullptr ? "" : value;
    std::from_chars(text.begin(), text.end(), count);
  }
  return count;
}

}  // namespace

int share_host(Call& call, const Channel& channel) {
  MPI_Comm host = MPI_COMM_NULL;
  call.note(MPI_Comm_split_type(channel.handle(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
  if (host == MPI_COMM_NULL) return 0;
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(host, &rank);
  MPI_Comm_size(host, &ranks);
  const Cores own = own_cores();
  Cores claims{};
  call.note(MPI_Allreduce(own.data(), claims.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, host));
  MPI_Comm_free(&host);

  call.attempt([&] {
    double share = 1e-6;  // so that three thirds make a whole
    for (int core = 0; core < CPU_SETSIZE; ++core) share += own[core] == 0 ? 0 : 1.0 / claims[core];
    // Ranks outside the communicator cannot be asked for their masks.
    if (const int launched = ranks_launched_here(); launched > ranks) {
      ranks = launched;
      share = std::min<double>(share, std::thread::hardware_concurrency() / static_cast<double>(launched));
    }
    exchange::share_host(std::max(static_cast<int>(share), 1), ranks);
  });
  return rank;
}

}  // namespace weft::mpi
