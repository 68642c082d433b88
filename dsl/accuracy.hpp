// The accuracy that formulas record as they are built.
#pragma once

#include <optional>

#include <weft/accuracy.hpp>

namespace weft::detail {

/// That of this thread's innermost `AccuracyScope`.
[[gnu::tls_model("initial-exec")]] inline thread_local std::optional<Accuracy> scoped_accuracy;

}  // namespace weft::detail
