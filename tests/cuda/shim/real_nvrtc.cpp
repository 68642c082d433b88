// Runs the toolkit's own NVRTC, which needs no GPU.
#include "real_nvrtc.hpp"

#include <dlfcn.h>

#include "fault.hpp"

namespace shim {

void* real_nvrtc_symbol(const char* name) {
  static void* const library = dlopen(SHIM_REAL_NVRTC, RTLD_LAZY | RTLD_LOCAL);
  void* symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr) fault("{} cannot be loaded from {}", name, SHIM_REAL_NVRTC);
  return symbol;
}

Compilation compile_for_gpu(const std::string& source, std::span<const char* const> options) {
  nvrtcProgram program = nullptr;
  require(REAL_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "weft.cu", 0, nullptr, nullptr) == NVRTC_SUCCESS,
          "NVRTC could not start");
  const auto bytes = [&](auto* get_size, auto* get) {
    std::size_t size = 0;
    if (get_size(program, &size) != NVRTC_SUCCESS || size == 0) return std::string();
    std::string characters(size, '\0');
    get(program, characters.data());
    return characters;
  };
  const auto text = [&](auto* get_size, auto* get) {
    const std::string terminated = bytes(get_size, get);
    return terminated.substr(0, terminated.find('\0'));
  };
  Compilation compilation{REAL_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(options.size()), options.data()),
                          text(REAL_NVRTC(nvrtcGetProgramLogSize), REAL_NVRTC(nvrtcGetProgramLog)),
                          text(REAL_NVRTC(nvrtcGetPTXSize), REAL_NVRTC(nvrtcGetPTX)),
                          bytes(REAL_NVRTC(nvrtcGetCUBINSize), REAL_NVRTC(nvrtcGetCUBIN))};
  REAL_NVRTC(nvrtcDestroyProgram)(&program);
  return compilation;
}

}  // namespace shim
