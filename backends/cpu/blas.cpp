// Loading the BLAS, and sharing it among threads.
#include "backends/cpu/blas.hpp"

#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <thread>

#include "backends/cpu/module.hpp"

namespace weft::backends::cpu {
namespace {

/// In the whole process. A forked child has none of them.
std::atomic<int>& callers() {
  static std::atomic<int> count = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { count = 0; });
  return count;
}

}  // namespace

const BlasModule& blas_module() {
  static const BlasModule& module = load_module<BlasModule>(WEFT_MODULE, "weft_blas_module");
  return module;
}

SerialBlas::SerialBlas(const BlasModule& module) : module_(module), saved_threads_(omp_get_max_threads()) {
  while (++callers() > max_blas_callers) {
    --callers();
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  omp_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  omp_set_num_threads(saved_threads_);
  --callers();
}

}  // namespace weft::backends::cpu
