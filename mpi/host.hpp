// The ranks that run on one host, and their shares of its cores.
#pragma once

#include "mpi/call.hpp"

namespace weft::mpi {

/// Collective. Lowers weft's default number of threads to this rank's share, and gives its rank on its host.
int share_host(Call& call, const Channel& channel);

}  // namespace weft::mpi
