// Matrix products through CBLAS.
#pragma once

#include "backends/backend.hpp"

namespace weft::backends::cpu {

std::unique_ptr<Call> prepare_gemm(const Gemm& gemm);

}  // namespace weft::backends::cpu
