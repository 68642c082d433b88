// A cap that the host can set, or else the environment.
#pragma once

#include <atomic>
#include <cstdint>

namespace weft {

class Limit {
 public:
  /// The variable holds a whole number, and may end in K, M, G or T for a power of 1024.
  constexpr Limit(const char* setter, const char* variable, std::int64_t (*by_default)())
      : setter_(setter), variable_(variable), by_default_(by_default) {}

  /// Throws if it has not been set, and the variable is bad.
  std::int64_t get();
  void set(std::int64_t value);

 private:
  static constexpr std::int64_t unknown = -1;

  const char* setter_;
  const char* variable_;
  std::int64_t (*by_default_)();
  std::atomic<std::int64_t> value_ = unknown;
};

}  // namespace weft
