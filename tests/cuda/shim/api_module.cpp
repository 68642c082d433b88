// The stand-in Driver API: modules, and the checks on a launch.
#include <dlfcn.h>

#include <bit>
#include <cstring>
#include <limits>
#include <memory>
#include <span>
#include <string_view>

#include "api.hpp"
#include "launch.hpp"
#include "scratch_file.hpp"

using namespace shim;

struct CUfunc_st {
  CUcontext context;
  const KernelInfo* kernel;
  int queued_launches = 0;
};

/// Never freed, so that a launch after unloading is caught.
struct CUmod_st {
  void* library;
  CUfunc_st function;
};

namespace {

/// Takes the arguments out of a launch's buffer, where each is aligned to its size.
std::vector<Word> unpack(const KernelInfo& kernel, void* const* extra) {
  require(extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER && extra[2] == CU_LAUNCH_PARAM_BUFFER_SIZE &&
              extra[4] == CU_LAUNCH_PARAM_END,
          "a launch's extra options must be a buffer and its size");
  const std::span buffer(static_cast<const std::byte*>(extra[1]), *static_cast<const std::size_t*>(extra[3]));
  std::vector<Word> arguments(kernel.parameter_count);
  std::size_t offset = 0;
  for (unsigned i = 0; i < kernel.parameter_count; ++i) {
    const std::size_t size = kernel.parameters[i].size;
    offset += -offset % size;
    if (offset + size <= buffer.size()) std::memcpy(&arguments[i], &buffer[offset], size);
    offset += size;
  }
  if (offset != buffer.size() || offset > 4096) {
    fault("{} takes {} bytes of arguments, and is given {}", kernel.name, offset, buffer.size());
  }
  return arguments;
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return unsafe_call([&] {
    ImageHeader header;
    std::memcpy(&header, image, sizeof header);
    require(header.magic == ImageHeader::expected_magic, "the image is not from the stand-in NVRTC");
    const int architecture = current_context().architecture;
    require(header.is_ptx != 0 ? header.architecture <= architecture : header.architecture == architecture,
            "the image is for another architecture");

    const ScratchFile file("so", {static_cast<const char*>(image) + sizeof header, header.object_bytes});
    void* library = dlopen(file.path(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) fault("a kernel cannot be loaded: {}", dlerror());
    *module = new CUmod_st{library, {&current_context(), static_cast<KernelInfo*>(dlsym(library, "shim_kernel"))}};
  });
}

CUresult cuModuleUnload(CUmodule hmod) {
  return unsafe_call([&] {
    require(hmod->function.context == &current_context(), "the module is not loaded in the current context");
    require(hmod->function.queued_launches == 0, "a module is unloaded while its launches are queued");
    hmod->function.context = nullptr;
    dlclose(hmod->library);
  });
}

CUresult cuModuleGetFunction(CUfunction* hfunc, CUmodule hmod, const char* name) {
  return call([&] {
    require(hmod->function.context == &current_context(), "the module is not loaded in the current context");
    if (std::string_view(name) != hmod->function.kernel->name) fault("the module has no kernel called {}", name);
    *hfunc = &hmod->function;
  });
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ, unsigned blockDimX,
                        unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes, CUstream hStream,
                        void** kernelParams, void** extra) {
  return call([&] {
    require(f->context == &current_context(), "the kernel is not loaded in the current context");
    require(gridDimX >= 1 && gridDimX <= std::numeric_limits<int>::max(), "a grid must have 1 to 2^31 - 1 blocks");
    const std::uint64_t threads = std::uint64_t{blockDimX} * blockDimY;
    require(threads <= std::min(max_block_threads, f->kernel->max_threads), "a block exceeds its launch bounds");
    require(threads >= warp_size && std::has_single_bit(threads), "a block must be a power of two of whole warps");
    require(f->kernel->cluster <= max_cluster && gridDimX % f->kernel->cluster == 0,
            "a grid must be whole clusters, of at most 8 blocks");
    require(gridDimY == 1 && gridDimZ == 1 && blockDimZ == 1 && sharedMemBytes == 0 && kernelParams == nullptr,
            "only grids along x, flat blocks, static shared memory and packed arguments are modelled");

    const Launch launch{f->kernel, f->context, gridDimX, {blockDimX, blockDimY, 1}, unpack(*f->kernel, extra)};
    ++f->queued_launches;
    // In a graph it counts as queued until the graph is gone.
    const std::shared_ptr<CUfunc_st> queued(f, [](CUfunction function) { --function->queued_launches; });
    resolve(hStream).enqueue([queued, launch] { execute(launch); });
  });
}
