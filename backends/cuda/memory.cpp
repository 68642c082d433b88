// Allocation in streams and in graphs, recovery when memory runs out, and copies.
#include "backends/cuda/memory.hpp"

#include <limits>

namespace weft::backends::cuda {
namespace {

CUdeviceptr device_pointer(const std::byte* address) { return reinterpret_cast<CUdeviceptr>(address); }

}  // namespace

Pool::Pool(const Context& context, Keeper& keeper)
    : context_(context), keeper_(keeper), pool_(nullptr, Destroy{&context}), aside_(nullptr, Destroy{&context}) {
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
  Stream stream = nullptr;
  check(driver().create_stream(&stream, CU_STREAM_NON_BLOCKING), "create a stream");
  aside_.reset(stream);
}

void Pool::Destroy::operator()(CUmemoryPool pool) const {
  context->clean_up([&] { driver().destroy_pool(pool); });
}

void Pool::Destroy::operator()(Stream stream) const {
  context->clean_up([&] { driver().destroy_stream(stream); });
}

std::byte* Pool::take(std::size_t bytes, Stream stream) const {
  CUdeviceptr address = 0;
  CUresult result = driver().allocate(&address, bytes, pool_.get(), stream);
  if (result == CUDA_ERROR_OUT_OF_MEMORY && !keeper_.may_be_capturing()) {
    // Releases that are still queued, on any stream, count as in use until the host has seen them end. The second wait
    // is for those that the keeper makes after the first.
    keeper_.synchronize();
    context_.synchronize();
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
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

std::shared_ptr<std::byte> Pool::share(std::byte* address) const {
  return {address,
          [this](std::byte* block) { context_.clean_up([&] { driver().free(device_pointer(block), aside()); }); }};
}

// CUDA's own allocation nodes would do for temporaries. But a graph with a result in one could be launched only once,
// and no graph with any can be cloned or instantiated twice.
std::byte* Pool::allocate(std::size_t bytes, Stream stream) const {
  const Context::Scope scope(context_);
  const std::shared_ptr<Capture> capture = keeper_.capture_on(stream);
  if (capture == nullptr) return take(bytes, stream);

  std::shared_ptr<std::byte> block = capture->take_spare(bytes);
  if (block == nullptr) {
    block = share(take(bytes, aside()));
    check(driver().synchronize_stream(aside()), "allocate memory for a graph");
    capture->keep(block);
  }
  const std::scoped_lock lock(mutex_);
  in_graphs_.emplace(block.get(), InGraph{block, bytes, capture});
  any_in_graphs_ = true;
  return block.get();
}

std::optional<Pool::InGraph> Pool::forget(std::byte* address) const {
  if (!any_in_graphs_) return {};
  const std::scoped_lock lock(mutex_);
  auto found = in_graphs_.extract(address);
  any_in_graphs_ = !in_graphs_.empty();
  return found ? std::optional(std::move(found.mapped())) : std::nullopt;
}

void Pool::release(std::byte* address, Stream stream) const noexcept {
  context_.clean_up([&] {
    const std::shared_ptr<Capture> capture = keeper_.capture_on(stream);
    const std::optional<InGraph> shared = forget(address);
    if (!shared && !capture) {
      driver().free(device_pointer(address), stream);
    } else if (shared && capture && shared->capture.lock() == capture) {
      capture->give_spare(shared->block, shared->bytes);
    } else {
      keeper_.keep_for_work_on(stream, shared ? shared->block : share(address));
    }
  });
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
  refuse_if_capturing(to.stream, "copy from the host");
  check(driver().upload(device_pointer(to.address), from, bytes, to.stream), "copy to the GPU");
  check(driver().synchronize_stream(to.stream), "finish the stream's work");
}

void download(std::byte* to, const DeviceMemory& from, std::size_t bytes) {
  const Context::Scope scope(from.context);
  refuse_if_capturing(from.stream, "copy to the host");
  check(driver().download(to, device_pointer(from.address), bytes, from.stream), "copy from the GPU");
  check(driver().synchronize_stream(from.stream), "finish the stream's work");
}

void transfer(const DeviceMemory& to, const DeviceMemory& from, std::size_t bytes) {
  const bool same_gpu = to.context.handle() == from.context.handle();
  const bool same_stream = same_gpu && to.stream == from.stream;
  const CUdeviceptr target = device_pointer(to.address);
  const CUdeviceptr source = device_pointer(from.address);

  const Context::Scope scope(to.context);
  if (!same_stream) order_after({to.context, to.stream}, {from.context, from.stream});
  check(same_gpu ? driver().copy_within(target, source, bytes, to.stream)
                 : driver().copy_between(target, to.context.handle(), source, from.context.handle(), bytes, to.stream),
        "copy between streams or GPUs");
  // Otherwise the source could be overwritten or released while the copy still reads it.
  if (!same_stream) order_after({from.context, from.stream}, {to.context, to.stream});
}

}  // namespace weft::backends::cuda
