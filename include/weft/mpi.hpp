// Tensors across the ranks of an MPI program. Link weft::mpi; docs/mpi.md has the rules.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <vector>

#include <weft/views.hpp>

namespace weft::mpi {

enum class Reduction : std::uint8_t { sum, mean, min, max };

struct Options {
  /// The most bytes in one MPI call, from 64 to 2^30, and the same on every rank. It also bounds the scratch memory.
  /// By default 256 KiB for each rank.
  std::optional<std::int64_t> chunk_bytes{};
  /// Whether MPI is given addresses on the GPU, rather than pinned host memory. By default, MPI is asked.
  std::optional<bool> cuda_aware{};
};

/// weft's own line to the ranks of an application's communicator, for one thread at a time.
///
/// Every rank makes the same calls in the same order. If their arguments disagree, or one rank fails or has left, the
/// call throws an `Error` on them all. Results are row-major, on the device of the argument, and the same bits on
/// every rank. Arguments are never written to.
class WEFT_API Communicator {
 public:
  /// Collective over `ranks`, which it duplicates. Divides each host's cores among its ranks, unless `set_threads` or
  /// `WEFT_THREADS` says otherwise.
  explicit Communicator(MPI_Comm ranks, const Options& options = {});
  Communicator(Communicator&&) noexcept;
  Communicator& operator=(Communicator&&) noexcept;
  /// Does not wait, and may come after `MPI_Finalize`.
  ~Communicator();

  // These four send nothing.
  int rank() const;
  int size() const;
  /// Among the ranks on this host, as for choosing a GPU.
  int local_rank() const;
  /// This rank's share of `extent` positions. The first `extent % size()` ranks have one more than the rest.
  Slice part(std::int64_t extent) const;

  /// A view of this rank's `part` of an axis. Every rank has the whole of `x`.
  [[nodiscard]] Tensor split(const Tensor& x, int axis = 0);
  [[nodiscard]] Expr split(const Expr& x, int axis = 0);

  /// The root's `x`. Of the others' only the shape, dtype and device count, and they are not evaluated.
  [[nodiscard]] Tensor broadcast(const Expr& x, int root = 0);

  /// What `sum`, `mean`, `min` or `max` gives, in its dtype, over axis 0 of a `stack` of every rank's `x`.
  [[nodiscard]] Tensor all_reduce(const Expr& x, Reduction reduction = Reduction::sum);
  [[nodiscard]] Tensor all_reduce(const Tensor& x, Reduction reduction = Reduction::sum);

  /// The `concat` of every rank's `x`, whose extents along `axis` may differ. It undoes `split`.
  [[nodiscard]] Tensor all_gather(const Expr& x, int axis = 0);

  // The items of a list that have one dtype travel together, and their results share one block of storage.
  [[nodiscard]] std::vector<Tensor> broadcast(const Formulas& list, int root = 0);
  [[nodiscard]] std::vector<Tensor> all_reduce(const Formulas& list, Reduction reduction = Reduction::sum);
  [[nodiscard]] std::vector<Tensor> broadcast(std::initializer_list<Expr> list, int root = 0);
  [[nodiscard]] std::vector<Tensor> all_reduce(std::initializer_list<Expr> list, Reduction reduction = Reduction::sum);

 private:
  struct State;
  State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace weft::mpi
