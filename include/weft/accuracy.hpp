// How closely maths functions follow their exact values. docs/accuracy.md has the measured errors.
#pragma once

#include <cstdint>
#include <optional>

#include <weft/export.hpp>

namespace weft {

enum class Accuracy : std::uint8_t {
  precise,   ///< real functions are within 1 ULP
  standard,  ///< within 4 ULP; on CUDA, within NVIDIA's bounds
  fast,      ///< looser, and fusion may show: products are contracted, and 16-bit results are not rounded on the way
};

/// The process's default, which wins over `WEFT_ACCURACY`.
WEFT_API void set_accuracy(Accuracy accuracy);
/// That of this thread's innermost `AccuracyScope`, or else the default.
WEFT_API Accuracy accuracy();

/// Sets this thread's accuracy while it lives. An operation that is written inside a scope keeps that accuracy. Any
/// other takes the one in force where it is evaluated.
class WEFT_API AccuracyScope {
 public:
  [[nodiscard]] explicit AccuracyScope(Accuracy accuracy);
  AccuracyScope(const AccuracyScope&) = delete;
  AccuracyScope& operator=(const AccuracyScope&) = delete;
  ~AccuracyScope();

 private:
  std::optional<Accuracy> outer_;
};

}  // namespace weft
