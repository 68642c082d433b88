// Loading the BLAS, and sharing it among threads.
//
// OpenBLAS maps a buffer whenever a call finds none free, and if that fails it tries again for ever. So the buffers are
// mapped here beforehand, once there is seen to be room, and no more calls are let in than there are buffers.
#include "backends/cpu/blas.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "backends/cpu/allocator.hpp"
#include "backends/cpu/module.hpp"
#include "ir/fail.hpp"

namespace weft::backends::cpu {
namespace {

constexpr std::size_t buffer_bytes = 129 << 20;

std::atomic<int> callers = 0;
std::atomic<int> buffers = 0;
std::atomic<bool> is_exiting = false;
constinit Mutex adding;

void doze() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

/// Threads that the host has not joined stop before their next call. The wait has an end, since a signal handler may
/// have called `exit` from inside the BLAS.
void drain() {
  is_exiting = true;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (callers != 0 && std::chrono::steady_clock::now() < deadline) doze();
}

/// Whether there are now more than `known`.
bool add_buffer(const BlasModule& module, int known) {
  const std::scoped_lock lock(adding);
  if (buffers == known && known < max_blas_callers && has_room(buffer_bytes)) {
    module.add_buffer();
    ++buffers;
  }
  return buffers > known;
}

const BlasModule& load_blas() {
  // The library, a buffer for each thread that it might start, and the first caller's.
  const int threads = std::min(omp_get_max_threads(), max_blas_callers);
  require_room((threads + 2) * buffer_bytes, "matmul");
  const auto& module = load_module<BlasModule>(WEFT_MODULE, "weft_blas_module");
  if (!add_buffer(module, 0)) fail("matmul: the host has no memory for the BLAS");
  module.at_exit(drain);
  return module;
}

}  // namespace

const BlasModule& blas_module() {
  static const BlasModule& module = load_blas();
  return module;
}

SerialBlas::SerialBlas(const BlasModule& module) : module_(module), saved_threads_(omp_get_max_threads()) {
  for (int known = buffers; ++callers > known || is_exiting; known = buffers) {
    --callers;
    if (is_exiting || !add_buffer(module, known)) doze();
  }
  omp_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  omp_set_num_threads(saved_threads_);
  --callers;
}

}  // namespace weft::backends::cpu
