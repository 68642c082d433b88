// Keeps track of every allocation, and of what each pool holds.
#include "memory.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <map>
#include <memory>

#include "fault.hpp"

namespace shim {
namespace {

/// All that CUDA promises.
constexpr std::size_t alignment = 256;

/// A pointer this near an allocation belongs to it, as that of a view which reaches outside its source does.
constexpr std::size_t margin = std::size_t{1} << 28U;

struct Free {
  void operator()(std::byte* bytes) const { ::operator delete(bytes, std::align_val_t{alignment}); }
};

struct Allocation {
  CUmemoryPool pool;
  std::size_t size;
  bool released = false;
  std::unique_ptr<std::byte, Free> bytes{};
};

struct Heap {
  std::list<CUmemPoolHandle_st> pools;
  std::map<CUdeviceptr, Allocation> allocations;
  CUdeviceptr next = CUdeviceptr{1} << 54U;
};

Heap& heap() {
  static Heap& instance = *new Heap;
  return instance;
}

/// The allocation that starts at `address`, as the host sees it.
Allocation& held_at(CUdeviceptr address) {
  const auto found = heap().allocations.find(address);
  if (found == heap().allocations.end() || found->second.released) {
    fault("{:#x} was never allocated, or is already released", address);
  }
  return found->second;
}

}  // namespace

CUmemPoolHandle_st& create_pool(CUctx_st& context) {
  CUmemPoolHandle_st& pool = heap().pools.emplace_back();
  pool.context = &context;
  return pool;
}

void trim_to_thresholds() {
  for (CUmemPoolHandle_st& pool : heap().pools) pool.trim(pool.threshold);
}

CUmemoryPool pool_of(CUdeviceptr address) { return held_at(address).pool; }

void release(CUdeviceptr address, CUstream_st& stream) {
  Allocation& allocation = held_at(address);
  CUmemPoolHandle_st& pool = *allocation.pool;
  require(pool.context == stream.context, "memory is released on another GPU's stream");
  allocation.released = true;
  stream.enqueue([address] {
    require(heap().allocations.at(address).bytes != nullptr, "a release is not ordered after its allocation");
    heap().allocations.erase(address);
  });
  pool.used -= allocation.size;
  pool.released.emplace(allocation.size, stream.end());
}

std::optional<Mapping> find_mapping(CUdeviceptr address, CUcontext context) {
  const auto above = heap().allocations.upper_bound(address + margin);
  if (above == heap().allocations.begin()) return {};
  const auto& [start, allocation] = *std::prev(above);
  if (address > start + allocation.size + margin || !allocation.bytes || allocation.pool->context != context) return {};
  return Mapping{{allocation.bytes.get(), allocation.size},
                 allocation.bytes.get() + static_cast<std::ptrdiff_t>(address - start)};
}

std::span<std::byte> host_bytes(CUdeviceptr address, std::size_t bytes, CUcontext context) {
  const std::optional<Mapping> mapping = find_mapping(address, context);
  if (!mapping || mapping->address < mapping->allocation.data() ||
      mapping->address - mapping->allocation.data() + bytes > mapping->allocation.size()) {
    fault("{} bytes at {:#x} are outside this GPU's live allocations", bytes, address);
  }
  return {mapping->address, bytes};
}

}  // namespace shim

std::optional<CUdeviceptr> CUmemPoolHandle_st::allocate(std::size_t bytes, CUstream_st& stream) {
  using shim::alignment;
  const auto [first, last] = released.equal_range(bytes);
  const auto reusable = std::find_if(
      first, last, [&](const auto& block) { return block.second.stream == &stream || block.second.has_passed(); });
  if (reusable != last) {
    released.erase(reusable);
  } else {
    if (bytes > context->capacity - context->reserved) return {};
    context->reserved += bytes;
    reserved += bytes;
  }
  used += bytes;

  const CUdeviceptr address = shim::heap().next;
  shim::heap().next += (bytes + 3 * shim::margin) / alignment * alignment;
  shim::Allocation& allocation = shim::heap().allocations.emplace(address, shim::Allocation{this, bytes}).first->second;
  stream.enqueue([&allocation] {
    allocation.bytes.reset(static_cast<std::byte*>(::operator new(allocation.size, std::align_val_t{alignment})));
    std::memset(allocation.bytes.get(), shim::poison, allocation.size);
  });
  return address;
}

void CUmemPoolHandle_st::trim(std::size_t keep) {
  if (reserved <= keep) return;
  std::erase_if(released, [&](const auto& block) {
    const auto& [bytes, ticket] = block;
    if (reserved <= keep || !ticket.has_passed()) return false;
    reserved -= bytes;
    context->reserved -= bytes;
    return true;
  });
}
