// Moves bytes between the ranks, from any device, in pieces that MPI's 32-bit counts can describe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <weft/tensor.hpp>

#include "mpi/call.hpp"

namespace weft::mpi {

/// Memory on a device, which someone else keeps alive.
struct Bytes {
  /// `x` is contiguous.
  static Bytes of(const Tensor& x);
  Bytes between(std::int64_t begin, std::int64_t end) const { return {address + begin, end - begin, device}; }

  std::byte* address = nullptr;
  std::int64_t size = 0;
  Device device;
};

/// Cuts some bytes into a part for each rank: that of rank `r` runs from item `r` to item `r + 1`.
using Cuts = std::span<const std::int64_t>;

/// `deal` and `share` are collective. They leave their failures with the `Call`, and send the same messages regardless.
class Transport {
 public:
  Transport(const Channel& channel, std::int64_t chunk_bytes, bool is_cuda_aware);

  std::int64_t chunk_bytes() const { return chunk_bytes_; }

  /// Comes before a call moves `bytes` at once on `device`. The call keeps the result while it lasts.
  [[nodiscard]] std::shared_ptr<const void> prepare(const Device& device, std::int64_t bytes);

  /// Sends each part of `whole`, which is at most a chunk, to its rank. `rows` gets this rank's part from every rank.
  void deal(Call& call, const Bytes& whole, Cuts cuts, const Bytes& rows);

  /// Each rank has filled its own part of `whole`, and gets the others.
  void share(Call& call, const Bytes& whole, Cuts cuts);

 private:
  /// Where the ranks' parts lie in the buffer of one MPI call.
  struct Layout {
    explicit Layout(int ranks) : counts(ranks), offsets(ranks) {}
    /// Describes what lies between `begin` and `end`.
    void cut(Cuts cuts, std::int64_t begin, std::int64_t end);

    std::vector<int> counts;
    std::vector<int> offsets;
  };

  enum class Half : bool { outgoing, incoming };

  /// What MPI is given for these bytes: on the CPU themselves, and on a GPU a half of the mailbox.
  Bytes stand_in(const Bytes& bytes, Half half) const;

  MPI_Comm handle_;
  int rank_;
  std::int64_t chunk_bytes_;
  Layout parts_;
  Layout rows_;

  // weft's GPU memory comes from a stream-ordered pool, which many CUDA-aware MPIs cannot send. So they too get a
  // mailbox, but on the GPU. It stays in place, so that the network has to register it only once.
  Device::Kind mailbox_place_;
  int mailbox_gpu_ = 0;
  std::int64_t half_bytes_ = 0;
  std::shared_ptr<std::byte> mailbox_;
};

/// Whether the MPI library in this process says that it takes addresses on a GPU.
bool is_cuda_aware();

}  // namespace weft::mpi
