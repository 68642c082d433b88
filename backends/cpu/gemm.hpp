// Matrix products through CBLAS.
#pragma once

#include "backends/backend.hpp"

namespace weft::backends::cpu {

std::unique_ptr<Call> prepare_gemm(const Gemm& gemm, std::optional<Epilogue> epilogue);

}  // namespace weft::backends::cpu
