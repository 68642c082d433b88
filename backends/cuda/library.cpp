// Finds NVIDIA's shared libraries.
#include "backends/cuda/library.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "ir/fail.hpp"

namespace weft::backends::cuda {
namespace {

void* open(const std::string& name) { return dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL); }

}  // namespace

Library Library::driver() {
  const std::string soname = "libcuda.so.1";
  if (void* handle = open(soname)) return {soname, handle};
  fail("cuda: the NVIDIA driver cannot be loaded ({})", dlerror());
}

Library Library::from_toolkit(std::string_view name) {
  const std::string soname = fmt::format("lib{}.so.{}", name, CUDA_VERSION / 1000);
  if (void* handle = open(soname)) return {soname, handle};
  fail("cuda: {} cannot be loaded ({}); install CUDA {}, or add its libraries to LD_LIBRARY_PATH", name, dlerror(),
       CUDA_VERSION / 1000);
}

std::uintmax_t Library::file_size() const {
  const link_map* loaded = nullptr;
  std::error_code ignored;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0
             ? std::filesystem::file_size(loaded->l_name, ignored)
             : 0;
}

void* Library::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) fail("cuda: {} is too old, for it lacks {}", soname_, symbol);
  return address;
}

}  // namespace weft::backends::cuda
