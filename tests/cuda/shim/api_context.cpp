// The stand-in Driver API: start-up, devices, contexts, streams and events.
#include <pthread.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "api.hpp"
#include "memory.hpp"

using namespace shim;

struct CUevent_st {
  CUcontext context;
  Ticket recorded{};
};

CUresult cuInit(unsigned Flags) {
  require(Flags == 0, "cuInit takes no flags");
  if (machine().state == Machine::State::forked) return CUDA_ERROR_NOT_INITIALIZED;
  const std::scoped_lock lock(machine().mutex);
  if (machine().state != Machine::State::fresh) return CUDA_SUCCESS;
  machine().state = Machine::State::running;
  pthread_atfork(nullptr, nullptr, [] { machine().state = Machine::State::forked; });
  // Like the real driver, this one is gone before the static objects that are older than it. Work that nobody waited
  // for runs first, so that it is checked too.
  std::atexit([] {
    if (machine().state == Machine::State::forked) return;
    call([] {
      for (CUctx_st& each : machine().gpus) each.synchronize();
      machine().state = Machine::State::ended;
    });
  });
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* driverVersion) {
  *driverVersion = CUDA_VERSION;
  return CUDA_SUCCESS;
}

// Every other failure is a fault.
CUresult cuGetErrorName(CUresult error, const char** pStr) {
  *pStr = error == CUDA_ERROR_OUT_OF_MEMORY     ? "CUDA_ERROR_OUT_OF_MEMORY"
          : error == CUDA_ERROR_DEINITIALIZED   ? "CUDA_ERROR_DEINITIALIZED"
          : error == CUDA_ERROR_NOT_INITIALIZED ? "CUDA_ERROR_NOT_INITIALIZED"
                                                : nullptr;
  return *pStr == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char** pStr) { return cuGetErrorName(error, pStr); }

CUresult cuDeviceGetCount(int* count) {
  return call([&] { *count = static_cast<int>(machine().gpus.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return call([&] { *device = static_cast<CUdevice>(&gpu(ordinal) - machine().gpus.data()); });
}

CUresult cuDeviceGetName(char* name, int len, CUdevice dev) {
  return call([&] { std::snprintf(name, len, "Host shim %d", gpu(dev).architecture); });
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
  return call([&] {
    switch (attrib) {
      case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *pi = gpu(dev).architecture / 10; break;
      case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *pi = gpu(dev).architecture % 10; break;
      case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: *pi = 1; break;
      default: fault("device attribute {} is not modelled", static_cast<int>(attrib));
    }
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* pctx, CUdevice dev) {
  return call([&] {
    gpu(dev).retained = true;
    *pctx = &gpu(dev);
  });
}

CUresult cuCtxGetCurrent(CUcontext* pctx) {
  return call([&] { *pctx = top_context(); });
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
  return call([&] { push_context(ctx); });
}

CUresult cuCtxPopCurrent(CUcontext* pctx) {
  return call([&] { *pctx = pop_context(); });
}

CUresult cuCtxSynchronize() {
  return unsafe_call([] {
    current_context().synchronize();
    trim_to_thresholds();
  });
}

CUresult cuStreamCreate(CUstream* phStream, unsigned Flags) {
  require(Flags == CU_STREAM_NON_BLOCKING, "streams that wait for the null stream are not modelled");
  return call([&] { *phStream = &current_context().streams.emplace_back(&current_context()); });
}

CUresult cuStreamDestroy(CUstream hStream) {
  return call([&] { resolve(hStream).destroyed = true; });
}

CUresult cuStreamQuery(CUstream hStream) {
  return unsafe_call([&] { return resolve(hStream).queue.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}

CUresult cuStreamSynchronize(CUstream hStream) {
  return unsafe_call([&] {
    resolve(hStream).end().wait();
    trim_to_thresholds();
  });
}

CUresult cuEventCreate(CUevent* phEvent, unsigned /*Flags*/) {
  return call([&] { *phEvent = new CUevent_st{&current_context()}; });
}

CUresult cuEventDestroy(CUevent hEvent) {
  return call([&] { delete hEvent; });
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
  return call([&] {
    require(hEvent->context == resolve(hStream).context, "an event is recorded in another context than its own");
    hEvent->recorded = resolve(hStream).end();
  });
}

CUresult cuEventQuery(CUevent hEvent) {
  return unsafe_call([&] { return hEvent->recorded.has_passed() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned /*Flags*/) {
  return call([&] { resolve(hStream).enqueue([ticket = hEvent->recorded] { ticket.wait(); }); });
}

CUresult cuGetProcAddress(const char* symbol, void** pfn, int cudaVersion, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* /*symbolStatus*/) {
  /// The versions of the API in which the name means the function defined here.
  struct Row {
    std::string_view name;
    void* function;
    int since;
    int until = CUDA_VERSION + 1;
  };
#define ROW(name, ...) \
  Row { #name, reinterpret_cast<void*>(&(name)), __VA_ARGS__ }
  // clang-format off
  const std::array rows{
      ROW(cuInit, 2000),                     ROW(cuDriverGetVersion, 2020),     ROW(cuGetErrorName, 6000),
      ROW(cuGetErrorString, 6000),           ROW(cuDeviceGetCount, 2000),       ROW(cuDeviceGet, 2000),
      ROW(cuDeviceGetAttribute, 2000),       ROW(cuDevicePrimaryCtxRetain, 7000), ROW(cuCtxGetCurrent, 4000),
      ROW(cuCtxPushCurrent, 4000),           ROW(cuCtxPopCurrent, 4000),        ROW(cuCtxSynchronize, 2000, 13000),
      ROW(cuStreamSynchronize, 2000),        ROW(cuStreamWaitEvent, 3020),      ROW(cuEventCreate, 2000),
      ROW(cuEventDestroy, 4000),             ROW(cuEventRecord, 2000),          ROW(cuModuleLoadData, 2000),
      ROW(cuModuleUnload, 2000),             ROW(cuModuleGetFunction, 2000),    ROW(cuLaunchKernel, 4000),
      ROW(cuMemGetInfo, 3020),               ROW(cuMemPoolCreate, 11020),       ROW(cuMemPoolDestroy, 11020),
      ROW(cuMemPoolSetAttribute, 11020),     ROW(cuMemPoolTrimTo, 11020),       ROW(cuMemAllocFromPoolAsync, 11020),
      ROW(cuMemAlloc, 3020),                 ROW(cuMemFree, 3020),              ROW(cuMemHostAlloc, 2020),
      ROW(cuMemFreeHost, 2000),              ROW(cuStreamCreate, 2000),         ROW(cuStreamDestroy, 4000),
      ROW(cuEventQuery, 2000),               ROW(cuUserObjectCreate, 11030),    ROW(cuGraphRetainUserObject, 11030),
      ROW(cuThreadExchangeStreamCaptureMode, 10010),
      Row{"cuStreamGetCaptureInfo", reinterpret_cast<void*>(&capture_info), 11030, 12030},
      ROW(cuMemFreeAsync, 11020),            ROW(cuMemcpyHtoDAsync, 3020),      ROW(cuMemcpyDtoHAsync, 3020),
      ROW(cuMemcpyDtoDAsync, 3020),          ROW(cuMemcpyPeerAsync, 4000),      ROW(cuDeviceGetName, 2000)};
  // clang-format on
#undef ROW
  const auto* row = std::ranges::find(rows, symbol, &Row::name);
  if (row == rows.end() || cudaVersion < row->since || cudaVersion >= row->until) {
    fault("{} is not modelled for version {}", symbol, cudaVersion);
  }
  require(flags == CU_GET_PROC_ADDRESS_LEGACY_STREAM, "per-thread default streams are not modelled");
  *pfn = row->function;
  return CUDA_SUCCESS;
}
