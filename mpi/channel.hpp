// A private duplicate of the application's communicator, on which the ranks vote.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <optional>

namespace weft::mpi {

/// Throws unless an MPI function succeeded.
void check(int code);

/// What a vote showed. Each rank named is the lowest of its kind.
struct Tally {
  bool is_unanimous;
  std::optional<int> objector;
  /// A rank that has destroyed its channel, or is in `MPI_Finalize`.
  std::optional<int> absentee;
};

/// Leaving casts one last vote without waiting for it, so that the ranks which stay learn of it at their next.
class Channel {
 public:
  /// Collective. It allocates nothing, so that it cannot fail on one rank alone.
  explicit Channel(MPI_Comm application);
  Channel(Channel&& other) noexcept;
  ~Channel();

  /// Has `MPI_Finalize` cast the last vote if it comes first, and see it through. Until then, leaving waits.
  void enrol();

  /// Returns errors, whatever handler the application has.
  MPI_Comm handle() const { return handle_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Collective, until it names an absentee: from then on it gives the same answer, and sends nothing.
  Tally vote(std::uint64_t digest, bool objects);

  struct Seat;

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::optional<int> absentee_;
  std::shared_ptr<Seat> seat_;
};

}  // namespace weft::mpi
