// Allocation, recovery when memory runs out, and the ordering of copies between streams.
#include "backends/cuda/memory.hpp"

#include <limits>

namespace weft::backends::cuda {
namespace {

CUdeviceptr device_pointer(const std::byte* address) { return reinterpret_cast<CUdeviceptr>(address); }

struct DestroyEvent {
  void operator()(CUevent event) const { driver().destroy_event(event); }
};

/// Makes later work on one stream wait for what is now on the other.
void order_after(const DeviceMemory& later, const DeviceMemory& earlier) {
  // Each stream is named in its own context, since the null stream means the current context's.
  const Context::Scope recording(earlier.context);
  CUevent event = nullptr;
  check(driver().create_event(&event, CU_EVENT_DISABLE_TIMING), "create an event");
  const std::unique_ptr<CUevent_st, DestroyEvent> owner(event);
  check(driver().record_event(event, earlier.stream), "record an event");
  const Context::Scope waiting(later.context);
  check(driver().wait_for_event(later.stream, event, CU_EVENT_WAIT_DEFAULT), "order one stream after another");
}

}  // namespace

Pool::Pool(const Context& context) : context_(context), pool_(nullptr, Destroy{&context}) {
  if (context.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) == 0) {
    fail("cuda: GPU {} does not support stream-ordered memory pools", context.index());
  }
  const Context::Scope scope(context);
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = context.index();
  CUmemoryPool pool = nullptr;
  check(driver().create_pool(&pool, &properties), "create a memory pool");
  pool_.reset(pool);
  // By default a pool gives its free memory back at every synchronisation, and has to map it again afterwards.
  cuuint64_t threshold = std::numeric_limits<cuuint64_t>::max();
  check(driver().set_pool_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold), "configure a memory pool");
}

void Pool::Destroy::operator()(CUmemoryPool pool) const {
  context->clean_up([&] { driver().destroy_pool(pool); });
}

std::byte* Pool::allocate(std::size_t bytes, Stream stream) const {
  const Context::Scope scope(context_);
  CUdeviceptr address = 0;
  CUresult result = driver().allocate(&address, bytes, pool_.get(), stream);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    // Releases that are still queued, on any stream, count as in use until the host has seen them end.
    context_.synchronize();
    check(driver().trim_pool(pool_.get(), 0), "empty the memory pool");
    result = driver().allocate(&address, bytes, pool_.get(), stream);
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    std::size_t free = 0;
    std::size_t total = 0;
    check(driver().memory_info(&free, &total), "query the GPU's memory");
    fail("cuda: out of memory on GPU {}: {} bytes are needed, and {} of {} are free", context_.index(), bytes, free,
         total);
  }
  check(result, "allocate memory");
  return reinterpret_cast<std::byte*>(address);
}

void Pool::release(std::byte* address, Stream stream) const noexcept {
  context_.clean_up([&] { driver().free(device_pointer(address), stream); });
}

std::shared_ptr<std::byte> allocate_unpooled(const Context& context, std::size_t bytes, Device::Kind place) {
  const Context::Scope scope(context);
  const auto owned = [&context](auto address, auto free) {
    return std::shared_ptr<std::byte>(reinterpret_cast<std::byte*>(address),
                                      [=, &context](std::byte*) { context.clean_up([&] { free(address); }); });
  };
  if (place == Device::Kind::cpu) {
    void* address = nullptr;
    check(driver().allocate_pinned(&address, bytes, CU_MEMHOSTALLOC_PORTABLE), "allocate pinned host memory");
    return owned(address, driver().free_pinned);
  }
  CUdeviceptr address = 0;
  check(driver().allocate_unpooled(&address, bytes), "allocate memory");
  return owned(address, driver().free_unpooled);
}

void upload(const DeviceMemory& to, const std::byte* from, std::size_t bytes) {
  const Context::Scope scope(to.context);
  check(driver().upload(device_pointer(to.address), from, bytes, to.stream), "copy to the GPU");
  check(driver().synchronize_stream(to.stream), "finish the stream's work");
}

void download(std::byte* to, const DeviceMemory& from, std::size_t bytes) {
  const Context::Scope scope(from.context);
  check(driver().download(to, device_pointer(from.address), bytes, from.stream), "copy from the GPU");
  check(driver().synchronize_stream(from.stream), "finish the stream's work");
}

void transfer(const DeviceMemory& to, const DeviceMemory& from, std::size_t bytes) {
  const bool same_gpu = to.context.handle() == from.context.handle();
  const bool same_stream = same_gpu && to.stream == from.stream;
  const CUdeviceptr target = device_pointer(to.address);
  const CUdeviceptr source = device_pointer(from.address);

  const Context::Scope scope(to.context);
  if (!same_stream) order_after(to, from);
  check(same_gpu ? driver().copy_within(target, source, bytes, to.stream)
                 : driver().copy_between(target, to.context.handle(), source, from.context.handle(), bytes, to.stream),
        "copy between streams or GPUs");
  // Otherwise the source could be overwritten or released while the copy still reads it.
  if (!same_stream) order_after(from, to);
}

}  // namespace weft::backends::cuda
