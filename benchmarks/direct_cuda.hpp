// A square f32 product as an application would write it with cuBLASLt, on the first GPU's default stream.
#pragma once

#include <cublasLt.h>

#include <cstdint>
#include <stdexcept>

#include <weft/weft.hpp>

namespace bench {

class LtProduct {
 public:
  LtProduct(weft::Tensor a, weft::Tensor b, weft::Tensor c) : a_(std::move(a)), b_(std::move(b)), c_(std::move(c)) {
    const std::int64_t side = a_.shape(0);
    cublasLtMatmulPreferenceOpaque_t preference{};
    int found = 0;
    check(cublasLtCreate(&handle_));
    check(cublasLtMatmulDescInit(&operation_, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    check(cublasLtMatrixLayoutInit(&layout_, CUDA_R_32F, side, side, side));
    check(cublasLtMatmulPreferenceInit(&preference));
    check(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace_bytes,
                                               sizeof workspace_bytes));
    check(cublasLtMatmulAlgoGetHeuristic(handle_, &operation_, &layout_, &layout_, &layout_, &layout_, &preference, 1,
                                         &choice_, &found));
  }
  LtProduct(const LtProduct&) = delete;
  LtProduct& operator=(const LtProduct&) = delete;
  ~LtProduct() { cublasLtDestroy(handle_); }

  void run() {
    const float one = 1;
    const float zero = 0;
    check(cublasLtMatmul(handle_, &operation_, &one, b_.data<float>(), &layout_, a_.data<float>(), &layout_, &zero,
                         c_.data<float>(), &layout_, c_.data<float>(), &layout_, &choice_.algo,
                         workspace_.data<std::uint8_t>(), workspace_bytes, nullptr));
  }

 private:
  static constexpr std::uint64_t workspace_bytes = 32 << 20;

  static void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasLtGetStatusName(status));
  }

  weft::Tensor a_, b_, c_;
  weft::Tensor workspace_ = weft::empty({workspace_bytes}, weft::u8, a_.device());
  cublasLtHandle_t handle_ = nullptr;
  cublasLtMatmulDescOpaque_t operation_{};
  cublasLtMatrixLayoutOpaque_t layout_{};
  cublasLtMatmulHeuristicResult_t choice_{};
};

}  // namespace bench
