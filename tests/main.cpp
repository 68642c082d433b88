// Runs the suite with a kernel cache of its own, or reports it as skipped if it needs a GPU and there is none.
#define DOCTEST_CONFIG_IMPLEMENT
#include <cstdio>

#include "support.hpp"

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  if (!test::on_cpu() && !test::emulated() && weft::cuda_device_count() == 0) {
    std::puts("skipped: there is no GPU");
    return skipped;
  }
  // Set through the environment, so that child processes stay out of the user's cache too.
  const test::TemporaryFolder cache;
  setenv("WEFT_CACHE_DIR", cache.path().c_str(), 1);
  return doctest::Context(argc, argv).run();
}
