// Describes a row-major product to cuBLASLt, which is column-major: D = A B is computed as Dᵀ = Bᵀ Aᵀ.
#include "backends/cuda/product.hpp"

#include <cublasLt.h>

#include <algorithm>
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
  WEFT_IMPORT(cublasLtMatrixLayoutSetAttribute);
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

void set(cublasLtMatrixLayoutOpaque_t& matrix, cublasLtMatrixLayoutAttribute_t which, auto value) {
  check(lt().cublasLtMatrixLayoutSetAttribute(&matrix, which, &value, sizeof value), "describe a matrix");
}
void set(cublasLtMatmulDescOpaque_t& operation, cublasLtMatmulDescAttributes_t which, auto value) {
  check(lt().cublasLtMatmulDescSetAttribute(&operation, which, &value, sizeof value), "describe a product");
}
void set(cublasLtMatmulPreferenceOpaque_t& preference, cublasLtMatmulPreferenceAttributes_t which, auto value) {
  check(lt().cublasLtMatmulPreferenceSetAttribute(&preference, which, &value, sizeof value), "take a preference");
}

cudaDataType data_type(DType dtype) {
  switch (dtype) {
    case f16: return CUDA_R_16F;
    case bf16: return CUDA_R_16BF;
    case f32: return CUDA_R_32F;
    case f64: return CUDA_R_64F;
    case c64: return CUDA_C_32F;
    default: return CUDA_C_64F;
  }
}

cublasComputeType_t compute_type(const Gemm& gemm) {
  if (ir::part_of(gemm.dtype) == f64) return CUBLAS_COMPUTE_64F;
  if (ir::is_half(gemm.dtype)) {
    const bool is_all_f16 = gemm.result == f16 && gemm.alpha.dtype == f16 && gemm.beta.dtype == f16;
    return gemm.compute == Compute::f16 && is_all_f16 ? CUBLAS_COMPUTE_16F : CUBLAS_COMPUTE_32F;
  }
  if (gemm.compute == Compute::tf32) return CUBLAS_COMPUTE_32F_FAST_TF32;
  return gemm.compute == Compute::f16 ? CUBLAS_COMPUTE_32F_FAST_16F : CUBLAS_COMPUTE_32F;
}

/// Of α and β.
DType scale_type(const Gemm& gemm) {
  return compute_type(gemm) == CUBLAS_COMPUTE_16F ? f16 : ir::register_type(gemm.dtype);
}

cublasLtMatmulDescOpaque_t describe_operation(const Gemm& gemm) {
  cublasLtMatmulDescOpaque_t operation{};
  check(lt().cublasLtMatmulDescInit_internal(&operation, sizeof operation, compute_type(gemm),
                                             data_type(scale_type(gemm))),
        "describe a product");
  set(operation, CUBLASLT_MATMUL_DESC_TRANSA, std::int32_t{gemm.b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N});
  set(operation, CUBLASLT_MATMUL_DESC_TRANSB, std::int32_t{gemm.a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N});
  const std::uint32_t epilogue = (gemm.bias ? CUBLASLT_EPILOGUE_BIAS : 0) | (gemm.relu ? CUBLASLT_EPILOGUE_RELU : 0);
  if (epilogue != 0) set(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
  // The heuristic looks at this address only for its alignment. Each call gives the real one.
  if (gemm.bias) set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, ir::Bits{widest_access});
  return operation;
}

/// One of A, B, C and D. cuBLASLt takes a single axis of the batch, and a loop of calls covers the others.
class Operand {
 public:
  Operand(DType dtype, std::int64_t rows, std::int64_t columns, const MatrixLayout& layout, const Shape& batch,
          std::optional<std::size_t> inner)
      : layout_(layout), bytes_(ir::bytes_of(dtype)) {
    if (!layout.transposed) std::swap(rows, columns);
    check(lt().cublasLtMatrixLayoutInit_internal(&matrix_, sizeof matrix_, data_type(dtype), rows, columns,
                                                 layout.leading),
          "describe a matrix");
    if (!inner) return;
    set(matrix_, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(batch[*inner]));
    set(matrix_, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, layout.strides[*inner]);
  }

  cublasLtMatrixLayout_t descriptor() const { return &matrix_; }

  /// What every matrix has. Unless it is told, the heuristic assumes 256 bytes.
  std::uint32_t alignment() const {
    std::int64_t bits = layout_.aligned ? widest_access : bytes_;
    for (const std::int64_t stride : layout_.strides) bits |= stride * bytes_;
    return static_cast<std::uint32_t>(bits & -bits);
  }

  std::byte* address(ir::Bits first, const Shape& calls, std::int64_t call) const {
    return reinterpret_cast<std::byte*>(first) + layout_.offset(calls, call) * bytes_;
  }

 private:
  MatrixLayout layout_;
  std::int64_t bytes_;
  /// cuBLASLt only reads it, but takes a pointer to non-const.
  mutable cublasLtMatrixLayoutOpaque_t matrix_{};
};

std::optional<std::size_t> longest_axis(const Shape& batch) {
  if (batch.empty()) return {};
  return std::ranges::max_element(batch) - batch.begin();
}

}  // namespace

class Blas::Matmul final : public Call {
 public:
  Matmul(const Blas& blas, const Gemm& gemm) : blas_(blas), gemm_(gemm) {}

  /// Whether there is one.
  bool choose_algorithm() {
    cublasLtMatmulPreferenceOpaque_t preference{};
    check(lt().cublasLtMatmulPreferenceInit_internal(&preference, sizeof preference), "take a preference");
    set(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, max_workspace_bytes);
    // If k is split, the parts are then summed in a fixed order and at full precision.
    set(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, b_.alignment());
    set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, a_.alignment());
    set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, c_.alignment());
    set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, d_.alignment());
    int found = 0;
    const cublasStatus_t status =
        lt().cublasLtMatmulAlgoGetHeuristic(blas_.handle_.get(), &operation_, b_.descriptor(), a_.descriptor(),
                                            c_.descriptor(), d_.descriptor(), &preference, 1, &choice_, &found);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) check(status, "choose an algorithm");
    return found > 0;
  }

  void run(std::span<const ir::Bits> arguments, Stream stream) const override {
    const Context::Scope scope(blas_.context_);
    // Taken from the pool in stream order, a workspace is shared with no other stream, nor with another thread's call
    // on this one, and nothing has to be kept for streams that the application may destroy.
    const std::size_t bytes = choice_.workspaceSize;
    const auto release = [&](std::byte* address) { blas_.pool_.release(address, stream); };
    const std::unique_ptr<std::byte, decltype(release)> workspace(
        bytes == 0 ? nullptr : blas_.pool_.allocate(bytes, stream), release);

    // Other threads may be running this call with another bias.
    cublasLtMatmulDescOpaque_t operation = operation_;
    if (gemm_.bias) set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, arguments[gemm_.c ? 4 : 3]);
    const Scale alpha = scale(gemm_.alpha, arguments.last(2).front());
    const Scale beta = scale(gemm_.beta, arguments.back());
    for (std::int64_t call = 0; call < ir::size_of(calls_); ++call) {
      const auto at = [&](const Operand& operand, std::size_t i) {
        return operand.address(arguments[i], calls_, call);
      };
      check(lt().cublasLtMatmul(blas_.handle_.get(), &operation, &alpha, at(b_, 1), b_.descriptor(), at(a_, 0),
                                a_.descriptor(), &beta, at(c_, gemm_.c ? 3 : 2), c_.descriptor(), at(d_, 2),
                                d_.descriptor(), &choice_.algo, workspace.get(), bytes, stream),
            "run a product");
    }
  }

 private:
  /// A real number, and then zeros, which make it a complex one too.
  struct alignas(16) Scale {
    std::array<ir::Bits, 2> bits;
  };

  Scale scale(const Factor& factor, ir::Bits given) const {
    const double value = ir::decode_real(factor.dtype, given);
    return {{ir::encode_real(ir::part_of(scale_type(gemm_)), factor.negated ? -value : value), 0}};
  }

  const Blas& blas_;
  Gemm gemm_;
  std::optional<std::size_t> inner_ = longest_axis(gemm_.batch);
  Shape calls_ = inner_ ? ir::with_extent(gemm_.batch, *inner_, 1) : Shape();
  cublasLtMatmulDescOpaque_t operation_ = describe_operation(gemm_);
  Operand a_{gemm_.dtype, gemm_.m, gemm_.k, gemm_.a, gemm_.batch, inner_};
  Operand b_{gemm_.dtype, gemm_.k, gemm_.n, gemm_.b, gemm_.batch, inner_};
  Operand c_{gemm_.result, gemm_.m, gemm_.n, gemm_.c.value_or(gemm_.d), gemm_.batch, inner_};
  Operand d_{gemm_.result, gemm_.m, gemm_.n, gemm_.d, gemm_.batch, inner_};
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
  const Context::Scope scope(context_);
  auto product = std::make_unique<Matmul>(*this, gemm);
  return product->choose_algorithm() ? std::move(product) : nullptr;
}

}  // namespace weft::backends::cuda
