// Calls into CBLAS.
#include "backends/cpu/blas.hpp"

#include <cblas.h>
#include <omp.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <thread>

namespace weft::backends::cpu {
namespace {

/// In the whole process. A forked child has none of them.
std::atomic<int>& callers() {
  static std::atomic<int> count = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { count = 0; });
  return count;
}

}  // namespace

SerialBlas::SerialBlas() : saved_threads_(omp_get_max_threads()) {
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

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is serial only while there is an object
void SerialBlas::multiply(DType dtype, std::int64_t m, std::int64_t n, std::int64_t k, const BlasMatrix& a,
                          const BlasMatrix& b, const BlasMatrix& d) const {
  const auto flag = [](const BlasMatrix& matrix) { return matrix.transposed ? CblasTrans : CblasNoTrans; };
  const auto call = [&]<class Real>(auto gemm, Real /*type*/, auto one, auto zero) {
    gemm(CblasRowMajor, flag(a), flag(b), m, n, k, one, reinterpret_cast<const Real*>(a.data), a.leading,
         reinterpret_cast<const Real*>(b.data), b.leading, zero, reinterpret_cast<Real*>(d.data), d.leading);
  };
  switch (dtype) {
    case f32: return call(cblas_sgemm, float{}, 1, 0);
    case f64: return call(cblas_dgemm, double{}, 1, 0);
    case c64: return call(cblas_cgemm, float{}, std::array{1.F, 0.F}.data(), std::array{0.F, 0.F}.data());
    default: return call(cblas_zgemm, double{}, std::array{1.0, 0.0}.data(), std::array{0.0, 0.0}.data());
  }
}

}  // namespace weft::backends::cpu
