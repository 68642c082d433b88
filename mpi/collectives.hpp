// The collective operations. Each prepares on its own, agrees, moves the data, and agrees again.
#pragma once

#include <span>
#include <vector>

#include <weft/mpi.hpp>

#include "mpi/channel.hpp"
#include "mpi/transport.hpp"

namespace weft::mpi {

class Collectives {
 public:
  Collectives(const Channel& channel, std::int64_t chunk_bytes, bool is_cuda_aware);

  Slice part(std::int64_t extent) const;

  template <Viewable X>
  X split(Call& call, const X& x, int axis) const;
  std::vector<Tensor> broadcast(Call& call, std::span<const Expr> list, int root);
  /// If `stored` is not null, the list is that one tensor, which may then be sent from where it lies.
  std::vector<Tensor> all_reduce(Call& call, std::span<const Expr> list, Reduction reduction,
                                 const Tensor* stored = nullptr);
  Tensor all_gather(Call& call, const Expr& x, int axis);

 private:
  struct Reducing;

  /// Where a rank's share of `extent` positions starts.
  std::int64_t start_of(int rank, std::int64_t extent) const;
  Cuts cut_evenly(std::int64_t count, std::int64_t element_bytes);
  void reduce(Call& call, const Reducing& vector, Reduction reduction);

  MPI_Comm handle_;
  int rank_;
  int size_;
  Transport transport_;
  /// Kept here so that nothing is allocated between agreements, but inside `attempt`.
  std::vector<std::int64_t> cuts_;
};

}  // namespace weft::mpi
