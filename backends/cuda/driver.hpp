// The CUDA Driver API, and the primary context of each GPU.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <concepts>
#include <string>

#include "ir/fail.hpp"

namespace weft::backends::cuda {

// A name means different functions in different versions of the API, so each row pins one.
// clang-format off
#define WEFT_DRIVER_FUNCTIONS(ROW)                                 \
  ROW(init,                Init,                   2000)           \
  ROW(version,             DriverGetVersion,       2020)           \
  ROW(error_name,          GetErrorName,           6000)           \
  ROW(error_string,        GetErrorString,         6000)           \
  ROW(device_count,        DeviceGetCount,         2000)           \
  ROW(device,              DeviceGet,              2000)           \
  ROW(device_name,         DeviceGetName,          2000)           \
  ROW(device_attribute,    DeviceGetAttribute,     2000)           \
  ROW(retain_context,      DevicePrimaryCtxRetain, 7000)           \
  ROW(current_context,     CtxGetCurrent,          4000)           \
  ROW(push_context,        CtxPushCurrent,         4000)           \
  ROW(pop_context,         CtxPopCurrent,          4000)           \
  ROW(synchronize_context, CtxSynchronize,         2000)           \
  ROW(synchronize_stream,  StreamSynchronize,      2000)           \
  ROW(create_stream,       StreamCreate,           2000)           \
  ROW(destroy_stream,      StreamDestroy,          4000)           \
  ROW(capture_info,        StreamGetCaptureInfo,   11030)          \
  ROW(swap_capture_mode,   ThreadExchangeStreamCaptureMode, 10010) \
  ROW(create_user_object,  UserObjectCreate,       11030)          \
  ROW(give_user_object,    GraphRetainUserObject,  11030)          \
  ROW(query_event,         EventQuery,             2000)           \
  ROW(create_event,        EventCreate,            2000)           \
  ROW(destroy_event,       EventDestroy,           4000)           \
  ROW(record_event,        EventRecord,            2000)           \
  ROW(wait_for_event,      StreamWaitEvent,        3020)           \
  ROW(load_module,         ModuleLoadData,         2000)           \
  ROW(unload_module,       ModuleUnload,           2000)           \
  ROW(find_function,       ModuleGetFunction,      2000)           \
  ROW(launch,              LaunchKernel,           4000)           \
  ROW(memory_info,         MemGetInfo,             3020)           \
  ROW(create_pool,         MemPoolCreate,          11020)          \
  ROW(destroy_pool,        MemPoolDestroy,         11020)          \
  ROW(set_pool_attribute,  MemPoolSetAttribute,    11020)          \
  ROW(trim_pool,           MemPoolTrimTo,          11020)          \
  ROW(allocate,            MemAllocFromPoolAsync,  11020)          \
  ROW(free,                MemFreeAsync,           11020)          \
  ROW(allocate_unpooled,   MemAlloc,               3020)           \
  ROW(free_unpooled,       MemFree,                3020)           \
  ROW(allocate_pinned,     MemHostAlloc,           2020)           \
  ROW(free_pinned,         MemFreeHost,            2000)           \
  ROW(upload,              MemcpyHtoDAsync,        3020)           \
  ROW(download,            MemcpyDtoHAsync,        3020)           \
  ROW(copy_within,         MemcpyDtoDAsync,        3020)           \
  ROW(copy_between,        MemcpyPeerAsync,        4000)
// clang-format on

struct Driver {
#define WEFT_DRIVER_MEMBER(member, name, version) PFN_cu##name##_v##version member = nullptr;
  WEFT_DRIVER_FUNCTIONS(WEFT_DRIVER_MEMBER)
#undef WEFT_DRIVER_MEMBER
};

/// Loads and initialises the driver at the first call. Throws if it is missing or unusable, or if `is_forked()`.
const Driver& driver();

/// Whether this process was forked from one in which weft had initialised the driver, or had begun to.
bool is_forked();
void refuse_if_forked();

[[noreturn]] void fail_with(CUresult result, const char* action);

/// `action` completes the words "could not".
inline void check(CUresult result, const char* action) {
  if (result != CUDA_SUCCESS) fail_with(result, action);
}

/// One GPU's primary context, which weft shares with the CUDA runtime and retains until the process ends.
class Context {
 public:
  /// Makes a context current on this thread, and afterwards restores whichever was current before. Meanwhile the thread
  /// may make the calls that CUDA by default forbids during any capture, since none of weft's is part of a graph.
  class Scope {
   public:
    explicit Scope(const Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Driver& driver_ = driver();
    bool pushed_ = false;
    CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  };

  explicit Context(int index);

  int index() const { return index_; }
  CUcontext handle() const { return handle_; }
  int attribute(CUdevice_attribute which) const;
  /// Such as `NVIDIA H100, sm_90, 79 GiB`.
  std::string describe() const;

  /// Waits for every stream.
  void synchronize() const;

  /// Runs `release` in this context, for a destructor. If the context is gone, as it is after a fork, after a fault on
  /// the device or late in the process's exit, then so is whatever was to be released.
  void clean_up(std::invocable auto&& release) const noexcept {
    try {
      const Scope scope(*this);
      release();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

 private:
  int index_;
  CUdevice device_ = 0;
  CUcontext handle_ = nullptr;
};

}  // namespace weft::backends::cuda
