// The stand-in cuBLASLt: column-major products, which hold the caller to what it told the heuristic.
#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "api.hpp"
#include "cublaslt_probe.hpp"
#include "matrices.hpp"
#include "memory.hpp"

using namespace shim;

extern "C" {
CublasLtProbe shim_cublaslt_probe;
}

struct cublasLtContext {
  CUcontext context;
};

namespace {

/// With cuBLASLt's defaults. The chosen algorithm is the preference itself, and needs all that it was allowed.
struct Preference {
  std::uint64_t workspace_bytes = 0;
  std::uint32_t reduction_schemes = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::array<std::uint32_t, 4> alignments{256, 256, 256, 256};
};

template <class T, class Opaque>
cublasStatus_t put(Opaque* opaque, std::size_t size, const T& value) {
  static_assert(sizeof(T) <= sizeof(Opaque));
  require(size == sizeof(Opaque), "a cuBLASLt descriptor has the wrong size");
  std::memcpy(opaque, &value, sizeof value);
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
T get(const void* opaque) {
  T value;
  std::memcpy(static_cast<void*>(&value), opaque, sizeof value);
  return value;
}

template <class T>
void set_attribute(T& attribute, const void* value, std::size_t size) {
  require(size == sizeof attribute, "a cuBLASLt attribute has the wrong size");
  attribute = get<T>(value);
}

Problem problem_of(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                   std::array<cublasLtMatrixLayout_t, 4> layouts) {
  require(handle->context == &current_context(), "cuBLASLt is called in another context than its handle's");
  const Problem problem{get<Operation>(operation), get<Matrix>(layouts[0]), get<Matrix>(layouts[1]),
                        get<Matrix>(layouts[2]), get<Matrix>(layouts[3])};
  problem.check();
  require(!problem.operation.has(CUBLASLT_EPILOGUE_BIAS) ||
              (problem.operation.bias != nullptr && reinterpret_cast<std::uintptr_t>(problem.operation.bias) % 16 == 0),
          "the bias is missing, or misaligned");
  return problem;
}

CUdeviceptr device_pointer(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

cublasStatus_t status_of(CUresult result) {
  return result == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

}  // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t* lightHandle) {
  return status_of(call([&] { *lightHandle = new cublasLtContext{&current_context()}; }));
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle) {
  return status_of(call([&] { delete lightHandle; }));
}

const char* cublasLtGetStatusName(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS ? "CUBLAS_STATUS_SUCCESS" : "CUBLAS_STATUS_NOT_INITIALIZED";
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t matLayout, size_t size, cudaDataType type,
                                                 uint64_t rows, uint64_t cols, int64_t ld) {
  require(rows > 0 && cols > 0, "a matrix is empty");
  require(std::cmp_greater_equal(ld, rows), "a matrix's leading dimension is less than its rows");
  return put(matLayout, size, Matrix{type, rows, cols, static_cast<std::uint64_t>(ld)});
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t matLayout, cublasLtMatrixLayoutAttribute_t attr,
                                                const void* buf, size_t sizeInBytes) {
  auto matrix = get<Matrix>(matLayout);
  switch (attr) {
    case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: set_attribute(matrix.count, buf, sizeInBytes); break;
    case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: set_attribute(matrix.stride, buf, sizeInBytes); break;
    default: fault("attribute {} of a matrix is not modelled", static_cast<int>(attr));
  }
  return put(matLayout, sizeof *matLayout, matrix);
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t matmulDesc, size_t size,
                                               cublasComputeType_t computeType, cudaDataType_t scaleType) {
  return put(matmulDesc, size, Operation{computeType, scaleType});
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc, cublasLtMatmulDescAttributes_t attr,
                                              const void* buf, size_t sizeInBytes) {
  auto operation = get<Operation>(matmulDesc);
  switch (attr) {
    case CUBLASLT_MATMUL_DESC_TRANSA: set_attribute(operation.transpose_a, buf, sizeInBytes); break;
    case CUBLASLT_MATMUL_DESC_TRANSB: set_attribute(operation.transpose_b, buf, sizeInBytes); break;
    case CUBLASLT_MATMUL_DESC_EPILOGUE: set_attribute(operation.epilogue, buf, sizeInBytes); break;
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER: set_attribute(operation.bias, buf, sizeInBytes); break;
    default: fault("attribute {} of a product is not modelled", static_cast<int>(attr));
  }
  return put(matmulDesc, sizeof *matmulDesc, operation);
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t pref, size_t size) {
  return put(pref, size, Preference{});
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t pref,
                                                    cublasLtMatmulPreferenceAttributes_t attr, const void* buf,
                                                    size_t sizeInBytes) {
  auto preference = get<Preference>(pref);
  const auto set = [&](auto& attribute) { set_attribute(attribute, buf, sizeInBytes); };
  switch (attr) {
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: set(preference.workspace_bytes); break;
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: set(preference.reduction_schemes); break;
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES: set(preference.alignments[0]); break;
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES: set(preference.alignments[1]); break;
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES: set(preference.alignments[2]); break;
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES: set(preference.alignments[3]); break;
    default: fault("attribute {} of a preference is not modelled", static_cast<int>(attr));
  }
  return put(pref, sizeof *pref, preference);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc,
                                              cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc,
                                              cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
                                              cublasLtMatmulPreference_t preference, int requestedAlgoCount,
                                              cublasLtMatmulHeuristicResult_t heuristicResultsArray[],
                                              int* returnAlgoCount) {
  const Problem problem = problem_of(lightHandle, operationDesc, {Adesc, Bdesc, Cdesc, Ddesc});
  auto algorithm = get<Preference>(preference);
  require(requestedAlgoCount >= 1, "no algorithm is asked for");
  require((algorithm.reduction_schemes & ~CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE) == 0,
          "a product may split its sums only in the compute type");
  ++shim_cublaslt_probe.heuristics;
  if (shim_cublaslt_probe.refuses_epilogues && problem.operation.epilogue != CUBLASLT_EPILOGUE_DEFAULT)
    return CUBLAS_STATUS_NOT_SUPPORTED;
  // As with split sums in the real library, only long ones need a workspace.
  algorithm.workspace_bytes = problem.k() < 64 ? 0 : std::min(algorithm.workspace_bytes, problem.d.bytes());
  heuristicResultsArray[0] = {};
  heuristicResultsArray[0].workspaceSize = algorithm.workspace_bytes;
  *returnAlgoCount = 1;
  return put(&heuristicResultsArray[0].algo, sizeof(cublasLtMatmulAlgo_t), algorithm);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc, const void* alpha,
                              const void* A, cublasLtMatrixLayout_t Adesc, const void* B, cublasLtMatrixLayout_t Bdesc,
                              const void* beta, const void* C, cublasLtMatrixLayout_t Cdesc, void* D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t* algo, void* workspace,
                              size_t workspaceSizeInBytes, cudaStream_t stream) {
  const Problem problem = problem_of(lightHandle, computeDesc, {Adesc, Bdesc, Cdesc, Ddesc});
  require(C != D || problem.c == problem.d, "C is D, but lies differently");
  const auto scale = [&](const void* value) {
    return load(problem.operation.scale, static_cast<const std::byte*>(value));
  };
  const std::pair factors(scale(alpha), scale(beta));
  ++shim_cublaslt_probe.products;

  const auto algorithm = get<Preference>(algo);
  const std::array<const void*, 4> matrices{A, B, C, D};
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    require(device_pointer(matrices[i]) % algorithm.alignments[i] == 0,
            "a matrix is less aligned than the heuristic was told");
  }
  require(workspaceSizeInBytes >= algorithm.workspace_bytes && device_pointer(workspace) % 256 == 0,
          "the workspace is too small, or misaligned");

  return status_of(call([&] {
    resolve(stream).enqueue([=, context = lightHandle->context] {
      const auto bytes = [&](const void* address, std::size_t size) {
        return host_bytes(device_pointer(address), size, context);
      };
      if (workspaceSizeInBytes > 0) std::ranges::fill(bytes(workspace, workspaceSizeInBytes), std::byte{poison});
      const bool has_bias = problem.operation.has(CUBLASLT_EPILOGUE_BIAS);
      problem.solve(
          factors.first, factors.second,
          {bytes(A, problem.a.bytes()).data(), bytes(B, problem.b.bytes()).data(), bytes(C, problem.c.bytes()).data(),
           has_bias ? bytes(problem.operation.bias, problem.d.rows * bytes_of(problem.d.type)).data() : nullptr,
           bytes(D, problem.d.bytes()).data()});
    });
  }));
}
