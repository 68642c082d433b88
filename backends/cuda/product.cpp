// Describes a row-major product to cuBLASLt, which is column-major: C = A B is computed as C^T = B^T A^T.
#include "backends/cuda/product.hpp"

#include <cublasLt.h>

#include <cstdint>

#include "backends/cuda/emit.hpp"
#include "backends/cuda/library.hpp"

namespace weft::backends::cuda {
namespace {

/// What cuBLAS recommends for Hopper, and more than older GPUs use. A call takes only what its algorithm needs.
constexpr std::uint64_t max_workspace_bytes = 32 << 20;

// The `_internal` functions are what the header's inline `Init` functions call. They fill descriptors that the caller
// holds by value, so that a product has nothing to give back to a library that may already have shut down.
struct CublasLt {
  Library library = Library::from_toolkit("cublasLt");
  WEFT_IMPORT(cublasLtCreate);
  WEFT_IMPORT(cublasLtDestroy);
  WEFT_IMPORT(cublasLtGetStatusName);
  WEFT_IMPORT(cublasLtMatrixLayoutInit_internal);
  WEFT_IMPORT(cublasLtMatmulDescInit_internal);
  WEFT_IMPORT(cublasLtMatmulDescSetAttribute);
  WEFT_IMPORT(cublasLtMatmulPreferenceInit_internal);
  WEFT_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  WEFT_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  WEFT_IMPORT(cublasLtMatmul);
};

const CublasLt& lt() {
  static const CublasLt& api = *new CublasLt;
  return api;
}

void check(cublasStatus_t status, const char* action) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    fail("matmul: cuBLASLt could not {}: {}", action, lt().cublasLtGetStatusName(status));
  }
}

cudaDataType data_type(DType dtype) { return dtype == f32 ? CUDA_R_32F : CUDA_R_64F; }

/// The memory of a matrix of `rows` by `columns`, as the column-major matrix that it is.
cublasLtMatrixLayoutOpaque_t describe_matrix(DType dtype, std::int64_t rows, std::int64_t columns,
                                             const MatrixLayout& layout) {
  if (!layout.transposed) std::swap(rows, columns);
  cublasLtMatrixLayoutOpaque_t matrix{};
  check(lt().cublasLtMatrixLayoutInit_internal(&matrix, sizeof matrix, data_type(dtype), rows, columns, layout.leading),
        "describe a matrix");
  return matrix;
}

cublasLtMatmulDescOpaque_t describe_operation(const Gemm& gemm) {
  cublasLtMatmulDescOpaque_t operation{};
  const cublasComputeType_t precision = gemm.dtype == f32 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F;
  check(lt().cublasLtMatmulDescInit_internal(&operation, sizeof operation, precision, data_type(gemm.dtype)),
        "describe a product");
  const auto transpose = [&](cublasLtMatmulDescAttributes_t which, const MatrixLayout& layout) {
    const std::int32_t value = layout.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    check(lt().cublasLtMatmulDescSetAttribute(&operation, which, &value, sizeof value), "describe a product");
  };
  transpose(CUBLASLT_MATMUL_DESC_TRANSA, gemm.b);
  transpose(CUBLASLT_MATMUL_DESC_TRANSB, gemm.a);
  return operation;
}

cublasLtMatmulPreferenceOpaque_t describe_preference(const Gemm& gemm) {
  cublasLtMatmulPreferenceOpaque_t preference{};
  check(lt().cublasLtMatmulPreferenceInit_internal(&preference, sizeof preference), "take a preference");
  const auto set = [&](cublasLtMatmulPreferenceAttributes_t which, auto value) {
    check(lt().cublasLtMatmulPreferenceSetAttribute(&preference, which, &value, sizeof value), "take a preference");
  };
  const auto alignment = [&](const MatrixLayout& layout) -> std::uint32_t {
    return layout.aligned ? widest_access : ir::bytes_of(gemm.dtype);
  };
  set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, max_workspace_bytes);
  // If k is split, the parts are then summed in a fixed order and at full precision.
  set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  // Unless it is told, the heuristic assumes 256 bytes, which a view need not have.
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment(gemm.b));
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment(gemm.a));
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment(gemm.c));
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment(gemm.c));
  return preference;
}

}  // namespace

class Blas::Matmul final : public Call {
 public:
  Matmul(const Blas& blas, const Gemm& gemm)
      : blas_(blas),
        one_(ir::encode_integer(gemm.dtype, 1)),
        operation_(describe_operation(gemm)),
        a_(describe_matrix(gemm.dtype, gemm.m, gemm.k, gemm.a)),
        b_(describe_matrix(gemm.dtype, gemm.k, gemm.n, gemm.b)),
        c_(describe_matrix(gemm.dtype, gemm.m, gemm.n, gemm.c)) {
    cublasLtMatmulPreferenceOpaque_t preference = describe_preference(gemm);
    int found = 0;
    check(lt().cublasLtMatmulAlgoGetHeuristic(blas.handle_.get(), &operation_, &b_, &a_, &c_, &c_, &preference, 1,
                                              &choice_, &found),
          "choose an algorithm");
    if (found == 0) {
      fail("matmul: cuBLASLt has no algorithm for {} of ({}, {}) by ({}, {})", gemm.dtype, gemm.m, gemm.k, gemm.k,
           gemm.n);
    }
  }

  void run(std::span<const ir::Bits> buffers, Stream stream) const override {
    const auto [a, b, c] = matrices_in(buffers);
    const Context::Scope scope(blas_.context_);
    // Taken from the pool in stream order, a workspace is shared with no other stream, nor with another thread's call
    // on this one, and nothing has to be kept for streams that the application may destroy.
    const std::size_t bytes = choice_.workspaceSize;
    const auto release = [&](std::byte* address) { blas_.pool_.release(address, stream); };
    const std::unique_ptr<std::byte, decltype(release)> workspace(
        bytes == 0 ? nullptr : blas_.pool_.allocate(bytes, stream), release);
    constexpr ir::Bits zero = 0;
    check(lt().cublasLtMatmul(blas_.handle_.get(), &operation_, &one_, b, &b_, a, &a_, &zero, c, &c_, c, &c_,
                              &choice_.algo, workspace.get(), bytes, stream),
          "run a product");
  }

 private:
  const Blas& blas_;
  ir::Bits one_;
  // cuBLASLt only reads these, but takes them as pointers to non-const.
  mutable cublasLtMatmulDescOpaque_t operation_;
  mutable cublasLtMatrixLayoutOpaque_t a_, b_, c_;
  cublasLtMatmulHeuristicResult_t choice_{};
};

Blas::Blas(const Context& context, const Pool& pool)
    : context_(context), pool_(pool), handle_(nullptr, Destroy{&context}) {
  const Context::Scope scope(context);
  cublasLtHandle_t handle = nullptr;
  check(lt().cublasLtCreate(&handle), "start");
  handle_.reset(handle);
}

void Blas::Destroy::operator()(cublasLtContext* handle) const {
  context->clean_up([&] { lt().cublasLtDestroy(handle); });
}

std::unique_ptr<Call> Blas::prepare(const Gemm& gemm) const {
  ensure(gemm.dtype == f32 || gemm.dtype == f64, "a library product is of f32 or f64");
  const Context::Scope scope(context_);
  return std::make_unique<Matmul>(*this, gemm);
}

}  // namespace weft::backends::cuda
