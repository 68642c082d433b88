// Matrix products through cuBLASLt.
#pragma once

#include <memory>

#include "backends/backend.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/memory.hpp"

struct cublasLtContext;

namespace weft::backends::cuda {

/// cuBLASLt on one GPU. Making the first one loads the library. It must outlive the products that it prepares.
class Blas {
 public:
  Blas(const Context& context, const Pool& pool);

  /// The algorithm is the heuristic's first choice, never the winner of a timing, so that results repeat. Null if it
  /// has none.
  std::unique_ptr<Call> prepare(const Gemm& gemm) const;

 private:
  class Matmul;
  struct Destroy {
    const Context* context;
    void operator()(cublasLtContext* handle) const;
  };

  const Context& context_;
  const Pool& pool_;
  std::unique_ptr<cublasLtContext, Destroy> handle_;
};

}  // namespace weft::backends::cuda
