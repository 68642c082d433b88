// What a thread's scopes ask of the planner.
#pragma once

#include <optional>

#include "jit/tuner.hpp"

namespace weft::detail {

/// While it lives it is its thread's innermost, and alone in force.
struct Planning {
  Planning() = default;
  Planning(const Planning&) = delete;
  Planning& operator=(const Planning&) = delete;
  ~Planning() { innermost = outer; }

  static const compiler::Forced* forced_now() {
    return innermost != nullptr && innermost->forced ? &*innermost->forced : nullptr;
  }
  /// Differs wherever one graph might get another plan.
  static std::uint64_t key_now() { return compiler::choices_stored() + (innermost != nullptr ? innermost->key : 0); }

  [[gnu::tls_model("initial-exec")]] static inline thread_local Planning* innermost = nullptr;

  Planning* outer = std::exchange(innermost, this);
  std::uint64_t key = 0;
  std::optional<compiler::Forced> forced;
  std::optional<compiler::Tuner> tuner;
};

}  // namespace weft::detail
