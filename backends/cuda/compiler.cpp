// Loads NVRTC, chooses its options, and runs it.
#include "backends/cuda/compiler.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "backends/cuda/library.hpp"

namespace weft::backends::cuda {
namespace {

struct Nvrtc {
  Library library = Library::from_toolkit("nvrtc");
  WEFT_IMPORT(nvrtcVersion);
  WEFT_IMPORT(nvrtcGetErrorString);
  WEFT_IMPORT(nvrtcGetNumSupportedArchs);
  WEFT_IMPORT(nvrtcGetSupportedArchs);
  WEFT_IMPORT(nvrtcCreateProgram);
  WEFT_IMPORT(nvrtcDestroyProgram);
  WEFT_IMPORT(nvrtcCompileProgram);
  WEFT_IMPORT(nvrtcGetProgramLogSize);
  WEFT_IMPORT(nvrtcGetProgramLog);
  WEFT_IMPORT(nvrtcGetCUBINSize);
  WEFT_IMPORT(nvrtcGetCUBIN);
  WEFT_IMPORT(nvrtcGetPTXSize);
  WEFT_IMPORT(nvrtcGetPTX);
};

const Nvrtc& nvrtc() {
  static const Nvrtc& api = *new Nvrtc;
  return api;
}

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) fail("cuda: NVRTC failed with {}", nvrtc().nvrtcGetErrorString(result));
}

struct DestroyProgram {
  void operator()(nvrtcProgram program) const { nvrtc().nvrtcDestroyProgram(&program); }
};

/// Reads one of a program's results, given NVRTC's pair of functions for it.
template <class Bytes>
Bytes fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, std::size_t*),
            nvrtcResult (*get)(nvrtcProgram, char*)) {
  std::size_t size = 0;
  check(get_size(program, &size));
  Bytes bytes(size, {});
  check(get(program, reinterpret_cast<char*>(bytes.data())));
  return bytes;
}

/// The newest architecture that NVRTC knows and whose code runs on `architecture`.
int nearest_supported(int architecture) {
  int count = 0;
  check(nvrtc().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> supported(count);
  check(nvrtc().nvrtcGetSupportedArchs(supported.data()));
  std::erase_if(supported, [&](int each) { return each > architecture; });
  if (supported.empty()) fail("cuda: this GPU (sm_{}) is older than any that NVRTC supports", architecture);
  return std::ranges::max(supported);
}

}  // namespace

Compiler::Compiler(int architecture, int driver_version) {
  std::pair<int, int> version;
  check(nvrtc().nvrtcVersion(&version.first, &version.second));
  if (driver_version / 1000 < version.first) {
    fail("cuda: the NVIDIA driver supports CUDA {}, but weft was built for CUDA {}", driver_version / 1000,
         version.first);
  }

  const int nearest = nearest_supported(architecture);
  makes_cubin_ = nearest == architecture;
  // Contraction would make an operation's bits depend on what it is fused with.
  options_ = {fmt::format("--gpu-architecture={}_{}", makes_cubin_ ? "sm" : "compute", nearest), "--fmad=false"};
  if (version >= std::pair(12, 4)) options_.emplace_back("--minimal");   // saves a fifth of a small kernel's time
  if (version >= std::pair(12, 9)) options_.emplace_back("--no-cache");  // weft has its own

  ir::Hasher hasher;
  hasher.add(version.first, version.second, nvrtc().library.file_size());
  for (const std::string_view option : options_) hasher.add(option);
  identity_ = hasher.finish();
}

Binary Compiler::compile(const std::string& source) const {
  const Nvrtc& api = nvrtc();
  nvrtcProgram program = nullptr;
  check(api.nvrtcCreateProgram(&program, source.c_str(), "weft.cu", 0, nullptr, nullptr));
  const std::unique_ptr<_nvrtcProgram, DestroyProgram> owner(program);

  std::vector<const char*> options(options_.size());
  std::ranges::transform(options_, options.begin(), [](const std::string& option) { return option.c_str(); });
  const nvrtcResult result = api.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  if (result != NVRTC_SUCCESS) {
    const auto log = fetch<std::string>(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
    fail("cuda: NVRTC could not compile a kernel ({}):\n{}", api.nvrtcGetErrorString(result), log.c_str());
  }
  return makes_cubin_ ? fetch<Binary>(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)
                      : fetch<Binary>(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX);
}

}  // namespace weft::backends::cuda
