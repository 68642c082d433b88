// Device memory: a stream-ordered pool, and copies.
#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "backends/backend.hpp"
#include "backends/cuda/keeper.hpp"

namespace weft::backends::cuda {

/// A pool of weft's own, so that its settings do not touch the application's. Addresses are multiples of 256.
class Pool {
 public:
  Pool(const Context& context, Keeper& keeper);

  /// If the stream is being captured, the memory is there at once, and stays for the graph even after its release.
  std::byte* allocate(std::size_t bytes, Stream stream) const;
  /// The memory is reused only by work that is ordered after all that `stream` holds now.
  void release(std::byte* address, Stream stream) const noexcept;

  /// A stream of the pool's own, which is never captured and runs no kernels.
  Stream aside() const { return aside_.get(); }

 private:
  struct Destroy {
    const Context* context;
    void operator()(CUmemoryPool pool) const;
    void operator()(Stream stream) const;
  };
  /// A block that was allocated during a capture, and is not yet released.
  struct InGraph {
    std::shared_ptr<std::byte> block;
    std::size_t bytes;
    std::weak_ptr<Capture> capture;
  };

  std::byte* take(std::size_t bytes, Stream stream) const;
  /// The last reference frees the block, so it must outlast all the work that uses it.
  std::shared_ptr<std::byte> share(std::byte* address) const;
  std::optional<InGraph> forget(std::byte* address) const;

  const Context& context_;
  Keeper& keeper_;
  std::unique_ptr<CUmemPoolHandle_st, Destroy> pool_;
  std::unique_ptr<CUstream_st, Destroy> aside_;

  mutable std::atomic<bool> any_in_graphs_ = false;
  mutable std::mutex mutex_;
  mutable std::map<std::byte*, InGraph> in_graphs_;
};

/// The GPU's own memory, or pinned memory on the host.
std::shared_ptr<std::byte> allocate_unpooled(const Context& context, std::size_t bytes, Device::Kind place);

/// An address on a GPU, and the stream that orders accesses to it.
struct DeviceMemory {
  const Context& context;
  Stream stream;
  std::byte* address;
};

/// These two wait for the stream, since the host's memory may be pinned, and is then accessed only when the copy runs.
void upload(const DeviceMemory& to, const std::byte* from, std::size_t bytes);
void download(std::byte* to, const DeviceMemory& from, std::size_t bytes);

/// Comes after the work already on both streams, and before their later work. The host does not wait.
void transfer(const DeviceMemory& to, const DeviceMemory& from, std::size_t bytes);

}  // namespace weft::backends::cuda
