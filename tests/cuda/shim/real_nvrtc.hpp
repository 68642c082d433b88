// The toolkit's own NVRTC, opened by its full path so that the stand-in does not hide it.
#pragma once

#include <nvrtc.h>

#include <span>
#include <string>

namespace shim {

void* real_nvrtc_symbol(const char* name);
#define REAL_NVRTC(function) reinterpret_cast<decltype(&(function))>(::shim::real_nvrtc_symbol(#function))

struct Compilation {
  nvrtcResult result;
  std::string log;
  std::string ptx;
  std::string cubin;
};

/// Goes all the way to a cubin if the options name a real architecture.
Compilation compile_for_gpu(const std::string& source, std::span<const char* const> options);

}  // namespace shim
