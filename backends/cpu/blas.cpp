// Loading the BLAS, and sharing it among threads.
//
// OpenBLAS maps a buffer whenever a call finds none free, and if that fails it tries again for ever. So the buffers are
// mapped here beforehand, once there is seen to be room, and no more calls are let in than there are buffers.
#include "backends/cpu/blas.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <complex>
#include <thread>

#include "backends/cpu/allocator.hpp"
#include "backends/cpu/module.hpp"
#include "ir/fail.hpp"
#include "ir/float_mode.hpp"

namespace weft::backends::cpu {
namespace {

constexpr std::size_t buffer_bytes = 129 << 20;

std::atomic<int> callers = 0;
std::atomic<int> buffers = 0;
std::atomic<bool> is_exiting = false;
constinit Mutex adding;

void doze() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

/// Lets no more calls in, and waits for the rest. The wait has an end, since a signal handler may have called `exit`
/// from inside the BLAS.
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

/// Counts one more caller, once there is a buffer for it. False if the BLAS is gone.
bool admit(const BlasModule& module) {
  for (int known = buffers; ++callers > known || is_exiting; known = buffers) {
    --callers;
    if (is_exiting) return false;
    if (!add_buffer(module, known)) doze();
  }
  return true;
}

/// The sums are in `Wide`, so that they are no less accurate than the library's.
template <class T, class Wide>
void multiply_plainly(std::int64_t m, std::int64_t n, std::int64_t k, const BlasMatrix& a, const BlasMatrix& b,
                      const BlasMatrix& d) {
  const DefaultFloatEnvironment environment;
  const auto at = [](const BlasMatrix& matrix, std::int64_t i, std::int64_t j) -> T& {
    return reinterpret_cast<T*>(matrix.data)[matrix.transposed ? j * matrix.leading + i : i * matrix.leading + j];
  };
  for (std::int64_t i = 0; i < m; ++i) {
    for (std::int64_t j = 0; j < n; ++j) {
      Wide total = 0;
      for (std::int64_t step = 0; step < k; ++step) total += Wide(at(a, i, step)) * Wide(at(b, step, j));
      at(d, i, j) = static_cast<T>(total);
    }
  }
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

SerialBlas::SerialBlas(const BlasModule& module)
    : module_(module), is_admitted_(admit(module)), saved_threads_(omp_get_max_threads()) {
  omp_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  omp_set_num_threads(saved_threads_);
  if (is_admitted_) --callers;
}

// The finaliser of a library that was loaded after the BLAS may multiply, or may join a thread that does.
void SerialBlas::multiply(DType dtype, std::int64_t m, std::int64_t n, std::int64_t k, const BlasMatrix& a,
                          const BlasMatrix& b, const BlasMatrix& d) const {
  if (is_admitted_) return module_.multiply(dtype, m, n, k, a, b, d);
  switch (dtype) {
    case f32: return multiply_plainly<float, double>(m, n, k, a, b, d);
    case f64: return multiply_plainly<double, long double>(m, n, k, a, b, d);
    case c64: return multiply_plainly<std::complex<float>, std::complex<double>>(m, n, k, a, b, d);
    default: return multiply_plainly<std::complex<double>, std::complex<long double>>(m, n, k, a, b, d);
  }
}

}  // namespace weft::backends::cpu
