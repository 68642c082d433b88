// The module's side of blas_module.hpp.
#include "backends/cpu/blas_module.hpp"

#include <cblas.h>

#include <algorithm>
#include <array>

// Only OpenBLAS has these.
extern "C" {
[[gnu::weak]] void* blas_memory_alloc(int position);
[[gnu::weak]] void blas_memory_free(void* buffer);
}

namespace weft::backends::cpu {
namespace {

void (*drain_calls)() = nullptr;

// A module is finalised before the libraries that it needs.
[[gnu::destructor]] void finalise() {
  if (drain_calls != nullptr) drain_calls();
}

class Cblas final : public BlasModule {
 public:
  const char* version() const override {
#ifdef OPENBLAS_VERSION
    return openblas_get_config();
#else
    return "CBLAS";
#endif
  }

  // It hands out the free buffers that it has, before it maps another.
  void add_buffer() const override {
    static constinit std::array<void*, max_blas_callers> known{};
    void* buffer = blas_memory_alloc != nullptr ? blas_memory_alloc(0) : nullptr;
    if (buffer == nullptr) return;
    if (std::ranges::find(known, buffer) != known.end()) {
      add_buffer();
    } else {
      *std::ranges::find(known, nullptr) = buffer;
    }
    blas_memory_free(buffer);
  }

  void at_exit(void (*drain)()) const override { drain_calls = drain; }

  void multiply(DType dtype, std::int64_t m, std::int64_t n, std::int64_t k, const BlasMatrix& a, const BlasMatrix& b,
                const BlasMatrix& d) const override {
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
};

constexpr Cblas cblas;

}  // namespace

const BlasModule* weft_blas_module() { return &cblas; }

}  // namespace weft::backends::cpu
