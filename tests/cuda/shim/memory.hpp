// Device memory and its pools.
//
// A device address is never reused, and is not an address on the host, so the host crashes if it reads through one.
// The bytes behind it exist only from when its stream reaches the allocation until it reaches the release.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <optional>
#include <span>
#include <unordered_map>

#include "machine.hpp"

struct CUmemPoolHandle_st {
  /// Nothing if the GPU is full.
  std::optional<CUdeviceptr> allocate(std::size_t bytes, CUstream_st& stream);
  /// Gives back, while more than `keep` is reserved, the blocks whose release has run.
  void trim(std::size_t keep);

  CUcontext context = nullptr;
  /// False for one that only accounts for a block of `cuMemAlloc`.
  bool is_real = true;
  std::size_t threshold = 0;
  std::size_t reserved = 0;
  std::size_t used = 0;
  /// By size. A block serves only that size again, as in a real pool at its most fragmented.
  std::unordered_multimap<std::size_t, shim::Ticket> released;
};

namespace shim {

/// Reads as NaN, -1 or true.
inline constexpr int poison = 0xff;

CUmemPoolHandle_st& create_pool(CUctx_st& context);
/// What the host's waiting for a GPU does to its pools.
void trim_to_thresholds();
CUmemoryPool pool_of(CUdeviceptr address);
void release(CUdeviceptr address, CUstream_st& stream);

/// Where on the host an allocation lies, and one address within it.
struct Mapping {
  std::span<std::byte> allocation;
  std::byte* address;
};

// These two are for work that is running in `context`.

/// Nothing unless `address` is in or near a live allocation of that GPU.
std::optional<Mapping> find_mapping(CUdeviceptr address, CUcontext context);
/// Faults unless all the bytes are in one.
std::span<std::byte> host_bytes(CUdeviceptr address, std::size_t bytes, CUcontext context);

}  // namespace shim
