// Finding a module.
#include "backends/cpu/module.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "ir/fail.hpp"
#include "ir/float_mode.hpp"

namespace weft::backends::cpu {

void* find_in_module(const char* file, const char* symbol) {
  const DefaultFloatEnvironment environment;
  void* module = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  // A sanitizer in the host wraps `dlopen`, which then misses this library's run path.
  if (Dl_info self; module == nullptr && dladdr(reinterpret_cast<void*>(&find_in_module), &self) != 0) {
    module = dlopen(std::filesystem::path(self.dli_fname).replace_filename(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  }
  void* address = module != nullptr ? dlsym(module, symbol) : nullptr;
  if (address == nullptr) fail("a part of weft cannot be loaded: {}", dlerror());
  return address;
}

}  // namespace weft::backends::cpu
