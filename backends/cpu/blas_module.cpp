// The module's side of blas_module.hpp.
#include "backends/cpu/blas_module.hpp"

#include <cblas.h>

#include <algorithm>
#include <array>
#include <complex>
#include <functional>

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

/// Short of AVX-512, OpenBLAS clears a result one element at a time, which is a fifth of a product with 64 terms.
bool clears_slowly() {
#if defined(__x86_64__) && defined(OPENBLAS_VERSION)
  return !__builtin_cpu_supports("avx512vl");
#else
  return false;
#endif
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
    const auto call = [&]<class T>(auto gemm, T /*type*/, auto pass) {
      const T one = 1;
      const T beta = clears_slowly() ? 1 : 0;
      for (std::int64_t row = 0; beta == one && row < m; ++row)
        std::fill_n(d.data + row * d.leading * sizeof(T), n * sizeof(T), std::byte{});
      gemm(CblasRowMajor, flag(a), flag(b), m, n, k, pass(one), reinterpret_cast<const T*>(a.data), a.leading,
           reinterpret_cast<const T*>(b.data), b.leading, pass(beta), reinterpret_cast<T*>(d.data), d.leading);
    };
    const auto by_address = [](const auto& factor) { return &factor; };
    switch (dtype) {
      case f32: return call(cblas_sgemm, float{}, std::identity());
      case f64: return call(cblas_dgemm, double{}, std::identity());
      case c64: return call(cblas_cgemm, std::complex<float>(), by_address);
      default: return call(cblas_zgemm, std::complex<double>(), by_address);
    }
  }
};

constexpr Cblas cblas;

}  // namespace

const BlasModule* weft_blas_module() { return &cblas; }

}  // namespace weft::backends::cpu
