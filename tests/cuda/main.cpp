// Runs the tests on the shim or on a GPU, or reports them as skipped if there is neither.
#define DOCTEST_CONFIG_IMPLEMENT
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "support.hpp"

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  const bool on_gpu = std::getenv("WEFT_TEST_EMULATED") == nullptr && !test::is_new_process();
  if (on_gpu && (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr || DRIVER(cuInit)(0) != CUDA_SUCCESS)) {
    std::puts("skipped: there is no GPU");
    return skipped;
  }
  return doctest::Context(argc, argv).run();
}
