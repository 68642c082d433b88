// Device memory: a stream-ordered pool, and copies.
#pragma once

#include <cstddef>
#include <memory>

#include "backends/backend.hpp"
#include "backends/cuda/driver.hpp"

namespace weft::backends::cuda {

/// A pool of weft's own, so that its settings do not touch the application's. Addresses are multiples of 256.
class Pool {
 public:
  explicit Pool(const Context& context);

  std::byte* allocate(std::size_t bytes, Stream stream) const;
  /// The memory is reused only by work that is ordered after all that `stream` holds now.
  void release(std::byte* address, Stream stream) const noexcept;

 private:
  struct Destroy {
    const Context* context;
    void operator()(CUmemoryPool pool) const;
  };

  const Context& context_;
  std::unique_ptr<CUmemPoolHandle_st, Destroy> pool_;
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
