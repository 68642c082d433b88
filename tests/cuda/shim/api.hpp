// What every call into the stand-in driver goes through.
#pragma once

#include <cuda.h>

#include <concepts>
#include <mutex>
#include <type_traits>

#include "fault.hpp"
#include "machine.hpp"

namespace shim {

/// Runs `body` alone, if the driver is up. A body that returns nothing succeeds.
CUresult call(std::invocable auto&& body) {
  require(machine().state != Machine::State::forked, "a forked child calls the driver");
  const std::scoped_lock lock(machine().mutex);
  require(machine().state != Machine::State::fresh, "the driver is called before cuInit");
  if (machine().state == Machine::State::ended) return CUDA_ERROR_DEINITIALIZED;
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return CUDA_SUCCESS;
  } else {
    return body();
  }
}

/// The same for a call that CUDA forbids while any stream is being captured, unless the thread has said otherwise.
CUresult unsafe_call(std::invocable auto&& body) {
  return call([&] {
    note_unsafe_call();
    return body();
  });
}

/// `cuStreamGetCaptureInfo` of version 11.3, which later headers do not declare.
CUresult capture_info(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                      const CUgraphNode** dependencies, const size_t* count);

inline CUctx_st& gpu(CUdevice device) {
  require(device >= 0 && device < std::ssize(machine().gpus), "there is no such GPU");
  return machine().gpus[device];
}

}  // namespace shim
