// The stand-in Driver API: pools and copies. Host memory counts as pinned, so it is accessed only when a copy runs.
#include <cstring>

#include "api.hpp"
#include "memory.hpp"

using namespace shim;

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return call([&] {
    *total = current_context().capacity;
    *free = *total - current_context().reserved;
  });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* poolProps) {
  require(poolProps->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
              poolProps->location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
              poolProps->handleTypes == CU_MEM_HANDLE_TYPE_NONE,
          "a pool must be of a GPU's own memory");
  return unsafe_call([&] { *pool = &create_pool(gpu(poolProps->location.id)); });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return call([&] {
    require(pool->used == 0, "a pool is destroyed while its memory is in use");
    pool->threshold = 0;
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attr, void* value) {
  require(attr == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, "that attribute of a pool is not modelled");
  return call([&] { pool->threshold = *static_cast<const cuuint64_t*>(value); });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attr, void* value) {
  const bool is_used = attr == CU_MEMPOOL_ATTR_USED_MEM_CURRENT;
  require(is_used || attr == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, "that attribute of a pool is not modelled");
  return call([&] { *static_cast<cuuint64_t*>(value) = is_used ? pool->used : pool->reserved; });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t minBytesToKeep) {
  return unsafe_call([&] { pool->trim(minBytesToKeep); });
}

CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr ptr) {
  require(attribute == CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, "that attribute of a pointer is not modelled");
  return call([&] { *static_cast<CUmemoryPool*>(data) = pool_of(ptr)->is_real ? pool_of(ptr) : nullptr; });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* dptr, size_t bytesize, CUmemoryPool pool, CUstream hStream) {
  return unsafe_call([&] {
    require(bytesize > 0, "an allocation is empty");
    require(resolve(hStream).capture == nullptr, "a graph's own allocations are not modelled");
    require(pool->context == resolve(hStream).context, "memory is allocated on another GPU's stream");
    *dptr = pool->allocate(bytesize, resolve(hStream)).value_or(0);
    return *dptr == 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
  });
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream) {
  return unsafe_call([&] { release(dptr, resolve(hStream)); });
}

CUresult cuMemAlloc(CUdeviceptr* dptr, size_t bytesize) {
  return unsafe_call([&] {
    require(bytesize > 0, "an allocation is empty");
    CUstream_st at_once(&current_context());
    CUmemPoolHandle_st& alone = create_pool(current_context());
    alone.is_real = false;
    *dptr = alone.allocate(bytesize, at_once).value_or(0);
    at_once.end().wait();
    return *dptr == 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
  });
}

CUresult cuMemFree(CUdeviceptr dptr) {
  return unsafe_call([&] {
    release(dptr, resolve(nullptr));
    current_context().synchronize();
  });
}

CUresult cuMemHostAlloc(void** pp, size_t bytesize, unsigned /*Flags*/) {
  return unsafe_call([&] {
    current_context();
    *pp = std::memset(::operator new(bytesize), poison, bytesize);
  });
}

CUresult cuMemFreeHost(void* p) {
  return unsafe_call([&] {
    current_context();
    ::operator delete(p);
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void* srcHost, size_t ByteCount, CUstream hStream) {
  return call([&] {
    resolve(hStream).enqueue([=, context = &current_context()] {
      std::memcpy(host_bytes(dstDevice, ByteCount, context).data(), srcHost, ByteCount);
    });
  });
}

CUresult cuMemcpyDtoHAsync(void* dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream) {
  return call([&] {
    resolve(hStream).enqueue([=, context = &current_context()] {
      std::memcpy(dstHost, host_bytes(srcDevice, ByteCount, context).data(), ByteCount);
    });
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice, CUcontext srcContext,
                           size_t ByteCount, CUstream hStream) {
  require(dstDevice + ByteCount <= srcDevice || srcDevice + ByteCount <= dstDevice, "the ends of a copy overlap");
  return call([&] {
    resolve(hStream).enqueue([=] {
      std::memcpy(host_bytes(dstDevice, ByteCount, dstContext).data(),
                  host_bytes(srcDevice, ByteCount, srcContext).data(), ByteCount);
    });
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream) {
  return cuMemcpyPeerAsync(dstDevice, top_context(), srcDevice, top_context(), ByteCount, hStream);
}
