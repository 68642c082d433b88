// The module's side of blas_module.hpp.
#include "backends/cpu/blas_module.hpp"

#include <cblas.h>

#include <array>

namespace weft::backends::cpu {
namespace {

class Cblas final : public BlasModule {
 public:
  const char* version() const override {
#ifdef OPENBLAS_VERSION
    return openblas_get_config();
#else
    return "CBLAS";
#endif
  }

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
